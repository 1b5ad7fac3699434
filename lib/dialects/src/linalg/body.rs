//! The regions that the custom forms leave out, op for op as MLIR builds them.

use super::{FILL, MATMUL, YIELD, element_types, expect_operands};
use crate::arith;
use oxide_ir::{Builder, Ir, Op, OpDef, Type, Value, Values, ensure};

/// Builds `sum + lhs * rhs` as `linalg.matmul` does: in the type of `sum`, rounding after each step.
pub fn multiply_add(
    builder: &mut Builder,
    [lhs, rhs, sum]: [Value; 3],
    is_unsigned: bool,
) -> Result<Value, String> {
    let ty = sum.ty(builder.ir);
    let [multiply, add] = ring(ty).ok_or_else(|| format!("cannot multiply in the type '{ty}'"))?;
    let mut factors = [lhs, rhs];
    for factor in &mut factors {
        let from = factor.ty(builder.ir);
        if from != ty {
            let cast = conversion(from, ty, is_unsigned);
            let cast = cast.ok_or_else(|| format!("could not cast '{from}' to '{ty}'"))?;
            *factor = cast.with([*factor]).result(ty).value(builder);
        }
    }
    let product = multiply.with(factors).value(builder);
    Ok(add.with([sum, product]).value(builder))
}

/// Whether `op` is a `linalg.matmul` whose region is [`multiply_add`] with signed casts. In the generic
/// form, the region can be anything.
pub fn is_signed_matmul(ir: &Ir, op: Op) -> bool {
    let made_by = |value: Value, def| Some(value.op().filter(|op| op.is(ir, def))?.operands(ir));
    let matches = || {
        let body = op.region(ir, 0).entry(ir)?;
        let (arguments, ty) = (body.arguments(ir), body.argument(ir, 2).ty(ir));
        let [multiply, add] = ring(ty)?;
        let terms = made_by(body.last(ir)?.operand(ir, 0), add)?;
        let is_argument = |(factor, &argument): (Value, &Value)| {
            let cast = conversion(argument.ty(ir), ty, false);
            factor == argument
                || cast.and_then(|cast| made_by(factor, cast)).is_some_and(|of| of[0] == argument)
        };
        let is_product = made_by(terms[1], multiply)?.into_iter().zip(&arguments).all(is_argument);
        let is_pure = body.ops(ir).all(|inner| inner.effects(ir).is_removable());
        Some(is_product && is_pure && terms[0] == arguments[2])
    };
    op.is(ir, &MATMUL) && matches() == Some(true)
}

/// The value that `op` writes, if it is a `linalg.fill` whose region does nothing but yield that.
pub fn fill_value(ir: &Ir, op: Op) -> Option<Value> {
    let body = op.is(ir, &FILL).then(|| op.region(ir, 0).entry(ir))??;
    let only = body.first(ir).filter(|first| first.is(ir, &YIELD))?;
    (only.operand(ir, 0) == body.argument(ir, 0)).then(|| op.operand(ir, 0))
}

pub(super) fn fill(ir: &mut Ir, op: Op) -> Result<(), String> {
    let (mut builder, arguments) = start(ir, op, 1)?;
    let [value, element] = [0, 1].map(|index| arguments[index].ty(builder.ir));
    ensure!(
        value == element,
        "expected fill value type ('{value}') to match output element type ('{element}')"
    );
    YIELD.with([arguments[0]]).build(&mut builder);
    Ok(())
}

pub(super) fn matmul(ir: &mut Ir, op: Op) -> Result<(), String> {
    let is_unsigned = op.case(ir, "cast") == Some("cast_unsigned");
    let (mut builder, arguments) = start(ir, op, 2)?;
    let sum = multiply_add(&mut builder, [0, 1, 2].map(|index| arguments[index]), is_unsigned)?;
    YIELD.with([sum]).build(&mut builder);
    Ok(())
}

fn start(ir: &mut Ir, op: Op, inputs: usize) -> Result<(Builder<'_>, Values), String> {
    expect_operands(ir, op, inputs)?;
    let (types, loc) = (element_types(ir, op), op.loc(ir));
    let block = op.region(ir, 0).add_block(ir, &types);
    let arguments = block.arguments(ir);
    Ok((Builder::at_end(ir, block, loc), arguments))
}

/// The ops that multiply and add.
fn ring(ty: Type) -> Option<[&'static OpDef; 2]> {
    match ty.int_width() {
        Some(1) => Some([&arith::ANDI, &arith::ORI]),
        Some(_) => Some([&arith::MULI, &arith::ADDI]),
        None => ty.is_float().then_some([&arith::MULF, &arith::ADDF]),
    }
}

fn conversion(from: Type, to: Type, is_unsigned: bool) -> Option<&'static OpDef> {
    let by_sign = |signed: &'static OpDef, unsigned| if is_unsigned { unsigned } else { signed };
    let order = from.bit_width()?.cmp(&to.bit_width()?);
    Some(match (from.is_float(), to.is_float()) {
        (false, false) if from.is_index() => &arith::INDEX_CAST,
        (false, false) if order.is_lt() => by_sign(&arith::EXTSI, &arith::EXTUI),
        (false, false) if order.is_gt() => &arith::TRUNCI,
        (false, true) => by_sign(&arith::SITOFP, &arith::UITOFP),
        (true, false) => by_sign(&arith::FPTOSI, &arith::FPTOUI),
        (true, true) if order.is_lt() => &arith::EXTF,
        (true, true) if order.is_gt() => &arith::TRUNCF,
        _ => return None,
    })
}

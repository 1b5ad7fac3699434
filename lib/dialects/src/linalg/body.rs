//! The regions that the custom forms leave out, op for op as MLIR builds them.

use super::{YIELD, element_types, expect_operands};
use crate::arith;
use oxide_ir::{Builder, Ir, Op, OpDef, Type, Value, Values, ensure};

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

pub(super) fn multiply_and_add(ir: &mut Ir, op: Op) -> Result<(), String> {
    let is_unsigned = op.case(ir, "cast") == Some("cast_unsigned");
    let (mut builder, arguments) = start(ir, op, 2)?;
    let builder = &mut builder;
    let ty = arguments[2].ty(builder.ir);
    let (multiply, add) = match ty.int_width() {
        Some(1) => (&arith::ANDI, &arith::ORI),
        Some(_) => (&arith::MULI, &arith::ADDI),
        None if ty.is_float() => (&arith::MULF, &arith::ADDF),
        None => return Err(format!("cannot multiply elements of type '{ty}'")),
    };
    let lhs = convert(builder, arguments[0], ty, is_unsigned)?;
    let rhs = convert(builder, arguments[1], ty, is_unsigned)?;
    let product = multiply.with([lhs, rhs]).value(builder);
    let sum = add.with([arguments[2], product]).value(builder);
    YIELD.with([sum]).build(builder);
    Ok(())
}

fn start(ir: &mut Ir, op: Op, inputs: usize) -> Result<(Builder<'_>, Values), String> {
    expect_operands(ir, op, inputs)?;
    let (types, loc) = (element_types(ir, op), op.loc(ir));
    let block = op.region(ir, 0).add_block(ir, &types);
    let arguments = block.arguments(ir);
    Ok((Builder::at_end(ir, block, loc), arguments))
}

fn convert(builder: &mut Builder, value: Value, to: Type, unsigned: bool) -> Result<Value, String> {
    let from = value.ty(builder.ir);
    let by_sign = |signed: &'static OpDef, other| if unsigned { other } else { signed };
    let (widens, narrows) = (from.bit_width() < to.bit_width(), from.bit_width() > to.bit_width());
    let cast = match (from.is_float(), to.is_float()) {
        _ if from == to => return Ok(value),
        (false, false) if from.is_index() => &arith::INDEX_CAST,
        (false, false) if from.is_signless() && widens => by_sign(&arith::EXTSI, &arith::EXTUI),
        (false, false) if narrows => &arith::TRUNCI,
        (false, true) if from.is_signless() => by_sign(&arith::SITOFP, &arith::UITOFP),
        (true, false) => by_sign(&arith::FPTOSI, &arith::FPTOUI),
        (true, true) if widens => &arith::EXTF,
        (true, true) if narrows => &arith::TRUNCF,
        _ => return Err(format!("could not cast operand of type '{from}' to '{to}'")),
    };
    Ok(cast.with([value]).result(to).value(builder))
}

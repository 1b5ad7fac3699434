//! The regions that the custom forms leave out, op for op as MLIR builds them.

use super::structure::Structure;
use super::{FILL, MATMUL, REDUCE, YIELD, element_types};
use crate::declare::Verdict;
use crate::{arith, math};
use oxide_ir::{Attr, Builder, Ir, Op, OpDef, Type, Value, Values, ensure};

/// What a named op's region computes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Body {
    Written,
    /// Written, or else one op that the custom form names.
    Payload,
    Move,
    Fill,
    Convert,
    Exp,
    Add,
    Sub,
    Mul,
    Div,
    Max,
    Min,
    MultiplyAdd,
    Quantized,
    PoolMax,
    PoolSum,
}

/// Builds `sum + lhs * rhs` as `linalg.matmul` does: in the type of `sum`, rounding after each step.
pub fn multiply_add(
    builder: &mut Builder,
    [lhs, rhs, sum]: [Value; 3],
    is_unsigned: bool,
) -> Result<Value, String> {
    let ty = sum.ty(builder.ir);
    let [multiply, add] = ring(ty).ok_or_else(|| format!("cannot multiply in the type '{ty}'"))?;
    let factors =
        [convert(builder, lhs, ty, is_unsigned)?, convert(builder, rhs, ty, is_unsigned)?];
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

/// Gives an op the results and the region that its custom form leaves out.
pub(super) fn complete(ir: &mut Ir, op: Op) -> Verdict {
    let body = op.def(ir).interface::<Structure>().ok_or("is not structured")?.body;
    body.expect_operands(ir, op)?;
    if matches!(body, Body::Payload | Body::Move) {
        let types = Vec::from_iter(op.slot(ir, "outputs").iter().map(|output| output.ty(ir)));
        types.into_iter().filter(|ty| ty.is_tensor()).for_each(|ty| _ = op.add_result(ir, ty));
    }
    let is_written = op.region(ir, 0).entry(ir).is_some();
    if body == Body::Written || (is_written && op.attr(ir, "payload").is_none()) {
        return Ok(());
    }
    ensure!(!is_written, "takes an op in braces or a region, but not both");
    let (types, loc) = (element_types(ir, op), op.loc(ir));
    let block = op.region(ir, 0).add_block(ir, &types);
    let arguments = block.arguments(ir);
    let b = &mut Builder::at_end(ir, block, loc);
    YIELD.with([body.build(b, op, &arguments)?]).build(b);
    Ok(())
}

impl Body {
    pub(super) fn expect_operands(self, ir: &Ir, op: Op) -> Verdict {
        let ranges = op.operand_ranges(ir).ok_or("has the wrong number of operands")?;
        let inputs = match self {
            Self::Written | Self::Payload => return Ok(()),
            Self::Move | Self::Fill | Self::Convert | Self::Exp => 1,
            Self::Quantized => 4,
            _ => 2,
        };
        ensure!(
            ranges.iter().map(ExactSizeIterator::len).eq([inputs, 1]),
            "expects {inputs} inputs and 1 output"
        );
        Ok(())
    }

    fn build(self, b: &mut Builder, op: Op, elements: &[Value]) -> Result<Value, String> {
        let (&output, inputs) = elements.split_last().ok_or("expects an output")?;
        let (ty, is_unsigned) = (
            output.ty(b.ir),
            op.attr(b.ir, "cast").is_some() && op.case(b.ir, "cast") == Some("cast_unsigned"),
        );
        let converted = |b: &mut Builder, at: usize| convert(b, inputs[at], ty, is_unsigned);
        match self {
            Self::Written | Self::Payload => payload(b, op, inputs, output),
            Self::Move | Self::Fill => {
                let (what, from) = (
                    if self == Self::Fill { "fill value" } else { "input element" },
                    inputs[0].ty(b.ir),
                );
                ensure!(
                    from == ty,
                    "expected {what} type ('{from}') to match output element type ('{ty}')"
                );
                Ok(inputs[0])
            }
            Self::Convert => converted(b, 0),
            Self::Exp => Ok(math::EXP.with([inputs[0]]).value(b)),
            Self::MultiplyAdd => multiply_add(b, [inputs[0], inputs[1], output], is_unsigned),
            Self::Quantized => {
                let mut factors = [output; 3];
                for at in [0, 1] {
                    let terms = [converted(b, at)?, converted(b, at + 2)?];
                    factors[at] = Self::Sub.combine(b, terms)?;
                }
                multiply_add(b, factors, false)
            }
            Self::PoolMax | Self::PoolSum => {
                converted(b, 0).and_then(|input| self.combine(b, [output, input]))
            }
            _ => self.combine(b, [inputs[0], inputs[1]]),
        }
    }

    fn combine(self, b: &mut Builder, operands: [Value; 2]) -> Result<Value, String> {
        let ty = operands[0].ty(b.ir);
        let pick = |float, integer| if ty.is_float() { float } else { integer };
        let [multiply, add] =
            ring(ty).ok_or_else(|| format!("cannot compute in the type '{ty}'"))?;
        let def = match self {
            Self::Add | Self::PoolSum => add,
            Self::Mul => multiply,
            Self::Sub => pick(&arith::SUBF, &arith::SUBI),
            Self::Div => pick(&arith::DIVF, &arith::DIVSI),
            Self::Min => pick(&arith::MINIMUMF, &arith::MINSI),
            _ => pick(&arith::MAXIMUMF, &arith::MAXSI),
        };
        Ok(def.with(operands).value(b))
    }
}

/// Builds the op that the short form of a `map` or a `reduce` names.
fn payload(b: &mut Builder, op: Op, inputs: &[Value], output: Value) -> Result<Value, String> {
    let Some(&[name, attrs]) = op.attr(b.ir, "payload").and_then(Attr::as_array) else {
        return Err("expected a region".into());
    };
    op.remove_attr(b.ir, "payload");
    let mut known = arith::DIALECT.ops.iter().chain(math::DIALECT.ops);
    let def = known.find(|def| Some(def.name) == name.as_str());
    let def = def.ok_or_else(|| format!("can name only an op of arith or math, not {name}"))?;
    let operands: Values =
        op.is(b.ir, &REDUCE).then_some(output).into_iter().chain(inputs.iter().copied()).collect();
    Ok(def
        .with(operands)
        .attrs(attrs.as_dict().unwrap_or_default())
        .result(output.ty(b.ir))
        .value(b))
}

fn convert(b: &mut Builder, value: Value, to: Type, is_unsigned: bool) -> Result<Value, String> {
    let from = value.ty(b.ir);
    if from == to {
        return Ok(value);
    }
    let cast = conversion(from, to, is_unsigned)
        .ok_or_else(|| format!("could not cast '{from}' to '{to}'"))?;
    Ok(cast.with([value]).result(to).value(b))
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

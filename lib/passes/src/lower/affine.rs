//! `lower-affine`: spells each affine map out in `arith` ops.

use super::{Lowerer, Lowering};
use crate::Pass;
use oxide_dialects::{affine, arith};
use oxide_ir::{AffineExpr, AffineKind, AffineOp, Op, OpDef, Value, ensure};

pub(crate) static PASS: Pass = Pass::function(
    "lower-affine",
    "Rewrites affine.apply, affine.min and affine.max as arith ops.",
    &|ir, function, context| LOWERING.run_alone(ir, function, context),
);

pub(super) static LOWERING: Lowering = Lowering::new(&[
    (&affine::APPLY, |lower, op| reduce(lower, op, &arith::MINSI)),
    (&affine::MIN, |lower, op| reduce(lower, op, &arith::MINSI)),
    (&affine::MAX, |lower, op| reduce(lower, op, &arith::MAXSI)),
]);

/// Replaces `op` by its map's results, of which `pick` chooses if there are several.
fn reduce(lower: &mut Lowerer, op: Op, pick: &'static OpDef) -> Result<(), String> {
    let (map, operands) = (affine::map_of(lower.ir, op), op.operands(lower.ir));
    let operands = operands.split_at(map.dims as usize);
    let mut result = expand(lower, map.results[0], operands)?;
    for &expr in &map.results[1..] {
        let other = expand(lower, expr, operands)?;
        result = pick.with([result, other]).value(lower);
    }
    lower.replace(op, &[result])
}

fn expand(
    lower: &mut Lowerer,
    expr: AffineExpr,
    operands: (&[Value], &[Value]),
) -> Result<Value, String> {
    let (operator, lhs, rhs) = match expr.kind() {
        AffineKind::Dim(position) => return Ok(operands.0[position as usize]),
        AffineKind::Symbol(position) => return Ok(operands.1[position as usize]),
        AffineKind::Constant(number) => return Ok(lower.index(number)),
        AffineKind::Binary(operator, lhs, rhs) => (operator, lhs, rhs),
    };
    let divisor = rhs.as_constant().filter(|_| !matches!(operator, AffineOp::Add | AffineOp::Mul));
    ensure!(divisor.is_none_or(|by| by > 0), "'{expr}' divides by a number that is not positive");
    let lhs = expand(lower, lhs, operands)?;
    let (def, rhs) = match (operator, divisor.filter(|by| by.count_ones() == 1)) {
        (AffineOp::Mod, Some(by)) => (&arith::ANDI, lower.index(by - 1)),
        (AffineOp::FloorDiv, Some(by)) => {
            (&arith::SHRSI, lower.index(i64::from(by.trailing_zeros())))
        }
        (AffineOp::Add, _) => (&arith::ADDI, expand(lower, rhs, operands)?),
        (AffineOp::Mul, _) => (&arith::MULI, expand(lower, rhs, operands)?),
        (AffineOp::FloorDiv, _) => (&arith::FLOORDIVSI, expand(lower, rhs, operands)?),
        (AffineOp::CeilDiv, _) => (&arith::CEILDIVSI, expand(lower, rhs, operands)?),
        (AffineOp::Mod, _) => {
            let (by, zero) = (expand(lower, rhs, operands)?, lower.index(0));
            let remainder = arith::REMSI.with([lhs, by]).value(lower);
            let is_negative = arith::compare(lower, "slt", remainder, zero);
            let raised = arith::ADDI.with([remainder, by]).value(lower);
            return Ok(arith::SELECT.with([is_negative, raised, remainder]).value(lower));
        }
    };
    Ok(def.with([lhs, rhs]).value(lower))
}

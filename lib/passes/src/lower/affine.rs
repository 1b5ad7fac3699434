//! `lower-affine`: spells each affine map out in `arith` ops, which leaves `scf` loops and `memref` accesses.

use super::{Lowerer, Lowering};
use crate::Pass;
use crate::loops::combiner::Combiner;
use crate::loops::{body_of, build, end_of};
use oxide_dialects::affine::{Bound, Range};
use oxide_dialects::{affine, arith, memref, scf};
use oxide_ir::{
    AffineExpr, AffineKind, AffineMap, AffineOp, Attr, Builder, Dict, Op, OpDef, Type, Value,
    Values, ensure,
};

pub(crate) static PASS: Pass = Pass::function(
    "lower-affine",
    "Rewrites affine ops as arith, scf and memref ops.",
    &|ir, function, context| LOWERING.run_alone(ir, function, context),
);

pub(super) static LOWERING: Lowering = Lowering::new(&[
    (&affine::APPLY, |lower, op| reduce(lower, op, &arith::MINSI)),
    (&affine::MIN, |lower, op| reduce(lower, op, &arith::MINSI)),
    (&affine::MAX, |lower, op| reduce(lower, op, &arith::MAXSI)),
    (&affine::LOAD, |lower, op| access(lower, op, &memref::LOAD)),
    (&affine::STORE, |lower, op| access(lower, op, &memref::STORE)),
    (&affine::LINEARIZE_INDEX, linearize),
    (&affine::DELINEARIZE_INDEX, delinearize),
    (&affine::FOR, for_loop),
    (&affine::PARALLEL, parallel),
    (&affine::IF, conditional),
]);

/// Replaces `op` by its map's results, of which `pick` chooses if there are several.
fn reduce(lower: &mut Lowerer, op: Op, pick: &'static OpDef) -> Result<(), String> {
    let bound =
        Bound { map: affine::map_of(lower.ir, op).clone(), operands: op.operands(lower.ir) };
    let result = extreme(lower, &bound, pick)?;
    lower.replace(op, &[result])
}

fn extreme(lower: &mut Lowerer, bound: &Bound, pick: &'static OpDef) -> Result<Value, String> {
    let operands = bound.operands.split_at(bound.map.dims as usize);
    let mut result = expand(lower, bound.map.results[0], operands)?;
    for &expr in &bound.map.results[1..] {
        let other = expand(lower, expr, operands)?;
        result = pick.with([result, other]).value(lower);
    }
    Ok(result)
}

fn results(lower: &mut Lowerer, map: &AffineMap, operands: &[Value]) -> Result<Values, String> {
    map.results
        .iter()
        .map(|&expr| expand(lower, expr, operands.split_at(map.dims as usize)))
        .collect()
}

/// Makes `op` a `def` with these operands, and keeps the attributes that are not its own.
fn morph(
    lower: &mut Lowerer,
    op: Op,
    def: &'static OpDef,
    operands: &[Value],
) -> Result<(), String> {
    let old = op.def(lower.ir);
    let is_foreign = |name: &str| old.prop(name).is_none() && name != oxide_ir::SEGMENTS;
    let attrs = op.attrs(lower.ir).iter().filter(|entry| is_foreign(entry.0)).collect();
    for end in
        op.regions(lower.ir).iter().filter_map(|region| region.entry(lower.ir)).collect::<Vec<_>>()
    {
        end_of(lower.ir, end).morph(lower.ir, &scf::YIELD, Dict::default());
    }
    op.set_operands(lower.ir, operands);
    lower.morph(op, def, attrs)
}

fn access(lower: &mut Lowerer, op: Op, def: &'static OpDef) -> Result<(), String> {
    let (map, operands) = (affine::map_of(lower.ir, op), op.operands(lower.ir));
    let (leading, inputs) = operands.split_at(operands.len() - map.num_inputs());
    let indices = results(lower, map, inputs)?;
    morph(lower, op, def, &[leading, &indices].concat())
}

fn linearize(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let indices = op.slot(lower.ir, "multi_index");
    let mut sum = indices[0];
    for (size, &index) in affine::basis(lower.ir, op, indices.len()).into_iter().zip(&indices[1..])
    {
        let scaled = arith::MULI.with([sum, lower.index(size)]).value(lower);
        sum = arith::ADDI.with([scaled, index]).value(lower);
    }
    lower.replace(op, &[sum])
}

fn delinearize(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let (mut rest, mut parts) = (op.operand(lower.ir, 0), Values::new());
    for size in affine::basis(lower.ir, op, op.num_results(lower.ir)).into_iter().rev() {
        let size = lower.index(size);
        let quotient = arith::FLOORDIVSI.with([rest, size]).value(lower);
        let multiple = arith::MULI.with([quotient, size]).value(lower);
        parts.insert(0, arith::SUBI.with([rest, multiple]).value(lower));
        rest = quotient;
    }
    parts.insert(0, rest);
    lower.replace(op, &parts)
}

/// The lower bound, the upper bound and the step of each counter.
pub(super) fn bounds(lower: &mut Lowerer, op: Op) -> Result<Vec<[Value; 3]>, String> {
    let ranges = affine::ranges(lower.ir, op).unwrap_or_default();
    let values = |range: Range| {
        let first = extreme(lower, &range.lower, &arith::MAXSI)?;
        Ok([first, extreme(lower, &range.upper, &arith::MINSI)?, lower.index(range.step)])
    };
    ranges.into_iter().map(values).collect()
}

fn for_loop(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let operands = [&bounds(lower, op)?[0][..], &op.slot(lower.ir, "inits")].concat();
    morph(lower, op, &scf::FOR, &operands)
}

fn parallel(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let (mut bounds, body) = (bounds(lower, op)?, body_of(lower.ir, op));
    if bounds.is_empty() {
        bounds.push([0, 1, 1].map(|bound| lower.index(bound)));
        body.add_argument(lower.ir, Type::index());
    }
    let (end, types) = (end_of(lower.ir, body), op.result_types(lower.ir));
    let reduce = scf::REDUCE.with(end.operands(lower.ir)).regions(types.len());
    let (reduce, mut inits) = (reduce.build(&mut Builder::before(lower.ir, end)), Values::new());
    end.erase(lower.ir);
    for (at, (kind, &ty)) in affine::reductions(lower.ir, op).into_iter().zip(&types).enumerate() {
        let combiner = Combiner::named(kind);
        let combiner =
            combiner.ok_or_else(|| format!("'{kind}' gives no result that holds in any order"))?;
        ensure!(ty.is_float() || ty.is_signless(), "arith has no op for '{ty}'");
        inits.push(arith::constant(lower, combiner.identity(ty)));
        let (block, loc) = (reduce.region(lower.ir, at).add_block(lower.ir, &[ty, ty]), lower.loc);
        let inner = &mut Builder::at_end(lower.ir, block, loc);
        let both = combiner.op.with(block.arguments(inner.ir)).value(inner);
        scf::REDUCE_RETURN.with([both]).build(inner);
    }
    let [first, last, step] =
        [0, 1, 2].map(|at| Vec::from_iter(bounds.iter().map(|bound| bound[at])));
    let new = scf::PARALLEL.with_slots(&[&first, &last, &step, &inits]).results(types).build(lower);
    let region = new.region(lower.ir, 0);
    body.move_to_end(lower.ir, region);
    let results = new.results(lower.ir);
    lower.replace(op, &results)
}

fn conditional(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let set = op.attr(lower.ir, "condition").and_then(Attr::as_set).expect("the op is verified");
    let (operands, zero) = (op.operands(lower.ir), lower.index(0));
    let sides = results(lower, &set.constraints, &operands)?;
    let test = |(side, &is_equality)| {
        arith::compare(lower, if is_equality { "eq" } else { "sge" }, side, zero)
    };
    let tests: Values = sides.into_iter().zip(&set.is_equality).map(test).collect();
    let holds =
        build::all(lower, tests).unwrap_or_else(|| arith::constant(lower, Attr::bool(true)));
    morph(lower, op, &scf::IF, &[holds])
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

//! `convert-linalg-to-loops`: one `scf.for` for each of an op's loops, around loads of the operands'
//! elements, a copy of its region, and a store.

use super::{Lowerer, Lowering};
use crate::Pass;
use oxide_dialects::affine::Index;
use oxide_dialects::{linalg, memref, scf};
use oxide_ir::{Mapping, Op, Value, Values};
use std::iter::once;

pub(crate) static PASS: Pass = Pass::function(
    "convert-linalg-to-loops",
    "Rewrites linalg ops as scf loops around loads and stores.",
    &|ir, function, context| LOWERING.run_alone(ir, function, context),
);

pub(super) static LOWERING: Lowering =
    Lowering::new(&[(&linalg::MATMUL, to_loops), (&linalg::FILL, to_loops)]);

fn to_loops(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    // An op with a result works on tensors, which have no loads and stores.
    if op.num_results(lower.ir) > 0 {
        return Ok(());
    }
    let (operands, indexing) = (op.operands(lower.ir), linalg::indexing(lower.ir, op));
    let mut extents = vec![None; indexing.iter().flatten().max().map_or(0, |last| last + 1)];
    for (&operand, loops) in operands.iter().zip(&indexing) {
        for (dim, &counter) in loops.iter().enumerate() {
            extents[counter].get_or_insert_with(|| memref::size(lower, operand, dim));
        }
    }
    let counters = enter_loops(lower, extents.into_iter().flatten());
    let element = |operand: usize| {
        once(operands[operand]).chain(indexing[operand].iter().map(|&counter| counters[counter]))
    };

    let body = op.region(lower.ir, 0).entry(lower.ir).expect("the op is verified");
    let mut mapping = Mapping::default();
    for (operand, argument) in body.arguments(lower.ir).into_iter().enumerate() {
        if operands[operand].ty(lower.ir).as_memref().is_none() {
            mapping.insert(argument, operands[operand]);
        } else if argument.is_used(lower.ir) {
            mapping.insert(argument, memref::LOAD.with(element(operand)).value(lower));
        }
    }
    for inner in body.ops(lower.ir).collect::<Vec<Op>>() {
        if inner.is(lower.ir, &linalg::YIELD) {
            let result = mapping.value(inner.operand(lower.ir, 0));
            memref::STORE.with(once(result).chain(element(operands.len() - 1))).build(lower);
        } else {
            mapping.clone_op(lower, inner);
        }
    }
    lower.replace(op, &[])
}

/// Builds nested loops from 0 to each extent, moves into the innermost, and gives their counters.
pub(super) fn enter_loops(lower: &mut Lowerer, extents: impl Iterator<Item = Index>) -> Values {
    let enter = |extent: Index| -> Value {
        let bounds = [lower.index(0), lower.index(extent), lower.index(1)];
        let op = scf::for_loop(lower, bounds, |_, _| {});
        let body = op.region(lower.ir, 0).entry(lower.ir).expect("the loop has a body");
        let end = body.last(lower.ir).expect("the body has a terminator");
        lower.set_before(end);
        body.argument(lower.ir, 0)
    };
    extents.map(enter).collect()
}

//! `loop-invariant-code-motion`: moves an op out of a loop if its operands are the same on every trip.
//!
//! The loop may never run, so the op must have no effects and be safe on any operands.

use super::{is_inside, statements};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::affine::{self, Index};
use oxide_dialects::{memref, scf, tensor};
use oxide_ir::{Effects, Ir, Op};

pub(crate) static PASS: Pass = Pass::function(
    "loop-invariant-code-motion",
    "Moves what is the same on every trip out of affine and scf loops.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let loops =
        [&affine::FOR, &affine::PARALLEL, &scf::FOR, &scf::PARALLEL, &scf::FORALL, &scf::WHILE];
    let mut count = 0;
    // Inner loops go first, so that an op can leave several.
    for outer in function.descendants(ir).into_iter().rev() {
        if !loops.contains(&outer.def(ir)) {
            continue;
        }
        let blocks: Vec<_> =
            outer.regions(ir).into_iter().filter_map(|region| region.entry(ir)).collect();
        for op in blocks.into_iter().flat_map(|block| statements(ir, block)).collect::<Vec<Op>>() {
            if is_speculatable(ir, op)
                && op.operands(ir).iter().all(|&operand| !is_inside(ir, operand, outer))
            {
                op.move_before(ir, outer);
                count += 1;
            }
        }
    }
    context.count("ops hoisted", count);
    Ok(Preserved::Cfg.if_changed(count > 0))
}

fn is_speculatable(ir: &Ir, op: Op) -> bool {
    if op.is(ir, &memref::DIM) || op.is(ir, &tensor::DIM) {
        let rank = op.operand(ir, 0).ty(ir).shape().map_or(0, <[i64]>::len);
        return (0..rank as i64).contains(&Index::of(ir, op.operand(ir, 1)).known());
    }
    op.num_regions(ir) == 0 && op.effects(ir) == Effects::NONE
}

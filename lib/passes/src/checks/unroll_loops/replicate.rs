//! Carries out `#[unroll(N)]` for any loop, by a chain of copies that each keep every exit test.
//!
//! ```text
//! ^loop:                             ^loop:
//!   body                               body
//!   cond_br %more, ^loop, ^done  =>    cond_br %more, ^second, ^done
//!                                    ^second:
//!                                      body
//!                                      cond_br %more, ^loop, ^done
//! ```
//!
//! All threads make a given iteration in the same copy, so the body may hold a barrier.

use super::clone_body;
use crate::Context;
use crate::checks::support::hints::{Unroll, disable_unrolling, set_unroll_request};
use crate::checks::support::natural_loop::{LoopInfo, NaturalLoop};
use crate::llvm_ir::user_location;
use oxide_dialects::llvm;
use oxide_ir::{Diagnostic, Ir, Op, Severity};

const MAX_OPS: u64 = 1 << 16;

/// Deals with each request that is left, from the inside out. Returns the number of loops unrolled.
pub(super) fn requested_loops(ir: &mut Ir, function: Op, context: &mut Context) -> usize {
    let mut unrolled = 0;
    loop {
        let info = LoopInfo::new(ir, function);
        let with_request = |id| Some((id, info.unroll_request(ir, id)?));
        let Some((id, request)) = (0..info.loops.all().len()).find_map(with_request) else {
            return unrolled;
        };
        let (branches, is_cold) = (info.back_branches(ir, id), info.cold_loops(ir)[id]);
        for &branch in &branches {
            set_unroll_request(ir, branch, None);
            disable_unrolling(ir, branch);
        }
        let (Unroll::By(copies @ 2..), false) = (request, is_cold) else { continue };
        if NaturalLoop::new(ir, &info, id).and_then(|it| replicate(ir, it, copies)).is_some() {
            unrolled += 1;
        } else {
            let why = "it is too long, or leaves in too many ways";
            let message = format!("this loop is not unrolled {copies} times: {why}");
            let loc = user_location(branches[0].loc(ir));
            context.emit(Diagnostic::new(Severity::Warning, loc, message));
        }
    }
}

fn replicate(ir: &mut Ir, loop_: NaturalLoop, copies: u64) -> Option<()> {
    let ops = loop_.ops(ir).filter(|ops| copies.saturating_mul(ops.len() as u64) <= MAX_OPS)?;
    loop_.form_lcssa(ir, &ops).then_some(())?;
    let (blocks, latch, side) = (loop_.blocks(), loop_.latch(ir)?, loop_.back_edge.side);
    let clones = Vec::from_iter((1..copies).map(|_| clone_body(ir, &blocks, loop_.header)));
    let mut branch = loop_.back_edge.branch;
    for clone in clones {
        branch.set_successor(ir, side, clone.block(loop_.header));
        branch.remove_attr(ir, llvm::METADATA);
        branch = clone.block(latch).last(ir)?;
    }
    branch.set_successor(ir, side, loop_.header);
    Some(())
}

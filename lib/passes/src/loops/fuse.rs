//! `affine-loop-fusion`: joins two loops in a row that have one range and share a buffer.
//!
//! ```text
//! affine.for %i = 0 to 8 { store %x, %t[%i] }    ──▶    affine.for %i = 0 to 8 {
//! affine.for %j = 0 to 8 { load %t[%j] }                  store %x, %t[%i]; load %t[%i]
//!                                                       }
//! ```
//!
//! A trip of the second loop then runs before the later trips of the first. So it must not depend on any of those.

use super::alias::{Aliases, each_function, root_of};
use super::build::move_body;
use super::dependence::{Order, accesses, may_depend};
use super::{body_of, end_of};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::{affine, memref};
use oxide_ir::{Effects, Ir, Op};

pub(crate) static PASS: Pass = Pass::module(
    "affine-loop-fusion",
    "Joins neighbouring affine loops where that keeps every dependence.",
    &run,
)
.within_functions();

/// A loop with more accesses than this takes no further loop in.
const MAX_ACCESSES: usize = 64;

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let count = each_function(ir, module, context, &mut fuse_inside);
    context.count("loops fused", count);
    Ok(Preserved::Nothing.if_changed(count > 0))
}

fn fuse_inside(ir: &mut Ir, holder: Op, aliases: &mut Aliases) -> usize {
    let mut count = 0;
    for op in holder.children(ir) {
        if op.is_live(ir) {
            while op.is(ir, &affine::FOR) && fuse_with_next(ir, op, aliases).is_some() {
                count += 1;
            }
            count += fuse_inside(ir, op, aliases);
        }
    }
    count
}

fn fuse_with_next(ir: &mut Ir, first: Op, aliases: &mut Aliases) -> Option<()> {
    // Allocations and arithmetic between the two can go before both, and frees after both.
    let can_move = |op: &Op| {
        let is_plain =
            op.effects(ir).without(Effects::ALLOCATE) == Effects::NONE && op.next(ir).is_some();
        op.num_regions(ir) == 0 && (is_plain || op.is(ir, &memref::DEALLOC))
    };
    let between: Vec<Op> =
        std::iter::successors(first.next(ir), |op| op.next(ir)).take_while(can_move).collect();
    let second = between.last().unwrap_or(&first).next(ir).filter(|op| op.is(ir, &affine::FOR))?;
    if first.num_results(ir) + second.num_results(ir) > 0
        || affine::ranges(ir, first) != affine::ranges(ir, second)
    {
        return None;
    }
    let (early, late) = (accesses(ir, first, aliases).ok()?, accesses(ir, second, aliases).ok()?);
    let shares_buffer = || {
        early.iter().any(|a| late.iter().any(|b| root_of(ir, a.memref) == root_of(ir, b.memref)))
    };
    let bodies = [first, second].map(|op| body_of(ir, op));
    let order = Order { counters: bodies.map(|body| body.argument(ir, 0)), earlier: 1 };
    let counter = order.counters[0];
    if early.len() > MAX_ACCESSES
        || !shares_buffer()
        || may_depend(ir, aliases, [(first, &early), (second, &late)], &[order])
    {
        return None;
    }
    for op in between {
        if !op.is(ir, &memref::DEALLOC) {
            op.move_before(ir, first);
        }
    }
    move_body(ir, bodies[1], &[counter], end_of(ir, bodies[0]));
    second.erase(ir);
    Some(())
}

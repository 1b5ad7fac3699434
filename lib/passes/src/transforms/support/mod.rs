//! What several transforms share.

pub(crate) mod blocks;
pub(super) mod channels;
pub(super) mod constants;
pub(super) mod slots;

use blocks::has_cycle;
use channels::has_flow;
use oxide_ir::{HandleSet, Ir, Op, Traits};
use std::collections::VecDeque;

const MANY_OPERANDS: usize = 32;

/// Whether `op` is there only for its results.
pub(super) fn is_removable(ir: &Ir, op: Op) -> bool {
    !op.has(ir, Traits::TERMINATOR)
        && op.effects(ir).is_removable()
        && op.symbol_name(ir).is_none()
        && !may_not_finish(ir, op)
}

/// Whether control may enter an op's regions and never reach its results, by looping or returning.
fn may_not_finish(ir: &Ir, op: Op) -> bool {
    let leaves = |inner: Op| inner.has(ir, Traits::RETURN) || may_not_finish(ir, inner);
    op.num_regions(ir) > 0
        && has_flow(ir, op)
        && (op.regions(ir).into_iter().any(|region| has_cycle(ir, region))
            || op.children(ir).into_iter().any(leaves))
}

pub(super) fn is_dead(ir: &Ir, op: Op) -> bool {
    !op.is_used(ir) && is_removable(ir, op)
}

/// The ops that define the operands of `op` and of the ops inside it.
pub(super) fn definers(ir: &Ir, op: Op, found: &mut impl Extend<Op>) {
    let mut note =
        |op: Op| found.extend(op.operands(ir).into_iter().filter_map(|value| value.op()));
    note(op);
    op.walk(ir, &mut note);
}

/// Erases those of `candidates` that are dead, then any that this leaves dead. Returns their number.
pub(super) fn erase_dead(ir: &mut Ir, mut candidates: Vec<Op>) -> usize {
    let mut erased = 0;
    while let Some(op) = candidates.pop() {
        if op.is_live(ir) && is_dead(ir, op) {
            definers(ir, op, &mut candidates);
            op.erase(ir);
            erased += 1;
        }
    }
    erased
}

/// A queue that holds each op at most once.
///
/// An op with many operands waits for the others, so that it is not visited once for each of them.
#[derive(Default)]
pub(super) struct Worklist {
    queue: VecDeque<Op>,
    wide: VecDeque<Op>,
    queued: HandleSet<Op>,
}

impl Worklist {
    /// The next op that has not been erased.
    pub(crate) fn pop(&mut self, ir: &Ir) -> Option<Op> {
        loop {
            let op = match self.queue.pop_front() {
                Some(op) if op.is_live(ir) && op.num_operands(ir) > MANY_OPERANDS => {
                    self.wide.push_back(op);
                    continue;
                }
                next => next.or_else(|| self.wide.pop_front())?,
            };
            self.queued.remove(&op);
            if op.is_live(ir) {
                return Some(op);
            }
        }
    }
}

impl Extend<Op> for Worklist {
    fn extend<Ops: IntoIterator<Item = Op>>(&mut self, ops: Ops) {
        self.queue.extend(ops.into_iter().filter(|&op| self.queued.insert(op)));
    }
}

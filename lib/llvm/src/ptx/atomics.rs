//! Keeps the memory orderings that NVPTX would lose.
//!
//! LLVM 22 prints every native `atomicrmw` as a relaxed `atom`, whatever ordering it has, so a lock
//! built on `swap(true, Acquire)` would not order anything. Fences around it restore the ordering.

use crate::Module;
use crate::edit::{Builder, Kind, Ordering};

pub(super) fn keep_orderings(module: &Module) {
    let (thread, block) = (module.sync_scope("singlethread"), module.sync_scope("block"));
    for atomic in module.instructions().into_iter().filter(|instruction| instruction.is_atomic()) {
        // PTX has no scope narrower than a block.
        if atomic.sync_scope() == thread {
            atomic.set_sync_scope(block);
        }
        if !atomic.is(Kind::ReadModifyWrite) {
            continue;
        }
        let (ordering, scope) = (atomic.ordering(), atomic.sync_scope());
        match ordering {
            Ordering::SEQ_CST => Builder::before(atomic).fence(Ordering::SEQ_CST, scope),
            Ordering::RELEASE | Ordering::ACQ_REL => {
                Builder::before(atomic).fence(Ordering::RELEASE, scope)
            }
            _ => {}
        }
        if matches!(ordering, Ordering::ACQUIRE | Ordering::ACQ_REL | Ordering::SEQ_CST) {
            Builder::before(atomic.next_instruction()).fence(Ordering::ACQUIRE, scope);
        }
        atomic.set_ordering(Ordering::RELAXED);
    }
}

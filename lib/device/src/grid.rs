//! The barrier across a whole grid, for cooperative launches.

use crate::atomic::{AtomicOrdering, DeviceAtomicU32};
use crate::cooperative_groups::this_grid;
use crate::thread;

crate::foreign::special_registers! {
    /// The high half of the address of the driver's workspace for a cooperative launch.
    envreg1: u32 = "envreg1";
    /// The low half of that address.
    envreg2: u32 = "envreg2";
}

/// The bit of the workspace's counter that changes each time that all blocks have arrived.
const PHASE: u32 = 1 << 31;

/// Waits until every thread of the grid is here, and shows each the others' writes.
///
/// # Panics
/// If the launch is not cooperative, since its blocks then need not run at the same time.
#[inline(always)]
#[track_caller]
pub fn sync() {
    let workspace = ((envreg1() as usize) << 32 | envreg2() as usize) as *mut u32;
    assert!(!workspace.is_null(), "a barrier across the grid needs a cooperative launch");
    thread::sync_threads();
    if thread::rank_in_block() == 0 {
        // SAFETY: the driver keeps the workspace's second word for this, as CUDA's own barrier has it.
        let counter = unsafe { DeviceAtomicU32::from_ptr(workspace.add(1)) };
        // The shares add up to `PHASE`, which leaves the lower bits ready for the next barrier.
        let grid = this_grid();
        let share = if grid.block_rank() == 0 { PHASE - (grid.num_blocks() - 1) } else { 1 };
        let phase = counter.fetch_add(share, AtomicOrdering::Release) & PHASE;
        while counter.load(AtomicOrdering::Acquire) & PHASE == phase {}
    }
    thread::sync_threads();
}

//! `cp.async`: copies from global to shared memory that go on while the thread works. Needs sm_80.
//!
//! A thread starts some copies, commits them as a group, and later waits for the group. After a
//! barrier, other threads may then read the data. `ca` caches the source at all levels, and `cg` only in L2.
//!
//! # Safety
//! A copy's destination must be in shared memory and its source in global memory, both valid for its
//! size and aligned to it. Nothing may use the destination or write the source until a wait covers the
//! copy. A barrier must be initialised.

use crate::barrier::Barrier;
use crate::instruction::instructions;

macro_rules! copies {
    ($($whole:ident $padded:ident = $cache:literal $bytes:literal;)*) => {instructions! { unsafe $(
        #[doc = concat!("Starts to copy ", $bytes, " bytes.")]
        pub fn $whole(shared: *mut u32, global: *const u32) = volatile
            concat!("cp.async.", $cache, ".shared.global [${1:shared}], [${2:global}], ", $bytes, ";");
        #[doc = concat!("Starts to copy `len` bytes, and to fill the rest of ", $bytes, " with zeros. `len` must be no more.")]
        pub fn $padded(shared: *mut u32, global: *const u8, len: u32) = volatile
            concat!("cp.async.", $cache, ".shared.global [${1:shared}], [${2:global}], ", $bytes, ", $3;");
    )*}};
}

copies! {
    cp_async_ca_4 cp_async_ca_zfill_4 = "ca" 4;
    cp_async_ca_8 cp_async_ca_zfill_8 = "ca" 8;
    cp_async_ca_16 cp_async_ca_zfill_16 = "ca" 16;
    cp_async_cg_16 cp_async_cg_zfill_16 = "cg" 16;
}

instructions! { unsafe
    /// Makes a group of the copies that this thread has started since its last group.
    pub fn cp_async_commit_group() = volatile "cp.async.commit_group;";
    /// Waits for all of this thread's copies, committed or not.
    pub fn cp_async_wait_all() = volatile "cp.async.wait_all;";
    /// Keeps the barrier's phase from completing until this thread's copies so far have.
    pub fn cp_async_mbarrier_arrive(barrier: *mut Barrier)
        = volatile "cp.async.mbarrier.arrive.shared.b64 [${1:shared}];";
    /// Arrives at the barrier once this thread's copies so far are complete. Its count must include that.
    pub fn cp_async_mbarrier_arrive_noinc(barrier: *mut Barrier)
        = volatile "cp.async.mbarrier.arrive.noinc.shared.b64 [${1:shared}];";
}

pub use cp_async_mbarrier_arrive as cp_async_mbarrier_arrive_shared;
pub use cp_async_mbarrier_arrive_noinc as cp_async_mbarrier_arrive_noinc_shared;

/// Runs an instruction that waits until at most `$pending` groups are incomplete.
///
/// PTX takes only a constant, to which the `match` folds. To wait for more groups is always right.
macro_rules! wait_for_groups {
    ($instruction:literal, $pending:ident) => {
        crate::async_copy::wait_for_groups!($instruction, $pending, 0 1 2 3 4 5 6)
    };
    ($instruction:literal, $pending:ident, $($count:literal)*) => {
        match $pending {
            $($count => crate::instruction::ptx!(volatile concat!($instruction, " ", $count, ";"), ()),)*
            _ => crate::instruction::ptx!(volatile concat!($instruction, " 7;"), ()),
        }
    };
}
pub(crate) use wait_for_groups;

/// Waits for all of this thread's groups but the latest `max_pending`.
#[doc = crate::instruction::safety!()]
#[inline(always)]
pub unsafe fn cp_async_wait_group(max_pending: u32) {
    wait_for_groups!("cp.async.wait_group", max_pending)
}

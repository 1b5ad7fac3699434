//! The tensor memory accelerator, with which one thread copies a whole tile. Needs sm_90.
//!
//! `g2s` copies from global to shared memory, and counts the tile's bytes off a
//! [barrier](crate::barrier::mbarrier_arrive_expect_tx) as they arrive. What lies outside the tensor
//! is filled in. `s2g` copies back, in groups that are committed and waited for, and leaves out what
//! lies outside. The coordinates are those of the tile's first element, innermost first.
//!
//! # Safety
//! `map` must point to a valid tensor map of that rank in global memory. `tile` must be shared memory
//! of the size of the map's box, aligned to 128 bytes, that nothing else uses until the copy is
//! complete. Ordinary writes to the tile or the barrier, its initialisation too, must be followed by
//! [`fence_proxy_async_shared_cta`](crate::barrier::fence_proxy_async_shared_cta) before the copy.

use crate::async_copy::wait_for_groups;
use crate::barrier::Barrier;
use crate::instruction::instructions;

/// The driver's `CUtensorMap`, which the host fills with `cuTensorMapEncodeTiled`.
#[repr(C, align(64))]
#[derive(Clone, Copy)]
pub struct TmaDescriptor([u64; 16]);

impl TmaDescriptor {
    /// All zeros, which is no valid map.
    pub const UNINIT: Self = Self([0; 16]);
}

macro_rules! copies {
    ($($load:ident $store:ident = $rank:literal ($($at:ident)*) $operands:literal $barrier:literal;)*) => {instructions! { unsafe $(
        #[doc = concat!("Starts to load a tile of a tensor of rank ", $rank, ".")]
        pub fn $load(tile: *mut u8, map: *const TmaDescriptor, $($at: i32,)* barrier: *mut Barrier) = volatile concat!(
            "cp.async.bulk.tensor.", $rank, "d.shared::cluster.global.tile.mbarrier::complete_tx::bytes ",
            "[${1:shared}], [$2, {", $operands, "}], [${", $barrier, ":shared}];"
        );
        #[doc = concat!("Starts to store a tile of a tensor of rank ", $rank, ".")]
        pub fn $store(tile: *const u8, map: *const TmaDescriptor $(, $at: i32)*) = volatile concat!(
            "cp.async.bulk.tensor.", $rank, "d.global.shared::cta.tile.bulk_group ",
            "[$2, {", $operands, "}], [${1:shared}];"
        );
    )*}};
}

copies! {
    cp_async_bulk_tensor_1d_g2s cp_async_bulk_tensor_1d_s2g = 1 (x) "$3" 4;
    cp_async_bulk_tensor_2d_g2s cp_async_bulk_tensor_2d_s2g = 2 (x y) "$3, $4" 5;
    cp_async_bulk_tensor_3d_g2s cp_async_bulk_tensor_3d_s2g = 3 (x y z) "$3, $4, $5" 6;
    cp_async_bulk_tensor_4d_g2s cp_async_bulk_tensor_4d_s2g = 4 (x y z w) "$3, $4, $5, $6" 7;
    cp_async_bulk_tensor_5d_g2s cp_async_bulk_tensor_5d_s2g = 5 (x y z w v) "$3, $4, $5, $6, $7" 8;
}

instructions! { unsafe
    /// Shows this thread's later copies a map that the host has written to global memory.
    pub fn fence_proxy_tensormap_acquire(map: *const TmaDescriptor)
        = volatile "fence.proxy.tensormap::generic.acquire.sys [$1], 128;";
    /// Starts to load a tile into each block of the cluster whose rank is a bit of `blocks`. In each,
    /// the tile and the barrier have the places that they have in this one.
    pub fn cp_async_bulk_tensor_2d_g2s_multicast(
        tile: *mut u8, map: *const TmaDescriptor, x: i32, y: i32, barrier: *mut Barrier, blocks: u16
    ) = volatile "cp.async.bulk.tensor.2d.shared::cluster.global.tile.mbarrier::complete_tx::bytes\
        .multicast::cluster [${1:shared}], [$2, {$3, $4}], [${5:shared}], $6;";
}

instructions! { safe
    /// Makes a group of the stores that this thread has started since its last group.
    pub fn cp_async_bulk_commit_group() = volatile "cp.async.bulk.commit_group;";
}

/// Waits for all of this thread's groups of stores but the latest `max_pending`.
#[inline(always)]
pub fn cp_async_bulk_wait_group(max_pending: u32) {
    wait_for_groups!("cp.async.bulk.wait_group", max_pending)
}

/// Waits only until those groups have read their tiles, which may then be used again.
#[inline(always)]
pub fn cp_async_bulk_wait_group_read(max_pending: u32) {
    wait_for_groups!("cp.async.bulk.wait_group.read", max_pending)
}

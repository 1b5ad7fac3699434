//! Clusters: blocks that run together, and that can use each other's shared memory. Needs sm_90.
//!
//! In a launch without clusters, each block is one.
//!
//! # Safety
//! Every thread of the cluster that has not returned must arrive at the barrier and then wait, in turn.
//! For an `aligned` function, all lanes of a warp must make the same call. A pointer must be into this
//! block's shared memory, and the other block must have started and not finished while it is used:
//! call [`cluster_sync`] before the first access and after the last.

use crate::foreign::special_registers;
use crate::instruction::{instructions, ptx, safety};

special_registers! {
    /// This block's x coordinate in its cluster.
    cluster_ctaidX: u32 = "cluster.ctaid.x";
    /// This block's y coordinate in its cluster.
    cluster_ctaidY: u32 = "cluster.ctaid.y";
    /// This block's z coordinate in its cluster.
    cluster_ctaidZ: u32 = "cluster.ctaid.z";
    /// A cluster's blocks along x.
    cluster_nctaidX: u32 = "cluster.nctaid.x";
    /// A cluster's blocks along y.
    cluster_nctaidY: u32 = "cluster.nctaid.y";
    /// A cluster's blocks along z.
    cluster_nctaidZ: u32 = "cluster.nctaid.z";
    /// This block's number within its cluster, where x varies fastest.
    block_rank: u32 = "cluster.ctarank";
    /// The blocks in a cluster.
    cluster_size: u32 = "cluster.nctarank";
}

crate::__foreign! { safe
    fn x() -> u32 = "llvm.nvvm.read.ptx.sreg.clusterid.x";
    fn y() -> u32 = "llvm.nvvm.read.ptx.sreg.clusterid.y";
    fn z() -> u32 = "llvm.nvvm.read.ptx.sreg.clusterid.z";
    fn along_x() -> u32 = "llvm.nvvm.read.ptx.sreg.nclusterid.x";
    fn along_y() -> u32 = "llvm.nvvm.read.ptx.sreg.nclusterid.y";
    fn along_z() -> u32 = "llvm.nvvm.read.ptx.sreg.nclusterid.z";
}

/// This cluster's number within the grid, where x varies fastest.
#[inline(always)]
pub fn cluster_idx() -> u32 {
    (z() * along_y() + y()) * along_x() + x()
}

/// The clusters in the grid.
#[inline(always)]
pub fn num_clusters() -> u32 {
    along_x() * along_y() * along_z()
}

instructions! { safe
    /// Waits until every thread of the cluster is here, and shows each the others' writes.
    pub fn cluster_sync() = volatile "barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;";
}

instructions! { unsafe
    /// Arrives at the cluster's barrier, and releases this thread's writes.
    pub fn barrier_cluster_arrive() = volatile "barrier.cluster.arrive;";
    /// The same for a whole warp.
    pub fn barrier_cluster_arrive_aligned() = volatile "barrier.cluster.arrive.aligned;";
    /// Arrives at the cluster's barrier, and orders no memory.
    pub fn barrier_cluster_arrive_relaxed() = volatile "barrier.cluster.arrive.relaxed;";
    /// The same for a whole warp.
    pub fn barrier_cluster_arrive_relaxed_aligned() = volatile "barrier.cluster.arrive.relaxed.aligned;";
    /// Waits until every thread of the cluster has arrived.
    pub fn barrier_cluster_wait() = volatile "barrier.cluster.wait;";
    /// The same for a whole warp.
    pub fn barrier_cluster_wait_aligned() = volatile "barrier.cluster.wait.aligned;";
}

/// The same place in the shared memory of the block with this rank, as an ordinary pointer.
#[doc = safety!()]
#[inline(always)]
pub unsafe fn map_shared_rank<T>(local: *const T, rank: u32) -> *const T {
    ptx!(pure "mapa.u64 $0, $1, $2;", (local: *const u8 = local.cast::<u8>(), rank: u32) -> *const u8)
        .cast()
}

/// [`map_shared_rank`], for writing.
#[doc = safety!()]
#[inline(always)]
pub unsafe fn map_shared_rank_mut<T>(local: *mut T, rank: u32) -> *mut T {
    // SAFETY: the caller keeps the same rules.
    unsafe { map_shared_rank(local, rank).cast_mut() }
}

/// Reads the word at the same place in the shared memory of the block with this rank.
#[doc = safety!()]
#[inline(always)]
pub unsafe fn dsmem_read_u32(local: *const u32, rank: u32) -> u32 {
    // SAFETY: the caller vouches for the place, in both blocks.
    unsafe { *map_shared_rank(local, rank) }
}

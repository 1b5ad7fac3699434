//! Groups of threads as values: the grid, a cluster, a block, a tile of a warp, or the lanes that
//! run together. Every thread of a group must make the same calls on it.

mod algorithms;
pub mod ops;

pub use algorithms::{WarpShuffle, block_reduce, block_scan, warp_reduce, warp_scan};

use crate::{cluster, grid, thread, warp};

/// Threads that can wait for each other.
pub trait ThreadGroup: Copy {
    /// How many there are.
    fn size(&self) -> u32;
    /// This thread's number among them.
    fn thread_rank(&self) -> u32;
    /// Waits until all are here, and shows each the others' writes.
    fn sync(&self);
}

/// Defines a type of group, and its size, the thread's rank and its barrier.
macro_rules! groups {
    ($($(#[$doc:meta])* $type:ident = $function:ident, $size:expr, $rank:expr, $sync:path;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $type(());

        #[doc = concat!("This thread's [`", stringify!($type), "`].")]
        #[inline(always)]
        pub fn $function() -> $type {
            $type(())
        }

        impl ThreadGroup for $type {
            #[inline(always)]
            fn size(&self) -> u32 {
                $size
            }

            #[inline(always)]
            fn thread_rank(&self) -> u32 {
                $rank
            }

            #[inline(always)]
            #[track_caller]
            fn sync(&self) {
                $sync()
            }
        }
    )*};
}

groups! {
    /// All threads of the launch, which must be fewer than 2^32. `sync` needs a cooperative launch.
    Grid = this_grid,
        this_grid().num_blocks() * block_size(),
        this_grid().block_rank() * block_size() + thread::rank_in_block(),
        grid::sync;
    /// The threads of a cluster. Needs sm_90.
    Cluster = this_cluster,
        cluster::cluster_size() * block_size(),
        cluster::block_rank() * block_size() + thread::rank_in_block(),
        cluster::cluster_sync;
    /// The threads of a block.
    ThreadBlock = this_thread_block, block_size(), thread::rank_in_block(), thread::sync_threads;
}

#[inline(always)]
fn block_size() -> u32 {
    thread::blockDim_x() * thread::blockDim_y() * thread::blockDim_z()
}

impl Grid {
    /// The blocks in the grid.
    #[inline(always)]
    pub fn num_blocks(&self) -> u32 {
        thread::gridDim_x() * thread::gridDim_y() * thread::gridDim_z()
    }

    /// This block's number within the grid, where x varies fastest.
    #[inline(always)]
    pub fn block_rank(&self) -> u32 {
        let row = thread::blockIdx_z() * thread::gridDim_y() + thread::blockIdx_y();
        row * thread::gridDim_x() + thread::blockIdx_x()
    }
}

impl Cluster {
    /// The blocks in the cluster.
    #[inline(always)]
    pub fn num_blocks(&self) -> u32 {
        cluster::cluster_size()
    }

    /// This block's number within the cluster.
    #[inline(always)]
    pub fn block_rank(&self) -> u32 {
        cluster::block_rank()
    }
}

impl ThreadBlock {
    /// This thread's run of `N` threads, where `N` is a power of two up to 32 that divides the block.
    #[inline(always)]
    pub fn tiled_partition<const N: u32>(self) -> WarpTile<N> {
        const { assert!(N.is_power_of_two() && N <= 32, "a tile has 1, 2, 4, 8, 16 or 32 threads") };
        WarpTile(())
    }
}

/// `N` neighbouring lanes of a warp, from [`ThreadBlock::tiled_partition`].
#[derive(Clone, Copy, Debug)]
pub struct WarpTile<const N: u32>(());

impl<const N: u32> WarpTile<N> {
    #[inline(always)]
    fn first_lane() -> u32 {
        warp::lane_id() & (32 - N)
    }
}

/// The lanes that happened to call [`coalesced_threads`] together.
#[derive(Clone, Copy, Debug)]
pub struct CoalescedThreads(u32);

/// The lanes that run this call together with this one.
#[inline(always)]
pub fn coalesced_threads() -> CoalescedThreads {
    CoalescedThreads(warp::active_mask())
}

impl CoalescedThreads {
    /// A bit for each of the lanes.
    #[inline(always)]
    pub fn raw_mask(&self) -> u32 {
        self.0
    }
}

/// Defines the shuffles whose source is a lane at some distance, for `u32` and `f32`.
macro_rules! shuffles {
    ($($(#[$doc:meta])* $word:ident $float:ident($distance:ident) = $shuffle:ident, $source:path;)*) => {$(
        $(#[$doc])*
        /// If that lane is outside the group, it is this thread's own.
        #[inline(always)]
        fn $word(&self, value: u32, $distance: u32) -> u32 {
            let is_member = self.lanes().rotate_right($source(warp::lane_id(), $distance)) & 1 != 0;
            warp::$shuffle(self.lanes(), value, if is_member { $distance } else { 0 })
        }

        #[doc = concat!("[`Self::", stringify!($word), "`] of a float.")]
        #[inline(always)]
        fn $float(&self, value: f32, $distance: u32) -> f32 {
            f32::from_bits(self.$word(value.to_bits(), $distance))
        }
    )*};
}

/// Defines methods that are the `warp` function of the same meaning, on the group's lanes.
macro_rules! masked {
    ($($name:ident($type:ty) -> $result:ty = $function:ident;)*) => {$(
        #[doc = concat!("[`warp::", stringify!($function), "`] on the group's lanes.")]
        #[inline(always)]
        fn $name(&self, value: $type) -> $result {
            warp::$function(self.lanes(), value)
        }
    )*};
}

/// A group within one warp, whose threads can exchange registers.
pub trait WarpCollective: ThreadGroup {
    /// A bit for each of the group's lanes.
    #[doc(hidden)]
    fn lanes(&self) -> u32;

    /// The threads in which `predicate` holds. A tile has a bit for each rank, and
    /// [`CoalescedThreads`] for each lane.
    fn ballot(&self, predicate: bool) -> u32;

    /// The `value` of the thread with this rank.
    fn shfl(&self, value: u32, rank: u32) -> u32;

    /// [`Self::shfl`] of a float.
    #[inline(always)]
    fn shfl_f32(&self, value: f32, rank: u32) -> f32 {
        f32::from_bits(self.shfl(value.to_bits(), rank))
    }

    shuffles! {
        /// The `value` of lane `lane_id() ^ bits`.
        shfl_xor shfl_xor_f32(bits) = shuffle_xor_sync, core::ops::BitXor::bitxor;
        /// The `value` of the lane `delta` above this one.
        shfl_down shfl_down_f32(delta) = shuffle_down_sync, u32::wrapping_add;
        /// The `value` of the lane `delta` below this one.
        shfl_up shfl_up_f32(delta) = shuffle_up_sync, u32::wrapping_sub;
    }

    masked! {
        all(bool) -> bool = all_sync;
        any(bool) -> bool = any_sync;
        match_any(u32) -> u32 = match_any_sync;
        match_any_i64(u64) -> u32 = match_any_i64_sync;
        match_all(u32) -> u32 = match_all_sync;
        match_all_i64(u64) -> u32 = match_all_i64_sync;
    }
}

impl<const N: u32> ThreadGroup for WarpTile<N> {
    #[inline(always)]
    fn size(&self) -> u32 {
        N
    }

    #[inline(always)]
    fn thread_rank(&self) -> u32 {
        warp::lane_id() % N
    }

    #[inline(always)]
    fn sync(&self) {
        warp::sync_mask(self.lanes())
    }
}

impl<const N: u32> WarpCollective for WarpTile<N> {
    #[inline(always)]
    fn lanes(&self) -> u32 {
        u32::MAX >> (32 - N) << Self::first_lane()
    }

    #[inline(always)]
    fn ballot(&self, predicate: bool) -> u32 {
        (warp::ballot_sync(self.lanes(), predicate) & self.lanes()) >> Self::first_lane()
    }

    #[inline(always)]
    fn shfl(&self, value: u32, rank: u32) -> u32 {
        warp::shuffle_sync(self.lanes(), value, Self::first_lane() + rank % N)
    }
}

impl ThreadGroup for CoalescedThreads {
    #[inline(always)]
    fn size(&self) -> u32 {
        self.0.count_ones()
    }

    #[inline(always)]
    fn thread_rank(&self) -> u32 {
        (self.0 & warp::lanemask_lt()).count_ones()
    }

    #[inline(always)]
    fn sync(&self) {
        warp::sync_mask(self.0)
    }
}

impl WarpCollective for CoalescedThreads {
    #[inline(always)]
    fn lanes(&self) -> u32 {
        self.0
    }

    #[inline(always)]
    fn ballot(&self, predicate: bool) -> u32 {
        warp::ballot_sync(self.0, predicate) & self.0
    }

    #[inline(always)]
    fn shfl(&self, value: u32, rank: u32) -> u32 {
        let rank = if rank < self.size() { rank } else { self.thread_rank() };
        // `fns` finds the nth set bit, counting from 1.
        let lane = crate::instruction::ptx!(
            pure "fns.b32 $0, $1, 0, $2;", (lanes: u32 = self.0, nth: u32 = rank + 1) -> u32
        );
        warp::shuffle_sync(self.0, value, lane)
    }
}

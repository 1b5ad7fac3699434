//! Reductions and scans over a tile or a block.

use super::ops::ReduceOp;
use super::{ThreadBlock, ThreadGroup, WarpCollective, WarpTile};
use crate::{SharedArray, warp};
use core::convert::identity;

/// A value that lanes can exchange.
pub trait WarpShuffle: Copy {
    /// As [`WarpCollective::shfl_xor`].
    fn shfl_xor_via<G: WarpCollective>(group: &G, value: Self, bits: u32) -> Self;
    /// As [`WarpCollective::shfl_up`].
    fn shfl_up_via<G: WarpCollective>(group: &G, value: Self, delta: u32) -> Self;
}

macro_rules! words {
    ($($type:ty: $to_word:expr, $from_word:expr;)*) => {$(
        impl WarpShuffle for $type {
            #[inline(always)]
            fn shfl_xor_via<G: WarpCollective>(group: &G, value: Self, bits: u32) -> Self {
                $from_word(group.shfl_xor($to_word(value), bits))
            }

            #[inline(always)]
            fn shfl_up_via<G: WarpCollective>(group: &G, value: Self, delta: u32) -> Self {
                $from_word(group.shfl_up($to_word(value), delta))
            }
        }
    )*};
}

words! {
    u32: identity, identity;
    i32: |value| value as u32, |word| word as i32;
    f32: f32::to_bits, f32::from_bits;
}

/// Combines the values of all the tile's threads, and gives each the result.
#[inline(always)]
pub fn warp_reduce<T: WarpShuffle, Op: ReduceOp<T>, const N: u32>(
    tile: &WarpTile<N>,
    mut value: T,
) -> T {
    for step in 0..N.ilog2() {
        value = Op::combine(value, T::shfl_xor_via(tile, value, N >> (step + 1)));
    }
    value
}

/// Combines the values of the tile's threads up to and including this one.
#[inline(always)]
pub fn warp_scan<T: WarpShuffle, Op: ReduceOp<T>, const N: u32>(
    tile: &WarpTile<N>,
    mut value: T,
) -> T {
    for step in 0..N.ilog2() {
        let below = T::shfl_up_via(tile, value, 1 << step);
        if tile.thread_rank() >> step != 0 {
            value = Op::combine(below, value);
        }
    }
    value
}

/// Combines the values of all the block's threads, and gives each the result.
///
/// `scratch` is `&raw mut` of a static that nothing else is using. It is free again on return.
///
/// # Panics
/// Unless the block is made of whole warps, at most `WARPS` of them.
#[inline(always)]
#[track_caller]
pub fn block_reduce<T: WarpShuffle, Op: ReduceOp<T>, const WARPS: usize>(
    block: &ThreadBlock,
    value: T,
    scratch: *mut SharedArray<T, WARPS>,
) -> T {
    let total = warp_reduce::<T, Op, 32>(&block.tiled_partition(), value);
    combine_warps::<T, Op, WARPS>(block, total, scratch, block.size() / 32)
}

/// Combines the values of the block's threads up to and including this one. It takes what
/// [`block_reduce`] does.
#[inline(always)]
#[track_caller]
pub fn block_scan<T: WarpShuffle, Op: ReduceOp<T>, const WARPS: usize>(
    block: &ThreadBlock,
    value: T,
    scratch: *mut SharedArray<T, WARPS>,
) -> T {
    let within = warp_scan::<T, Op, 32>(&block.tiled_partition(), value);
    Op::combine(combine_warps::<T, Op, WARPS>(block, within, scratch, warp::warp_id()), within)
}

/// Combines the `value`s of the last lanes of the first `count` warps.
#[inline(always)]
#[track_caller]
fn combine_warps<T: WarpShuffle, Op: ReduceOp<T>, const WARPS: usize>(
    block: &ThreadBlock,
    value: T,
    scratch: *mut SharedArray<T, WARPS>,
    count: u32,
) -> T {
    let fits = block.size() & 31 == 0 && block.size() as usize <= 32 * WARPS;
    assert!(fits, "the block must be made of whole warps, with an element of scratch for each");
    let (totals, lane) = (SharedArray::as_raw_mut_ptr(scratch), warp::lane_id());
    if lane == 31 {
        // SAFETY: each warp has an element of its own.
        unsafe { totals.add(warp::warp_id() as usize).write(value) };
    }
    block.sync();
    // SAFETY: these elements were written before the barrier, and stay until the next.
    let total = if lane < count { unsafe { *totals.add(lane as usize) } } else { Op::identity() };
    block.sync();
    warp_reduce::<T, Op, 32>(&block.tiled_partition(), total)
}

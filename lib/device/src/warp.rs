//! What the 32 threads of a warp, its lanes, do together.
//!
//! A function whose name has `sync` takes a `mask` of the lanes that take part. The caller must be
//! among them, and all of them that have not returned must make the same call. The others involve
//! the whole warp.

use crate::thread;

const ALL_LANES: u32 = u32::MAX;

crate::foreign::special_registers! {
    /// This thread's lane, from 0 to 31.
    lane_id: u32 = "laneid";
    /// The mask of the lanes below this one.
    lanemask_lt: u32 = "lanemask.lt";
    /// The mask of this lane and those below it.
    lanemask_le: u32 = "lanemask.le";
    /// The mask of this lane.
    lanemask_eq: u32 = "lanemask.eq";
    /// The mask of this lane and those above it.
    lanemask_ge: u32 = "lanemask.ge";
    /// The mask of the lanes above this one.
    lanemask_gt: u32 = "lanemask.gt";
    /// The warp's slot on its multiprocessor, which may change as it runs. See also [`warp_id`].
    warpid: u32 = "warpid";
    /// A bound on [`warpid`].
    nwarpid: u32 = "nwarpid";
}

/// Which of its block's warps this is.
#[inline(always)]
pub fn warp_id() -> u32 {
    thread::rank_in_block() / 32
}

/// How many lanes this warp has, in a block of one dimension: 32, except in the last warp.
#[inline(always)]
pub fn live_lanes_1d() -> u32 {
    (thread::blockDim_x() - (thread::threadIdx_x() & !31)).min(32)
}

crate::instruction::instructions! { safe
    /// Picks one lane of `mask`, and says whether it is this one. Needs sm_90.
    pub fn is_elected_sync(mask: u32) -> bool = volatile "elect.sync _|$0, $1;";
    fn elect(mask: u32) -> u32 = volatile "{ .reg .pred p; elect.sync $0|p, $1; }";
}

/// Picks one lane of `mask`, and gives that lane and whether it is this one. Needs sm_90.
#[inline(always)]
pub fn elect_sync(mask: u32) -> (u32, bool) {
    let leader = elect(mask);
    (leader, leader == lane_id())
}

/// Defines safe functions that are each one NVVM intrinsic.
macro_rules! intrinsics {
    ($($(#[$doc:meta])* fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? = $nvvm:literal;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name($($arg: $type),*) $(-> $result)? {
            crate::__foreign! { safe
                fn intrinsic($($arg: $type),*) $(-> $result)? = concat!("llvm.nvvm.", $nvvm);
            }
            intrinsic($($arg),*)
        }
    )*};
}

intrinsics! {
    /// Waits for the lanes of `mask`, and shows each the others' writes.
    fn sync_mask(mask: u32) = "bar.warp.sync";
    /// The lanes that happen to run this call together with this one.
    fn active_mask() -> u32 = "activemask";
    /// Whether `predicate` holds in every lane of `mask`.
    fn all_sync(mask: u32, predicate: bool) -> bool = "vote.all.sync";
    /// Whether `predicate` holds in any lane of `mask`.
    fn any_sync(mask: u32, predicate: bool) -> bool = "vote.any.sync";
    /// The lanes of `mask` in which `predicate` holds.
    fn ballot_sync(mask: u32, predicate: bool) -> u32 = "vote.ballot.sync";
    /// The lanes of `mask` whose `value` equals this lane's.
    fn match_any_sync(mask: u32, value: u32) -> u32 = "match.any.sync.i32";
    /// The lanes of `mask` whose `value` equals this lane's.
    fn match_any_i64_sync(mask: u32, value: u64) -> u32 = "match.any.sync.i64";
}

/// Defines the reductions that are one instruction. NVVM takes their mask last.
macro_rules! masked_reductions {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $operation:literal;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(mask: u32, value: $type) -> $type {
            crate::__foreign! { safe
                fn intrinsic(value: $type, mask: u32) -> $type
                    = concat!("llvm.nvvm.redux.sync.", $operation);
            }
            intrinsic(value, mask)
        }
    )*};
}

masked_reductions! {
    /// The wrapping sum over the lanes of `mask`. Needs sm_80.
    redux_sync_add: u32 = "add";
    /// The least value in the lanes of `mask`. Needs sm_80.
    redux_sync_min_u32: u32 = "umin";
    /// The least value in the lanes of `mask`. Needs sm_80.
    redux_sync_min_i32: i32 = "min";
    /// The greatest value in the lanes of `mask`. Needs sm_80.
    redux_sync_max_u32: u32 = "umax";
    /// The greatest value in the lanes of `mask`. Needs sm_80.
    redux_sync_max_i32: i32 = "max";
    /// The bitwise and over the lanes of `mask`. Needs sm_80.
    redux_sync_and: u32 = "and";
    /// The bitwise or over the lanes of `mask`. Needs sm_80.
    redux_sync_or: u32 = "or";
    /// The bitwise exclusive or over the lanes of `mask`. Needs sm_80.
    redux_sync_xor: u32 = "xor";
}

/// Whether `predicate` holds in every lane.
#[inline(always)]
pub fn all(predicate: bool) -> bool {
    all_sync(ALL_LANES, predicate)
}

/// Whether `predicate` holds in any lane.
#[inline(always)]
pub fn any(predicate: bool) -> bool {
    any_sync(ALL_LANES, predicate)
}

/// The lanes in which `predicate` holds.
#[inline(always)]
pub fn ballot(predicate: bool) -> u32 {
    ballot_sync(ALL_LANES, predicate)
}

/// The number of lanes in which `predicate` holds.
#[inline(always)]
pub fn popc(predicate: bool) -> u32 {
    ballot(predicate).count_ones()
}

/// The lanes of `mask` if they all have the same `value`, and otherwise 0.
#[inline(always)]
pub fn match_all_sync(mask: u32, value: u32) -> u32 {
    if_unanimous(mask, match_any_sync(mask, value))
}

/// The lanes of `mask` if they all have the same `value`, and otherwise 0.
#[inline(always)]
pub fn match_all_i64_sync(mask: u32, value: u64) -> u32 {
    if_unanimous(mask, match_any_i64_sync(mask, value))
}

#[inline(always)]
fn if_unanimous(mask: u32, agreeing: u32) -> u32 {
    if agreeing == ballot_sync(mask, true) { agreeing } else { 0 }
}

/// Defines one kind of shuffle for each type, masked and not. The hardware moves 32 bits at a time.
macro_rules! shuffles {
    (
        $doc:literal, $mode:literal, $lane:ident, $clamp:literal:
        $u32:ident $u32_sync:ident, $f32:ident $f32_sync:ident,
        $u64:ident $u64_sync:ident, $f64:ident $f64_sync:ident
    ) => {
        shuffles!(@pair $doc, $u32, $u32_sync(mask, value: u32, $lane) {
            crate::__foreign! { safe
                fn intrinsic(mask: u32, value: u32, lane: u32, clamp: u32) -> u32
                    = concat!("llvm.nvvm.shfl.sync.", $mode, ".i32");
            }
            intrinsic(mask, value, $lane, $clamp)
        });
        shuffles!(@pair $doc, $f32, $f32_sync(mask, value: f32, $lane) {
            f32::from_bits($u32_sync(mask, value.to_bits(), $lane))
        });
        shuffles!(@pair $doc, $u64, $u64_sync(mask, value: u64, $lane) {
            let low = $u32_sync(mask, value as u32, $lane);
            let high = $u32_sync(mask, (value >> 32) as u32, $lane);
            (high as u64) << 32 | low as u64
        });
        shuffles!(@pair $doc, $f64, $f64_sync(mask, value: f64, $lane) {
            f64::from_bits($u64_sync(mask, value.to_bits(), $lane))
        });
    };
    (@pair $doc:literal, $whole:ident, $masked:ident($mask:ident, $value:ident: $type:ty, $lane:ident) $body:block) => {
        #[doc = $doc]
        #[inline(always)]
        pub fn $masked($mask: u32, $value: $type, $lane: u32) -> $type $body

        #[doc = $doc]
        #[inline(always)]
        pub fn $whole($value: $type, $lane: u32) -> $type {
            $masked(ALL_LANES, $value, $lane)
        }
    };
}

shuffles! {
    "The `value` of lane `source % 32`.", "idx", source, 31:
    shuffle shuffle_sync, shuffle_f32 shuffle_f32_sync,
    shuffle_u64 shuffle_u64_sync, shuffle_f64 shuffle_f64_sync
}
shuffles! {
    "The `value` of the lane `delta` below this one, or this lane's if there is none.", "up", delta, 0:
    shuffle_up shuffle_up_sync, shuffle_up_f32 shuffle_up_f32_sync,
    shuffle_up_u64 shuffle_up_u64_sync, shuffle_up_f64 shuffle_up_f64_sync
}
shuffles! {
    "The `value` of the lane `delta` above this one, or this lane's if there is none.", "down", delta, 31:
    shuffle_down shuffle_down_sync, shuffle_down_f32 shuffle_down_f32_sync,
    shuffle_down_u64 shuffle_down_u64_sync, shuffle_down_f64 shuffle_down_f64_sync
}
shuffles! {
    "The `value` of lane `lane_id() ^ bits`.", "bfly", bits, 31:
    shuffle_xor shuffle_xor_sync, shuffle_xor_f32 shuffle_xor_f32_sync,
    shuffle_xor_u64 shuffle_xor_u64_sync, shuffle_xor_f64 shuffle_xor_f64_sync
}

/// Defines reductions over a full warp, in five exchanges that leave the result in every lane.
macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $combine:path, $exchange:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(value: $type) -> $type {
            let value = $combine(value, $exchange(value, 16));
            let value = $combine(value, $exchange(value, 8));
            let value = $combine(value, $exchange(value, 4));
            let value = $combine(value, $exchange(value, 2));
            $combine(value, $exchange(value, 1))
        }
    )*};
}

reductions! {
    /// The sum over all 32 lanes.
    reduce_sum_f32: f32 = core::ops::Add::add, shuffle_xor_f32;
    /// The least value in all 32 lanes.
    reduce_min_f32: f32 = f32::min, shuffle_xor_f32;
    /// The greatest value in all 32 lanes.
    reduce_max_f32: f32 = f32::max, shuffle_xor_f32;
    /// The sum over all 32 lanes.
    reduce_sum_f64: f64 = core::ops::Add::add, shuffle_xor_f64;
    /// The least value in all 32 lanes.
    reduce_min_f64: f64 = f64::min, shuffle_xor_f64;
    /// The greatest value in all 32 lanes.
    reduce_max_f64: f64 = f64::max, shuffle_xor_f64;
}

/// Defines reductions over the first `live_lanes` lanes, which leave the result in each of them.
macro_rules! partial_reductions {
    ($($name:ident: $type:ty = $what:literal, $combine:path, $shuffle:ident;)*) => {$(
        #[doc = concat!("The ", $what, " lanes 0 to `live_lanes - 1`, which all make this call.")]
        #[inline(always)]
        pub fn $name(mut value: $type, live_lanes: u32) -> $type {
            let (mask, mut distance) = (ALL_LANES >> (32 - live_lanes), 16);
            while distance > 0 {
                let source = lane_id() + distance;
                let other = $shuffle(mask, value, source.min(live_lanes - 1));
                if source < live_lanes {
                    value = $combine(value, other);
                }
                distance /= 2;
            }
            $shuffle(mask, value, 0)
        }
    )*};
}

partial_reductions! {
    reduce_sum_f32_partial: f32 = "sum over", core::ops::Add::add, shuffle_f32_sync;
    reduce_min_f32_partial: f32 = "least value in", f32::min, shuffle_f32_sync;
    reduce_max_f32_partial: f32 = "greatest value in", f32::max, shuffle_f32_sync;
    reduce_sum_f64_partial: f64 = "sum over", core::ops::Add::add, shuffle_f64_sync;
    reduce_min_f64_partial: f64 = "least value in", f64::min, shuffle_f64_sync;
    reduce_max_f64_partial: f64 = "greatest value in", f64::max, shuffle_f64_sync;
}

// RUN: %S/Inputs/launch llvm %s
// Every lane checks its own results, and counts itself once they all hold.
#![no_std]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use oxide_device::warp::*;
use oxide_device::{kernel, thread};

// LAUNCH: lanes --grid 1 --block 16,4 --arg u32[1]
// CHECK: 64
#[kernel]
fn lanes(passed: &AtomicU32) {
    let (lane, number) = (lane_id(), thread::threadIdx_y() * 16 + thread::threadIdx_x());
    assert!(lane == number % 32 && warp_id() == number / 32);
    let (own, below) = (1 << lane, (1 << lane) - 1);
    assert!(lanemask_eq() == own && lanemask_lt() == below && lanemask_le() == below | own);
    assert!(lanemask_ge() == !below && lanemask_gt() == !(below | own));
    assert!(active_mask() & own != 0);
    passed.fetch_add(1, Relaxed);
}

// LAUNCH: shuffles --grid 1 --block 32 --arg u32[1]
// CHECK-NEXT: 32
// PTX-LABEL: .entry shuffles(
// PTX-DAG: shfl.sync.idx.b32
// PTX-DAG: shfl.sync.up.b32
// PTX-DAG: shfl.sync.down.b32
// PTX-DAG: shfl.sync.bfly.b32
#[kernel]
fn shuffles(passed: &AtomicU32) {
    let lane = lane_id();
    let (up, down) = (lane.checked_sub(3).unwrap_or(lane), if lane < 29 { lane + 3 } else { lane });
    macro_rules! check {
        ($of:expr, $($whole:ident $masked:ident),*) => {
            let ([index, above, below, xor], own) = ([$($whole),*], $of(lane));
            assert!(index(own, 37) == $of(5) && xor(own, 6) == $of(lane ^ 6));
            assert!(above(own, 3) == $of(up) && below(own, 3) == $of(down));
            let [index, above, below, xor] = [$($masked),*];
            if lane >= 16 {
                const HIGH: u32 = 0xffff_0000;
                assert!(index(HIGH, own, 20) == $of(20) && xor(HIGH, own, 6) == $of(lane ^ 6));
                assert!(below(HIGH, own, 3) == $of(down));
            } else {
                assert!(above(0xffff, own, 3) == $of(up));
            }
        };
    }
    check!(|lane: u32| lane * 7, shuffle shuffle_sync, shuffle_up shuffle_up_sync,
        shuffle_down shuffle_down_sync, shuffle_xor shuffle_xor_sync);
    check!(|lane| lane as f32 / 3.0, shuffle_f32 shuffle_f32_sync, shuffle_up_f32 shuffle_up_f32_sync,
        shuffle_down_f32 shuffle_down_f32_sync, shuffle_xor_f32 shuffle_xor_f32_sync);
    check!(|lane| lane as u64 * 0x3_0000_0005, shuffle_u64 shuffle_u64_sync, shuffle_up_u64 shuffle_up_u64_sync,
        shuffle_down_u64 shuffle_down_u64_sync, shuffle_xor_u64 shuffle_xor_u64_sync);
    check!(|lane| lane as f64 / 3.0, shuffle_f64 shuffle_f64_sync, shuffle_up_f64 shuffle_up_f64_sync,
        shuffle_down_f64 shuffle_down_f64_sync, shuffle_xor_f64 shuffle_xor_f64_sync);
    passed.fetch_add(1, Relaxed);
}

// LAUNCH: votes --grid 1 --block 32 --arg u32[1]
// CHECK-NEXT: 32
// PTX-LABEL: .entry votes(
// PTX-DAG: vote.sync.ballot.b32
// PTX-DAG: match.any.sync.b64
// PTX-DAG: bar.warp.sync
#[kernel]
fn votes(passed: &AtomicU32) {
    let lane = lane_id();
    assert!(all(lane < 32) & !all(lane < 31) & any(lane == 9) & !any(lane > 31));
    assert!((ballot(lane % 4 == 1) == 0x2222_2222) & (popc(lane < 5) == 5));
    if lane < 8 {
        assert!(all_sync(0xff, lane < 8) & !any_sync(0xff, lane >= 8) & any_sync(0xff, lane == 7));
        assert!(ballot_sync(0xff, lane % 2 == 0) == 0x55);
        assert!(match_any_sync(0xff, lane / 4) == 0xf << (lane & 4));
        assert!(match_any_i64_sync(0xff, (lane as u64 % 2) << 40) == 0x55 << (lane % 2));
        assert!((match_all_sync(0xff, 3) == 0xff) & (match_all_sync(0xff, lane / 7) == 0));
        assert!((match_all_i64_sync(0xff, 3) == 0xff) & (match_all_i64_sync(0xff, (lane as u64) << 40) == 0));
        sync_mask(0xff);
    }
    passed.fetch_add(1, Relaxed);
}

// LAUNCH: reductions --grid 1 --block 32 --arg u32[1]
// CHECK-NEXT: 32
// PTX-LABEL: .entry reductions(
// PTX: redux.sync.add.s32 {{%r[0-9]+}}, {{%r[0-9]+}}, {{240|%r[0-9]+}};
#[kernel]
fn reductions(passed: &AtomicU32) {
    let lane = lane_id();
    let (single, double) = (lane as f32 - 3.5, lane as f64 - 3.5);
    assert!([reduce_sum_f32(single), reduce_min_f32(single), reduce_max_f32(single)] == [384.0, -3.5, 27.5]);
    assert!([reduce_sum_f64(double), reduce_min_f64(double), reduce_max_f64(double)] == [384.0, -3.5, 27.5]);
    if lane / 4 == 1 {
        let signed = lane as i32 - 6;
        assert!(redux_sync_add(0xf0, lane) == 22);
        assert!([redux_sync_min_i32(0xf0, signed), redux_sync_max_i32(0xf0, signed)] == [-2, 1]);
        assert!([redux_sync_min_u32(0xf0, signed as u32), redux_sync_max_u32(0xf0, signed as u32)] == [0, u32::MAX]);
        assert!([redux_sync_and(0xf0, lane), redux_sync_or(0xf0, lane), redux_sync_xor(0xf0, lane + 1)] == [4, 7, 12]);
    }
    passed.fetch_add(1, Relaxed);
}

// RUN: %S/Inputs/launch llvm %s
// Every thread checks its own results, and counts itself once they all hold.
#![no_std]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use oxide_device::barrier::*;
use oxide_device::cooperative_groups::{ops::*, *};
use oxide_device::{SharedArray, cluster::*, debug, grid, kernel, shared, thread, warp};

// LAUNCH: tiles --block 16,4 --arg u32[1]
// CHECK: 64
// PTX: .entry tiles(
#[kernel]
fn tiles(passed: &AtomicU32) {
    let block = this_thread_block();
    let (own, tile) = (block.thread_rank(), block.tiled_partition::<8>());
    let (rank, first) = (own % 8, own / 8 * 8);
    assert!(block.size() == 64 && own == thread::threadIdx_y() * 16 + thread::threadIdx_x());
    assert!(tile.size() == 8 && tile.thread_rank() == rank);
    assert!(tile.shfl(own, 11) == first + 3 && tile.shfl_f32(own as f32, 0) == first as f32);
    assert!(tile.shfl_xor(own, 5) == own ^ 5 && tile.shfl_xor(own, 8) == own);
    assert!(tile.shfl_down(own, 3) == if rank < 5 { own + 3 } else { own });
    assert!(tile.shfl_up_f32(own as f32, 3) as u32 == if rank >= 3 { own - 3 } else { own });
    assert!(tile.ballot(rank > 5) == 0xc0 && tile.all(own >= first) && !tile.any(own < first));
    assert!(tile.match_any(rank / 4) == 0xf << (own % 32 / 4 * 4));
    assert!(tile.match_all_i64(7) == 0xff << (first % 32) && tile.match_all(own) == 0);
    tile.sync();
    assert!(warp_reduce::<u32, Sum, _>(&tile, own) == 8 * first + 28);
    assert!(warp_reduce::<i32, Min, _>(&tile, -(own as i32)) == -7 - first as i32);
    assert!(warp_scan::<u32, BitOr, _>(&tile, 1 << rank) == (2 << rank) - 1);
    assert!(warp_scan::<u32, BitXor, _>(&tile, 1) == (rank + 1) % 2);
    assert!(warp_reduce::<u32, BitAnd, _>(&block.tiled_partition::<1>(), own) == own);
    passed.fetch_add(1, Relaxed);
}

// Which lanes run together is not promised, so the results are held against the mask.
// LAUNCH: coalesced --block 32 --arg u32[1]
// CHECK-NEXT: 11
#[kernel]
fn coalesced(passed: &AtomicU32) {
    let lane = warp::lane_id();
    if lane % 3 == 1 {
        let group = coalesced_threads();
        let mask = group.raw_mask();
        assert!(mask >> lane & 1 == 1 && group.size() == mask.count_ones());
        assert!(group.shfl(lane, 0) == mask.trailing_zeros() && group.shfl(lane, 32) == lane);
        assert!(group.shfl(lane, group.size() - 1) == mask.ilog2());
        assert!(group.shfl(lane, group.thread_rank()) == lane && group.shfl_down(lane, 1) == lane);
        assert!(group.ballot(lane < 16) == mask & 0xffff);
        group.sync();
        passed.fetch_add(1, Relaxed);
    }
}

// LAUNCH: blocks --block 96 --arg u32[1]
// CHECK-NEXT: 96
// LAUNCH: blocks --block 160 --arg u32[1]
// CHECK-NEXT: {{.*}}groups.rs:[[@LINE+8]]:{{.*}}whole warps{{.*}}
// CHECK: exit 101
#[kernel]
fn blocks(passed: &AtomicU32) {
    static mut WORDS: SharedArray<u32, 4> = SharedArray::UNINIT;
    static mut FLOATS: SharedArray<f32, 4> = SharedArray::UNINIT;
    let block = this_thread_block();
    let own = block.thread_rank();
    assert!(block_reduce::<_, Sum, _>(&block, own, &raw mut WORDS) == 4560);
    assert!(block_scan::<_, Sum, _>(&block, own, &raw mut WORDS) == own * (own + 1) / 2);
    assert!(block_reduce::<_, Max, _>(&block, -1.0 - own as f32, &raw mut FLOATS) == -1.0);
    passed.fetch_add(1, Relaxed);
}

// LAUNCH: ragged --block 45 --arg u32[1]
// CHECK-NEXT: 45
#[kernel]
fn ragged(passed: &AtomicU32) {
    let (own, live) = (thread::threadIdx_x(), warp::live_lanes_1d());
    let (first, last, sum) = if own < 32 { (0.0, 31.0, 496.0) } else { (32.0, 44.0, 494.0) };
    assert!(warp::reduce_sum_f32_partial(own as f32, live) == sum);
    assert!(warp::reduce_min_f32_partial(-(own as f32), live) == -last);
    assert!(warp::reduce_max_f32_partial(own as f32, live) == last);
    assert!(warp::reduce_sum_f64_partial(own as f64, live) == sum as f64);
    assert!(warp::reduce_min_f64_partial(own as f64, live) == first);
    assert!(warp::reduce_max_f64_partial(own as f64, live) == last as f64);
    passed.fetch_add(1, Relaxed);
}

// LAUNCH: elections --block 64 --shared-bytes 48 --arg u32[2]
// CHECK-NEXT: 2 2
#[kernel]
fn elections(elected: &[AtomicU32; 2]) {
    debug::prof_trigger::<3>();
    assert!(thread::smid() < thread::nsmid() && warp::warpid() < warp::nwarpid());
    assert!(shared::dynamic_smem_size() == 48 && shared::total_smem_size() >= 48);
    assert!(warp::match_all_i64_sync(!0, thread::gridid()) == !0);
    elected[0].fetch_add(warp::is_elected_sync(!0).into(), Relaxed);
    if warp::lane_id() >= 16 {
        let (leader, is_leader) = warp::elect_sync(0xffff_0000);
        assert!(leader >= 16 && warp::match_all_sync(0xffff_0000, leader) != 0);
        elected[1].fetch_add(is_leader.into(), Relaxed);
    }
}

// LAUNCH: whole_grid --grid 3,2 --block 8,5 --cooperative --arg u32[3]
// CHECK-NEXT: 28680 28680 28680
// LAUNCH: whole_grid --grid 2 --arg u32[3]
// CHECK-NEXT: {{.*}}groups.rs:[[@LINE+7]]:{{.*}}needs a cooperative launch
// CHECK: exit 101
#[kernel]
fn whole_grid(sums: &[AtomicU32; 3]) {
    let all = this_grid();
    for sum in sums {
        sum.fetch_add(all.thread_rank(), Relaxed);
        all.sync();
        assert!(sum.load(Relaxed) == all.size() * (all.size() - 1) / 2);
    }
    grid::sync();
}

// LAUNCH: clusters --grid 4,2,2 --cluster 2,1,2 --block 32 --arg u32[1]
// CHECK-NEXT: 512
#[kernel]
unsafe fn clusters(passed: &AtomicU32) {
    static mut WORDS: SharedArray<u32, 2> = SharedArray::UNINIT;
    static mut BARRIER: Barrier = Barrier::UNINIT;
    let (x, y, z) = (thread::blockIdx_x(), thread::blockIdx_y(), thread::blockIdx_z());
    let (rank, group) = (block_rank(), this_cluster());
    assert!([cluster_ctaidX(), cluster_ctaidY(), cluster_ctaidZ()] == [x % 2, 0, z]);
    assert!([cluster_nctaidX(), cluster_nctaidY(), cluster_nctaidZ()] == [2, 1, 2]);
    assert!(rank == x % 2 + 2 * z && cluster_idx() == x / 2 + 2 * y && num_clusters() == 4);
    assert!(group.size() == 128 && group.thread_rank() == 32 * rank + thread::threadIdx_x());
    let (next, before, is_first) = ((rank + 1) % 4, (rank + 3) % 4, thread::threadIdx_x() == 0);
    unsafe {
        if is_first {
            WORDS[0] = 10 + rank;
            mbarrier_init(&raw mut BARRIER, 1);
        }
        group.sync();
        assert!(dsmem_read_u32(&raw const WORDS[0], next) == 10 + next);
        if is_first {
            *map_shared_rank_mut(&raw mut WORDS[1], next) = 20 + rank;
            let barrier = map_shared_rank(&raw const BARRIER, next);
            mbarrier_arrive_cluster(shared::cvta_generic_to_shared_offset(barrier.cast()));
        }
        while !mbarrier_try_wait_parity_cluster(&raw const BARRIER, 0) {}
        assert!(WORDS[1] == 20 + before);
        barrier_cluster_arrive();
        barrier_cluster_wait();
        barrier_cluster_arrive_aligned();
        barrier_cluster_wait_aligned();
        barrier_cluster_arrive_relaxed_aligned();
        barrier_cluster_wait_aligned();
    }
    passed.fetch_add(1, Relaxed);
}

// LAUNCH: declared --grid 4 --arg u32[4]
// CHECK-NEXT: 0 1 0 1
// LAUNCH: declared --grid 4 --cluster 4 --arg u32[4]
// CHECK-NEXT: {{.*}}`declared` needs clusters of (2, 1, 1), not (4, 1, 1)
// CHECK: exit 2
#[kernel]
#[oxide_device::cluster_launch(2)]
fn declared(ranks: &[AtomicU32]) {
    ranks[thread::blockIdx_x() as usize].store(block_rank(), Relaxed);
}

// LAUNCH: clusters --grid 3 --cluster 2
// CHECK-NEXT: {{.*}}clusters of (2, 1, 1) do not divide the grid (3, 1, 1)
// CHECK: exit 2
// LAUNCH: clusters --grid 9 --cluster 9
// CHECK-NEXT: {{.*}}a cluster has from 1 to 8 blocks, not (9, 1, 1)
// CHECK: exit 2
// LAUNCH: whole_grid --grid 1000 --block 1024 --cooperative --arg u32[3]
// CHECK-NEXT: {{.*}}a cooperative launch has at most 270336 threads, not 1024000
// CHECK: exit 2

// LAUNCH: debugger
// CHECK: exit 101
#[kernel]
fn debugger() {
    debug::breakpoint();
}

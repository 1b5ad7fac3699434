// Races that the order in which threads run does not show.
// RUN: %S/Inputs/on-both-devices %s
use core::sync::atomic::fence;
use oxide_device::atomic::{AtomicOrdering::*, BlockAtomicU32, DeviceAtomicU32};
use oxide_device::{SharedArray, cluster, fence::*, kernel, thread, warp};

static mut TILE: SharedArray<u32, 128> = SharedArray::UNINIT;

fn lane() -> usize {
    thread::threadIdx_x() as usize
}

// LAUNCH: relaxed_flag --grid 2 --arg u32[2] --arg u32[1]
// CHECK-LABEL: launch relaxed_flag
#[kernel]
pub unsafe fn relaxed_flag(data: *mut u32, flag: &DeviceAtomicU32) {
    if thread::blockIdx_x() == 0 {
        *data = 1;
        flag.store(1, Release);
    } else {
        while flag.load(Relaxed) == 0 {}
        // CHECK: races.rs:[[#@LINE+4]]:{{.*}}error: race at byte 0 of the buffer of `data`
        // CHECK-NEXT: read at {{.*}}:[[#@LINE+3]]:{{.*}} by thread (0, 0, 0) of block (1, 0, 0)
        // CHECK-NEXT: written at {{.*}}:[[#@LINE-6]]:{{.*}} by thread (0, 0, 0) of block (0, 0, 0)
        // CHECK-NEXT: help: no barrier orders two blocks
        *data.add(1) = *data;
    }
}
// CHECK: exit 101

// LAUNCH: fence_too_narrow --grid 2 --arg u32[2] --arg u32[1]
// CHECK-LABEL: launch fence_too_narrow
// CHECK: error: race at byte 0 of the buffer of `data`
#[kernel]
pub unsafe fn fence_too_narrow(data: *mut u32, flag: &DeviceAtomicU32) {
    if thread::blockIdx_x() == 0 {
        *data = 1;
        threadfence_block();
        flag.store(1, Relaxed);
    } else {
        while flag.load(Acquire) == 0 {}
        *data.add(1) = *data;
    }
}

// LAUNCH: write_after_fence --grid 2 --arg u32[2] --arg u32[1]
// CHECK-LABEL: launch write_after_fence
// CHECK: error: race at byte 0 of the buffer of `data`
#[kernel]
pub unsafe fn write_after_fence(data: *mut u32, flag: &DeviceAtomicU32) {
    if thread::blockIdx_x() == 0 {
        fence(Release);
        *data = 1;
        flag.store(1, Relaxed);
    } else {
        while flag.load(Acquire) == 0 {}
        *data.add(1) = *data;
    }
}

// One thread releases for a block whose other threads it has not waited for.
// LAUNCH: release_without_barrier --grid 2 --block 2 --arg u32[3] --arg u32[1]
// CHECK-LABEL: launch release_without_barrier
// CHECK: error: race at byte 0 of the buffer of `data`
#[kernel]
pub unsafe fn release_without_barrier(data: *mut u32, flag: &DeviceAtomicU32) {
    if thread::blockIdx_x() == 0 {
        *data.add(lane()) = 1;
        if lane() == 1 {
            flag.store(1, Release);
        }
    } else if lane() == 0 {
        while flag.load(Acquire) == 0 {}
        *data.add(2) = *data + *data.add(1);
    }
}

// Another thread's store ends the release sequence.
// LAUNCH: sequence_broken --grid 3 --arg u32[2] --arg u32[1]
// CHECK-LABEL: launch sequence_broken
// CHECK: error: race at byte 0 of the buffer of `data`
#[kernel]
pub unsafe fn sequence_broken(data: *mut u32, flag: &DeviceAtomicU32) {
    let block = thread::blockIdx_x();
    if block == 0 {
        *data = 1;
        flag.store(1, Release);
    } else if block == 1 {
        while flag.load(Relaxed) != 1 {}
        flag.store(2, Relaxed);
    } else {
        while flag.load(Acquire) != 2 {}
        *data.add(1) = *data;
    }
}

// LAUNCH: relaxed_lock --grid 2 --block 2 --arg u32[1] --arg u32[1]
// CHECK-LABEL: launch relaxed_lock
// CHECK: error: race at byte 0 of the buffer of `data`
#[kernel]
pub unsafe fn relaxed_lock(data: *mut u32, lock: &DeviceAtomicU32) {
    while lock.compare_exchange(0, 1, Acquire, Relaxed).is_err() {}
    *data += 1;
    lock.store(0, Relaxed);
}

// LAUNCH: cleared_without_barrier --block 32
// CHECK-LABEL: launch cleared_without_barrier
// CHECK: error: race at byte 0 of the shared variable `{{[a-z_]*}}TILE`
// CHECK-NEXT: updated atomically, within its block, at {{.*}} by thread (1, 0, 0)
// CHECK-NEXT: written at {{.*}} by thread (0, 0, 0)
#[kernel]
pub unsafe fn cleared_without_barrier() {
    if lane() == 0 {
        TILE[0] = 0;
    }
    BlockAtomicU32::from_ptr(&raw mut TILE[0]).fetch_add(1, Relaxed);
}

// The last thread to run reads the sum.
// LAUNCH: sum_read_too_soon --block 32 --arg u32[2]
// CHECK-LABEL: launch sum_read_too_soon
// CHECK: error: race at byte 0 of the buffer of `sum`
#[kernel]
pub unsafe fn sum_read_too_soon(sum: *mut u32) {
    DeviceAtomicU32::from_ptr(sum).fetch_add(1, Relaxed);
    if lane() == 31 {
        *sum.add(1) = *sum;
    }
}

// Of 32 readers, the barrier leaves out one in the middle.
// LAUNCH: one_reader_left_out --block 32 --arg u32[32]
// CHECK-LABEL: launch one_reader_left_out
// CHECK: error: race at byte 0 of the shared variable `{{[a-z_]*}}TILE`
// CHECK-NEXT: written at {{.*}} by thread (0, 0, 0)
// CHECK-NEXT: read at {{.*}} by thread (17, 0, 0)
#[kernel]
pub unsafe fn one_reader_left_out(out: *mut u32) {
    TILE[lane()] = lane() as u32;
    thread::sync_threads();
    *out.add(lane()) = TILE[0];
    if lane() != 17 {
        warp::sync_mask(!(1 << 17));
    }
    if lane() == 0 {
        TILE[0] = 9;
    }
}

// LAUNCH: warp_barrier_for_a_block --block 64 --arg u32[64]
// CHECK-LABEL: launch warp_barrier_for_a_block
// CHECK: error: race
// CHECK: help: put `sync_threads()` between the accesses
#[kernel]
pub unsafe fn warp_barrier_for_a_block(out: *mut u32) {
    TILE[lane()] = lane() as u32;
    warp::sync_mask(u32::MAX);
    *out.add(lane()) = TILE[63 - lane()];
}

// LAUNCH: shuffle_is_no_barrier --block 32 --arg u32[32]
// CHECK-LABEL: launch shuffle_is_no_barrier
// CHECK: error: race
// CHECK: help: a warp's lanes do not run in step
#[kernel]
pub unsafe fn shuffle_is_no_barrier(out: *mut u32) {
    TILE[lane()] = lane() as u32;
    let first = warp::shuffle(lane() as u32, 0);
    *out.add(lane()) = first + TILE[31 - lane()];
}

// LAUNCH: one_byte_in_common --block 2 --arg u8[8]
// CHECK-LABEL: launch one_byte_in_common
// CHECK: error: race at byte 3 of the buffer of `bytes`
#[kernel]
pub unsafe fn one_byte_in_common(bytes: *mut u8) {
    if lane() == 0 { *bytes.cast::<u32>() = 7 } else { *bytes.add(3) = 1 }
}

// Rust leaves this undefined too.
// LAUNCH: same_value --block 32 --arg u32[1]
// CHECK-LABEL: launch same_value
// CHECK: error: race
// CHECK: help: give each thread an element of its own
#[kernel]
pub unsafe fn same_value(found: *mut u32) {
    *found = 1;
}

static mut COUNT: u32 = 0;

// LAUNCH: static_counter --grid 2 --arg u32[2]
// CHECK-LABEL: launch static_counter
// CHECK: error: race at byte 0 of the {{static|variable}} `{{.*}}COUNT{{(_0)?}}`
#[kernel]
pub unsafe fn static_counter(out: *mut u32) {
    *out.add(thread::blockIdx_x() as usize) = core::ptr::replace(&raw mut COUNT, 1);
}

// The copy is the library's, and the line is the user's.
// LAUNCH: overlapping_copies --block 2 --arg u32[64] --arg u32[64] --arg u64:20
// CHECK-LABEL: launch overlapping_copies
#[kernel]
pub unsafe fn overlapping_copies(from: &[u32], to: *mut u32, len: usize) {
    // CHECK: races.rs:[[#@LINE+1]]:{{.*}}error: race at byte 76 of the buffer of `to`
    core::slice::from_raw_parts_mut(to.add(19 * lane()), len).copy_from_slice(&from[..len]);
}

// LAUNCH: block_barrier_for_a_cluster --grid 2 --cluster 2 --arg u32[2]
// CHECK-LABEL: launch block_barrier_for_a_cluster
// CHECK: error: race at byte 0 of the shared variable `{{[a-z_]*}}TILE`
// CHECK: help: order the two blocks with `cluster_sync()`
#[kernel]
pub unsafe fn block_barrier_for_a_cluster(out: *mut u32) {
    let rank = cluster::block_rank();
    TILE[0] = rank;
    cluster::barrier_cluster_arrive_relaxed();
    cluster::barrier_cluster_wait();
    thread::sync_threads();
    *out.add(rank as usize) = cluster::dsmem_read_u32(&raw const TILE[0], 1 - rank);
    cluster::cluster_sync();
}

// LAUNCH: block_leaves_early --grid 2 --cluster 2 --arg u32[2]
// CHECK-LABEL: launch block_leaves_early
// CHECK: error: race at byte 0 of the shared variable `{{[a-z_]*}}TILE`, whose block may have ended
#[kernel]
pub unsafe fn block_leaves_early(out: *mut u32) {
    let rank = cluster::block_rank();
    TILE[0] = rank;
    cluster::cluster_sync();
    *out.add(rank as usize) = cluster::dsmem_read_u32(&raw const TILE[0], 1 - rank);
}

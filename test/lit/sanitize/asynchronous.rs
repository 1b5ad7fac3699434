// Copies that go on beside their threads, and mbarriers. The argument `skip` leaves one step out.
// RUN: %S/Inputs/on-both-devices %s
use oxide_device::async_copy::*;
use oxide_device::barrier::*;
use oxide_device::{SharedArray, kernel, ptx_asm, shared::cvta_generic_to_shared_offset, thread};

static mut TILE: SharedArray<u32, 64, 16> = SharedArray::UNINIT;
static mut READY: Barrier = Barrier::UNINIT;

fn lane() -> usize {
    thread::threadIdx_x() as usize
}

unsafe fn offset<T>(pointer: *const T) -> u32 {
    cvta_generic_to_shared_offset(pointer.cast()) as u32
}

// LAUNCH: copy --block 64 --arg u32:0 --arg u32[64] --arg u32[64]
// CHECK: launch copy
// CHECK-NEXT: exit 0
// LAUNCH: copy --block 64 --arg u32:1 --arg u32[64] --arg u32[64]
// CHECK: error: race at byte 252 of the shared variable `{{[a-z_]*}}TILE`
// CHECK: written asynchronously at {{.*}}asynchronous.rs:[[#@LINE+9]]:{{.*}} by thread (63, 0, 0)
// CHECK-NEXT: help: the asynchronous access may still be under way
// LAUNCH: copy --block 64 --arg u32:2 --arg u32[64] --arg u32[64]
// CHECK: error: race
// LAUNCH: copy --block 64 --arg u32:0 --arg u32[63] --arg u32[64]
// CHECK: error: out of bounds: 4 bytes at byte 252 of the buffer of `from`
// CHECK-NEXT: read asynchronously
#[kernel]
pub unsafe fn copy(skip: u32, from: *const u32, out: *mut u32) {
    cp_async_ca_4(&raw mut TILE[lane()], from.add(lane()));
    if skip != 1 {
        cp_async_wait_all();
    }
    if skip != 2 {
        thread::sync_threads();
    }
    *out.add(lane()) = TILE[63 - lane()];
}

// LAUNCH: phases --block 64 --arg u32:0 --arg u32[64]
// CHECK: launch phases
// CHECK-NEXT: exit 0
// LAUNCH: phases --block 64 --arg u32:1 --arg u32[64]
// CHECK: error: race at byte 0 of the shared variable `{{[a-z_]*}}READY`
// CHECK: error: race at byte 0 of the shared variable `{{[a-z_]*}}READY`
// LAUNCH: phases --block 64 --arg u32:2 --arg u32[64]
// CHECK: launch phases
// CHECK: error: race at byte {{.*}} of the shared variable `{{[a-z_]*}}TILE`
#[kernel]
pub unsafe fn phases(skip: u32, out: *mut u32) {
    if lane() == 0 {
        mbarrier_init(&raw mut READY, 64);
    }
    if skip != 1 {
        thread::sync_threads();
    }
    TILE[lane()] = 1;
    let token = mbarrier_arrive(&raw const READY);
    if skip == 2 {
        TILE[lane()] = 2;
    }
    mbarrier_wait(&raw const READY, token);
    *out.add(lane()) = TILE[63 - lane()];
}

// One thread's wait does not show the data to the others.
// LAUNCH: bulk_load --block 64 --arg u32:0 --arg u32[64] --arg u32[64]
// CHECK: launch bulk_load
// CHECK-NEXT: exit 0
// LAUNCH: bulk_load --block 64 --arg u32:1 --arg u32[64] --arg u32[64]
// CHECK: error: race
// CHECK: written asynchronously
#[kernel]
pub unsafe fn bulk_load(skip: u32, from: *const u32, out: *mut u32) {
    if lane() == 0 {
        mbarrier_init(&raw mut READY, 1);
        fence_proxy_async_shared_cta();
        mbarrier_arrive_expect_tx(&raw const READY, 1, 256);
        ptx_asm!(
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];",
            in("r") offset(&raw const TILE), in("l") from as u64, in("r") offset(&raw const READY)
        );
    }
    thread::sync_threads();
    if skip == 0 || lane() == 0 {
        while !mbarrier_try_wait_parity(&raw const READY, 0) {}
    }
    *out.add(lane()) = TILE[lane()];
}

// LAUNCH: bulk_store --block 64 --arg u32:0 --arg u32[64]
// CHECK: launch bulk_store
// CHECK-NEXT: exit 0
// LAUNCH: bulk_store --block 64 --arg u32:1 --arg u32[64]
// CHECK: error: race
// CHECK: help: {{.*}}`fence.proxy.async`
// LAUNCH: bulk_store --block 64 --arg u32:2 --arg u32[64]
// CHECK: error: race
// CHECK: read asynchronously
#[kernel]
pub unsafe fn bulk_store(skip: u32, out: *mut u32) {
    TILE[lane()] = 1;
    if skip != 1 {
        fence_proxy_async_shared_cta();
    }
    thread::sync_threads();
    if lane() == 0 {
        ptx_asm!(
            "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;",
            in("l") out as u64, in("r") offset(&raw const TILE)
        );
        ptx_asm!("cp.async.bulk.commit_group;");
        if skip != 2 {
            ptx_asm!("cp.async.bulk.wait_group.read 0;");
        }
    }
    thread::sync_threads();
    TILE[lane()] = 2;
}

// Bounds to the byte, alignment, and reads of what nothing has written.
// RUN: %S/Inputs/on-both-devices %s
use oxide_device::atomic::{AtomicOrdering::Relaxed, BlockAtomicU32};
use oxide_device::{DynamicSharedArray, SharedArray, kernel, thread};

static mut FIRST: SharedArray<u32, 32> = SharedArray::UNINIT;
static mut SECOND: SharedArray<u32, 32> = SharedArray::UNINIT;

fn lane() -> usize {
    thread::threadIdx_x() as usize
}

// LAUNCH: poke --arg u8[5] --arg i64:4
// LAUNCH: poke --arg u8[5] --arg i64:5
// LAUNCH: poke --arg u8[5] --arg i64:-1
// LAUNCH: poke --arg u8[5] --arg i64:0x10000000000
// CHECK: launch poke
// CHECK-NEXT: exit 0
// CHECK: memory.rs:[[#@LINE+6]]:{{.*}}error: out of bounds: 1 byte at byte 5 of the buffer of `bytes`, which has 5 bytes
// CHECK: error: out of bounds: 1 byte at byte -1 of the buffer of `bytes`
// CHECK: error: out of bounds: 1 byte at address 0x{{.*}}, which is near no buffer or variable
// CHECK: exit 101
#[kernel]
pub unsafe fn poke(bytes: *mut u8, at: isize) {
    *bytes.offset(at) = 1;
}

// LAUNCH: straddle --arg u8[6]
// CHECK-LABEL: launch straddle
// CHECK: error: out of bounds: 4 bytes at byte 4 of the buffer of `bytes`, which has 6 bytes
#[kernel]
pub unsafe fn straddle(bytes: *mut u8) {
    *bytes.cast::<u32>().add(1) = 1;
}

// LAUNCH: neighbours --block 32 --arg i64:1 --arg u32[32]
// LAUNCH: neighbours --block 32 --arg i64:-1 --arg u32[32]
// CHECK: launch neighbours
// CHECK: error: out of bounds: 4 bytes at byte 128 of the shared variable `{{[a-z_]*}}FIRST`, which has 128 bytes
// CHECK: error: out of bounds: 4 bytes at byte -4 of the shared variable `{{[a-z_]*}}FIRST`
#[kernel]
pub unsafe fn neighbours(step: isize, out: *mut u32) {
    (FIRST[lane()], SECOND[lane()]) = (lane() as u32, 2 * lane() as u32);
    thread::sync_threads();
    *out.add(lane()) = *(&raw const FIRST[0]).add(lane()).offset(step) + SECOND[31 - lane()];
}

// LAUNCH: dynamic --block 32 --shared-bytes 128 --arg u32[32]
// LAUNCH: dynamic --block 32 --shared-bytes 127 --arg u32[32]
// LAUNCH: dynamic --block 32 --arg u32[32]
// CHECK: launch dynamic
// CHECK-NEXT: exit 0
// CHECK: error: out of bounds: 4 bytes at byte 124 of dynamic shared memory, which has 127 bytes
// CHECK: error: out of bounds: 4 bytes at byte 0 of dynamic shared memory, which has 0 bytes
#[kernel]
pub unsafe fn dynamic(out: *mut u32) {
    let words = DynamicSharedArray::<u32>::get();
    *words.add(lane()) = 1;
    thread::sync_threads();
    *out.add(lane()) = *words.add(31 - lane());
}

// LAUNCH: misaligned_shared --arg u64:2 --arg u32[1]
// CHECK-LABEL: launch misaligned_shared
// CHECK: error: misaligned access of 4 bytes at byte 2 of the shared variable `{{[a-z_]*}}FIRST`
#[kernel]
pub unsafe fn misaligned_shared(at: usize, out: *mut u32) {
    *(&raw mut FIRST[0]).byte_add(at) = 1;
    thread::sync_threads();
    *out = FIRST[1];
}

// LAUNCH: never_written --block 32 --arg u32[32]
// CHECK-LABEL: launch never_written
#[kernel]
pub unsafe fn never_written(out: *mut u32) {
    // CHECK: memory.rs:[[#@LINE+1]]:{{.*}}error: uninitialised read of 4 bytes at byte 0 of the shared variable `{{[a-z_]*}}FIRST`
    *out.add(lane()) = FIRST[lane()];
}

// LAUNCH: written_by_another_block --grid 2 --arg u32[2]
// CHECK-LABEL: launch written_by_another_block
// CHECK: error: uninitialised read
// CHECK-NEXT: of block (1, 0, 0)
#[kernel]
pub unsafe fn written_by_another_block(out: *mut u32) {
    if thread::blockIdx_x() == 0 {
        FIRST[lane()] = 1;
    }
    thread::sync_threads();
    *out.add(thread::blockIdx_x() as usize) = FIRST[0];
}

// LAUNCH: bins_not_cleared --block 32
// CHECK-LABEL: launch bins_not_cleared
// CHECK: error: uninitialised read
// CHECK-NEXT: updated atomically
#[kernel]
pub unsafe fn bins_not_cleared() {
    BlockAtomicU32::from_ptr(&raw mut FIRST[lane() % 4]).fetch_add(1, Relaxed);
}

// A panic ends the launch, but not what was found before it.
// LAUNCH: then_panics --block 2 --arg u32[1]
// CHECK-LABEL: launch then_panics
// CHECK: error: race
// CHECK: memory.rs:[[#@LINE+5]]:{{.*}}panicked
// CHECK: exit 101
#[kernel]
pub unsafe fn then_panics(count: *mut u32) {
    count.write_volatile(*count + 1);
    assert!(lane() == 0);
}

// RUN: %S/Inputs/launch llvm %s
#![no_std]

use core::sync::atomic::{self, *};
use oxide_device::atomic::{AtomicOrdering::*, *};
use oxide_device::{SharedArray, fence, kernel, thread};

/// Takes an atomic through every integer operation. -1 is the least value only if it is signed.
macro_rules! integers {
    ($($atomic:ident: $type:ty),*) => {[$({
        static CELL: $atomic = $atomic::new(0);
        let (cell, minus_one) = (&CELL, !(0 as $type));
        cell.store(12, Release);
        assert!(cell.fetch_add(3, Relaxed) == 12 && cell.fetch_sub(1, Acquire) == 15);
        assert!(cell.fetch_and(7, Release) == 14 && cell.fetch_or(9, AcqRel) == 6);
        assert!(cell.fetch_xor(5, SeqCst) == 15 && cell.swap(20, AcqRel) == 10);
        assert!(cell.compare_exchange(19, 1, AcqRel, Acquire) == Err(20));
        assert!(cell.compare_exchange(20, 21, Release, Relaxed) == Ok(20));
        assert!(cell.fetch_min(minus_one, Relaxed) == 21);
        let least = cell.swap(21, Relaxed);
        assert!(cell.fetch_max(minus_one, Relaxed) == 21 && cell.load(Acquire) ^ least == 21 ^ minus_one);
        least as i32
    }),*]};
}

// LAUNCH: of_core --grid 1 --block 1 --arg i32[10]
// CHECK: 21 -1 21 -1 21 -1 21 -1 21 -1
#[kernel]
fn of_core(out: &mut [i32; 10]) {
    *out = integers!(AtomicU8: u8, AtomicI8: i8, AtomicU16: u16, AtomicI16: i16, AtomicU32: u32,
        AtomicI32: i32, AtomicU64: u64, AtomicI64: i64, AtomicUsize: usize, AtomicIsize: isize);
    static FLAG: AtomicBool = AtomicBool::new(false);
    static POINTER: AtomicPtr<i32> = AtomicPtr::new(core::ptr::null_mut());
    assert!(!FLAG.fetch_or(true, SeqCst) && FLAG.fetch_nand(true, SeqCst) && !FLAG.load(SeqCst));
    assert!(POINTER.swap(out.as_mut_ptr(), SeqCst).is_null() && POINTER.load(SeqCst) == out.as_mut_ptr());
}

// LAUNCH: scoped --grid 1 --block 1 --arg i32[12]
// CHECK-NEXT: 21 -1 21 -1 21 -1 21 -1 21 -1 21 -1
#[kernel]
fn scoped(out: &mut [i32; 12]) {
    *out = integers!(BlockAtomicU32: u32, BlockAtomicI32: i32, BlockAtomicU64: u64, BlockAtomicI64: i64,
        DeviceAtomicU32: u32, DeviceAtomicI32: i32, DeviceAtomicU64: u64, DeviceAtomicI64: i64,
        SystemAtomicU32: u32, SystemAtomicI32: i32, SystemAtomicU64: u64, SystemAtomicI64: i64);
    macro_rules! floats {
        ($($atomic:ident),*) => {$(
            let cell = $atomic::new(0.0);
            cell.store(1.5, SeqCst);
            assert!(cell.fetch_add(2.0, Relaxed) == 1.5 && cell.fetch_sub(0.25, AcqRel) == 3.5);
            assert!(cell.swap(-1.0, Relaxed) == 3.25 && cell.load(Relaxed) == -1.0);
        )*};
    }
    floats!(BlockAtomicF32, BlockAtomicF64, DeviceAtomicF32, DeviceAtomicF64, SystemAtomicF32, SystemAtomicF64);
}

// Each block sums in shared memory, and then adds to the totals.
// LAUNCH: contended --grid 50 --block 64 --arg f32[1] --arg f64[1]
// CHECK-NEXT: 1600{{(\.0)?}}
// CHECK-NEXT: -3200{{(\.0)?}}
// PTX-LABEL: .entry contended(
// PTX-DAG: atom.relaxed.cta.shared.add.f32
// PTX-DAG: atom.relaxed.gpu.global.add.f32
// PTX-DAG: atom.relaxed.sys.global.add.f64
#[kernel]
unsafe fn contended(total: &DeviceAtomicF32, count: *mut f64) {
    static mut SUM: SharedArray<f32, 1> = SharedArray::UNINIT;
    let sum = unsafe { BlockAtomicF32::from_ptr(SharedArray::as_raw_mut_ptr(&raw mut SUM)) };
    let is_first = thread::threadIdx_x() == 0;
    if is_first {
        sum.store(0.0, Relaxed);
    }
    thread::sync_threads();
    sum.fetch_add(0.5, Relaxed);
    unsafe { SystemAtomicF64::from_ptr(count) }.fetch_sub(1.0, Relaxed);
    thread::sync_threads();
    if is_first {
        total.fetch_add(sum.load(Relaxed), Relaxed);
    }
}

// A GPU has no atomics on the stack. One that may be there is tested at run time.
// LAUNCH: on_stack --grid 1 --block 4 --arg u32[1]
// CHECK-NEXT: 40
// PTX-LABEL: .entry on_stack(
// PTX: isspacep.local
#[kernel]
fn on_stack(total: &AtomicU32) {
    let own = [const { AtomicU32::new(4) }; 2];
    let t = thread::threadIdx_x() as usize;
    let _ = own[t % 2].compare_exchange(4, 5, AcqRel, Acquire);
    for counter in core::hint::black_box([&own[0], &own[1], total])[t % 2..].iter().step_by(2 - t % 2) {
        counter.fetch_add(1, Relaxed);
    }
    total.fetch_add(own[t % 2].load(Relaxed) + 3, Relaxed);
}

// The last block to finish sees what all the others wrote.
// LAUNCH: fences --grid 8 --block 1 --arg u32[9] --arg u32[1]
// CHECK-NEXT: 1 2 3 4 5 6 7 8 36
// CHECK-NEXT: 8
// PTX-LABEL: .entry fences(
// PTX: membar.cta
// PTX: membar.gl
// PTX: membar.sys
// PTX: fence.{{acquire|acq_rel}}.sys
#[kernel]
unsafe fn fences(parts: *mut u32, finished: &DeviceAtomicU32) {
    let block = thread::blockIdx_x();
    unsafe { *parts.add(block as usize) = block + 1 };
    fence::threadfence_block();
    fence::threadfence();
    fence::threadfence_system();
    if finished.fetch_add(1, Relaxed) == 7 {
        atomic::fence(Acquire);
        unsafe { *parts.add(8) = core::slice::from_raw_parts(parts, 8).iter().sum() };
    }
}

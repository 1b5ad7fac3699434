// RUN: %S/Inputs/launch llvm %s
#![no_std]

use oxide_device::thread::{self, Index2D, Runtime2DIndex};
use oxide_device::{DisjointSlice, debug, kernel};

// LAUNCH: registers --grid 2,3,4 --block 5,6,7 --arg u32[12]
// CHECK: 4 2 1 1 0 3 5 6 7 2 3 4
#[kernel]
fn registers(out: &mut [u32; 12]) {
    use thread::*;
    let thread = [threadIdx_x(), threadIdx_y(), threadIdx_z()];
    let block = [blockIdx_x(), blockIdx_y(), blockIdx_z()];
    if thread == [4, 2, 1] && block == [1, 0, 3] {
        let sizes = [[blockDim_x(), blockDim_y(), blockDim_z()], [gridDim_x(), gridDim_y(), gridDim_z()]];
        out.copy_from_slice([thread, block, sizes[0], sizes[1]].as_flattened());
    }
}

// The index is 64 bits wide, so it stays right past 2^32 threads.
// LAUNCH: linear --grid 2 --block 3 --arg u64[5]
// CHECK-NEXT: 500 501 502 503 4
// PTX-LABEL: .entry linear(
// PTX: {{mul|mad}}.wide.u32
#[kernel]
fn linear(mut out: DisjointSlice<usize>) {
    let index = thread::index_1d();
    let value = index.get() + if index.in_bounds(4) { 100 * out.len() } else { 0 };
    if let Some(slot) = out.get_mut(index) {
        *slot = value;
    }
}

// The fourth column of threads has no element.
// LAUNCH: tiled --grid 2,2 --block 2,1 --arg u64[6]
// CHECK-NEXT: 0 101 202 310 411 512
#[kernel]
fn tiled(mut out: DisjointSlice<usize, Index2D<3>>) {
    assert!(thread::index_2d::<3>().is_some() == (thread::index_2d_col() < 3));
    if let Some((slot, index)) = out.get_mut_indexed() {
        *slot += 100 * index.get() + 10 * thread::index_2d_row() + thread::index_2d_col();
    }
}

// LAUNCH: strided --grid 1 --block 4,3 --arg u64:2 --arg u32[6]
// CHECK-NEXT: 1 1 2 2 3 3
// A stride of 2^63 must not wrap the third row onto the first.
// LAUNCH: strided --grid 1 --block 4,3 --arg u64:9223372036854775808 --arg u32[6]
// CHECK-NEXT: 1 1 1 1 0 0
#[kernel]
fn strided(stride: usize, mut out: DisjointSlice<u32, Runtime2DIndex>) {
    if let Some(slot) = unsafe { thread::index_2d_runtime(stride) }.and_then(|it| out.get_mut(it)) {
        *slot += 1 + thread::threadIdx_y();
    }
}

// LAUNCH: views --grid 1 --block 1 --arg u32[4]
// CHECK-NEXT: 1 0 2 3
#[kernel]
unsafe fn views(data: &mut [u32]) {
    unsafe {
        let mut whole: DisjointSlice<u32> = DisjointSlice::from_mut_slice(data);
        *whole.get_mut_indexed().unwrap().0 = !whole.is_empty() as u32;
        let mut tail: DisjointSlice<u32> = DisjointSlice::from_raw_parts(whole.as_mut_ptr().add(2), 2);
        *tail.get_mut(thread::index_1d()).unwrap() = 2;
        *tail.get_unchecked_mut(1) = 3;
    }
}

// LAUNCH: clocks --grid 1 --block 1 --arg bool[3]
// CHECK-NEXT: true true true
// PTX-LABEL: .entry clocks(
// PTX-DAG: %clock64
// PTX-DAG: %globaltimer
#[kernel]
fn clocks(out: &mut [bool; 3]) {
    let before = (debug::clock(), debug::clock64(), debug::globaltimer());
    out[0] = debug::clock().wrapping_sub(before.0) < u32::MAX / 2;
    out[1] = debug::clock64() >= before.1;
    out[2] = debug::globaltimer() >= before.2;
}

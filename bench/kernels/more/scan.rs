//! An inclusive prefix sum of each block's elements. Launch: 1-D, blocks of 256.

use oxide_device::{DisjointSlice, SharedArray, kernel, thread};

const BLOCK: usize = 256;

#[kernel]
pub fn scan(input: &[u32], mut output: DisjointSlice<u32>) {
    static mut SUMS: SharedArray<u32, BLOCK> = SharedArray::UNINIT;

    let (own, index) = (thread::threadIdx_x() as usize, thread::index_1d());
    let mut sum = input.get(index.get()).copied().unwrap_or(0);
    let mut distance = 1;
    while distance < BLOCK {
        // SAFETY: each thread writes its own slot, between barriers.
        unsafe { SUMS[own] = sum };
        thread::sync_threads();
        if own >= distance {
            // SAFETY: nothing writes until the next barrier.
            sum += unsafe { SUMS[own - distance] };
        }
        thread::sync_threads();
        distance *= 2;
    }
    if let Some(out) = output.get_mut(index) {
        *out = sum;
    }
}

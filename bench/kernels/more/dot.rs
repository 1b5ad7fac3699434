//! One partial dot product per block, by a tree in shared memory. Launch: 1-D, blocks of 256.

use oxide_device::{DisjointSlice, SharedArray, kernel, thread};

const BLOCK: usize = 256;

#[kernel]
pub fn dot(a: &[f32], b: &[f32], mut sums: DisjointSlice<f32>) {
    static mut PARTIAL: SharedArray<f32, BLOCK> = SharedArray::UNINIT;

    let own = thread::threadIdx_x() as usize;
    let stride = thread::gridDim_x() as usize * thread::blockDim_x() as usize;
    let (mut i, mut sum) = (thread::index_1d().get(), 0.0);
    while i < a.len() {
        sum += a[i] * b[i];
        i += stride;
    }
    // SAFETY: each thread writes its own slot, and barriers order the writes before the reads.
    unsafe {
        PARTIAL[own] = sum;
        let mut half = BLOCK / 2;
        while half > 0 {
            thread::sync_threads();
            if own < half {
                PARTIAL[own] += PARTIAL[own + half];
            }
            half /= 2;
        }
        if own == 0 {
            *sums.get_unchecked_mut(thread::blockIdx_x() as usize) = PARTIAL[0];
        }
    }
}

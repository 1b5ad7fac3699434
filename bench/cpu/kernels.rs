//! Kernels, each with a twin loop in `src/main.rs`.

use oxide_device::{DisjointSlice, SharedArray, kernel, thread};

mod work;

#[kernel]
pub fn vecadd(a: &[f32], b: &[f32], mut out: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(out) = out.get_mut(index) {
        *out = a[i] + b[i];
    }
}

#[kernel]
pub fn polynomial(a: &[f32], b: &[f32], mut out: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(out) = out.get_mut(index) {
        *out = work::polynomial(a[i], b[i]);
    }
}

#[kernel]
pub fn gaussian(a: &[f32], b: &[f32], mut out: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(out) = out.get_mut(index) {
        *out = work::gaussian(a[i], b[i]);
    }
}

const TILE: usize = 16;

/// C = A * B for square matrices of `n` rows, a multiple of the block's side.
#[kernel]
pub fn matmul(n: usize, a: &[f32], b: &[f32], mut c: DisjointSlice<f32>) {
    static mut A_TILE: SharedArray<f32, { TILE * TILE }> = SharedArray::UNINIT;
    static mut B_TILE: SharedArray<f32, { TILE * TILE }> = SharedArray::UNINIT;
    let (x, y) = (thread::threadIdx_x() as usize, thread::threadIdx_y() as usize);
    let row = thread::blockIdx_y() as usize * TILE + y;
    let column = thread::blockIdx_x() as usize * TILE + x;
    let mut sum = 0.0;
    for start in (0..n).step_by(TILE) {
        // SAFETY: each thread writes its own slots, and a barrier precedes the reads.
        unsafe {
            A_TILE[y * TILE + x] = a[row * n + start + x];
            B_TILE[y * TILE + x] = b[(start + y) * n + column];
        }
        thread::sync_threads();
        for k in 0..TILE {
            // SAFETY: nothing writes the tiles between the two barriers.
            sum += unsafe { A_TILE[y * TILE + k] * B_TILE[k * TILE + x] };
        }
        thread::sync_threads();
    }
    // SAFETY: `c` has `n * n` elements, and each thread its own.
    unsafe { *c.get_unchecked_mut(row * n + column) = sum };
}

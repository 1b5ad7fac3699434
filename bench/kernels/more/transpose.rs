//! Transposes a row-major matrix through shared memory. Launch: blocks of 32 x 32, one per tile.

use oxide_device::{DisjointSlice, SharedArray, kernel, thread};

const TILE: usize = 32;

#[kernel]
pub fn transpose(rows: u32, cols: u32, src: &[f32], mut dst: DisjointSlice<f32>) {
    static mut BUFFER: SharedArray<f32, { TILE * (TILE + 1) }> = SharedArray::UNINIT;

    let (rows, cols) = (rows as usize, cols as usize);
    let (tx, ty) = (thread::threadIdx_x() as usize, thread::threadIdx_y() as usize);
    let (left, top) = (thread::blockIdx_x() as usize * TILE, thread::blockIdx_y() as usize * TILE);
    if left + tx < cols && top + ty < rows {
        // SAFETY: each thread has its own slot.
        unsafe { BUFFER[ty * (TILE + 1) + tx] = src[(top + ty) * cols + left + tx] };
    }
    thread::sync_threads();
    if top + tx < rows && left + ty < cols {
        // SAFETY: the barrier orders the writes, and each thread has its own element of dst.
        unsafe {
            *dst.get_unchecked_mut((left + ty) * rows + top + tx) = BUFFER[tx * (TILE + 1) + ty]
        };
    }
}

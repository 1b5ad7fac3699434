//! The greatest of each 2 x 2 square of an image. Launch: 2-D, one thread per output.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn pool(width: u32, height: u32, src: &[f32], mut dst: DisjointSlice<f32>) {
    let x = thread::blockIdx_x() * thread::blockDim_x() + thread::threadIdx_x();
    let y = thread::blockIdx_y() * thread::blockDim_y() + thread::threadIdx_y();
    if x < width && y < height {
        let at = |dx: u32, dy: u32| src[((2 * y + dy) * 2 * width + 2 * x + dx) as usize];
        let greatest = at(0, 0).max(at(1, 0)).max(at(0, 1)).max(at(1, 1));
        // SAFETY: dst holds width * height elements, and each thread has its own.
        unsafe { *dst.get_unchecked_mut((y * width + x) as usize) = greatest };
    }
}

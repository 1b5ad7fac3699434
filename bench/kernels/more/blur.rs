//! A 3 x 3 box blur that repeats the image's edge. Launch: 2-D, one thread per pixel.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn blur(width: i32, height: i32, src: &[f32], mut dst: DisjointSlice<f32>) {
    let x = (thread::blockIdx_x() * thread::blockDim_x() + thread::threadIdx_x()) as i32;
    let y = (thread::blockIdx_y() * thread::blockDim_y() + thread::threadIdx_y()) as i32;
    if x >= width || y >= height {
        return;
    }
    let mut sum = 0.0;
    for dy in -1..=1 {
        for dx in -1..=1 {
            let (col, row) = ((x + dx).clamp(0, width - 1), (y + dy).clamp(0, height - 1));
            sum += src[(row * width + col) as usize];
        }
    }
    // SAFETY: dst holds width * height elements, and each thread has its own pixel.
    unsafe { *dst.get_unchecked_mut((y * width + x) as usize) = sum * (1.0 / 9.0) };
}

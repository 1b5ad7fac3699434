//! A 5 x 5 convolution without padding. Launch: 2-D, one thread per output.

use oxide_device::{DisjointSlice, kernel, thread};

const SIDE: usize = 5;

#[kernel]
pub fn conv2d(width: u32, height: u32, src: &[f32], weights: &[f32], mut dst: DisjointSlice<f32>) {
    let (width, height) = (width as usize, height as usize);
    let x = (thread::blockIdx_x() * thread::blockDim_x() + thread::threadIdx_x()) as usize;
    let y = (thread::blockIdx_y() * thread::blockDim_y() + thread::threadIdx_y()) as usize;
    if x + SIDE > width || y + SIDE > height {
        return;
    }
    let mut sum = 0.0;
    for dy in 0..SIDE {
        for dx in 0..SIDE {
            sum += weights[dy * SIDE + dx] * src[(y + dy) * width + x + dx];
        }
    }
    // SAFETY: dst holds width * height elements, and each thread has its own.
    unsafe { *dst.get_unchecked_mut(y * width + x) = sum };
}

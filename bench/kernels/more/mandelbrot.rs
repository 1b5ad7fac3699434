//! The steps that each point takes to escape. Launch: 2-D, one thread per pixel.
//! No check can fail.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn mandelbrot(width: u32, height: u32, pitch: f32, most: u32, mut steps: DisjointSlice<u32>) {
    let x = thread::blockIdx_x() * thread::blockDim_x() + thread::threadIdx_x();
    let y = thread::blockIdx_y() * thread::blockDim_y() + thread::threadIdx_y();
    if x >= width || y >= height {
        return;
    }
    let (cr, ci) = (x as f32 * pitch - 2.0, y as f32 * pitch - 1.0);
    let (mut re, mut im, mut count) = (0.0f32, 0.0f32, 0);
    while count < most && re * re + im * im <= 4.0 {
        (re, im) = (re * re - im * im + cr, 2.0 * re * im + ci);
        count += 1;
    }
    // SAFETY: steps holds width * height elements, and each thread has its own pixel.
    unsafe { *steps.get_unchecked_mut((y * width + x) as usize) = count };
}

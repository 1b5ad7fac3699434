//! A weighted mean over a window of any radius, with zeros outside. Launch: 1-D, one thread per element.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn smooth(radius: i32, src: &[f32], weights: &[f32], mut dst: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let (i, n) = (index.get() as i32, src.len() as i32);
    let Some(out) = dst.get_mut(index) else { return };
    let mut sum = 0.0;
    for offset in -radius..=radius {
        let j = i + offset;
        if j >= 0 && j < n {
            sum += src[j as usize] * weights[(offset + radius) as usize];
        }
    }
    *out = sum;
}

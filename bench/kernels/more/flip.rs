//! Transposes a row-major matrix with no tiles. Launch: 1-D, one thread per element.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn flip(rows: usize, cols: usize, src: &[f32], mut dst: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(out) = dst.get_mut(index) {
        *out = src[(i % rows) * cols + i / rows];
    }
}

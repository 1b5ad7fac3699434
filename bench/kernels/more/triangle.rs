//! y = L x for a lower triangular matrix. Launch: 1-D, one thread per row.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn triangle(lower: &[f32], x: &[f32], mut y: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let (row, n) = (index.get(), y.len());
    if let Some(out) = y.get_mut(index) {
        let mut sum = 0.0;
        for col in 0..=row {
            sum += lower[row * n + col] * x[col];
        }
        *out = sum;
    }
}

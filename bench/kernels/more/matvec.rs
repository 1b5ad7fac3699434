//! y = A x, row-major. Launch: 1-D, one thread per row.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn matvec(a: &[f32], x: &[f32], mut y: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let start = index.get() * x.len();
    if let Some(out) = y.get_mut(index) {
        *out = a[start..start + x.len()].iter().zip(x).map(|(a, x)| a * x).sum();
    }
}

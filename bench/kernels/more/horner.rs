//! A polynomial's value at each point. Launch: 1-D, one thread per point.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn horner(coefficients: &[f32], points: &[f32], mut values: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(out) = values.get_mut(index) {
        let x = points[i];
        *out = coefficients.iter().rev().fold(0.0, |value, c| value * x + c);
    }
}

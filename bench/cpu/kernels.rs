//! Kernels without barriers, each with a twin loop in `src/main.rs`.

use oxide_device::{DisjointSlice, kernel, thread};

mod work;

#[kernel]
pub fn vecadd(a: &[f32], b: &[f32], mut out: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(out) = out.get_mut(index) {
        *out = a[i] + b[i];
    }
}

#[kernel]
pub fn polynomial(a: &[f32], b: &[f32], mut out: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(out) = out.get_mut(index) {
        *out = work::polynomial(a[i], b[i]);
    }
}

#[kernel]
pub fn gaussian(a: &[f32], b: &[f32], mut out: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(out) = out.get_mut(index) {
        *out = work::gaussian(a[i], b[i]);
    }
}

//! The squared distance from each point to the nearest site. Launch: 1-D, one thread per point.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn nearest(sites: &[f32], points: &[f32], mut distances: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let i = index.get();
    let Some(out) = distances.get_mut(index) else { return };
    let point = &points[3 * i..3 * i + 3];
    let squared = |site: &[f32]| site.iter().zip(point).map(|(a, b)| (a - b) * (a - b)).sum();
    *out = sites.chunks_exact(3).map(squared).fold(f32::INFINITY, f32::min);
}

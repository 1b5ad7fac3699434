//! The nearest centre to each point. Launch: 1-D, one thread per point.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn kmeans(k: u32, dims: u32, points: &[f32], centres: &[f32], mut labels: DisjointSlice<u32>) {
    let index = thread::index_1d();
    let (i, dims) = (index.get(), dims as usize);
    let Some(label) = labels.get_mut(index) else { return };
    let (mut nearest, mut least) = (0, f32::INFINITY);
    for centre in 0..k {
        let mut distance = 0.0;
        for d in 0..dims {
            let gap = points[i * dims + d] - centres[centre as usize * dims + d];
            distance += gap * gap;
        }
        if distance < least {
            (nearest, least) = (centre, distance);
        }
    }
    *label = nearest;
}

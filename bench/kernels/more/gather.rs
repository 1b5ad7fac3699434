//! out[i] = table[indices[i]]. Launch: 1-D, one thread per element.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn gather(indices: &[u32], table: &[f32], mut out: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(slot) = out.get_mut(index) {
        *slot = table[indices[i] as usize];
    }
}

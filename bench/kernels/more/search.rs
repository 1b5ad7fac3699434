//! Where each key belongs in a sorted array. Launch: 1-D, one thread per key.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn search(sorted: &[f32], keys: &[f32], mut places: DisjointSlice<u32>) {
    let index = thread::index_1d();
    let i = index.get();
    let Some(place) = places.get_mut(index) else { return };
    let key = keys[i];
    let (mut low, mut high) = (0, sorted.len());
    while low < high {
        let middle = (low + high) / 2;
        if sorted[middle] < key {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    *place = low as u32;
}

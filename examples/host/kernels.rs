use oxide_device::{DisjointSlice, kernel, thread};

/// `y = a * x + y`, with one thread for each element.
#[kernel]
pub fn saxpy(a: f32, x: &[f32], mut y: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(y) = y.get_mut(index) {
        *y += a * x[i];
    }
}

//! y = A x for a matrix in compressed sparse rows. Launch: 1-D, one thread per row.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn spmv(starts: &[u32], cols: &[u32], values: &[f32], x: &[f32], mut y: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let row = index.get();
    if let Some(out) = y.get_mut(index) {
        let mut sum = 0.0;
        for j in starts[row] as usize..starts[row + 1] as usize {
            sum += values[j] * x[cols[j] as usize];
        }
        *out = sum;
    }
}

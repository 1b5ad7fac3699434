//! A filter of any length over a signal. Launch: 1-D, one thread per output.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn fir(signal: &[f32], taps: &[f32], mut out: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(slot) = out.get_mut(index) {
        let mut sum = 0.0;
        for (k, tap) in taps.iter().enumerate() {
            sum += tap * signal[i + k];
        }
        *slot = sum;
    }
}

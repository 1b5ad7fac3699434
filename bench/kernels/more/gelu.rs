//! Adds each column's bias and applies GELU. Launch: 1-D, one thread per element.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn gelu(input: &[f32], bias: &[f32], mut output: DisjointSlice<f32>) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(out) = output.get_mut(index) {
        let x = input[i] + bias[i % bias.len()];
        *out = 0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044_715 * x * x * x)).tanh());
    }
}

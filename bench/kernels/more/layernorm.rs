//! Normalises each row of a row-major matrix. Launch: one block of 32 threads per row.

use oxide_device::{DisjointSlice, kernel, thread, warp};

fn warp_sum(mut value: f32) -> f32 {
    for mask in [16, 8, 4, 2, 1] {
        value += warp::shuffle_xor_f32(value, mask);
    }
    value
}

#[kernel]
pub fn layernorm(
    cols: u32,
    input: &[f32],
    gain: &[f32],
    bias: &[f32],
    mut output: DisjointSlice<f32>,
) {
    let cols = cols as usize;
    let start = thread::blockIdx_x() as usize * cols;
    let mine = (thread::threadIdx_x() as usize..cols).step_by(thread::blockDim_x() as usize);

    let (mut sum, mut squares) = (0.0, 0.0);
    for j in mine.clone() {
        let value = input[start + j];
        sum += value;
        squares += value * value;
    }
    let mean = warp_sum(sum) / cols as f32;
    let scale = 1.0 / (warp_sum(squares) / cols as f32 - mean * mean + 1e-5).sqrt();
    for j in mine {
        let value = (input[start + j] - mean) * scale * gain[j] + bias[j];
        // SAFETY: output is as long as input, and each (row, j) belongs to one thread.
        unsafe { *output.get_unchecked_mut(start + j) = value };
    }
}

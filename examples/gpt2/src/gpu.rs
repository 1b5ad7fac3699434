//! The kernels. Each works on one token, so an activation is a vector.
//!
//! They divide their work in two ways:
//!
//! - **A thread for each output**, in a plain `DisjointSlice`. Neighbouring threads touch
//!   neighbouring elements, which the GPU fetches together.
//! - **A warp for each output** that is a sum over a row, in a `DisjointSlice<_, WarpIndex>`. The 32
//!   lanes read the row side by side and add up their parts, and only the first may write.
//!
//! Each `#[launch_contract]` states the block's shape and how the buffers' lengths relate. The
//! generated launcher checks that on the host, so no launch needs `unsafe`.

use oxide_device::cooperative_groups::ops::{Max, Min};
use oxide_device::cooperative_groups::{block_reduce, this_thread_block};
use oxide_device::thread::{self, WarpIndex};
use oxide_device::view::MatrixView32;
use oxide_device::{DisjointSlice, SharedArray, cuda_module, kernel, launch_contract, warp};

pub const WARP: usize = 32;
/// The threads in a block of any kernel here.
pub const BLOCK: u32 = 256;

/// What `linear` does with each result. Doing it there saves a launch and a trip to memory.
#[derive(Clone, Copy)]
pub enum Epilogue {
    Store,
    Gelu,
    /// Adds to what is there: a residual connection.
    Add,
}

#[cuda_module]
pub mod kernels {
    use super::*;

    /// Starts a token's vector: its own row of one table, plus its position's row of another.
    #[kernel]
    #[launch_contract(
        domain = 1,
        block = (BLOCK, 1, 1),
        requires = (
            tokens.len() >= (token + 1) * output.len(),
            positions.len() >= (position + 1) * output.len(),
        ),
    )]
    pub fn embed(
        tokens: &[f32],
        token: usize,
        positions: &[f32],
        position: usize,
        mut output: DisjointSlice<f32>,
    ) {
        let width = output.len();
        if let Some((slot, index)) = output.get_mut_indexed() {
            let i = index.get();
            *slot = tokens[token * width + i] + positions[position * width + i];
        }
    }

    /// Gives a vector a mean of 0 and a variance of 1, and then a learnt scale and offset.
    ///
    /// The vector is short, so each warp sums all of it, and needs no barrier to share the result.
    #[kernel]
    #[launch_contract(
        domain = 1,
        block = (BLOCK, 1, 1),
        requires = (
            weight.len() == input.len(),
            bias.len() == input.len(),
            output.len() == input.len(),
        ),
    )]
    pub fn layer_norm(
        weight: &[f32],
        bias: &[f32],
        epsilon: f32,
        input: &[f32],
        mut output: DisjointSlice<f32>,
    ) {
        // Every lane must take part in a sum, even one past the end of `output`.
        let len = input.len();
        let mean = warp_sum(len, |i| input[i]) / len as f32;
        let variance = warp_sum(len, |i| (input[i] - mean).powi(2)) / len as f32;
        if let Some((slot, index)) = output.get_mut_indexed() {
            let i = index.get();
            *slot = (input[i] - mean) / (variance + epsilon).sqrt() * weight[i] + bias[i];
        }
    }

    /// `weight × input + bias`, with a warp for each row. Nearly all of the time goes here.
    #[kernel]
    #[launch_contract(
        domain = 1,
        block = (BLOCK, 1, 1),
        requires = (weight.len() == output.len() * input.len(), bias.len() == output.len()),
    )]
    pub fn linear(
        weight: &[f32],
        bias: &[f32],
        input: &[f32],
        epilogue: Epilogue,
        mut output: DisjointSlice<f32, WarpIndex>,
    ) {
        let row = warp_number();
        if row >= output.len() {
            return;
        }
        let value = warp_dot(&weight[row * input.len()..], input) + bias[row];
        if let Some(slot) = warp_slot(&mut output) {
            *slot = match epilogue {
                Epilogue::Store => value,
                Epilogue::Gelu => gelu(value),
                Epilogue::Add => *slot + value,
            };
        }
    }

    /// Keeps a token's key and value, so that later tokens need not compute them again.
    ///
    /// `qkv` is the query, the key and the value. A row of the cache is the last two.
    #[kernel]
    #[launch_contract(
        domain = 1,
        block = (BLOCK, 1, 1),
        requires = (qkv.len() == 3 * width, cache.len() >= (position + 1) * 2 * width),
    )]
    pub fn append(qkv: &[f32], width: usize, position: usize, mut cache: DisjointSlice<f32>) {
        let i = thread::index_1d().get();
        if let Some(&value) = qkv[width..].get(i) {
            // The safe accessors give thread `i` element `i`, but this row starts further on.
            // SAFETY: by the contract, the row is in the cache, and no other thread has this `i`.
            unsafe { *cache.get_unchecked_mut(position * 2 * width + i) = value };
        }
    }

    /// How well the query matches each of the `seen` keys so far, with a warp for each head and key.
    ///
    /// A head is a piece of the vector, and `scores` gets a row for each. There is no causal mask,
    /// since the cache holds no later token.
    #[kernel]
    #[launch_contract(
        domain = 1,
        block = (BLOCK, 1, 1),
        requires = (
            qkv.len() == 3 * heads * head_width,
            cache.len() >= seen * 2 * heads * head_width,
            scores.len() >= heads * seen,
        ),
    )]
    pub fn score(
        qkv: &[f32],
        cache: &[f32],
        heads: usize,
        head_width: usize,
        seen: usize,
        mut scores: DisjointSlice<f32, WarpIndex>,
    ) {
        let (head, position) = (warp_number() / seen, warp_number() % seen);
        if head >= heads {
            return;
        }
        let query = &qkv[head * head_width..][..head_width];
        let key = &cache[(position * 2 * heads + head) * head_width..];
        let score = warp_dot(key, query) / (head_width as f32).sqrt();
        if let Some(slot) = warp_slot(&mut scores) {
            *slot = score;
        }
    }

    /// `ln(Σ exp(score))` for each head, so that `exp(score - that)` is the softmax.
    #[kernel]
    #[launch_contract(
        domain = 1,
        block = (BLOCK, 1, 1),
        requires = scores.len() >= totals.len() * seen,
    )]
    pub fn log_sum_exp(scores: &[f32], seen: usize, mut totals: DisjointSlice<f32, WarpIndex>) {
        let head = warp_number();
        if head >= totals.len() {
            return;
        }
        let scores = &scores[head * seen..][..seen];
        // With the largest score taken out, `exp` cannot overflow.
        let largest = lane_indices(seen).map(|i| scores[i]).fold(f32::NEG_INFINITY, f32::max);
        let largest = warp::reduce_max_f32(largest);
        let sum = warp_sum(seen, |i| (scores[i] - largest).exp());
        if let Some(slot) = warp_slot(&mut totals) {
            *slot = largest + sum.ln();
        }
    }

    /// Averages the cached values, weighted by the softmax of their scores.
    ///
    /// Each thread walks down a column of the cache, so a warp reads along a row.
    #[kernel]
    #[launch_contract(
        domain = 1,
        block = (BLOCK, 1, 1),
        requires = (scores.len() >= totals.len() * seen, cache.len() >= seen * 2 * output.len()),
    )]
    pub fn attend(
        scores: &[f32],
        totals: &[f32],
        cache: &[f32],
        seen: u32,
        mut output: DisjointSlice<f32>,
    ) {
        let width = output.len() as u32;
        if let Some((slot, index)) = output.get_mut_indexed() {
            let i = index.get() as u32;
            let head = i / (width / totals.len() as u32);
            let total = totals[head as usize];
            // A view checks its bounds here, once, and not in the loop.
            let scores = MatrixView32::new(scores, seen).row(head, seen).unwrap();
            let values = MatrixView32::new(cache, 2 * width).col(width + i, seen).unwrap();
            let pairs = scores.zip_exact(values).unwrap();
            *slot = pairs.map(|(score, value)| (score - total).exp() * value).sum();
        }
    }

    /// The index of the first largest value, or `u32::MAX` if all are NaN. One block finds it.
    #[kernel]
    #[launch_contract(domain = 1, block = (BLOCK, 1, 1), requires = output.len() == 1)]
    pub fn argmax(values: &[f32], mut output: DisjointSlice<u32>) {
        const WARPS: usize = BLOCK as usize / WARP;
        static mut VALUES: SharedArray<f32, WARPS> = SharedArray::UNINIT;
        static mut INDICES: SharedArray<u32, WARPS> = SharedArray::UNINIT;

        let (mut best, mut index) = (f32::NEG_INFINITY, u32::MAX);
        for i in (thread::threadIdx_x() as usize..values.len()).step_by(BLOCK as usize) {
            if values[i] > best {
                (best, index) = (values[i], i as u32);
            }
        }
        let block = this_thread_block();
        let largest = block_reduce::<_, Max, WARPS>(&block, best, &raw mut VALUES);
        let candidate = if best == largest { index } else { u32::MAX };
        let first = block_reduce::<_, Min, WARPS>(&block, candidate, &raw mut INDICES);
        if let Some((slot, _)) = output.get_mut_indexed() {
            *slot = first;
        }
    }
}

// Kernels call ordinary functions, which need no attribute.

/// The number of this thread's warp in the launch.
fn warp_number() -> usize {
    thread::index_1d().get() / WARP
}

/// The warp's element, for its first lane only.
fn warp_slot<'a>(output: &'a mut DisjointSlice<f32, WarpIndex>) -> Option<&'a mut f32> {
    output.get_mut(thread::warp_index()?)
}

/// This lane's share of `0..len`. At each step the warp covers 32 neighbours.
fn lane_indices(len: usize) -> impl Iterator<Item = usize> {
    (warp::lane_id() as usize..len).step_by(WARP)
}

/// The sum of `term` over `0..len`. All lanes of a warp must call this, and all get the result.
fn warp_sum(len: usize, term: impl Fn(usize) -> f32) -> f32 {
    warp::reduce_sum_f32(lane_indices(len).map(term).sum())
}

/// The dot product of `vector` and the start of `row`.
fn warp_dot(row: &[f32], vector: &[f32]) -> f32 {
    let row = &row[..vector.len()];
    warp_sum(vector.len(), |i| row[i] * vector[i])
}

/// GPT-2's activation: a smooth `max(x, 0)`.
fn gelu(x: f32) -> f32 {
    const SQRT_2_OVER_PI: f32 = 0.797_884_6;
    0.5 * x * (1.0 + (SQRT_2_OVER_PI * (x + 0.044715 * x * x * x)).tanh())
}

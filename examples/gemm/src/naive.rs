//! Rung 1: each thread works out one element of C, straight from global memory.
//!
//! It is all safe Rust. The launcher checks the contract, `c` gives a thread only its own element,
//! and a row's bounds are checked once, when its view is made.
//!
//! It is slow because each product takes two loads, and because the threads of a warp read
//! different rows of B, which lie far apart.

#![forbid(unsafe_code)]

use oxide_device::narrow::f16;
use oxide_device::thread::{self, RowWidthIndex};
use oxide_device::{DisjointSlice, MatrixView32, cuda_module, kernel, launch_contract};
use oxide_host::{CudaStream, LaunchConfig2D, RowWidth};

use crate::{Launch, Problem, Result};

const TILE: u32 = 16;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    #[launch_contract(domain = 2, block = (TILE, TILE, 1))]
    pub fn gemm_naive(
        k: u32,
        pitch: u32,
        a: &[f16],
        b: &[f16],
        mut c: DisjointSlice<f32, RowWidthIndex>,
    ) {
        let (a, b) = (MatrixView32::new(a, pitch), MatrixView32::new(b, pitch));
        // A thread that is past the edge of C has no element, and does nothing.
        if let Some(index) = thread::index_2d_in(&c)
            && let Some(a_row) = a.row(index.row() as u32, k)
            && let Some(b_row) = b.row(index.col() as u32, k)
            && let Some(element) = c.get_mut(index)
        {
            *element = a_row.iter().zip(b_row.iter()).map(|(a, b)| a.to_f32() * b.to_f32()).sum();
        }
    }
}

pub fn prepare<'a>(stream: &'a CudaStream, problem: &'a Problem) -> Result<Launch<'a>> {
    let &Problem { n, k, pitch, ref a, ref b, .. } = problem;
    let module = kernels::load(stream.context())?;
    let shape =
        module.prepare_gemm_naive(LaunchConfig2D::new(problem.grid(TILE), (TILE, TILE), 0))?;
    Ok(Box::new(move |c| {
        Ok(module.gemm_naive(stream, &shape, k, pitch, a, b, RowWidth::new(c, n))?)
    }))
}

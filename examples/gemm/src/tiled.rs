//! Rung 2: a block shares its loads, through tiles in shared memory.
//!
//! A block has 16 by 16 elements of C, and walks along K in steps of 16. At each step, each thread
//! loads one element of A and one of B, and then uses 16 of each. So global memory is read 16 times
//! less, and neighbouring threads read neighbouring addresses.
//!
//! What lies outside A or B is loaded as zero, which adds nothing to a sum. The shared tiles need
//! `unsafe`, since the compiler cannot see that the barriers keep their readers and writers apart.

use oxide_device::narrow::f16;
use oxide_device::thread::{self, RowWidthIndex};
use oxide_device::{DisjointSlice, MatrixView32, RowView32, SharedArray};
use oxide_device::{cuda_module, kernel, launch_contract};
use oxide_host::{CudaStream, LaunchConfig2D, RowWidth};

use crate::{Launch, Problem, Result};

const TILE: u32 = 16;

/// With one spare element in each row, a column is spread over the banks of shared memory.
type Tile = SharedArray<[f32; TILE as usize + 1], { TILE as usize }>;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    #[launch_contract(domain = 2, block = (TILE, TILE, 1))]
    pub fn gemm_tiled(
        k: u32,
        pitch: u32,
        a: &[f16],
        b: &[f16],
        mut c: DisjointSlice<f32, RowWidthIndex>,
    ) {
        static mut A_TILE: Tile = SharedArray::UNINIT;
        static mut B_TILE: Tile = SharedArray::UNINIT;

        let (x, y) = (thread::threadIdx_x(), thread::threadIdx_y());
        let a_row = row_or_empty(a, pitch, k, thread::blockIdx_y() * TILE + y);
        let b_row = row_or_empty(b, pitch, k, thread::blockIdx_x() * TILE + y);

        // Even a thread with no element of C stays, to load its share and to reach the barriers.
        let mut sum = 0.0;
        for step in 0..k.div_ceil(TILE) {
            let column = step * TILE + x;
            let (x, y) = (x as usize, y as usize);
            // SAFETY: each thread writes its own element, and no thread reads until the barrier.
            unsafe {
                A_TILE[y][x] = a_row.get(column).map_or(0.0, f16::to_f32);
                B_TILE[y][x] = b_row.get(column).map_or(0.0, f16::to_f32);
            }
            thread::sync_threads();
            for i in 0..TILE as usize {
                // SAFETY: no thread writes between the two barriers.
                sum += unsafe { A_TILE[y][i] * B_TILE[x][i] };
            }
            thread::sync_threads();
        }

        if let Some(element) = thread::index_2d_in(&c).and_then(|index| c.get_mut(index)) {
            *element = sum;
        }
    }
}

/// The `k` elements of a row of A or B, or none if the matrix has no such row.
pub fn row_or_empty(matrix: &[f16], pitch: u32, k: u32, row: u32) -> RowView32<'_, f16> {
    MatrixView32::new(matrix, pitch).row(row, k).unwrap_or(RowView32::empty())
}

pub fn prepare<'a>(stream: &'a CudaStream, problem: &'a Problem) -> Result<Launch<'a>> {
    let &Problem { n, k, pitch, ref a, ref b, .. } = problem;
    let module = kernels::load(stream.context())?;
    let shape =
        module.prepare_gemm_tiled(LaunchConfig2D::new(problem.grid(TILE), (TILE, TILE), 0))?;
    Ok(Box::new(move |c| {
        Ok(module.gemm_tiled(stream, &shape, k, pitch, a, b, RowWidth::new(c, n))?)
    }))
}

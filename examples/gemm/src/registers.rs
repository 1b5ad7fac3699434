//! Rung 3: each thread has a patch of 4 by 4 elements of C, in registers.
//!
//! Rung 2 reads shared memory twice for each product. Here a thread reads four elements of A and four
//! of B, with one instruction for each four, and makes 16 products of them.
//!
//! An array stays in registers if its indices are constants once the loops over it are unrolled.
//! `oxide-ptxgen --remarks` names any that does not. The type of `c` gives each thread its patch, so
//! the writes are still safe.

use std::array;

use oxide_device::narrow::f16;
use oxide_device::vector::F32x4;
use oxide_device::{DisjointSlice, RuntimeRowMajorTiles, SharedArray, thread};
use oxide_device::{cuda_module, kernel, launch_contract};
use oxide_host::{CudaStream, LaunchConfig2D, RowWidth};

use crate::tiled::row_or_empty;
use crate::{Launch, Problem, Result};

/// The side of a thread's patch.
const PATCH: usize = 4;
/// A block's threads along each axis, and the length of a step along K.
const SIDE: u32 = 16;
/// The side of a block's part of C.
const TILE: u32 = SIDE * PATCH as u32;

/// A tile is stored transposed: `tile[k][i]` holds column `k` of the four rows of patch `i`.
type Tile = SharedArray<[F32x4; SIDE as usize + 1], { SIDE as usize }>;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel(launch_context = context)]
    #[launch_contract(domain = 2, coordinates = u32, block = (SIDE, SIDE, 1))]
    pub fn gemm_registers(
        k: u32,
        pitch: u32,
        a: &[f16],
        b: &[f16],
        mut c: DisjointSlice<f32, RuntimeRowMajorTiles<PATCH, PATCH>>,
    ) {
        static mut A_TILE: Tile = SharedArray::UNINIT;
        static mut B_TILE: Tile = SharedArray::UNINIT;

        let (x, y) = (thread::threadIdx_x(), thread::threadIdx_y());
        let rows_to_load = |matrix, block: u32| -> [_; PATCH] {
            let first = block * TILE + y * PATCH as u32;
            array::from_fn(|i| row_or_empty(matrix, pitch, k, first + i as u32))
        };
        let a_rows = rows_to_load(a, thread::blockIdx_y());
        let b_rows = rows_to_load(b, thread::blockIdx_x());

        let mut sums = [[0.0; PATCH]; PATCH];
        for step in 0..k.div_ceil(SIDE) {
            let column = step * SIDE + x;
            let (x, y) = (x as usize, y as usize);
            // SAFETY: each thread writes its own vector, and no thread reads until the barrier.
            unsafe {
                A_TILE[x][y] = F32x4(a_rows.map(|row| row.get(column).map_or(0.0, f16::to_f32)));
                B_TILE[x][y] = F32x4(b_rows.map(|row| row.get(column).map_or(0.0, f16::to_f32)));
            }
            thread::sync_threads();
            for i in 0..SIDE as usize {
                // SAFETY: no thread writes between the two barriers.
                let (F32x4(a), F32x4(b)) = unsafe { (A_TILE[i][y], B_TILE[i][x]) };
                for (sums, a) in sums.iter_mut().zip(a) {
                    for (sum, b) in sums.iter_mut().zip(b) {
                        *sum += a * b;
                    }
                }
            }
            thread::sync_threads();
        }

        // At the edges of C, a row of the patch is short or empty.
        let place = thread::coord_2d_u32(context);
        for (row, sums) in sums.iter().enumerate() {
            let elements = c.clipped_tile_row(&place, row);
            for (column, &sum) in sums.iter().enumerate() {
                if let Some(element) = elements.get_mut(column) {
                    *element = sum;
                }
            }
        }
    }
}

pub fn prepare<'a>(stream: &'a CudaStream, problem: &'a Problem) -> Result<Launch<'a>> {
    let &Problem { n, k, pitch, ref a, ref b, .. } = problem;
    let module = kernels::load(stream.context())?;
    let shape =
        module.prepare_gemm_registers(LaunchConfig2D::new(problem.grid(TILE), (SIDE, SIDE), 0))?;
    Ok(Box::new(move |c| {
        Ok(module.gemm_registers(stream, &shape, k, pitch, a, b, RowWidth::new(c, n))?)
    }))
}

//! Rung 4: tensor cores, fed by a pipeline of asynchronous copies. Needs sm_80.
//!
//! A block has 128 by 128 elements of C, and each of its eight warps has 64 by 32 of those. Three
//! instructions do the work:
//!
//! - `cp.async` copies 16 bytes from global to shared memory, while the thread goes on. There are
//!   three stages of tiles, so two steps along K are on their way while a third is multiplied.
//! - `ldmatrix` loads a fragment from a tile: each lane gets the elements that a tensor core wants of it.
//! - `mma.sync` multiplies fragments of 16 by 16 and 16 by 8, across a warp.
//!
//! Those take raw pointers, so the kernel has `unsafe` blocks. They rest on the contract, which the
//! launcher checks, so launching it is still safe.

use std::array;

use oxide_device::async_copy::{cp_async_cg_zfill_16, cp_async_commit_group, cp_async_wait_group};
use oxide_device::mma_frag::{Accumulator, FragmentA, FragmentB};
use oxide_device::narrow::f16;
use oxide_device::swizzle::Swizzle;
use oxide_device::thread::{self, Runtime2DIndex};
use oxide_device::{DisjointSlice, SharedArray, cuda_module, kernel, launch_contract};
use oxide_host::{CudaStream, LaunchConfig2D};

use crate::problem::CHUNK;
use crate::{Launch, Problem, Result};

const THREADS: u32 = 256;
/// The side of a block's part of C.
const TILE: u32 = 128;
/// The length of a step along K.
const DEPTH: u32 = 32;
const STAGES: u32 = 3;
/// A warp's part of C is this many fragments each way, of 16 rows and 8 columns.
const FRAGMENTS: usize = 4;

/// `TILE` rows of `DEPTH` elements for each stage.
type Tiles = SharedArray<[f16; (TILE * DEPTH) as usize], { STAGES as usize }, 128>;

static mut A_TILES: Tiles = SharedArray::UNINIT;
static mut B_TILES: Tiles = SharedArray::UNINIT;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    #[launch_contract(
        domain = 2,
        block = (THREADS, 1, 1),
        requires = (pitch >= k, pitch % CHUNK == 0, a.len() >= m * pitch, b.len() >= n * pitch, c.len() >= m * n),
    )]
    pub fn gemm_mma(
        m: u32,
        n: u32,
        k: u32,
        pitch: u32,
        a: &[f16],
        b: &[f16],
        mut c: DisjointSlice<f32, Runtime2DIndex>,
    ) {
        let top = thread::blockIdx_y() as usize * TILE as usize;
        let left = thread::blockIdx_x() as usize * TILE as usize;
        let warp = thread::threadIdx_x() as usize / 32;
        let (warp_top, warp_left) = (warp / 4 * 64, warp % 4 * 32);

        let (a, b) = (Copier::new(a, m, pitch, top), Copier::new(b, n, pitch, left));
        let start_copies = |step: u32, stage: u32| {
            // SAFETY: `k` is within the pitch, and each call below is for a stage that is not in use.
            unsafe {
                a.start(&raw mut A_TILES, stage, step, k);
                b.start(&raw mut B_TILES, stage, step, k);
                cp_async_commit_group();
            }
        };
        for step in 0..STAGES - 1 {
            start_copies(step, step);
        }

        let mut sums = [[Accumulator::<f32>::default(); FRAGMENTS]; FRAGMENTS];
        let (mut stage, mut free_stage) = (0, STAGES - 1);
        for step in 0..k.div_ceil(DEPTH) {
            // SAFETY: a wait has no conditions of its own.
            unsafe { cp_async_wait_group(STAGES - 2) };
            // After this, every thread's copies for this step are complete, and every warp has
            // finished with the stage of the step before.
            thread::sync_threads();
            start_copies(step + STAGES - 1, free_stage);

            for depth in (0..DEPTH as usize).step_by(16) {
                // SAFETY: `at` gives the start of an aligned chunk, in a tile that is complete.
                let a: [_; FRAGMENTS] = array::from_fn(|i| unsafe {
                    FragmentA::load(|row, k| {
                        at(&raw mut A_TILES, stage, warp_top + 16 * i + row, depth + k)
                    })
                });
                // SAFETY: the same.
                let b: [_; FRAGMENTS] = array::from_fn(|j| unsafe {
                    FragmentB::load(|k, row| {
                        at(&raw mut B_TILES, stage, warp_left + 8 * j + row, depth + k)
                    })
                });
                for (sums, a) in sums.iter_mut().zip(&a) {
                    for (sums, b) in sums.iter_mut().zip(&b) {
                        sums.mma(a, b);
                    }
                }
            }
            (stage, free_stage) = (if stage + 1 == STAGES { 0 } else { stage + 1 }, stage);
        }

        let (m, n) = (m as usize, n as usize);
        // `sums` stays in registers only if every index into it becomes a constant.
        #[unroll]
        for index in 0..FRAGMENTS * FRAGMENTS {
            let (i, j) = (index / FRAGMENTS, index % FRAGMENTS);
            sums[i][j].for_each(|row, column, sum| {
                let row = top + warp_top + 16 * i + row;
                let column = left + warp_left + 8 * j + column;
                if row < m && column < n {
                    // SAFETY: C has `m * n` elements, and only this lane holds this one.
                    unsafe { *c.get_unchecked_mut(row * n + column) = sum };
                }
            });
        }
    }
}

/// Where a tile keeps an element.
///
/// `ldmatrix` reads the same chunk of eight rows at once. Rows of 64 bytes would put four of those
/// in the same banks, so the swizzle changes the order of the chunks in every pair of rows.
fn at(tiles: *mut Tiles, stage: u32, row: usize, column: usize) -> *mut f16 {
    let tile = SharedArray::as_raw_mut_ptr(tiles).wrapping_add(stage as usize);
    tile.cast::<f16>().wrapping_add(Swizzle::<2, 3, 6>::apply(row * DEPTH as usize + column))
}

/// One thread's share in copying the tiles of A or B: the same chunk of two rows.
struct Copier {
    /// Each row's number in the tile, and its start in the matrix.
    rows: [(usize, *const f16); 2],
    column: u32,
}

impl Copier {
    fn new(matrix: &[f16], rows: u32, pitch: u32, first_row: usize) -> Self {
        assert!(matrix.as_ptr().addr().is_multiple_of(16) && rows > 0);
        let (thread, chunks) = (thread::threadIdx_x(), DEPTH / CHUNK);
        let rows = [thread, thread + THREADS].map(|chunk| {
            let row = (chunk / chunks) as usize;
            // Past the matrix's end, its last row stands in. The sums of those are never stored.
            let source = (first_row + row).min(rows as usize - 1);
            (row, matrix.as_ptr().wrapping_add(source * pitch as usize))
        });
        Self { rows, column: thread % chunks * CHUNK }
    }

    /// Starts to copy this step's chunks. What lies past column `k` is not read, and becomes zero.
    ///
    /// # Safety
    /// The matrix has whole rows of a pitch that is a multiple of `CHUNK`, and no less than `k`.
    /// Nothing uses the stage until a wait covers the copies.
    unsafe fn start(&self, tiles: *mut Tiles, stage: u32, step: u32, k: u32) {
        let column = step * DEPTH + self.column;
        let bytes = k.saturating_sub(column).min(CHUNK) * size_of::<f16>() as u32;
        for (row, source) in self.rows {
            let to = at(tiles, stage, row, self.column as usize);
            // SAFETY: both chunks are aligned, and the bytes that are read are in the row.
            unsafe {
                cp_async_cg_zfill_16(to.cast(), source.wrapping_add(column as usize).cast(), bytes)
            };
        }
    }
}

pub fn prepare<'a>(stream: &'a CudaStream, problem: &'a Problem) -> Result<Launch<'a>> {
    let &Problem { m, n, k, pitch, ref a, ref b } = problem;
    let module = kernels::load(stream.context())?;
    let shape =
        module.prepare_gemm_mma(LaunchConfig2D::new(problem.grid(TILE), (THREADS, 1), 0))?;
    Ok(Box::new(move |c| Ok(module.gemm_mma(stream, &shape, m, n, k, pitch, a, b, c)?)))
}

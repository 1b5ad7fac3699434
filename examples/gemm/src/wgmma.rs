//! Rung 5: Hopper's tensor cores, fed by the tensor memory accelerator (TMA). Needs sm_90a.
//!
//! Hardware now does what rung 4 did with address arithmetic. One instruction of one thread copies a
//! whole tile, swizzles it, and fills what lies outside the matrix with zeros. `wgmma` multiplies
//! straight from shared memory, for a warpgroup of 128 threads, in the background.
//!
//! So threads have different jobs. One *producer* starts the copies, and two warpgroups of *consumers*
//! each have 64 by 128 elements of C. They pass four stages round, with two barriers for each:
//!
//! ```text
//! producer:  wait for `empty`, start the copies ──▶ TMA completes `full`
//! consumers: wait for `full`, multiply, arrive at `empty`
//! ```

use std::mem::{MaybeUninit, transmute};

use oxide_device::barrier::{
    fence_proxy_async_shared_cta, mbarrier_arrive, mbarrier_arrive_expect_tx, mbarrier_init,
    mbarrier_try_wait_parity,
};
use oxide_device::narrow::f16;
use oxide_device::thread::{self, Runtime2DIndex};
use oxide_device::tma::{cp_async_bulk_tensor_2d_g2s, fence_proxy_tensormap_acquire};
use oxide_device::wgmma::{
    for_each_sum, make_smem_desc_custom, wgmma_commit_group, wgmma_fence, wgmma_mma_f32_f16,
    wgmma_wait_group,
};
use oxide_device::{Barrier, DisjointSlice, DynamicSharedArray, TmaDescriptor};
use oxide_device::{cuda_module, kernel, launch_contract};
use oxide_host::{CudaStream, DeviceBuffer, IntoResult, LaunchConfig2D, sys};

use crate::{Launch, Problem, Result};

const CONSUMERS: u32 = 256;
/// The producer has a warp to itself.
const THREADS: u32 = CONSUMERS + 32;
/// The side of a block's part of C.
const TILE: u32 = 128;
/// The length of a step along K. It makes rows of 128 bytes, as the swizzle needs.
const DEPTH: u32 = 64;
const STAGES: u32 = 4;
/// A consumer has eight sums in each part of 16 columns.
const PARTS: usize = TILE as usize / 16;

/// The swizzle repeats every eight rows, and a tile must start where it does.
#[repr(C, align(1024))]
struct Tile([[f16; DEPTH as usize]; TILE as usize]);

/// A block's shared memory. It is dynamic, since static arrays may have only 48 KiB.
#[repr(C)]
struct Shared {
    a: [Tile; STAGES as usize],
    b: [Tile; STAGES as usize],
    full: [Barrier; STAGES as usize],
    empty: [Barrier; STAGES as usize],
}

const SHARED_BYTES: u32 = size_of::<Shared>() as u32;

/// The parts of [`Shared`] that one step along K uses.
struct Stage {
    a: *mut Tile,
    b: *mut Tile,
    full: *mut Barrier,
    empty: *mut Barrier,
    /// Whether the stage has been used an odd number of times before. That tells its phases apart.
    parity: u32,
}

impl Stage {
    fn of(step: u32) -> Self {
        let (shared, index) = (DynamicSharedArray::<Shared>::get(), (step % STAGES) as usize);
        // SAFETY: the contract gives each block a `Shared`.
        unsafe {
            Self {
                a: &raw mut (*shared).a[index],
                b: &raw mut (*shared).b[index],
                full: &raw mut (*shared).full[index],
                empty: &raw mut (*shared).empty[index],
                parity: step / STAGES % 2,
            }
        }
    }
}

#[cuda_module]
mod kernels {
    use super::*;

    /// # Safety
    /// `a_map` and `b_map` come from [`tensor_map`], for matrices that are still there.
    #[kernel]
    #[launch_contract(
        domain = 2,
        block = (THREADS, 1, 1),
        dynamic_shared = SHARED_BYTES,
        // TMA's coordinates are signed.
        requires = (c.len() >= m * n, n <= i32::MAX, k <= i32::MAX),
    )]
    pub unsafe fn gemm_wgmma(
        m: u32,
        n: u32,
        k: u32,
        a_map: &TmaDescriptor,
        b_map: &TmaDescriptor,
        mut c: DisjointSlice<f32, Runtime2DIndex>,
    ) {
        let (top, left) = (thread::blockIdx_y() * TILE, thread::blockIdx_x() * TILE);
        let (thread, steps) = (thread::threadIdx_x(), k.div_ceil(DEPTH));

        if thread < STAGES {
            let stage = Stage::of(thread);
            // SAFETY: only this thread has these barriers, until the block synchronises.
            unsafe {
                mbarrier_init(stage.full, 1);
                mbarrier_init(stage.empty, CONSUMERS);
                fence_proxy_async_shared_cta();
            }
        }
        thread::sync_threads();

        if thread == CONSUMERS {
            // SAFETY: the barriers are ready, and the caller vouches for the maps.
            unsafe { produce(steps, a_map, top, b_map, left) };
        } else if thread < CONSUMERS {
            let group_top = thread as usize / 128 * 64;
            // SAFETY: the barriers are ready, and both warpgroups are here.
            let sums = unsafe { consume(steps, group_top) };

            let (m, n) = (m as usize, n as usize);
            for_each_sum(&sums, |row, column, sum| {
                let (row, column) = (top as usize + group_top + row, left as usize + column);
                if row < m && column < n {
                    // SAFETY: C has `m * n` elements, and only this thread holds this one.
                    unsafe { *c.get_unchecked_mut(row * n + column) = sum };
                }
            });
        }
    }
}

/// Copies each step's tiles, which start at row `top` of A and row `left` of B.
///
/// # Safety
/// One thread of the block calls it, with valid maps, after the barriers are initialised.
unsafe fn produce(steps: u32, a: &TmaDescriptor, top: u32, b: &TmaDescriptor, left: u32) {
    // SAFETY: a stage's tiles are the producer's from when `empty` completes until `full` does.
    unsafe {
        fence_proxy_tensormap_acquire(a);
        fence_proxy_tensormap_acquire(b);
        for step in 0..steps {
            let (stage, column) = (Stage::of(step), (step * DEPTH) as i32);
            // This waits for the stage's previous use. For a new barrier, that counts as complete.
            while !mbarrier_try_wait_parity(stage.empty, stage.parity ^ 1) {}
            // The zeros that fill a ragged tile count too.
            mbarrier_arrive_expect_tx(stage.full, 1, 2 * size_of::<Tile>() as u32);
            cp_async_bulk_tensor_2d_g2s(stage.a.cast(), a, column, top as i32, stage.full);
            cp_async_bulk_tensor_2d_g2s(stage.b.cast(), b, column, left as i32, stage.full);
        }
    }
}

/// This thread's part of the sums for 64 rows of the block's tile, from `first_row`.
///
/// # Safety
/// All the consumers call it, after the barriers are initialised.
unsafe fn consume(steps: u32, first_row: usize) -> [[f32; 8]; PARTS] {
    let mut sums = [[0.0; 8]; PARTS];
    for step in 0..steps {
        let stage = Stage::of(step);
        // SAFETY: a stage's tiles are the consumers' from when `full` completes until `empty` does.
        // Only products use the sums until the last wait.
        unsafe {
            while !mbarrier_try_wait_parity(stage.full, stage.parity) {}
            wgmma_fence();
            for column in (0..DEPTH as usize).step_by(16) {
                // Groups of eight rows are 1024 bytes apart. `true` is the 128-byte swizzle.
                let describe =
                    |start: *const f16| make_smem_desc_custom(start.cast(), 16, 1024, true);
                let a = describe(&raw const (*stage.a).0[first_row][column]);
                let b = describe(&raw const (*stage.b).0[0][column]);
                wgmma_mma_f32_f16(&mut sums, a, b);
            }
            wgmma_commit_group();
            // Leave this step's products running, and hand back the stage of the step before.
            wgmma_wait_group::<1>();
            if step > 0 {
                mbarrier_arrive(Stage::of(step - 1).empty);
            }
        }
    }
    wgmma_wait_group::<0>();
    sums
}

/// Describes A or B to TMA, and puts that description in the GPU's memory.
///
/// The driver refuses a start or a pitch that is not a multiple of 16 bytes. The sizes may be any,
/// and TMA goes by them, so it never reads the gap after a row.
fn tensor_map(
    stream: &CudaStream,
    matrix: &DeviceBuffer<f16>,
    rows: u32,
    problem: &Problem,
) -> Result<DeviceBuffer<TmaDescriptor>> {
    // Axes are listed innermost first.
    let sizes = [problem.k, rows].map(u64::from);
    let pitch_bytes = u64::from(problem.pitch) * size_of::<f16>() as u64;
    let mut map = MaybeUninit::<sys::CUtensorMap>::uninit();
    // SAFETY: each array has the length that a rank of 2 needs, and on success the map is filled.
    // The driver's type and the kernel's are the same 128 bytes.
    let map = unsafe {
        sys::cuTensorMapEncodeTiled(
            map.as_mut_ptr(),
            sys::CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
            2,
            matrix.cu_deviceptr() as _,
            sizes.as_ptr(),
            &pitch_bytes,
            [DEPTH, TILE].as_ptr(),
            [1, 1].as_ptr(),
            sys::CUtensorMapInterleave_enum_CU_TENSOR_MAP_INTERLEAVE_NONE,
            sys::CUtensorMapSwizzle_enum_CU_TENSOR_MAP_SWIZZLE_128B,
            sys::CUtensorMapL2promotion_enum_CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
            sys::CUtensorMapFloatOOBfill_enum_CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
        )
        .result()?;
        transmute::<sys::CUtensorMap, TmaDescriptor>(map.assume_init())
    };
    Ok(DeviceBuffer::from_host(stream, &[map])?)
}

pub fn prepare<'a>(stream: &'a CudaStream, problem: &'a Problem) -> Result<Launch<'a>> {
    let &Problem { m, n, k, ref a, ref b, .. } = problem;
    let (a_map, b_map) = (tensor_map(stream, a, m, problem)?, tensor_map(stream, b, n, problem)?);
    let module = kernels::load(stream.context())?;
    let config = LaunchConfig2D::new(problem.grid(TILE), (THREADS, 1), SHARED_BYTES);
    let shape = module.prepare_gemm_wgmma(config)?;
    Ok(Box::new(move |c| {
        // SAFETY: the maps are of `problem`'s matrices, which outlive this closure.
        Ok(unsafe { module.gemm_wgmma(stream, &shape, m, n, k, &a_map, &b_map, c) }?)
    }))
}

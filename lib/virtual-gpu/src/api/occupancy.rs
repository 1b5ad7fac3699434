//! How many blocks an H100 holds at once, by their threads, shared memory and registers.

use super::error::{Code, Result, require};
use super::ffi::{Handle, In, LaunchConfig, Out, SharedBytesOfBlock};
use super::function::{self, Kernel, product};
use super::launch::Request;
use super::properties::{
    GPC_SIZES, RESERVED_SHARED_BYTES, SM_BLOCKS, SM_COUNT, SM_SHARED_BYTES, SM_THREADS, WARP_SIZE,
};

/// A block's shared memory is allocated in units of this.
const SHARED_UNIT: usize = 128;

/// An SM has four parts with this many registers each, which warps get in units of 256.
const PARTITION_REGISTERS: u32 = 16 << 10;

/// Only `ptxas` knows a kernel's registers, so they do not count here.
pub(super) fn blocks_per_sm(kernel: &Kernel, threads: u32, dynamic_shared: usize) -> u32 {
    blocks_that_fit(threads, kernel.info().static_shared_bytes + dynamic_shared, 0)
}

/// In one SM, if each thread has this many registers.
pub(crate) fn blocks_that_fit(threads: u32, shared_bytes: usize, registers: u32) -> u32 {
    let by_shared =
        SM_SHARED_BYTES / (shared_bytes + RESERVED_SHARED_BYTES).next_multiple_of(SHARED_UNIT);
    let by_registers =
        4 * (PARTITION_REGISTERS / (registers.max(1) * WARP_SIZE).next_multiple_of(256));
    let warps = by_registers.min(SM_THREADS / WARP_SIZE);
    (warps / threads.div_ceil(WARP_SIZE)).min(SM_BLOCKS).min(by_shared as u32)
}

/// The share of an SM's warps that these blocks are.
pub(crate) fn warps_share(blocks: u32, threads: u32) -> f64 {
    f64::from(blocks * threads.next_multiple_of(WARP_SIZE)) / f64::from(SM_THREADS)
}

/// As `blocks_per_sm`, but none if the kernel does not allow such a block.
fn allowed_blocks_per_sm(kernel: &Kernel, threads: u32, dynamic_shared: usize) -> u32 {
    let is_allowed =
        threads <= kernel.max_threads() && dynamic_shared <= kernel.max_dynamic_shared();
    if is_allowed { blocks_per_sm(kernel, threads, dynamic_shared) } else { 0 }
}

pub(super) fn clusters(blocks_per_sm: u32, cluster_blocks: u32) -> u32 {
    GPC_SIZES.iter().map(|sms| sms * blocks_per_sm / cluster_blocks).sum()
}

pub(super) fn max_blocks(function: Handle, threads: i32, shared: usize, flags: u32) -> Result<u32> {
    let function = function::get(function)?;
    Code::INVALID_VALUE.unless(threads > 0 && flags <= 1)?;
    Ok(allowed_blocks_per_sm(&function.kernel, threads as u32, shared))
}

/// The largest block of those that keep the most threads resident, and the grid that fills the device.
pub(super) fn best_block(
    [grid, block]: [Out<u32>; 2],
    function: Handle,
    (shared_of_block, shared): (SharedBytesOfBlock, usize),
    limit: i32,
    flags: u32,
) -> Result {
    let function = function::get(function)?;
    Code::INVALID_VALUE.unless(limit >= 0 && flags <= 1)?;
    let limit = function.kernel.max_threads().min(if limit == 0 { u32::MAX } else { limit as u32 });
    let sizes = (1..=limit.div_ceil(WARP_SIZE)).map(|warps| limit.min(warps * WARP_SIZE));
    let candidates = sizes.map(|threads| {
        let shared = shared_of_block.map_or(shared, |bytes| bytes(threads as i32));
        (allowed_blocks_per_sm(&function.kernel, threads, shared), threads)
    });
    let best = candidates.filter(|&(blocks, _)| blocks > 0).max_by_key(|(blocks, n)| blocks * n);
    let (blocks, threads) = best.unwrap_or_default();
    grid.set(blocks * SM_COUNT)?;
    block.set(threads)
}

pub(super) fn available_shared(function: Handle, blocks: i32, threads: i32) -> Result<usize> {
    let kernel = &function::get(function)?.kernel;
    let fits = threads > 0 && allowed_blocks_per_sm(kernel, threads as u32, 0) as i32 >= blocks;
    Code::INVALID_VALUE.unless(blocks > 0 && fits)?;
    let share = SM_SHARED_BYTES / blocks as usize / SHARED_UNIT * SHARED_UNIT;
    Ok(kernel.dynamic_shared_within(share - RESERVED_SHARED_BYTES).min(kernel.max_dynamic_shared()))
}

pub(super) fn max_cluster_size(function: Handle, config: In<LaunchConfig>) -> Result<u32> {
    let request = Request::from_config(config)?;
    let kernel = &request.resolve(function)?.1.kernel;
    request.check_block(kernel)?;
    Ok(kernel.required_cluster().map_or(request.max_cluster_blocks(kernel), product))
}

pub(super) fn max_clusters(function: Handle, config: In<LaunchConfig>) -> Result<u32> {
    let request = Request::from_config(config)?;
    let kernel = &request.resolve(function)?.1.kernel;
    request.check_block(kernel)?;
    let size = request.cluster(kernel)?.map_or(0, product);
    require!(size > 0, INVALID_CLUSTER_SIZE, "no size of cluster is given");
    Ok(clusters(blocks_per_sm(kernel, product(request.block), request.shared_bytes as usize), size))
}

//! Launches: CUDA's checks of one, its parameters, and its place in a stream.

use std::sync::Arc;

use oxide_simt::{Dim3, FaultKind};

use super::error::{Code, Error, Result, require, unsupported};
use super::ffi::{Handle, In, LaunchAttribute, LaunchConfig};
use super::function::{self, Function, Kernel, product};
use super::properties::{
    MAX_BLOCK, MAX_BLOCK_THREADS, MAX_CLUSTER_BLOCKS, MAX_GRID, MAX_SHARED_BYTES,
    PORTABLE_CLUSTER_BLOCKS, PORTABLE_SHARED_BYTES, SM_COUNT,
};
use super::stream::{self, Stream};
use super::{call, event, occupancy};
use crate::device::Launch;

/// A launch as the program asks for it.
#[derive(Default)]
pub(super) struct Request {
    pub(super) grid: [u32; 3],
    pub(super) block: [u32; 3],
    pub(super) shared_bytes: u32,
    pub(super) stream: Handle,
    pub(super) is_cooperative: bool,
    cluster: Option<[u32; 3]>,
    /// These two override the kernel's attributes.
    allows_large_clusters: Option<bool>,
    allows_large_shared: Option<bool>,
    /// To be recorded as the kernel ends, which is as late as CUDA allows.
    events: Vec<Handle>,
}

impl Request {
    pub(super) fn new(grid: [u32; 3], block: [u32; 3], shared_bytes: u32, stream: Handle) -> Self {
        Self { grid, block, shared_bytes, stream, ..Self::default() }
    }

    pub(super) fn cooperative(self) -> Self {
        Self { is_cooperative: true, ..self }
    }

    pub(super) fn from_config(config: In<LaunchConfig>) -> Result<Self> {
        let config = config.get()?;
        let mut request = Self::new(config.grid, config.block, config.shared_bytes, config.stream);
        let attributes = config.attributes.to_vec(config.attribute_count as usize)?;
        for LaunchAttribute { id, value: [x, y, z, ..], .. } in attributes {
            let mode = || [None, Some(false), Some(true)].get(x as usize).copied();
            match id {
                2 => request.is_cooperative = x != 0,
                4 => request.cluster = Some([x, y, z]).filter(|&sizes| sizes != [0; 3]),
                7 | 12 => request.events.push(Handle((y as usize) << 32 | x as usize)),
                13 if x != 0 => return Err(unsupported("graphs")),
                17 => request.allows_large_clusters = mode().ok_or(Code::INVALID_VALUE)?,
                18 => request.allows_large_shared = mode().ok_or(Code::INVALID_VALUE)?,
                // Hints, and permissions to overlap kernels.
                0 | 1 | 3 | 5 | 6 | 8..=11 | 13 | 14 | 16 => {}
                _ => return Err(Code::INVALID_VALUE.because(format!("no attribute has id {id}"))),
            }
        }
        Ok(request)
    }

    /// The stream, and the function in its context.
    pub(super) fn resolve(&self, function: Handle) -> Result<(Arc<Stream>, Arc<Function>)> {
        let stream = stream::get(self.stream)?;
        let function = function::get_in(function, || Ok(stream.context.clone()))?;
        let is_local = function.context.id == stream.context.id;
        require!(is_local, INVALID_HANDLE, "the kernel and the stream are in different contexts");
        Ok((stream, function))
    }

    fn check_grid(&self) -> Result {
        let grid = self.grid;
        require!(fits(grid, MAX_GRID), INVALID_VALUE, "the grid {grid:?} is empty or too large");
        Ok(())
    }

    pub(super) fn check_block(&self, kernel: &Kernel) -> Result {
        let (block, entry) = (self.block, &kernel.info().entry);
        let (name, threads, max_threads) = (&entry.name, product(block), kernel.max_threads());
        check_block_size(block)?;
        let required = entry.required_threads.unwrap_or(block);
        require!(block == required, INVALID_VALUE, "`{name}` needs blocks of {required:?}");
        require!(
            threads <= max_threads,
            INVALID_VALUE,
            "`{name}` allows {max_threads} threads in a block, not {threads}"
        );
        let max_shared = match self.allows_large_shared {
            None => kernel.max_dynamic_shared(),
            Some(false) => kernel.dynamic_shared_within(PORTABLE_SHARED_BYTES),
            Some(true) => kernel.dynamic_shared_within(MAX_SHARED_BYTES),
        };
        require!(
            self.shared_bytes as usize <= max_shared,
            INVALID_VALUE,
            "`{name}` allows {max_shared} bytes of dynamic shared memory, not {}; \
             see CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES",
            self.shared_bytes
        );
        Ok(())
    }

    pub(super) fn max_cluster_blocks(&self, kernel: &Kernel) -> u32 {
        let is_large = self.allows_large_clusters.unwrap_or_else(|| kernel.allows_large_clusters());
        let limit = if is_large { MAX_CLUSTER_BLOCKS } else { PORTABLE_CLUSTER_BLOCKS };
        limit.min(kernel.info().entry.max_cluster_blocks.unwrap_or(limit))
    }

    /// The size of a cluster, if the launch has clusters.
    pub(super) fn cluster(&self, kernel: &Kernel) -> Result<Option<[u32; 3]>> {
        let (entry, grid) = (&kernel.info().entry, self.grid);
        let name = &entry.name;
        let Some(cluster) = kernel.required_cluster().or(self.cluster) else {
            require!(!entry.explicit_cluster, INVALID_CLUSTER_SIZE, "`{name}` needs clusters");
            return Ok(None);
        };
        let is_agreed = self.cluster.is_none_or(|asked| asked == cluster);
        require!(is_agreed, INVALID_CLUSTER_SIZE, "`{name}` needs clusters of {cluster:?}");
        let (blocks, max_blocks) = (product(cluster), self.max_cluster_blocks(kernel));
        require!(
            (1..=max_blocks).contains(&blocks),
            INVALID_CLUSTER_SIZE,
            "`{name}` allows from 1 to {max_blocks} blocks in a cluster, not {blocks}"
        );
        require!(
            (0..3).all(|axis| grid[axis].is_multiple_of(cluster[axis])),
            INVALID_CLUSTER_SIZE,
            "clusters of {cluster:?} do not divide the grid {grid:?}"
        );
        Ok(Some(cluster))
    }

    /// All the blocks of a cooperative launch must be resident at once.
    fn check_residency(&self, kernel: &Kernel, cluster: Option<[u32; 3]>) -> Result {
        let per_sm = occupancy::blocks_per_sm(kernel, product(self.block), self.shared_bytes as _);
        let (blocks, cluster) = (product(self.grid), cluster.map(product));
        let resident = cluster.map_or(per_sm * SM_COUNT, |n| occupancy::clusters(per_sm, n) * n);
        require!(
            blocks <= resident,
            COOPERATIVE_LAUNCH_TOO_LARGE,
            "the device holds {resident} of these blocks at once, not {blocks}"
        );
        Ok(())
    }

    pub(super) fn launch(&self, function: Handle, params: In<In<u8>>, extra: In<usize>) -> Result {
        self.launch_with(function, |kernel| pack_params(kernel, params, extra))
    }

    pub(super) fn launch_with(
        &self,
        function: Handle,
        params: impl FnOnce(&Kernel) -> Result<Vec<u8>>,
    ) -> Result {
        let (stream, function) = self.resolve(function)?;
        let kernel = &function.kernel;
        self.check_grid()?;
        self.check_block(kernel)?;
        let cluster = self.cluster(kernel)?;
        if self.is_cooperative {
            self.check_residency(kernel, cluster)?;
        }
        let events = self.events.iter().map(|&event| event::get_in(&stream.context, event));
        let events = events.collect::<Result<Vec<_>>>()?;
        let (stack_bytes, heap) = stream.context.kernel_resources();
        let launch = Launch {
            grid: Dim3(self.grid),
            block: Dim3(self.block),
            cluster: cluster.map(Dim3),
            shared_bytes: self.shared_bytes,
            cooperative: self.is_cooperative,
            stack_bytes,
            heap,
            params: params(kernel)?,
        };
        let executable = function.compile()?;
        let end = stream.run(move || {
            let outcome = executable.run(&launch);
            // The function kept the module's variables alive.
            drop((executable, function));
            if outcome.as_ref().is_err_and(|fault| fault.kind == FaultKind::Sanitizer) {
                call::fail_at_exit();
            }
            outcome.map_err(|fault| Error { code: fault.kind.into(), reason: Some(fault.report) })
        })?;
        events.iter().for_each(|event| event.set(end.clone()));
        Ok(())
    }
}

fn fits(sizes: [u32; 3], limits: [u32; 3]) -> bool {
    (0..3).all(|axis| (1..=limits[axis]).contains(&sizes[axis]))
}

pub(super) fn check_block_size(block: [u32; 3]) -> Result {
    let is_valid = fits(block, MAX_BLOCK) && product(block) <= MAX_BLOCK_THREADS;
    require!(is_valid, INVALID_VALUE, "the block {block:?} is empty or too large");
    Ok(())
}

fn param_bytes(kernel: &Kernel) -> usize {
    kernel.info().entry.params.last().map_or(0, |last| last.offset + last.size)
}

/// The parameters in a packed buffer, which may have padding after them.
pub(super) fn take_params(kernel: &Kernel, buffer: &[u8]) -> Result<Vec<u8>> {
    let (name, size, given) = (&kernel.info().entry.name, param_bytes(kernel), buffer.len());
    require!(
        given >= size,
        INVALID_VALUE,
        "`{name}` takes {size} bytes of parameters, not {given}"
    );
    Ok(buffer[..size].to_vec())
}

/// Copies the parameters, from a pointer to each or from the buffer that `extra` names.
fn pack_params(kernel: &Kernel, pointers: In<In<u8>>, extra: In<usize>) -> Result<Vec<u8>> {
    if let Some((buffer, size)) = extra_buffer(extra)? {
        require!(pointers.is_null(), INVALID_VALUE, "both kernelParams and extra are given");
        return take_params(kernel, if size == 0 { &[] } else { buffer.bytes(size)? });
    }
    let (entry, mut bytes) = (&kernel.info().entry, vec![0; param_bytes(kernel)]);
    let name = &entry.name;
    for (index, param) in entry.params.iter().enumerate() {
        let value = pointers.at(index).and_then(|pointer| pointer.to_vec(param.size));
        let missing = |_| Code::INVALID_VALUE.because(format!("`{name}` lacks parameter {index}"));
        bytes[param.offset..][..param.size].copy_from_slice(&value.map_err(missing)?);
    }
    Ok(bytes)
}

/// Reads a list of keys and values that ends with `CU_LAUNCH_PARAM_END`.
fn extra_buffer(extra: In<usize>) -> Result<Option<(In<u8>, usize)>> {
    let (mut buffer, mut size) = (None, None);
    for index in (0..).step_by(2).take_while(|_| !extra.is_null()) {
        match extra.at(index)? {
            0 => break,
            1 => buffer = Some(extra.cast().at(index + 1)?),
            2 => size = Some(extra.cast::<In<usize>>().at(index + 1)?.get()?),
            key => return Err(Code::INVALID_VALUE.because(format!("extra has the key {key:#x}"))),
        }
    }
    require!(buffer.is_some() == size.is_some(), INVALID_VALUE, "extra needs a buffer and a size");
    Ok(buffer.zip(size))
}

//! A kernel of a loaded module, and what the driver knows about it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::Result;
use crate::launch::{Dim3, Request};
use crate::sys::*;
use crate::{CudaContext, CudaModule, LaunchConfig};

/// A kernel, which keeps its module loaded.
#[derive(Clone, Debug)]
pub struct CudaFunction {
    pub(crate) handle: FunctionHandle,
    module: Arc<CudaModule>,
}

/// A kernel without a reference to its module, so that the module can keep it.
#[derive(Clone, Debug)]
pub(crate) struct FunctionHandle {
    pub(crate) raw: CUfunction,
    state: Arc<State>,
}

#[derive(Debug)]
struct State {
    name: Box<str>,
    /// The driver is known to allow this much dynamic shared memory.
    allowed_shared_bytes: AtomicU32,
}

// SAFETY: see `CudaContext`.
unsafe impl Send for FunctionHandle {}
// SAFETY: see `CudaContext`.
unsafe impl Sync for FunctionHandle {}

impl CudaFunction {
    pub(crate) fn new(raw: CUfunction, module: Arc<CudaModule>, name: &str) -> Self {
        let state = Arc::new(State { name: name.into(), allowed_shared_bytes: AtomicU32::new(0) });
        Self { handle: FunctionHandle { raw, state }, module }
    }

    #[inline]
    pub fn context(&self) -> &Arc<CudaContext> {
        self.module.context()
    }

    /// # Safety
    /// The caller does not use the handle after the module is dropped.
    #[inline]
    pub unsafe fn cu_function(&self) -> CUfunction {
        self.handle.raw
    }

    /// The largest block that the kernel's registers and launch bounds allow.
    pub fn max_threads_per_block(&self) -> Result<u32> {
        self.attribute(CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
    }

    pub fn static_shared_memory_bytes(&self) -> Result<u32> {
        self.attribute(CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
    }

    /// The present limit, which a launch that needs more raises.
    pub fn max_dynamic_shared_memory_bytes(&self) -> Result<u32> {
        self.attribute(MAX_DYNAMIC_SHARED)
    }

    /// The registers of each thread.
    pub fn num_registers(&self) -> Result<u32> {
        self.attribute(CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_NUM_REGS)
    }

    /// The local memory of each thread.
    pub fn local_size_bytes(&self) -> Result<u32> {
        self.attribute(CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
    }

    pub fn const_size_bytes(&self) -> Result<u32> {
        self.attribute(CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)
    }

    /// The size of cluster that the kernel was compiled for, if any.
    pub fn required_cluster_dimensions(&self) -> Result<Option<Dim3>> {
        let size = (
            self.attribute(CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH)?,
            self.attribute(CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT)?,
            self.attribute(CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)?,
        );
        Ok((size != (0, 0, 0)).then_some(size))
    }

    /// How many such blocks a multiprocessor holds at once.
    pub fn max_active_blocks_per_multiprocessor(
        &self,
        block_threads: u32,
        dynamic_shared_memory_bytes: u32,
    ) -> Result<u32> {
        let (driver, mut blocks) = (self.context().bind()?, 0);
        let threads = block_threads.try_into().unwrap_or(i32::MAX);
        // If the GPU has too little, no block fits, which is the answer.
        _ = self.handle.allow_shared(self.context(), dynamic_shared_memory_bytes);
        let (raw, bytes) = (self.handle.raw, dynamic_shared_memory_bytes as usize);
        // SAFETY: the function is alive, and the pointer is to a local.
        unsafe {
            driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, raw, threads, bytes)
        }?;
        Ok(blocks as u32)
    }

    /// The most blocks that a cluster of such a launch can have.
    pub fn max_potential_cluster_size(
        &self,
        grid_dim: Dim3,
        block_dim: Dim3,
        dynamic_shared_memory_bytes: u32,
    ) -> Result<u32> {
        let config =
            LaunchConfig { grid_dim, block_dim, shared_mem_bytes: dynamic_shared_memory_bytes };
        self.cluster_occupancy(Request { config, cluster: None, is_cooperative: false })
    }

    /// How many clusters of such a launch the GPU holds at once.
    pub fn max_active_clusters(
        &self,
        grid_dim: Dim3,
        block_dim: Dim3,
        dynamic_shared_memory_bytes: u32,
        cluster_dim: Dim3,
    ) -> Result<u32> {
        let config =
            LaunchConfig { grid_dim, block_dim, shared_mem_bytes: dynamic_shared_memory_bytes };
        self.cluster_occupancy(Request {
            config,
            cluster: Some(cluster_dim),
            is_cooperative: false,
        })
    }

    /// Does now what the first launch would, where the driver can, so that it is not timed.
    #[doc(hidden)]
    pub fn prepare(&self, shared_bytes: u32) -> Result {
        let driver = self.context().bind()?;
        if driver.can_compile_early() {
            // SAFETY: the function is alive.
            unsafe { driver.cuFuncLoad(self.handle.raw) }?;
        }
        self.handle.allow_shared(self.context(), shared_bytes)
    }

    /// The number of clusters if the request has a size for them, and otherwise their greatest size.
    fn cluster_occupancy(&self, request: Request) -> Result<u32> {
        let (driver, raw, mut count) = (self.context().bind()?, self.handle.raw, 0);
        self.handle.allow_shared(self.context(), request.config.shared_mem_bytes)?;
        // SAFETY: the function is alive, and the pointers are to locals.
        request.with_raw(std::ptr::null_mut(), |config| unsafe {
            match request.cluster {
                Some(_) => driver.cuOccupancyMaxActiveClusters(&mut count, raw, config),
                None => driver.cuOccupancyMaxPotentialClusterSize(&mut count, raw, config),
            }
        })?;
        Ok(count as u32)
    }

    fn attribute(&self, attribute: CUfunction_attribute) -> Result<u32> {
        self.handle.attribute(self.context(), attribute)
    }
}

const MAX_DYNAMIC_SHARED: CUfunction_attribute =
    CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

/// Each method takes the context of the function's module, which the caller keeps loaded.
impl FunctionHandle {
    pub(crate) fn name(&self) -> &str {
        &self.state.name
    }

    pub(crate) fn attribute(
        &self,
        context: &CudaContext,
        attribute: CUfunction_attribute,
    ) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the function is alive, and the pointer is to a local.
        unsafe { context.bind()?.cuFuncGetAttribute(&mut value, attribute, self.raw) }?;
        Ok(value as u32)
    }

    /// CUDA gives more than 48 KiB of shared memory in all only to a kernel that asks.
    #[inline]
    pub(crate) fn allow_shared(&self, context: &CudaContext, bytes: u32) -> Result {
        if bytes == 0 || bytes <= self.state.allowed_shared_bytes.load(Acquire) {
            return Ok(());
        }
        self.raise_shared_limit(context, bytes)
    }

    #[cold]
    fn raise_shared_limit(&self, context: &CudaContext, bytes: u32) -> Result {
        // Other handles may be for the same kernel, and none may lower what another has raised.
        static RAISING: Mutex<()> = Mutex::new(());
        let _raising = RAISING.lock().unwrap_or_else(PoisonError::into_inner);
        let allowed = self.attribute(context, MAX_DYNAMIC_SHARED).unwrap_or(0);
        if allowed < bytes {
            let value = bytes.try_into().unwrap_or(i32::MAX);
            // SAFETY: the function is alive.
            unsafe { context.bind()?.cuFuncSetAttribute(self.raw, MAX_DYNAMIC_SHARED, value) }
                .map_err(|error| {
                    let Ok(limit) = context.max_opt_in_shared_memory_per_block() else {
                        return error;
                    };
                    error.note(&format!(
                    "`{}` cannot have {bytes} bytes of dynamic shared memory: a block has at most \
                     {limit}, with its static shared memory",
                    self.name()
                ))
                })?;
        }
        self.state.allowed_shared_bytes.store(allowed.max(bytes), Release);
        Ok(())
    }
}

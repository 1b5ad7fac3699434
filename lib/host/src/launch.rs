//! Launches: plain, in clusters, cooperative, or both.

use std::ffi::c_void;
use std::ptr;

use crate::driver::Driver;
use crate::error::{DriverError, Result};
use crate::function::FunctionHandle;
use crate::sys::*;
use crate::{CudaContext, CudaFunction, CudaStream};

pub(crate) type Dim3 = (u32, u32, u32);

const MAX_GRID: Dim3 = (i32::MAX as u32, 65535, 65535);
const MAX_BLOCK: Dim3 = (1024, 1024, 64);

/// The sizes of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchConfig {
    /// The blocks along x, y and z.
    pub grid_dim: Dim3,
    /// The threads of each block.
    pub block_dim: Dim3,
    /// The dynamic shared memory of each block.
    pub shared_mem_bytes: u32,
}

impl LaunchConfig {
    /// At least `n` threads along x, in blocks of 256.
    #[inline]
    pub const fn for_num_elems(n: u32) -> Self {
        Self { grid_dim: (n.div_ceil(256), 1, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 }
    }
}

/// A launch of any kind, without its kernel and arguments.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub(crate) config: LaunchConfig,
    pub(crate) cluster: Option<Dim3>,
    pub(crate) is_cooperative: bool,
}

impl Request {
    /// Launches a kernel whose module is loaded in `context`.
    ///
    /// # Safety
    /// The module is alive, and the conditions of [`launch_kernel_on_stream`] hold.
    #[inline]
    pub(crate) unsafe fn launch(
        &self,
        context: &CudaContext,
        function: &FunctionHandle,
        stream: &CudaStream,
        params: &mut [*mut c_void],
    ) -> Result {
        context.require_same(stream.context(), "the kernel and the stream")?;
        function.allow_shared(context, self.config.shared_mem_bytes)?;
        // SAFETY: the caller's promise, and both handles are this context's.
        match unsafe { self.launch_raw(context.bind()?, function.raw, stream.cu_stream(), params) }
        {
            Ok(()) => Ok(()),
            Err(error) => Err(self.explain(error, Some((context, function)))),
        }
    }

    /// # Safety
    /// As for [`launch_kernel`].
    #[inline]
    unsafe fn launch_raw(
        &self,
        driver: &'static Driver,
        function: CUfunction,
        stream: CUstream,
        params: &mut [*mut c_void],
    ) -> Result {
        let (params, extra) = (params.as_mut_ptr(), ptr::null_mut());
        if self.cluster.is_some() || self.is_cooperative {
            // SAFETY: the caller's promise.
            return self.with_raw(stream, |config| unsafe {
                driver.cuLaunchKernelEx(config, function, params, extra)
            });
        }
        let LaunchConfig {
            grid_dim: (gx, gy, gz),
            block_dim: (bx, by, bz),
            shared_mem_bytes: shared,
        } = self.config;
        // SAFETY: the caller's promise.
        unsafe {
            driver.cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, params, extra)
        }
    }

    /// Lends the request in the driver's form.
    #[inline]
    pub(crate) fn with_raw(
        &self,
        stream: CUstream,
        call: impl FnOnce(&CUlaunchConfig) -> Result,
    ) -> Result {
        let mut attributes = [CUlaunchAttribute { id: 0, pad: [0; 4], value: [0; 16] }; 2];
        let mut count = 0;
        if let Some((x, y, z)) = self.cluster {
            attributes[0].id = CUlaunchAttributeID_enum_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
            attributes[0].value[..3].copy_from_slice(&[x, y, z]);
            count += 1;
        }
        if self.is_cooperative {
            attributes[count].id = CUlaunchAttributeID_enum_CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
            attributes[count].value[0] = 1;
            count += 1;
        }
        let LaunchConfig { grid_dim, block_dim, shared_mem_bytes } = self.config;
        call(&CUlaunchConfig {
            gridDimX: grid_dim.0,
            gridDimY: grid_dim.1,
            gridDimZ: grid_dim.2,
            blockDimX: block_dim.0,
            blockDimY: block_dim.1,
            blockDimZ: block_dim.2,
            sharedMemBytes: shared_mem_bytes,
            hStream: stream,
            attrs: attributes.as_mut_ptr(),
            numAttrs: count as u32,
        })
    }

    /// Adds the sizes to a launch's error, and the rule that they break.
    #[cold]
    fn explain(
        &self,
        error: DriverError,
        kernel: Option<(&CudaContext, &FunctionHandle)>,
    ) -> DriverError {
        let LaunchConfig { grid_dim, block_dim, shared_mem_bytes } = self.config;
        let name = kernel.map_or("it".into(), |(_, function)| format!("`{}`", function.name()));
        let clusters =
            self.cluster.map(|size| format!(", clusters of {size:?}")).unwrap_or_default();
        let error = error.note(&format!(
            "{name} was given a grid of {grid_dim:?}{clusters}, blocks of {block_dim:?} and \
             {shared_mem_bytes} bytes of dynamic shared memory"
        ));
        let attribute = CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
        let max_threads =
            kernel.and_then(|(context, function)| function.attribute(context, attribute).ok());
        match self.broken_rule(max_threads.unwrap_or(MAX_BLOCK.0)) {
            Some(rule) => error.note(&format!("help: {rule}")),
            None => error,
        }
    }

    fn broken_rule(&self, max_threads: u32) -> Option<String> {
        let all = |a: Dim3, b: Dim3, holds: fn(u32, u32) -> bool| {
            holds(a.0, b.0) && holds(a.1, b.1) && holds(a.2, b.2)
        };
        let fits = |size, limit| all(size, limit, |size, limit| (1..=limit).contains(&size));
        let LaunchConfig { grid_dim: grid, block_dim: block, .. } = self.config;
        Some(if !fits(grid, MAX_GRID) {
            format!("a grid is from (1, 1, 1) to {MAX_GRID:?}; skip a launch that has no work")
        } else if !fits(block, MAX_BLOCK) || block.0 * block.1 * block.2 > max_threads {
            format!(
                "a block of this kernel has from 1 to {max_threads} threads, within {MAX_BLOCK:?}"
            )
        } else if self.cluster.is_some_and(|size| !all(grid, size, u32::is_multiple_of)) {
            "the grid must be a whole number of clusters".into()
        } else {
            return None;
        })
    }
}

/// Declares a kind of launch, for raw handles and for this crate's.
macro_rules! launches {
    ($(#[doc = $doc:literal] $raw:ident, $on_stream:ident($($cluster:ident)?), cooperative: $is_cooperative:literal;)*) => {$(
        #[doc = $doc]
        ///
        /// `kernel_params` points to each parameter's value. A slice is two: an address and a length.
        ///
        /// # Safety
        /// The values have the number and the types of the kernel's parameters. With them and with
        /// these sizes, the kernel has no data race and stays within its memory.
        #[inline]
        pub unsafe fn $on_stream(
            func: &CudaFunction,
            grid_dim: Dim3,
            block_dim: Dim3,
            shared_mem_bytes: u32,
            $($cluster: Dim3,)?
            stream: &CudaStream,
            kernel_params: &mut [*mut c_void],
        ) -> Result {
            let config = LaunchConfig { grid_dim, block_dim, shared_mem_bytes };
            let request = Request { config, cluster: launches!(@some $($cluster)?), is_cooperative: $is_cooperative };
            // SAFETY: the caller's promise, and `func` keeps its module alive.
            unsafe { request.launch(func.context(), &func.handle, stream, kernel_params) }
        }

        #[doc = concat!("[`", stringify!($on_stream), "`] for raw handles, which leaves the limit on shared memory as it is.")]
        ///
        /// # Safety
        /// As for that, and both handles are alive in the calling thread's context.
        #[inline]
        pub unsafe fn $raw(
            func: CUfunction,
            grid_dim: Dim3,
            block_dim: Dim3,
            shared_mem_bytes: u32,
            $($cluster: Dim3,)?
            stream: CUstream,
            kernel_params: &mut [*mut c_void],
        ) -> Result {
            let config = LaunchConfig { grid_dim, block_dim, shared_mem_bytes };
            let request = Request { config, cluster: launches!(@some $($cluster)?), is_cooperative: $is_cooperative };
            // SAFETY: the caller's promise.
            unsafe { request.launch_raw(Driver::current()?, func, stream, kernel_params) }
                .map_err(|error| request.explain(error, None))
        }
    )*};
    (@some) => { None };
    (@some $value:ident) => { Some($value) };
}

launches! {
    /// Queues a kernel.
    launch_kernel, launch_kernel_on_stream(), cooperative: false;
    /// Queues a kernel whose blocks form clusters.
    launch_kernel_ex, launch_kernel_ex_on_stream(cluster_dim), cooperative: false;
    /// Queues a kernel whose blocks all run at once, so that they can wait for each other.
    launch_kernel_cooperative, launch_kernel_cooperative_on_stream(), cooperative: true;
    /// Queues a kernel whose blocks form clusters, and all run at once.
    launch_kernel_ex_cooperative, launch_kernel_ex_cooperative_on_stream(cluster_dim), cooperative: true;
}

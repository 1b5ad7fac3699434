//! What the launchers that `#[kernel]` and `#[cuda_module]` declare are made of. Not for use by hand.

mod arguments;
#[path = "../../../frontend/driver/src/instance_name.rs"]
mod instance_name;
mod kernel;
#[allow(unreachable_pub, reason = "`oxide-passes` exports from the same file")]
mod ptx_name;
mod size;
mod variable;

use std::ffi::c_void;
pub use std::sync::Arc;

pub use arguments::{Argument, InDomain, IndexSpace, KernelScalar, RowWidth, Slice, Value};
pub(crate) use kernel::Functions;
pub use kernel::{Instance, Kernel};
pub use oxide_device::__private::launch;
pub use oxide_device::thread::Index1D;
pub use size::{Size, require};
pub use variable::{Cell, Variable};

pub use crate::contract::*;
pub use crate::embedded::{EmbeddedModuleError, load_embedded};
use crate::launch::{Dim3, Request};
pub use crate::{CudaContext, CudaModule, CudaStream, DeviceBuffer, DeviceCopy, LaunchConfig};

pub type Result<T = ()> = std::result::Result<T, crate::DriverError>;
pub type Checked<T = ()> = std::result::Result<T, LaunchContractError>;

/// Launches a `#[kernel]` of a module. It needs `unsafe`, as the methods of a `#[cuda_module]` do.
///
/// ```no_run
/// use oxide_device::{DisjointSlice, kernel};
/// use oxide_host::{CudaContext, DeviceBuffer, LaunchConfig, cuda_launch, load_kernel_module};
///
/// #[kernel]
/// fn fill<T: Copy>(value: T, mut all: DisjointSlice<T>) {
///     if let Some((slot, _)) = all.get_mut_indexed() {
///         *slot = value;
///     }
/// }
///
/// let context = CudaContext::new(0)?;
/// let (stream, module) = (context.default_stream(), load_kernel_module(&context, "my_crate")?);
/// let mut all = DeviceBuffer::zeroed(&stream, 100)?;
/// let config = LaunchConfig::for_num_elems(100);
/// // SAFETY: the launch is one-dimensional.
/// unsafe {
///     cuda_launch! { kernel: fill::<u8>, stream: stream, module: module, config: config, args: [7, slice_mut(all)] }
/// }?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// `kernel` is the path of the kernel in the module that defines it. A buffer is given as `slice(buffer)`
/// or `slice_mut(buffer)`. `cluster_dim: (x, y, z)` and `cooperative: true` are optional.
#[macro_export]
macro_rules! cuda_launch {
    ($($fields:tt)*) => { $crate::__private::launch!($crate, $($fields)*) };
}

/// A launch that lacks only its kernel and arguments.
pub struct Launch<'a> {
    module: &'a Arc<CudaModule>,
    stream: &'a CudaStream,
    request: Request,
}

impl<'a> Launch<'a> {
    #[inline]
    pub fn new(module: &'a Arc<CudaModule>, stream: &'a CudaStream, config: LaunchConfig) -> Self {
        Self { module, stream, request: Request { config, cluster: None, is_cooperative: false } }
    }

    #[inline]
    pub fn cluster_dim(mut self, size: Dim3) -> Self {
        self.request.cluster = Some(size);
        self
    }

    #[inline]
    pub fn cooperative(mut self, is_cooperative: bool) -> Self {
        self.request.is_cooperative = is_cooperative;
        self
    }

    /// # Safety
    /// The arguments are those of `kernel`, and the launch is as it assumes.
    #[inline]
    pub unsafe fn run<const N: usize>(
        self,
        kernel: &'static Kernel,
        mut arguments: [arguments::Addresses; N],
    ) -> Result {
        // SAFETY: the caller's promise.
        unsafe { self.run_with(kernel, arguments.as_flattened_mut()) }
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn run_with(self, kernel: &'static Kernel, addresses: &mut [*mut c_void]) -> Result {
        let mut count = 0;
        for at in 0..addresses.len() {
            addresses[count] = addresses[at];
            count += usize::from(!addresses[at].is_null());
        }
        let (context, function) = (self.module.context(), kernel.function_in(self.module)?);
        // SAFETY: the caller's promise, and the module is borrowed.
        unsafe { self.request.launch(context, &function, self.stream, &mut addresses[..count]) }
    }
}

impl CudaModule {
    /// Lets `cuda_launch!` take a module or a `LoadedModule`.
    #[doc(hidden)]
    pub fn as_cuda_module(self: &Arc<Self>) -> &Arc<Self> {
        self
    }
}

/// These let `cuda_launch!` borrow a buffer through any number of references.
#[doc(hidden)]
impl<T> DeviceBuffer<T> {
    pub fn __slice(&self) -> &Self {
        self
    }

    pub fn __slice_mut(&mut self) -> &mut Self {
        self
    }
}

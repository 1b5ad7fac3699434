//! Contexts, streams, buffers and launches on a GPU, under the names of cuda-oxide's `cuda_core`.
//!
//! ```no_run
//! use oxide_host::{CudaContext, DeviceBuffer};
//!
//! let context = CudaContext::new(0)?;
//! let stream = context.default_stream();
//! let buffer = DeviceBuffer::from_host(&stream, &[1.0f32, 2.0])?;
//! assert_eq!(buffer.to_host_vec(&stream)?, [1.0, 2.0]);
//! # Ok::<(), oxide_host::DriverError>(())
//! ```

#![cfg_attr(feature = "f16", feature(f16))]

#[doc(hidden)]
#[path = "launcher/mod.rs"]
pub mod __private;
pub mod context;
mod contract;
pub mod device_buffer;
mod device_copy;
mod driver;
mod embedded;
pub mod error;
pub mod event;
mod function;
mod image;
#[cfg(feature = "cudarc")]
mod interop;
pub mod launch;
mod library;
pub mod ltoir;
pub mod memory;
pub mod module;
pub mod peer;
pub mod pinned_host_buffer;
pub mod stream;
pub mod sys;

pub use __private::RowWidth;
pub use context::{CudaContext, SyncPolicy, init};
pub use contract::{
    BlockRequirement, KernelLaunchConfig, KernelLaunchContract, LaunchConfig1D, LaunchConfig2D,
    LaunchConfig3D, LaunchContractError, LaunchContractSpec, PreparedLaunch,
};
pub use device_buffer::{DeviceBuffer, DeviceCopy};
pub use embedded::EmbeddedModuleError;
pub use error::{DriverError, IntoResult};
pub use event::CudaEvent;
pub use launch::{
    LaunchConfig, launch_kernel, launch_kernel_cooperative, launch_kernel_cooperative_on_stream,
    launch_kernel_ex, launch_kernel_ex_cooperative, launch_kernel_ex_cooperative_on_stream,
    launch_kernel_ex_on_stream, launch_kernel_on_stream,
};
pub use ltoir::{LtoirError, load_kernel_module};
pub use module::{CudaFunction, CudaModule};
#[doc(inline)]
pub use oxide_device::__private::DeviceCopy;
pub use oxide_device::cuda_module;
pub use pinned_host_buffer::PinnedHostBuffer;
pub use stream::CudaStream;

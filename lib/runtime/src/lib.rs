//! Buffers and kernel launches, on the CPU or through CUDA.
//!
//! A [`Kernel`] comes from `oxide_compiler`, or from PTX by [`Gpu::load`]. It knows its
//! [`Signature`], so a launch with the wrong arguments is an error and not a wild access.
//!
//! ```no_run
//! # fn launch(saxpy: oxide_runtime::Kernel) -> oxide_runtime::Result<()> {
//! use oxide_runtime::{Buffer, Launch};
//!
//! let x = Buffer::from_slice(&[1.0f32, 2.0, 3.0])?;
//! let mut y = Buffer::from_slice(&[0.5f32; 3])?;
//! saxpy.launch(&Launch::covering(3, 256)?, [2.0f32.into(), (&x).into(), (&mut y).into()])?;
//! assert_eq!(y.as_slice::<f32>()?, [2.5, 4.5, 6.5]);
//! # Ok(()) }
//! ```

mod arguments;
mod buffer;
mod cpu;
mod cuda;
mod element;
mod error;
mod host_memory;
mod host_program;
mod kernel;
mod launch;
mod mlir_runtime;
mod npy;
mod signature;
mod spec;

pub use arguments::Argument;
pub use buffer::Buffer;
pub use cuda::Gpu;
pub use element::{Element, Primitive, Scalar};
pub use error::{Error, Result};
#[doc(hidden)]
pub use host_program::{HostProgram, host_hooks};
pub use kernel::{Finished, Kernel};
pub use launch::{Dim3, Launch};
#[doc(inline)]
pub use oxide_simt::Location;
#[doc(hidden)]
pub use oxide_simt::settings;
pub use signature::{Param, ParamKind, Signature};
pub use spec::{Spec, Value};

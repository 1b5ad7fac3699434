//! What a kernel author imports. The names follow cuda-oxide's `cuda_device`, and Oxide's tools
//! offer this crate under that name too.
//!
//! ```
//! use oxide_device::{DisjointSlice, kernel, thread};
//!
//! #[kernel]
//! pub fn double(input: &[f32], mut output: DisjointSlice<f32>) {
//!     let index = thread::index_1d();
//!     let i = index.get();
//!     if let Some(slot) = output.get_mut(index) {
//!         *slot = 2.0 * input[i];
//!     }
//! }
//! ```
//!
//! The crate also builds under plain cargo, for editors, `cargo doc` and host programs. There,
//! whatever needs a GPU thread panics when it is called.
//!
//! It links `std` on purpose: that gives `#![no_std]` kernels `f32::sqrt`, `exp` and the like.

#![warn(missing_docs)]

pub mod atomic;
pub mod debug;
pub mod disjoint;
pub mod fence;
mod foreign;
#[cfg(oxide)]
mod panic;
mod printf;
mod ptx;
pub mod shared;
pub mod thread;
pub mod warp;

pub use disjoint::DisjointSlice;
pub use fence::{threadfence, threadfence_block, threadfence_system};
pub use oxide_device_macros::{
    cluster_launch, cooperative_launch, cuda_module, device, kernel, launch_bounds,
};
pub use shared::{DynamicSharedArray, SharedArray};
pub use thread::*;

/// What the macros expand to. Not for use by hand.
#[doc(hidden)]
pub mod __private {
    pub use crate::foreign::outside_kernel;
    pub use crate::printf::{Argument, complete_format, vprintf};
    pub use crate::ptx::Operand;
    pub use oxide_device_macros::{
        __launch as launch, __printf as printf, __ptx_asm as ptx_asm, DeviceCopy,
    };
}

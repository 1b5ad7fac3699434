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
// For atomics on the primitive type. The tools build this crate with unstable features allowed.
#![cfg_attr(oxide, feature(f16))]

pub mod access;
pub mod async_copy;
pub mod atomic;
pub mod barrier;
pub mod bf16;
pub mod bf16x2;
pub mod cluster;
pub mod constant;
pub mod contract;
pub mod convert;
pub mod cooperative_groups;
pub mod cusimd;
pub mod debug;
pub mod disjoint;
pub mod dotprod;
pub mod f16;
pub mod f16x2;
pub mod fence;
pub mod float;
mod foreign;
mod generic_shared;
pub mod grid;
mod instruction;
pub mod mma_frag;
pub mod narrow;
#[cfg(oxide)]
mod panic;
mod printf;
pub mod prmt;
mod ptx;
pub mod shared;
mod size;
pub mod swizzle;
pub mod tcgen05;
pub mod thread;
pub mod tma;
pub mod uniform;
mod unroll;
pub mod vector;
pub mod view;
pub mod warp;
pub mod wgmma;
pub mod wmma;

pub use barrier::{
    Barrier, BarrierToken, GeneralBarrier, Invalidated, ManagedBarrier, MmaBarrier,
    MmaBarrierHandle, Ready, TmaBarrier, TmaBarrier0, TmaBarrier1, TmaBarrierHandle, Uninit,
};
pub use constant::{ConstantMemory, ConstantMemoryValue};
pub use cusimd::{CuSimd, Float2, Float4};
pub use disjoint::DisjointSlice;
pub use fence::{threadfence, threadfence_block, threadfence_system};
pub use oxide_device_macros::{
    cluster_launch, constant, cooperative_launch, cuda_module, device, kernel, launch_bounds,
    launch_contract,
};
pub use shared::{DynamicSharedArray, SharedArray};
pub use thread::*;
pub use tma::TmaDescriptor;
pub use uniform::Uniform;
pub use view::*;

/// What the macros expand to. Not for use by hand.
#[doc(hidden)]
pub mod __private {
    pub use crate::foreign::outside_kernel;
    pub use crate::generic_shared::{shared, shared_address};
    pub use crate::printf::{Argument, complete_format, vprintf};
    pub use crate::ptx::{Operand, c_string};
    pub use crate::size::Size;
    pub use crate::unroll::{__oxide_unroll_hint, UNROLL_FULLY};
    pub use oxide_device_macros::{
        __launch as launch, __printf as printf, __ptx_asm as ptx_asm, DeviceCopy,
    };
}

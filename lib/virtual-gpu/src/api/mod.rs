//! The CUDA driver API of one H100.
//!
//! `table` gives each C function's signature and turns it into a call of safe Rust in the other
//! modules. Those own the driver's objects, which C knows only by numbers that are looked up.

mod advice;
mod call;
mod context;
mod copy;
mod error;
mod event;
pub mod ffi;
mod function;
mod handles;
mod image;
mod launch;
mod legacy_launch;
mod library;
mod link;
mod memory;
mod missing;
mod module;
mod occupancy;
mod pool;
mod properties;
mod queue;
mod stream;
pub(crate) mod symbols;
mod table;
mod tensor_map;

pub(crate) use call::at_exit;
pub(crate) use occupancy::{blocks_that_fit, warps_share};

//! Runs a GPU's threads on the CPU: the scheduler, memory spaces, and warp and asynchronous
//! operations.
//!
//! The CPU runner and the virtual GPU both end here, so an instruction has one meaning. This crate
//! is for Oxide's own, and may change in any release.

pub mod abi;
mod arena;
mod barrier;
mod block;
mod cluster;
mod failure;
mod fiber;
mod float;
mod grid;
mod heap;
mod hooks;
mod launch;
mod memory;
mod pages;
mod printf;
mod ranges;
mod report;
mod runner;
mod signals;
mod units;
mod warp;

pub use arena::{Allocation, DEVICE_BYTES, device_addresses};
pub use failure::{Fault, FaultKind, Location};
pub use float::FloatOp;
pub use grid::{flush_c_output, run};
pub use heap::Heap;
pub use launch::{Dim3, Launch, VirtualGpu};
pub use pages::Pages;
pub use signals::rescue_crashes;
pub use units::{TensorElement, TensorMap, TensorMode, UnitOp, UnitOperand, UnitSpace};

/// Locks a mutex whose data no panic can leave half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

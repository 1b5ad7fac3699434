//! Runs a GPU's threads on the CPU: the scheduler, memory spaces, warp and asynchronous
//! operations, the sanitiser and the profiler.
//!
//! The CPU runner and the virtual GPU both end here, so an instruction has one meaning. This crate
//! is for Oxide's own, and may change in any release.

pub mod abi;
mod access;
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
mod interrupt;
mod launch;
mod memory;
mod pages;
mod printf;
mod profiler;
mod ranges;
mod records;
mod report;
mod runner;
mod sanitizer;
pub mod settings;
mod signals;
mod units;
mod warp;
mod watchers;

pub use arena::{Allocation, DEVICE_BYTES, device_addresses};
pub use failure::{Fault, FaultKind, Location};
pub use float::FloatOp;
pub use grid::{Finished, flush_c_output, run};
pub use heap::Heap;
pub use launch::{Dim3, Launch, Pointer, VirtualGpu};
pub use pages::Pages;
pub use profiler::Counts;
pub use records::{mark_written, record_variable};
pub use sanitizer::with_shared_gap;
pub use settings::Settings;
pub use signals::rescue_crashes;
pub use units::{TensorElement, TensorMap, TensorMode, UnitOp, UnitOperand, UnitSpace};

/// Locks a mutex whose data no panic can leave half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

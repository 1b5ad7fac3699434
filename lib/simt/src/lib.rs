//! Runs a GPU's threads on the CPU: the scheduler, memory spaces, and warp and asynchronous operations.

mod units;

pub use units::{TensorElement, TensorMap, TensorMode};

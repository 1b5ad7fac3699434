//! The passes that turn a kernel into code for the scheduler in `oxide-simt`.
//!
//! What a GPU has in hardware becomes loads from the scheduler's registers and calls of its hooks,
//! and the kernel is put in a loop over a block's threads. `oxide-llvm` lists the passes in order.
//! Everything public here is glue between Oxide's own crates.
#![doc(hidden)]

mod hooks;
mod inline_ptx;
mod inline_wrappers;
mod instrument;
mod isolate;
mod polling;
mod runtime;
mod shared;
mod sites;
mod thread_loop;
mod uniform_rows;
mod vector_copy;
mod words;

pub use inline_ptx::raise_inline_ptx;
pub use runtime::may_wait;
pub use shared::{SharedLayout, shared_layout};
pub use sites::sites;
pub use vector_copy::is_vectorisable;

use oxide_passes::Pass;

/// The function that the scheduler calls.
pub const ENTRY: &str = "__oxide_entry";
/// What `cpu-isolate` calls the kernel.
const CALLEE: &str = "__oxide_callee";

pub static PASSES: &[&Pass] = &[
    &hooks::PASS,
    &inline_wrappers::PASS,
    &instrument::PASS,
    &isolate::PASS,
    &polling::PASS,
    &shared::RELOCATE,
    &shared::WIDEN,
    &thread_loop::PASS,
    &vector_copy::PASS,
];

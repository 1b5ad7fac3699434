//! Oxide's pass manager, analyses, transforms and lowerings.
//!
//! A pass is a [`Pass`] in its own file, and one line of the table in `table.rs`.

pub mod analysis;
mod bufferize;
mod checks;
#[doc(hidden)]
pub mod gpu;
mod linalg;
#[doc(hidden)]
pub mod llvm_ir;
mod loops;
pub mod lower;
mod manager;
#[doc(hidden)]
pub mod offload;
mod table;
mod transforms;
mod unroll;

pub use manager::context::{Context, Report};
#[doc(hidden)]
pub use manager::options::{Options, quoted};
pub use manager::pass::{Pass, PassOption, PassResult, Preserved, Scope};
pub use manager::pipeline::{Pipeline, PipelineError};
pub use manager::runner::{Observer, Runner, run};
pub use table::{PRESETS, passes};
pub use transforms::greedy::apply_patterns;

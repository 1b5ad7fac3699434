//! The kit for real hardware: its manifest, which the packer writes, and how each job is run.
//!
//! This crate must not know the compiler, since the kit goes where there is no LLVM.
#![doc(hidden)]

mod accuracy;
mod benchmark;
mod call;
mod instructions;
mod job;
mod outcome;
mod tensor_map;
mod workloads;

pub use benchmark::check_workload;
pub use call::{Call, Entry, Param, Passing};
pub use instructions::{INSTRUCTIONS, Instruction, read_forms};
pub use job::{Job, MANIFEST, Manifest, Task, is_selected};
pub use outcome::{Outcome, Verdict};
pub use workloads::Sizes;

//! LLVM IR out and in, LLVM's optimiser, PTX and the JIT.
//!
//! This is the only crate that calls libLLVM. It loads the copy that ships with Rust when the first
//! [`Context`] is made, so a tool that never makes one never pays for it.

mod error;
mod module;
mod sys;

pub use error::{Error, Result};
pub use module::{Context, Module};
pub use sys::Library;

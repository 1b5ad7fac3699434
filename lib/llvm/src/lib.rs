//! LLVM IR out and in, LLVM's optimiser, PTX and the JIT.
//!
//! This is the only crate that calls libLLVM. It loads the copy that ships with Rust when the first
//! [`Context`] is made, so a tool that never makes one never pays for it.

pub mod cpu;
mod edit;
mod error;
mod export;
mod import;
mod libraries;
mod module;
mod optimiser;
mod passes;
pub mod ptx;
mod rust;
mod signature;
mod sys;
mod target;
mod vocabulary;

pub use error::{Error, Result};
pub use export::{ExportOptions, export};
pub use import::import;
pub use libraries::{MathLibrary, find_libdevice};
pub use module::{Context, Module};
pub use passes::{expand_device_calls, passes, run_passes};
#[doc(hidden)]
pub use rust::{Call, HostOnly, ParameterKind, RustCrates, RustKernel, RustParameter, link_rust};
#[doc(hidden)]
pub use signature::signature_of;
pub use sys::Library;

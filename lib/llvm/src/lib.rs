//! LLVM IR out and in, LLVM's optimiser, PTX and the JIT.
//!
//! This is the only crate that calls libLLVM. It loads the copy that ships with Rust when the first
//! [`Context`] is made, so a tool that never makes one never pays for it.

pub mod cpu;
mod device_calls;
mod edit;
mod error;
mod export;
mod import;
mod math;
mod module;
pub mod ptx;
mod rust;
mod signature;
mod sys;
mod target;
mod vocabulary;

pub use device_calls::expand_device_calls;
pub use error::{Error, Result};
pub use export::{ExportOptions, export};
pub use import::import;
pub use math::{MathLibrary, find_libdevice};
pub use module::{Context, Module};
#[doc(hidden)]
pub use rust::{Call, HostOnly, ParameterKind, RustCrates, RustKernel, RustParameter, link_rust};
pub use sys::Library;

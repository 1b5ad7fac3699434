//! The `llvm` front end: makes a GPU module of what rustc compiled for the host.
//!
//! The libraries are linked in, each only as far as a kernel reaches it. Each kernel gets an entry
//! with the GPU's ABI, and what is left is checked for things that only a host can do.

mod archive;
mod cpu_features;
mod debug_types;
mod host_only;
#[path = "../../../frontend/driver/src/host_rules.rs"]
mod host_rules;
#[path = "../../../frontend/driver/src/instance_name.rs"]
mod instance_name;
mod instances;
mod kernels;
mod libraries;
#[path = "../../../frontend/driver/src/markers.rs"]
mod markers;
mod parameters;
mod retarget;

use std::path::{Path, PathBuf};

pub use host_only::{Call, HostOnly};
pub use kernels::RustKernel;
pub use parameters::{ParameterKind, RustParameter};

use crate::edit::Value;
use crate::{Context, Module, Result};

/// What rustc made of a crate of kernels, with `-Cno-prepopulate-passes` and full debug information.
pub struct RustCrates<'a> {
    /// The bitcode of that crate.
    pub kernels: &'a [u8],
    /// The `.rlib` files of its dependencies.
    pub dependencies: &'a [PathBuf],
    /// The `.rlib` of `oxide_device`.
    pub device: &'a Path,
    /// The `.rlib` of `core`, beside the rest of the standard library.
    pub core: &'a Path,
    /// Whether a panic that formats its message may become a bare trap.
    pub drop_panic_messages: bool,
}

/// Makes a module that holds the kernels and all that they reach, and describes the kernels.
pub fn link_rust(crates: &RustCrates) -> Result<(Module, Vec<RustKernel>)> {
    let mut module = Context::new()?.parse(crates.kernels, "rustc's bitcode")?;
    libraries::link_dependencies(&mut module, crates.dependencies)?;
    let kernels = kernels::add_entries(&mut module)?;
    libraries::link_runtime(&mut module, crates)?;
    kernels::name_entries(&module, &kernels)?;
    retarget::remove_dispensable(&mut module)?;
    host_only::check(&module, &kernels)?;
    retarget::for_gpu(&mut module)?;
    Ok((module, kernels))
}

/// The Rust path of a symbol, or else the symbol.
fn path_of(symbol: Value) -> String {
    format!("{:#}", rustc_demangle::demangle(&symbol.name()))
}

/// What follows `std::` in the path of a function of `std`, or of a method of one of its types.
fn path_in_std(path: &str) -> Option<&str> {
    path.trim_start_matches(['<', '&']).trim_start_matches("mut ").strip_prefix("std::")
}

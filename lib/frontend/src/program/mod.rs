//! Compiles the kernels of a whole program, from within cargo's own build of it.
//!
//! A wrapper around rustc records how each library is compiled for the host. When a program is to be
//! linked, its crates are compiled again, as *twins*: with the same rustc, features and identity, so
//! that types agree, but with the flags that a front end needs.

mod dep_info;
mod invocation;
mod twins;

use std::fs;
use std::path::{Path, PathBuf};

pub use dep_info::add_dependencies;
pub use invocation::Invocation;
use twins::Twins;

use crate::error::At;
use crate::process::{self, joined};
use crate::translate::{self, Bitcode};
use crate::{Error, MirToolchain, Result, Rustc, home};

/// What a front end made of a program.
pub struct Compiled<T> {
    pub output: T,
    /// The files that only the device's side read, such as a module under `#[cfg(oxide)]`.
    pub device_sources: Vec<PathBuf>,
}

/// Whether the crate, or any that it depends on, uses `oxide_device`.
pub fn may_hold_kernels(root: &Invocation) -> Result<bool> {
    twins::any_uses_device(root)
}

/// Compiles the program for the `llvm` front end.
pub fn to_bitcode(root: &Invocation) -> Result<Compiled<Bitcode>> {
    let (scratch, rustc) = (translate::scratch()?, root.compiler()?);
    let target = translate::llvm_target(&rustc);
    let twins = Twins::build(root, &target)?;
    let output = scratch.path().join("kernels.bc");
    let device_sources = twins.compile_root(scratch.path(), || {
        let mut compiler = rustc.command();
        compiler.arg(joined("--emit=llvm-bc=", &output));
        compiler
    })?;
    let (device, dependencies) = twins.libraries();
    Ok(Compiled {
        output: Bitcode::new(&output, dependencies, device, rustc, scratch)?,
        device_sources,
    })
}

/// Translates the program to the `mir` dialect, in the generic form.
pub fn to_mir_text(root: &Invocation, toolchain: &MirToolchain) -> Result<Compiled<String>> {
    let (scratch, rustc) = (translate::scratch()?, toolchain.rustc());
    if root.compiler()? != *rustc {
        return Err(Error::Other(
            "the MIR front end needs its own rustc for the host too: use `cargo oxide --frontend=mir`".into(),
        ));
    }
    toolchain.repair_sysroot()?;
    let (target, driver) = (translate::mir_target(toolchain), toolchain.driver()?);
    let [ids, output] = ["ids", "kernels.mir"].map(|name| scratch.path().join(name));
    let driver = |krate: &Invocation| {
        let mut driver = rustc.environment_for(&driver);
        // It writes neither. A program has its `main`, but a library has roots only if it is to be linked.
        driver.arg(if krate.is_executable() { "--emit=metadata" } else { "--emit=link" });
        driver.env("OXIDE_PANIC_MESSAGES", "0");
        driver
    };
    let list_ids = |krate: &Invocation, list: &Path| {
        let mut for_host = driver(krate);
        krate.replay_for_host(&mut for_host, rustc, scratch.path());
        process::run_on_user_code(for_host.env("OXIDE_LIST_IDS", "1").env("OXIDE_OUTPUT", list))
    };

    let twins = Twins::build(root, &target)?;
    list_ids(root, &ids)?;
    let mut all = fs::read(&ids).at(&ids)?;
    for library in twins.users_of_host() {
        let folder = library.side_folder().join(home::keyed("ids", crate::sources::DRIVER.hash));
        home::make_once(&folder, |folder| list_ids(library, &folder.join("ids")).map(drop))?;
        all.extend(fs::read(folder.join("ids")).at(&folder)?);
    }
    home::write(&ids, all)?;

    let device_sources = twins.compile_root(scratch.path(), || {
        let mut driver = driver(root);
        driver.env("OXIDE_HOST_IDS", &ids).env("OXIDE_OUTPUT", &output);
        driver
    })?;
    Ok(Compiled { output: fs::read_to_string(&output).at(&output)?, device_sources })
}

/// A cargo that compiles with `rustc`, which need not be the user's.
pub fn cargo_for(rustc: &Rustc, cargo: &std::ffi::OsStr) -> std::process::Command {
    let mut cargo = rustc.environment_for(cargo);
    cargo.stdin(std::process::Stdio::inherit()).env("RUSTC", rustc.path());
    cargo.env("RUSTDOC", rustc.path().with_file_name("rustdoc"));
    cargo
}

/// Writes the sources of the crates that users depend on to `$OXIDE_HOME`, and returns their folder.
/// Its path stays the same across versions, since manifests name it. Files that are right keep their times.
pub fn unpack_crates() -> Result<PathBuf> {
    let folder = home::home()?.join("crates");
    if !crate::sources::CRATES.is_in(&folder) {
        let _lock = home::lock(&folder.with_added_extension("lock"), || ())?;
        crate::sources::CRATES.write_to(&folder)?;
    }
    Ok(folder)
}

//! Gets Rust from rustup, whose `rustc-dev` has the compiler's crates ready built.

use std::path::Path;
use std::process::Command;

use super::{Compilers, Progress, VERSION};
use crate::{Result, Rustc, home, process};

pub(super) fn install(folder: &Path, progress: &mut Progress) -> Result<Compilers> {
    progress.step(&format!("asking rustup for Rust {VERSION}"));
    // A home of its own leaves the user's toolchains as they are.
    let rustup_home = folder.join("rustup");
    let rustup = || {
        let mut rustup = Command::new("rustup");
        rustup.env("RUSTUP_HOME", &rustup_home).env_remove("RUSTUP_TOOLCHAIN");
        rustup
    };
    let mut install = rustup();
    install.args(["toolchain", "install", VERSION, "--profile=minimal", "--no-self-update"]);
    install.arg("--component=rustc-dev,llvm-tools,rust-src,clippy");
    if let Err(error) = process::watch(&mut install, |line| progress.detail(line)) {
        home::remove(&rustup_home)?;
        return Err(error);
    }

    let rustc = Rustc::ask(rustup().args(["run", VERSION, "rustc"]))?;
    Ok(Compilers {
        crates: rustc.sysroot().join(rustc.library_folder()),
        builder_identity: rustc.identity(),
        builder: rustc.clone(),
        rustc,
    })
}

//! Builds the standard library as metadata alone. The one that ships with Rust has no MIR for the
//! functions that are neither generic nor inline.

use std::fs;
use std::path::Path;

use super::{Progress, VERSION};
use crate::error::At;
use crate::{Result, Rustc, device, home, process};

fn flags() -> Vec<&'static str> {
    let own = ["-Zalways-encode-mir", "-Zforce-unstable-if-unmarked", "--cap-lints=allow"];
    own.into_iter().chain(device::FLAGS).chain(device::PORTABLE).collect()
}

pub(super) fn name() -> String {
    home::keyed("sysroot", flags())
}

pub(super) fn build(rustc: &Rustc, sysroot: &Path, progress: &mut Progress) -> Result<()> {
    let source = rustc.sysroot().join("lib/rustlib/src/rust/library");
    let source = source.canonicalize().at(&source)?;
    let remap = format!("--remap-path-prefix={}=/rustc/{VERSION}/library", source.display());
    let target = sysroot.join("target");

    let mut cargo = rustc.cargo();
    cargo.current_dir(&source).args(["check", "--release", "--package=std", "--color=never"]);
    cargo.args(["--target", rustc.host(), "--target-dir"]).arg(&target);
    if source.join("vendor").is_dir() {
        cargo.arg("--config=source.crates-io.replace-with='vendored'");
        cargo.arg("--config=source.vendored.directory='vendor'");
    }
    cargo.env("RUSTC_BOOTSTRAP", "1");
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags().join("\x1f") + "\x1f" + &remap);
    process::watch(&mut cargo, |line| progress.detail(line))?;

    let libraries = sysroot.join(rustc.library_folder());
    fs::create_dir_all(&libraries).at(&libraries)?;
    for file in home::matching(&target.join(rustc.host()).join("release/deps"), "", ".rmeta") {
        fs::rename(&file, libraries.join(file.file_name().unwrap_or_default())).at(&file)?;
    }
    home::remove(&target)
}

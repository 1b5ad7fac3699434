//! Builds the standard library as metadata alone. The one that ships with Rust has no MIR for the
//! functions that are neither generic nor inline.

use std::fs;
use std::path::Path;

use super::{Progress, VERSION};
use crate::error::At;
use crate::{Result, Rustc, device, home, process};

const MANIFEST: &str = r#"[package]
name = "sysroot"
edition = "2024"

[dependencies]
std = "0.0.0"
test = "0.0.0"

[workspace]
"#;

fn flags() -> Vec<&'static str> {
    let own = ["-Zalways-encode-mir", "-Zforce-unstable-if-unmarked", "--cap-lints=allow"];
    own.into_iter().chain(device::FLAGS).chain(device::PORTABLE).collect()
}

pub(super) fn name() -> String {
    home::keyed("sysroot", (flags(), MANIFEST))
}

pub(super) fn build(rustc: &Rustc, sysroot: &Path, progress: &mut Progress) -> Result<()> {
    let source = rustc.sysroot().join("lib/rustlib/src/rust/library");
    let source = source.canonicalize().at(&source)?;
    let remap = format!("--remap-path-prefix={}=/rustc/{VERSION}/library", source.display());

    // The library's own workspace would need its tests' dependencies, which are not vendored.
    let package = sysroot.join("package");
    let target = package.join("target");
    home::write(&package.join("Cargo.toml"), MANIFEST)?;
    home::write(&package.join("src/lib.rs"), "")?;
    fs::copy(source.join("Cargo.lock"), package.join("Cargo.lock")).at(&source)?;

    let mut cargo = rustc.cargo();
    cargo.current_dir(&package).args([
        "check",
        "--release",
        "--package=std",
        "--package=test",
        "--color=never",
    ]);
    cargo.args(["--target", rustc.host(), "--target-dir"]).arg(&target);
    let folder = |name: &str| serde_json::Value::from(source.join(name).to_string_lossy());
    for name in [
        "std",
        "test",
        "rustc-std-workspace-core",
        "rustc-std-workspace-alloc",
        "rustc-std-workspace-std",
    ] {
        cargo.arg(format!("--config=patch.crates-io.{name}.path={}", folder(name)));
    }
    if source.join("vendor").is_dir() {
        cargo.arg("--config=source.crates-io.replace-with='vendored'");
        cargo.arg(format!("--config=source.vendored.directory={}", folder("vendor")));
    }
    cargo.env("RUSTC_BOOTSTRAP", "1");
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags().join("\x1f") + "\x1f" + &remap);
    process::watch(&mut cargo, |line| progress.detail(line))?;

    let libraries = sysroot.join(rustc.library_folder());
    fs::create_dir_all(&libraries).at(&libraries)?;
    for file in home::matching(&target.join(rustc.host()).join("release/deps"), "", ".rmeta") {
        fs::rename(&file, libraries.join(file.file_name().unwrap_or_default())).at(&file)?;
    }
    home::remove(&package)
}

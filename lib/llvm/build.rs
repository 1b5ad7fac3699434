//! Compiles the math library to bitcode, and records where the toolchain's libLLVM is.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// The same `libm` as among this crate's build dependencies, which is how cargo comes to have it.
const MATH_MANIFEST: &str = r#"
[workspace]

[package]
name = "oxide-math"
edition = "2024"

[lib]
path = "lib.rs"
crate-type = ["cdylib"]

[dependencies]
libm = { version = "=0.2.16", default-features = false }

[profile.release]
opt-level = 2
lto = true
codegen-units = 1
panic = "abort"
"#;

/// A GPU has no use for the host's vectors.
const MATH_FLAGS: &str = "-Cno-vectorize-loops\x1f-Cno-vectorize-slp";

fn main() {
    println!("cargo::rerun-if-changed=math");
    let sysroot =
        Command::new(variable("RUSTC")).arg("--print=sysroot").output().expect("rustc runs");
    println!(
        "cargo::rustc-env=OXIDE_BUILD_SYSROOT={}",
        String::from_utf8_lossy(&sysroot.stdout).trim()
    );
    build_math();
}

fn variable(name: &str) -> PathBuf {
    env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}")).into()
}

/// No GPU target need be installed: the host's bitcode is portable once its attributes are gone.
fn build_math() {
    let folder = variable("OUT_DIR");
    fs::write(folder.join("Cargo.toml"), MATH_MANIFEST).expect("OUT_DIR is writable");
    for file in ["lib.rs", "trigonometry.rs"] {
        let source = fs::read(format!("math/{file}")).expect("the source is there");
        fs::write(folder.join(file), source).expect("OUT_DIR is writable");
    }

    let build = |network: &[&str]| {
        let mut cargo = Command::new(variable("CARGO"));
        cargo.args(["rustc", "--release", "--manifest-path"]).arg(folder.join("Cargo.toml"));
        cargo.arg("--target-dir").arg(folder.join("target")).arg("--target").arg(variable("HOST"));
        cargo
            .args(network)
            .arg("--")
            .arg(format!("--emit=llvm-bc={}", folder.join("math.bc").display()));
        cargo
            .env("CARGO_ENCODED_RUSTFLAGS", MATH_FLAGS)
            .env("CARGO_BUILD_BUILD_DIR", folder.join("target"));
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("CARGO_PROFILE_")
                || text.ends_with("_WRAPPER")
                || text == "CARGO_INCREMENTAL"
            {
                cargo.env_remove(name);
            }
        }
        cargo.status().expect("cargo runs").success()
    };
    assert!(build(&["--offline"]) || build(&[]), "the math library did not compile");
}

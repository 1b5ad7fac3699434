//! Records the toolchain that builds the tools, so that they find its libLLVM without running rustc.

use std::env;
use std::process::Command;

fn main() {
    let rustc = env::var_os("RUSTC").expect("cargo sets RUSTC");
    let output = Command::new(rustc).arg("--print=sysroot").output().expect("rustc runs");
    println!(
        "cargo::rustc-env=OXIDE_BUILD_SYSROOT={}",
        String::from_utf8_lossy(&output.stdout).trim()
    );
    println!("cargo::rerun-if-changed=build.rs");
}

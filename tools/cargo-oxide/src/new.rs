//! `new`: cargo's own new package, with a kernel, a test, and what plain cargo needs to build them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use oxide_cli::{Error, Result, read_text, write_output};

use crate::cargo;

const KERNELS: &str = include_str!("../template/kernels.rs");
const MAIN: &str = include_str!("../template/main.rs");
const TESTS: &str = include_str!("../template/tests.rs");
const CONFIG: &str = include_str!("../template/config.toml");
const WRAPPER: &str = include_str!("../template/rustc-wrapper");

pub(crate) fn package(folder: &Path, is_library: bool, is_quiet: bool) -> Result {
    let crates = oxide_frontend::program::unpack_crates()?;
    let mut dependencies = String::from("[dependencies]\n");
    for name in ["device", "host"] {
        // A string of JSON's is one of TOML's too.
        let path = serde_json::to_string(&crates.join("lib").join(name))?;
        dependencies += &format!("oxide_{name} = {{ path = {path} }}\n");
    }

    let (kind, source, main) =
        if is_library { ("--lib", "lib.rs", "") } else { ("--bin", "main.rs", MAIN) };
    let mut cargo = Command::new(cargo::program());
    cargo.args(["new", kind, "--edition=2024"]).args(is_quiet.then_some("--quiet"));
    cargo::run(cargo.arg("--").arg(folder))?;
    let manifest = folder.join("Cargo.toml");
    write_output(
        &manifest,
        read_text(&manifest)?.content.replacen("[dependencies]\n", &dependencies, 1),
    )?;
    let parts = [KERNELS, main, TESTS].into_iter().filter(|part| !part.is_empty());
    write_output(&folder.join("src").join(source), Vec::from_iter(parts).join("\n"))?;

    let ignored = folder.join(".gitignore");
    let old = if ignored.exists() { read_text(&ignored)?.content } else { String::new() };
    write_output(&ignored, old + "/*.ptx\n")?;

    let settings = folder.join(".cargo");
    let cannot_make = |error| Error::input(format!("cannot make {}: {error}", settings.display()));
    fs::create_dir(&settings).map_err(cannot_make)?;
    write_output(&settings.join("config.toml"), CONFIG)?;
    let wrapper = settings.join("rustc-wrapper");
    write_output(&wrapper, WRAPPER)?;
    fs::set_permissions(wrapper, fs::Permissions::from_mode(0o755)).map_err(cannot_make)
}

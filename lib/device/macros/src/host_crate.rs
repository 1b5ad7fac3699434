//! The name by which the crate that is being compiled knows `oxide_host`.
//!
//! A crate of kernels need not depend on it, and then gets no launchers. A procedural macro has no
//! `$crate`, so this asks rustc's own command line.

use proc_macro::TokenStream;
use std::sync::LazyLock;
use std::{env, fs};

/// That crate and those that re-export it, as their files start.
const LIBRARIES: [&str; 3] = ["liboxide_host", "liboxide_cuda_core", "liboxide_cuda_host"];

/// The arguments of the process, with each `@FILE` read.
static ARGUMENTS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let expand = |argument: String| match argument.strip_prefix('@').map(fs::read_to_string) {
        Some(Ok(lines)) => lines.lines().map(str::to_owned).collect(),
        _ => vec![argument],
    };
    env::args_os().flat_map(|argument| expand(argument.to_string_lossy().into_owned())).collect()
});

/// The path of what generated code may use of it, if it is a dependency.
pub(crate) fn host_crate() -> Option<TokenStream> {
    let is_rustc =
        ARGUMENTS.iter().any(|it| it.starts_with("--crate-name") || it.starts_with("--extern"));
    let name =
        if is_rustc { ARGUMENTS.iter().find_map(|it| extern_name(it))? } else { in_manifest()? };
    format!("::{name}::__private").parse().ok()
}

/// `NAME` of `--extern NAME=PATH`, if the path is one of those libraries.
fn extern_name(argument: &str) -> Option<&str> {
    let (name, path) = argument.trim_start_matches("--extern=").split_once('=')?;
    let library = path.rsplit('/').next()?.split(['-', '.']).next()?;
    name.rsplit(':').next().filter(|_| LIBRARIES.contains(&library))
}

/// An editor expands macros in a process of its own, and tells them only the package.
fn in_manifest() -> Option<&'static str> {
    let manifest = fs::read_to_string(env::var("CARGO_MANIFEST_DIR").ok()? + "/Cargo.toml").ok()?;
    let manifest = manifest.replace('-', "_");
    ["oxide_host", "cuda_core", "cuda_host"].into_iter().find(|name| manifest.contains(name))
}

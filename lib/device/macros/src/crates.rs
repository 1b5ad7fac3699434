//! The names by which the crate that is being compiled knows Oxide's.
//!
//! A crate of kernels need not depend on `oxide_host`, and then gets no launchers. A procedural macro has no
//! `$crate`, so this asks rustc's own command line.

use crate::tokens::fill;
use proc_macro::TokenStream;
use std::sync::LazyLock;
use std::{env, fs};

/// Each crate and those that re-export it, by the names of their libraries.
const HOST: [&str; 3] = ["oxide_host", "oxide_cuda_core", "oxide_cuda_host"];
const DEVICE: [&str; 2] = ["oxide_device", "oxide_cuda_device"];

/// The arguments of the process, with each `@FILE` read.
static ARGUMENTS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let expand = |argument: String| match argument.strip_prefix('@').map(fs::read_to_string) {
        Some(Ok(lines)) => lines.lines().map(str::to_owned).collect(),
        _ => vec![argument],
    };
    env::args_os().flat_map(|argument| expand(argument.to_string_lossy().into_owned())).collect()
});

/// The path of what generated code may use of `oxide_host`, if that is a dependency.
pub(crate) fn host_crate() -> Option<TokenStream> {
    Some(fill(&format!("::{}::__private", name_of(&HOST)?), &[]))
}

/// The path of `oxide_device`.
pub(crate) fn device_crate() -> TokenStream {
    fill(&format!("::{}", name_of(&DEVICE).unwrap_or(DEVICE[0])), &[])
}

/// What tells this crate from others of its name, such as a library and its program.
pub(crate) fn crate_id() -> String {
    let values =
        ARGUMENTS.iter().filter_map(|it| it.trim_start_matches("-C").strip_prefix("metadata="));
    values.collect()
}

fn name_of(libraries: &[&'static str]) -> Option<&'static str> {
    if ARGUMENTS.iter().any(|it| it.starts_with("--crate-name") || it.starts_with("--extern")) {
        return ARGUMENTS.iter().find_map(|argument| extern_name(argument, libraries));
    }
    // An editor expands macros in a process of its own, and tells them only the package.
    let manifest = fs::read_to_string(env::var("CARGO_MANIFEST_DIR").ok()? + "/Cargo.toml").ok()?;
    let manifest = manifest.replace('-', "_");
    let listed = libraries.iter().find(|name| manifest.contains(*name))?;
    Some(listed.strip_prefix("oxide_").filter(|it| it.starts_with("cuda")).unwrap_or(listed))
}

/// `NAME` of `--extern NAME=PATH`, if the path is one of the libraries.
fn extern_name<'a>(argument: &'a str, libraries: &[&str]) -> Option<&'a str> {
    let (name, path) = argument.trim_start_matches("--extern=").split_once('=')?;
    let library = path.rsplit('/').next()?.strip_prefix("lib")?.split(['-', '.']).next()?;
    name.rsplit(':').next().filter(|_| libraries.contains(&library))
}

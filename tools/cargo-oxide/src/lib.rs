//! Builds, runs and tests packages whose host code and kernels are one source.
//!
//! One program has three roles. Users run it as `cargo oxide`, which runs cargo. Cargo runs it around
//! rustc, to compile and embed the kernels, and around each program that it starts, to choose the GPU.

mod cargo;
mod embed;
mod flags;
mod new;
mod runner;
mod wrapper;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use flags::{Action, Flags};

#[doc(hidden)]
pub fn main() -> ExitCode {
    let mut words = Vec::from_iter(env::args_os().skip(1));
    match words.first() {
        Some(first) if first == "oxide" => drop(words.remove(0)),
        Some(first) if is_compiler(first) => return wrapper::main(words),
        _ => {}
    }
    let (own, others) = flags::partition(words);
    oxide_cli::main_with("cargo-oxide", own, |Flags { action }| match action.with_lines() {
        Action::New { lib, quiet, path } => new::package(&path, lib, quiet),
        Action::Build(flags) => cargo::build(&flags, &others),
        Action::Run(flags) => cargo::start("run", &flags, &others),
        Action::Test(flags) => cargo::start("test", &flags, &others),
        Action::Bench(flags) => cargo::start("bench", &flags, &others),
        Action::Check(flags) => cargo::check("check", &flags, &others),
        Action::Exec(flags) => runner::exec(&flags, &others),
    })
}

/// Cargo gives a wrapper `rustc`, or the path of any compiler, as its first argument.
fn is_compiler(word: &OsString) -> bool {
    let path = Path::new(word);
    word.to_string_lossy().starts_with("rustc") || path.is_absolute() && path.is_file()
}

//! A rustc that prints a crate's kernels, and all that they reach, in the `mir` dialect.
//!
//! It takes rustc's arguments. `OXIDE_OUTPUT` names the file to write in place of stdout, and
//! `OXIDE_PANIC_MESSAGES=0` says that no panic's message will be shown. With `OXIDE_LIST_IDS`,
//! it writes the list that `instances` describes in place of the module.
//!
//! Bodies, instances and constants come from `rustc_public`. Layouts, inlined scopes, vtable slots
//! and diagnostics come from rustc's internals, which is why the Rust version is pinned.
//! There are no dependencies, so that one `rustc` call builds the driver on the user's machine.

#![feature(rustc_private)]

extern crate rustc_abi;
extern crate rustc_const_eval;
extern crate rustc_driver;
extern crate rustc_hir;
extern crate rustc_interface;
extern crate rustc_middle;
extern crate rustc_public;
extern crate rustc_span;

mod body;
mod errors;
mod foreign;
mod globals;
mod host_rules;
mod instance_name;
mod instances;
#[allow(dead_code, reason = "`oxide-dialects` has the same file, and uses all of it")]
mod kernel_params;
mod kernels;
mod markers;
mod module;
mod parameters;
mod signature;
mod text;
mod types;

use std::io::Write;
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::{env, fs, io};

use rustc_middle::ty::TyCtxt;
use rustc_public::CompilerError;

/// Jump threading copies blocks, and with them barriers. Inlining would take the user's own
/// functions out of the module, and their lines out of errors.
const FLAGS: [&str; 2] = ["-Zmir-enable-passes=-JumpThreading", "-Zinline-mir=no"];

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().chain(FLAGS.map(String::from)).collect();
    let text = match rustc_public::run_with_tcx!(&arguments, translate) {
        Err(CompilerError::Interrupted(Some(text))) => text,
        Ok(()) | Err(CompilerError::Skipped) => return ExitCode::SUCCESS,
        Err(_) => return ExitCode::FAILURE,
    };
    let written = match env::var_os("OXIDE_OUTPUT") {
        Some(path) => fs::write(path, text),
        None => io::stdout().write_all(text.as_bytes()),
    };
    if let Err(error) = written {
        eprintln!("error: cannot write the module: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// Stops the compiler with the module's text, or with nothing once errors have been printed.
fn translate(tcx: TyCtxt<'_>) -> ControlFlow<Option<String>> {
    let panic_messages = env::var_os("OXIDE_PANIC_MESSAGES").is_none_or(|value| value != "0");
    let text = match env::var_os("OXIDE_LIST_IDS") {
        Some(_) => instances::list(tcx),
        None => module::Module::new(tcx, panic_messages).translate(),
    };
    ControlFlow::Break(tcx.dcx().has_errors().is_none().then_some(text))
}

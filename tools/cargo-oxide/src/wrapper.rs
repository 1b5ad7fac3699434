//! Stands between cargo and rustc. It records how each library is compiled, and gives the linker of
//! each program an object file with the PTX of its kernels.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use oxide_cli::{Error, Result, write_stderr, write_stdout};
use oxide_compiler::compile_program;
use oxide_frontend::program::{self, Invocation};

use crate::flags::{BUILD_VARIABLES, Settings};
use crate::{cargo, embed, runner};

/// A wrapper that the user already had, such as sccache.
pub(crate) const HOST_WRAPPER: &str = "OXIDE_HOST_WRAPPER";

/// Ends rustc's version, so that cargo reuses no library that was built without a record.
const VERSION_LINE: &str = "oxide-wrapper: 1\n";

/// `words` are the compiler and its arguments.
pub(crate) fn main(words: Vec<OsString>) -> ExitCode {
    oxide_cli::main_with("cargo-oxide", Vec::new(), |settings: Settings| {
        let mut words_with_wrapper =
            env::var_os(HOST_WRAPPER).into_iter().chain(words.iter().cloned());
        let mut host = Command::new(words_with_wrapper.next().unwrap_or_default());
        host.args(words_with_wrapper);
        // Clippy's driver comes ahead of rustc.
        let is_rustc =
            |word: &OsString| Path::new(word).file_stem().is_some_and(|it| it == "rustc");
        let (compilers, arguments) =
            words.split_at(1 + usize::from(words.get(1).is_some_and(is_rustc)));
        if arguments == ["-vV"] {
            return cargo::run(&mut host).and_then(|()| write_stdout(VERSION_LINE));
        }

        let invocation = Invocation::new(Path::new(&compilers[compilers.len() - 1]), arguments)?;
        // A build script that tries out the compiler must get the true answer.
        if settings.allow_unstable && env::var_os("CARGO_CRATE_NAME").is_some() {
            host.env("RUSTC_BOOTSTRAP", invocation.crate_name());
        }
        if invocation.has_flag("--check-cfg") {
            host.arg("--check-cfg=cfg(oxide)");
        }
        if invocation.is_library() {
            invocation.record()?;
        }
        match invocation.is_program() && program::may_hold_kernels(&invocation)? {
            true => link_with_kernels(&invocation, &settings, &mut host),
            false => runner::hand_over(&mut host),
        }
    })
}

fn link_with_kernels(invocation: &Invocation, settings: &Settings, host: &mut Command) -> Result {
    let compiled = compile_program(
        invocation,
        settings.frontend(),
        settings.arch,
        &settings.ptx_options(invocation),
    );
    // An error that both sides have is better shown by the host's rustc, in the form that cargo asked for.
    let mut compiled = compiled.or_else(|error| {
        cargo::run(host)?;
        report(invocation, "error", &error.report("cargo-oxide"));
        Err(Error::reported())
    })?;
    report(invocation, "warning", &compiled.warnings);

    let object = invocation.side_folder().join("kernels.o");
    fs::create_dir_all(invocation.side_folder())?;
    fs::write(&object, embed::object_file(&compiled.ptx, invocation.crate_name())?)?;
    for argument in [object.into_os_string(), embed::keep_flag().into()] {
        host.arg("-C").arg(OsString::from_iter(["link-arg=".into(), argument]));
    }
    cargo::run(host)?;

    compiled.device_sources.push(env::current_exe()?);
    Ok(program::add_dependencies(invocation, &compiled.device_sources, &BUILD_VARIABLES)?)
}

/// Cargo counts and replays the messages that come as JSON, and passes them on to editors.
fn report(invocation: &Invocation, level: &str, text: &str) {
    if text.is_empty() || !invocation.has_flag("--json") {
        return write_stderr(text);
    }
    let message = serde_json::json!({
        "$message_type": "diagnostic", "level": level, "message": text.lines().next(),
        "code": null, "spans": [], "children": [], "rendered": text,
    });
    write_stderr(format!("{message}\n"));
}

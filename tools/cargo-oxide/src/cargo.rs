//! `build`, `run`, `test` and `bench`: cargo's own, with this program as its wrapper and its runner.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use oxide_cli::{Error, Result, write_stderr};
use oxide_compiler::{Frontend, compile_program};
use oxide_frontend::program::{self, Invocation};
use oxide_simt::settings::{PROFILE, TIMEOUT};
use serde_json::Value;

use crate::flags::{BUILD_VARIABLES, BuildFlags, DEVICE, Device, Settings};
use crate::wrapper::HOST_WRAPPER;
use crate::{embed, runner};

/// The cargo that started this program.
pub(crate) fn program() -> OsString {
    env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}

/// Hands over to a command of cargo's that builds programs and starts them.
pub(crate) fn start(subcommand: &str, flags: &BuildFlags, arguments: &[OsString]) -> Result {
    let mut cargo = cargo(subcommand, &flags.settings)?;
    match &flags.profile_kernels {
        Some(Some(file)) => {
            oxide_cli::write_output(file, "")?;
            // Cargo starts a test in its package's folder.
            cargo.env(PROFILE, if file == "-" { file.clone() } else { std::path::absolute(file)? });
        }
        Some(None) => _ = cargo.env(PROFILE, "1"),
        None => {}
    }
    cargo.envs(flags.timeout.map(|limit| (TIMEOUT, limit.as_secs_f64().to_string())));
    let is_watched =
        flags.settings.sanitize || flags.profile_kernels.is_some() || flags.timeout.is_some();
    let device =
        if runner::choose(&flags.device, is_watched)? == Device::Cuda { "cuda" } else { "virtual" };
    // A runner for this very target goes before the one for any, which a new package has.
    let runner = serde_json::to_string(&(env::current_exe()?, "exec"))?;
    cargo.arg(format!("--config=target.{}.runner={runner}", env!("TARGET")));
    runner::hand_over(cargo.env(DEVICE, device).args(arguments))
}

pub(crate) fn build(flags: &BuildFlags, arguments: &[OsString]) -> Result {
    run(cargo("build", &flags.settings)?.args(arguments))?;

    // All is fresh now. Cargo says what it built, which may be from an earlier run.
    let mut listing = cargo("build", &flags.settings)?;
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        match argument.to_string_lossy().strip_prefix("--message-format") {
            Some("") => drop(arguments.next()),
            Some(_) => {}
            None => drop(listing.arg(argument)),
        }
    }
    let listing = listing.arg("--message-format=json").stderr(Stdio::null()).output()?.stdout;
    let messages = serde_json::Deserializer::from_slice(&listing).into_iter::<Value>();
    let mut artifacts =
        Vec::from_iter(messages.flatten().filter(|it| it["reason"] == "compiler-artifact"));

    // A program's PTX has its library's kernels too, and may have the same name.
    artifacts.sort_by_key(|artifact| artifact["executable"].is_null());
    let mut has_program = BTreeSet::new();
    for artifact in &artifacts {
        let package =
            Path::new(artifact["manifest_path"].as_str().unwrap_or_default()).with_file_name("");
        if let Some(executable) = artifact["executable"].as_str() {
            embed::leave_ptx_of(Path::new(executable), &package);
            has_program.insert(package);
        } else if !has_program.contains(&package) {
            compile_library(artifact, &package, &flags.settings)?;
        }
    }
    Ok(())
}

/// Leaves the PTX of a library that was asked for, rather than only depended on.
fn compile_library(artifact: &Value, package: &Path, settings: &Settings) -> Result {
    let files = artifact["filenames"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let files = Vec::from_iter(files.map(PathBuf::from));
    // Cargo gives only such a library a name without a hash.
    let name = artifact["target"]["name"].as_str().unwrap_or_default().replace('-', "_");
    if let Some(shared) = files.iter().find(|file| file.ends_with(format!("lib{name}.so"))) {
        embed::leave_ptx_of(shared, package);
    } else if files.iter().any(|file| file.ends_with(format!("lib{name}.rlib")))
        && let Some(library) =
            files.iter().find_map(|file| Invocation::recorded(file).transpose()).transpose()?
        && program::may_hold_kernels(&library)?
    {
        embed::leave_ptx(&ptx_of(&library, settings)?, &name, package);
    }
    Ok(())
}

/// A library's PTX, which is kept until cargo compiles the library again, or what else it came from changes.
fn ptx_of(library: &Invocation, settings: &Settings) -> Result<String> {
    let (options, arch) = (settings.ptx_options(library), settings.arch.map(|it| it.to_string()));
    let key =
        (settings.frontend() as u8, arch, format!("{options:?}"), BUILD_VARIABLES.map(env::var_os));
    let kept = library.side_folder().join(oxide_frontend::keyed("ptx", key));
    let time = |file: &PathBuf| file.metadata().and_then(|it| it.modified()).ok();
    if let Ok(Ok((ptx, inputs))) =
        fs::read(&kept).map(|it| serde_json::from_slice::<(String, Vec<PathBuf>)>(&it))
        && inputs.iter().all(|input| time(input).is_some() && time(input) <= time(&kept))
    {
        return Ok(ptx);
    }
    // Reports name files as rustc was given them.
    env::set_current_dir(library.folder())?;
    let mut compiled = compile_program(library, settings.frontend(), settings.arch, &options)?;
    write_stderr(compiled.warnings);
    compiled.device_sources.push(env::current_exe()?);
    oxide_cli::write_output(
        &kept,
        serde_json::to_string(&(&compiled.ptx, compiled.device_sources))?,
    )?;
    Ok(compiled.ptx)
}

/// Hands over to a command of cargo's that starts no program.
pub(crate) fn check(subcommand: &str, flags: &BuildFlags, arguments: &[OsString]) -> Result {
    runner::hand_over(cargo(subcommand, &flags.settings)?.args(arguments))
}

fn cargo(subcommand: &str, settings: &Settings) -> Result<Command> {
    // Packages name them by a path in a folder that may have been deleted, or be an older version's.
    program::unpack_crates()?;
    let mut cargo = match settings.frontend() {
        Frontend::Mir => program::cargo_for(oxide_compiler::mir_toolchain()?.rustc(), &program()),
        _ => Command::new(program()),
    };
    let wrapper = env::current_exe()?;
    let other = env::var_os("RUSTC_WRAPPER").filter(|other| !other.is_empty() && wrapper != *other);
    cargo.arg(subcommand).env("RUSTC_WRAPPER", wrapper).envs(other.map(|it| (HOST_WRAPPER, it)));
    settings.export(&mut cargo);
    Ok(cargo)
}

/// Runs a command that reports its own failure.
pub(crate) fn run(command: &mut Command) -> Result {
    let status = command.status().map_err(|error| runner::cannot_run(command, &error))?;
    match status.code() {
        Some(0) => Ok(()),
        Some(code) => Err(Error::reported().with_exit_code(code as u8)),
        None => Err(Error::input(format!("{} failed ({status})", command.get_program().display()))),
    }
}

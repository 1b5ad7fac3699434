//! Runs a CUDA program on the virtual GPU.

mod child;

use std::env;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use oxide_cli::{Error, Result};

const LIBRARY: &str = "liboxide_cuda.so";
const DRIVER_NAMES: [&str; 2] = ["libcuda.so.1", "libcuda.so"];
/// Where the loader looks for libraries, and where a C compiler looks for `-lcuda`.
const SEARCH_PATHS: [&str; 2] = ["LD_LIBRARY_PATH", "LIBRARY_PATH"];

const EXAMPLES: &str = "\
Examples:
  oxide-virtual python3 saxpy.py
  oxide-virtual cargo test
  oxide-virtual cc host.c -lcuda -o host && oxide-virtual ./host";

/// Runs a program with the virtual GPU in the place of NVIDIA's driver, libcuda.so.
#[derive(clap::Parser)]
#[command(after_help = EXAMPLES)]
struct Flags {
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn main() -> ExitCode {
    oxide_cli::main(|flags: Flags| -> Result {
        let library = find_library()?;
        let folder = tempfile::Builder::new().prefix("oxide-virtual-").tempdir();
        let folder =
            folder.map_err(|error| Error::input(format!("cannot make a folder: {error}")))?;
        for name in DRIVER_NAMES {
            symlink(&library, folder.path().join(name))?;
        }
        let (program, arguments) = (&flags.command[0], &flags.command[1..]);
        let mut command = Command::new(program);
        command.args(arguments);
        for variable in SEARCH_PATHS {
            command.env(variable, prepend(folder.path(), variable)?);
        }
        let status = child::run(&mut command).map_err(|error| {
            // A shell's codes for the two cases.
            let code = if error.kind() == ErrorKind::NotFound { 127 } else { 126 };
            Error::input(format!("cannot run {}: {error}", program.display())).with_exit_code(code)
        })?;
        drop(folder);
        Err(Error::reported().with_exit_code(child::pass_on(status)))
    })
}

/// Looks beside this program, as after `make build`, and in `../lib`, as in a release's archive.
fn find_library() -> Result<PathBuf> {
    let program = env::current_exe()?;
    let places = [program.with_file_name(LIBRARY), program.with_file_name("../lib").join(LIBRARY)];
    places.iter().find(|path| path.is_file()).cloned().ok_or_else(|| {
        let [beside, in_lib] = places.each_ref().map(|path| path.display());
        Error::input(format!(
            "found neither {beside} nor {in_lib}: `make build` builds that library, and \
             `cargo install` does not install it"
        ))
    })
}

fn prepend(folder: &Path, variable: &str) -> Result<OsString> {
    // An empty entry would mean the current folder.
    let old = env::var_os(variable).filter(|paths| !paths.is_empty());
    Ok(env::join_paths(
        [folder.to_owned()].into_iter().chain(old.iter().flat_map(env::split_paths)),
    )?)
}

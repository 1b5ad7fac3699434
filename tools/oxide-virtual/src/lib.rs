//! Runs a CUDA program on the virtual GPU.

mod driver;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

pub use driver::stand_in_for_driver;
use oxide_cli::{Error, Result};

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

#[doc(hidden)]
pub fn main() -> ExitCode {
    oxide_cli::main(|flags: Flags| -> Result {
        let (program, arguments) = (&flags.command[0], &flags.command[1..]);
        let mut command = Command::new(program);
        stand_in_for_driver(command.args(arguments))?;
        let error = command.exec();
        // A shell's codes for the two cases.
        let code = if error.kind() == ErrorKind::NotFound { 127 } else { 126 };
        Err(Error::input(format!("cannot run {}: {error}", program.display())).with_exit_code(code))
    })
}

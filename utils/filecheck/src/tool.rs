//! The command line.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use oxide_cli::{Error, Source};

use crate::{File, Options};

const EXAMPLES: &str = "\
Examples:
  oxide-opt test.mir -passes=dce | oxide-filecheck test.mir
  oxide-filecheck test.rs --check-prefixes=CHECK,PTX --input-file=kernel.ptx -DARCH=sm_90

Exits with 0 if the input matches, 1 if it does not, and 2 if it could not be checked.";

/// Checks text against the directives in a file, as LLVM's FileCheck does.
#[derive(clap::Parser)]
#[command(after_help = EXAMPLES, args_override_self = true)]
struct Flags {
    /// The file that holds the CHECK lines
    check_file: PathBuf,
    /// The text to check
    #[arg(long, value_name = "FILE", default_value = "-")]
    input_file: PathBuf,
    #[command(flatten)]
    options: Options,
}

pub fn main() -> ExitCode {
    oxide_cli::main(|Flags { check_file, input_file, mut options }| {
        options.color |= oxide_cli::stderr_has_color();
        options.allow_missing_colon |= std::env::var_os("OXIDE_FILECHECK_ALLOW_MISSING_COLON")
            .is_some_and(|value| !value.is_empty() && value != "0");
        let (checks, input) = (read(&check_file)?, read(&input_file)?);
        let report = crate::check(
            File::new(&checks.name, &checks.content),
            File::new(&input.name, &input.content),
            &options,
        );
        oxide_cli::write_stderr(report.messages);
        match report.verdict.exit_code() {
            0 => Ok(()),
            code => Err(Error::reported().with_exit_code(code)),
        }
    })
}

fn read(path: &Path) -> oxide_cli::Result<Source<Vec<u8>>> {
    let source = oxide_cli::read_bytes(path).and_then(Source::into_narrow_text);
    source.map_err(|error| error.with_exit_code(2))
}

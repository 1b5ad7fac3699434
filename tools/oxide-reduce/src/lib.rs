//! `oxide-reduce` as a library: a program that adds its own dialects gets the whole tool.
//!
//! ```no_run
//! # static TOY: oxide_ir::Dialect = oxide_ir::Dialect::new("toy", "", &[]);
//! fn main() -> std::process::ExitCode {
//!     oxide_reduce::Reduce::default().dialect(&TOY).main()
//! }
//! ```

mod edits;
mod form;
mod script;
mod search;

use oxide_cli::{Error, Result, check_output, is_same_output};
use oxide_ir::{Dialect, Registry};
use oxide_parser::{ParseOptions, Source};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

const EXAMPLES: &str = "\
Examples:
  oxide-reduce model.mlir --test ./still-fails.sh -o small.mlir

SCRIPT gets the path of a file, and exits with 0 while that file is interesting.";

/// Shrinks IR for as long as a script still finds it interesting.
#[derive(clap::Parser)]
#[command(after_help = EXAMPLES)]
struct Flags {
    /// IR in MLIR's syntax, or - for stdin
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// The program that says whether a file is interesting
    #[arg(long, value_name = "SCRIPT")]
    test: PathBuf,
    /// The file that always holds the smallest interesting IR so far
    #[arg(short, value_name = "OUT")]
    output: PathBuf,
    /// Give up on a run of the script after this long [default: 10 times the first run, plus 2]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    /// Carry generic ops of unknown dialects through
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
}

/// The dialects that the tool knows. The default has Oxide's own.
pub struct Reduce {
    registry: Registry,
}

impl Default for Reduce {
    fn default() -> Self {
        Self { registry: oxide_dialects::registry() }
    }
}

impl Reduce {
    /// Adds a dialect, in place of any of the same name.
    #[must_use]
    pub fn dialect(self, dialect: &'static Dialect) -> Self {
        Self { registry: self.registry.with(dialect) }
    }

    /// Reads the command line and does what it says. Call it once, from `main`.
    pub fn main(self) -> ExitCode {
        oxide_cli::main(|flags: Flags| self.run(&flags))
    }

    fn run(&self, flags: &Flags) -> Result {
        if is_same_output(&flags.output, "-".as_ref()) {
            return Err(Error::usage("-o must name a file, since each better result replaces it"));
        }
        check_output(&flags.output, &flags.input)?;
        let input = oxide_cli::read_ir(&flags.input)?;
        let source = Source::new(input.name, input.content);
        let options = ParseOptions::default().allow_unregistered(flags.allow_unregistered_dialect);
        let reader = form::Reader { registry: &self.registry, options };
        let module = reader.read(&source)?;
        let timeout = flags.timeout.map(Duration::from_secs);
        let mut script = script::Script::new(&flags.test, &flags.input, timeout)?;
        script.check_input(&source)?;
        let form = form::Form::choose(&source, &module, &mut script)?;
        search::Search::new(reader, form, script, &module, flags)?.run()
    }
}

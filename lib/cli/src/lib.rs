//! What Oxide's tools share, so that they all treat flags, files and failures alike.
//!
//! ```no_run
//! use std::{path::PathBuf, process::ExitCode};
//!
//! /// Copies IR.
//! #[derive(clap::Parser)]
//! #[command(after_help = "Examples:\n  copy in.mir -o out.mir")]
//! struct Flags {
//!     #[arg(default_value = "-")]
//!     input: PathBuf,
//!     #[arg(short, default_value = "-")]
//!     output: PathBuf,
//! }
//!
//! fn main() -> ExitCode {
//!     oxide_cli::main(|flags: Flags| {
//!         let source = oxide_cli::read_ir(&flags.input)?;
//!         oxide_cli::write_output(&flags.output, source.content)
//!     })
//! }
//! ```

mod diff;
mod error;
#[cfg(feature = "clap")]
mod flags;
mod input;
mod output;
#[cfg(feature = "clap")]
mod process;

pub use diff::{diff, stderr_has_color};
pub use error::{Error, Result};
pub use input::{Source, read_bytes, read_ir, read_text};
#[doc(hidden)]
pub use output::is_same_output;
pub use output::{check_output, write_output, write_stderr, write_stdout};
#[cfg(feature = "clap")]
pub use process::{main, main_with};

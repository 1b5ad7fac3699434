//! `oxide-lsp` as a library: a program that adds its own dialects gets the whole language server.
//!
//! ```no_run
//! # static TOY: oxide_ir::Dialect = oxide_ir::Dialect::new("toy", "", &[]);
//! fn main() -> std::process::ExitCode {
//!     oxide_lsp::Lsp::default().dialect(&TOY).main()
//! }
//! ```

mod checker;
mod completion;
mod document;
mod navigation;
mod outline;
mod server;
mod text;

use oxide_ir::{Dialect, Registry};
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  oxide-lsp
  oxide-lsp --allow-unregistered-dialect

An editor starts it, and speaks the Language Server Protocol on its stdin and stdout.";

/// A language server for IR in MLIR's syntax.
#[derive(clap::Parser)]
#[command(after_help = EXAMPLES)]
struct Flags {
    /// Accept generic ops of unknown dialects in every file, not only where a RUN line does
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Changes nothing; some editors pass it
    #[arg(long)]
    stdio: bool,
    /// Be the process that reads and verifies texts for a server
    #[arg(long, hide = true)]
    checker: bool,
}

/// The dialects that the server knows. The default has Oxide's own.
pub struct Lsp {
    registry: Registry,
}

impl Default for Lsp {
    fn default() -> Self {
        Self { registry: oxide_dialects::registry() }
    }
}

impl Lsp {
    /// Adds a dialect, in place of any of the same name.
    #[must_use]
    pub fn dialect(self, dialect: &'static Dialect) -> Self {
        Self { registry: self.registry.with(dialect) }
    }

    /// Reads the command line and serves until the editor says to exit. Call it once, from `main`,
    /// since the server starts its own program again to check texts.
    pub fn main(self) -> ExitCode {
        oxide_cli::main(|flags: Flags| match flags.checker {
            true => checker::serve(&self.registry, flags.allow_unregistered_dialect),
            false => server::run(&self.registry, checker::Checker::new()?),
        })
    }
}

//! `oxide-opt` as a library: a program that adds its own dialects and passes gets every flag.
//!
//! ```no_run
//! # use oxide_opt::{ir::Dialect, passes::{Pass, Preserved}};
//! # static TOY: Dialect = Dialect::new("toy", "", &[]);
//! # static LOWER_TOY: Pass = Pass::module("lower-toy", "", &|_, _, _| Ok(Preserved::All));
//! fn main() -> std::process::ExitCode {
//!     oxide_opt::Opt::default().dialect(&TOY).pass(&LOWER_TOY).main()
//! }
//! ```

mod allocator;
mod driver;
mod expected;
mod flags;
mod graphviz;
mod reference;
mod watch;

#[doc(hidden)]
pub use allocator::Allocator;
#[doc(hidden)]
pub use reference::op as op_reference;
#[doc(hidden)]
pub use watch::{WatchFlags, Watcher};
pub use {oxide_dialects as dialects, oxide_ir as ir, oxide_passes as passes};

use oxide_ir::{Dialect, Registry};
use oxide_passes::Pass;
use std::process::ExitCode;

/// The dialects and passes that the tool knows. The default has Oxide's own.
pub struct Opt {
    registry: Registry,
    passes: Vec<&'static Pass>,
}

impl Default for Opt {
    fn default() -> Self {
        Self { registry: oxide_dialects::registry(), passes: oxide_llvm::passes().to_vec() }
    }
}

impl Opt {
    /// Adds a dialect, in place of any of the same name.
    #[must_use]
    pub fn dialect(self, dialect: &'static Dialect) -> Self {
        Self { registry: self.registry.with(dialect), ..self }
    }

    /// Adds a pass, in place of any of the same name.
    #[must_use]
    pub fn pass(mut self, pass: &'static Pass) -> Self {
        self.passes.retain(|known| known.name != pass.name);
        self.passes.push(pass);
        self
    }

    /// Reads the command line and does what it says. Call it once, from `main`.
    pub fn main(self) -> ExitCode {
        flags::accept_as_flags(&self.passes);
        oxide_cli::main(|line: flags::CommandLine| driver::run(self, &line.0))
    }
}

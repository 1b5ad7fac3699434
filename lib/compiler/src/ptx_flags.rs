//! The flags of every tool that generates PTX.

use std::path::PathBuf;

use oxide_llvm::{MathLibrary, ptx};
use oxide_runtime::settings::Settings;

/// What a panic becomes in PTX.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Panic {
    /// stop the kernel
    Trap,
    /// print the file, line, column and thread first
    Message,
}

// Not a doc comment, which clap would take for the description of each tool.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "PTX")]
pub struct PtxFlags {
    /// Never fuse a multiply and an add, so that floats round as they do in native Rust
    #[arg(long)]
    no_fma: bool,
    /// Take float functions from the built-in library, even where libdevice is installed
    #[arg(long)]
    no_libdevice: bool,
    /// Take float functions from this libdevice.10.bc [default: the CUDA toolkit's, if there is one]
    #[arg(long, value_name = "FILE", conflicts_with = "no_libdevice")]
    libdevice: Option<PathBuf>,
    /// What a panic does on a GPU [default: trap, but message for the sanitiser]
    #[arg(long, value_enum)]
    panic: Option<Panic>,
    /// Put each instruction's file and line in the PTX
    #[arg(long)]
    lineinfo: bool,
}

impl PtxFlags {
    /// The options that these flags stand for, with the default architecture.
    pub fn options(&self) -> ptx::Options {
        let mut options = ptx::Options::default();
        options.contract = !self.no_fma;
        options.lineinfo = self.lineinfo;
        options.sanitize = Settings::get().sanitize;
        options.panic_messages = self.panic.map_or(options.sanitize, |it| it == Panic::Message);
        options.math = match &self.libdevice {
            Some(path) => MathLibrary::Libdevice(path.clone()),
            None if self.no_libdevice => MathLibrary::BuiltIn,
            None => MathLibrary::Auto,
        };
        options
    }
}

//! The routes from Rust or IR at any level to PTX or a runnable program.
//!
//! [`load`] reads any input as a verified module, and a [`Program`] takes it from there.

mod input;
mod params;
mod program;
mod ptx_flags;

pub use input::{Frontend, Input, InputOptions, Language, load, load_as};
pub use oxide_cli::{Error, Result};
pub use oxide_llvm::MathLibrary;
pub use oxide_llvm::ptx::{Arch, Options as PtxOptions};
pub use program::Program;
pub use ptx_flags::PtxFlags;

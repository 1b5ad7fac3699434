//! The routes from Rust or IR at any level to PTX or a runnable program.
//!
//! [`load`] reads any input as a verified module, and a [`Program`] takes it from there.
//! [`load_with`] also reads the ops of your own dialects.
//!
//! The default feature `clap` makes command-line flags of [`InputOptions`] and `PtxFlags`. Nothing
//! else here needs clap.

mod compilation;
mod host_program;
mod input;
mod manifest;
mod params;
mod program;
#[cfg(feature = "clap")]
mod ptx_flags;
mod whole_program;

#[doc(hidden)]
pub use compilation::{Compilation, architecture_of};
#[doc(hidden)]
pub use input::mir_toolchain;
pub use input::{Frontend, Input, InputOptions, Language, load, load_as, load_with, ptx_kernel};
pub use oxide_cli::{Error, Result};
pub use oxide_llvm::ptx::{Arch, Options as PtxOptions};
pub use oxide_llvm::{MathLibrary, passes};
pub use program::Program;
#[cfg(feature = "clap")]
pub use ptx_flags::{Panic, PtxFlags};
#[doc(hidden)]
pub use whole_program::{ProgramPtx, compile_program};

/// Opens the virtual GPU, which executes PTX on the CPU. It is part of this program, and needs
/// neither a driver nor a shared library.
pub fn virtual_gpu() -> Result<oxide_runtime::Gpu> {
    // SAFETY: these are the virtual GPU's own functions of the driver API.
    Ok(unsafe { oxide_runtime::Gpu::open_virtual(oxide_virtual_gpu::symbol) }?)
}

//! The PTX that `cargo oxide` links into a program.

use std::ffi::CStr;
use std::fmt;
use std::sync::Arc;

use crate::{CudaContext, CudaModule, DriverError};

/// Why a `#[cuda_module]` could not be loaded.
#[non_exhaustive]
pub enum EmbeddedModuleError {
    /// The program was built without its kernels.
    NoModules,
    /// The driver refused them.
    Driver(DriverError),
}

/// Loads all the program's kernels, whichever crate they are in.
pub fn load_embedded(context: &Arc<CudaContext>) -> Result<Arc<CudaModule>, EmbeddedModuleError> {
    match ptx().to_bytes() {
        [] => Err(EmbeddedModuleError::NoModules),
        ptx => Ok(context.load_module_from_image(ptx)?),
    }
}

// An empty text, which yields to the tools' object file. Stable Rust has no other weak symbols.
#[cfg(all(target_os = "linux", not(oxide)))]
std::arch::global_asm!(
    ".pushsection .rodata.oxide_no_ptx, \"a\"",
    ".weak __oxide_ptx",
    ".hidden __oxide_ptx",
    "__oxide_ptx: .byte 0",
    ".popsection",
);

#[cfg(all(target_os = "linux", not(oxide)))]
fn ptx() -> &'static CStr {
    unsafe extern "C" {
        static __oxide_ptx: std::ffi::c_char;
    }
    // SAFETY: either definition is a constant text that ends with a NUL.
    unsafe { CStr::from_ptr(&raw const __oxide_ptx) }
}

#[cfg(not(all(target_os = "linux", not(oxide))))]
fn ptx() -> &'static CStr {
    c""
}

impl From<DriverError> for EmbeddedModuleError {
    fn from(error: DriverError) -> Self {
        Self::Driver(error)
    }
}

impl fmt::Display for EmbeddedModuleError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoModules => f.write_str(
                "this program was built without its kernels\n\
                 help: build it with `cargo oxide`, which the package `oxide-tools` installs; plain \
                 cargo needs the `.cargo` folder of `cargo oxide new`, and a doc test has no kernels",
            ),
            Self::Driver(error) => error.fmt(f),
        }
    }
}

/// The same as `Display`, since `unwrap` and `main` print this one.
impl fmt::Debug for EmbeddedModuleError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for EmbeddedModuleError {}

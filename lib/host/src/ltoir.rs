//! Loads the PTX file that a build leaves beside `Cargo.toml`. The names are cuda-oxide's, whose
//! loader also links LTO IR.

use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fmt};

use crate::{CudaContext, CudaModule, DriverError};

/// Why [`load_kernel_module`] failed.
#[non_exhaustive]
pub enum LtoirError {
    /// `dir` has no `{name}.ptx`.
    NoArtifact { name: String, dir: PathBuf },
    /// The driver refused the file.
    Driver(DriverError),
}

/// Loads `{name}.ptx` from the package's folder when cargo runs the program, and otherwise from the
/// current one.
pub fn load_kernel_module(
    ctx: &Arc<CudaContext>,
    name: &str,
) -> Result<Arc<CudaModule>, LtoirError> {
    let dir = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_else(|| ".".into()));
    let path = dir.join(format!("{name}.ptx"));
    if !path.exists() {
        return Err(LtoirError::NoArtifact { name: name.into(), dir });
    }
    Ok(ctx.load_module_from_path(&path)?)
}

impl From<DriverError> for LtoirError {
    fn from(error: DriverError) -> Self {
        Self::Driver(error)
    }
}

impl fmt::Display for LtoirError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoArtifact { name, dir } => write!(
                f,
                "found no {name}.ptx in {}\nhelp: `cargo oxide build` writes it beside Cargo.toml",
                dir.display()
            ),
            Self::Driver(error) => error.fmt(f),
        }
    }
}

/// The same as `Display`, since `unwrap` and `main` print this one.
impl fmt::Debug for LtoirError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for LtoirError {}

//! What can go wrong in running rustc, cargo and the set-up.

use std::io;
use std::path::{Path, PathBuf};

/// The result of a call into this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to compile Rust, or to install what does.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// rustc or cargo rejected the user's code. The text is theirs, to be shown as it is.
    #[error("{0}")]
    Rejected(String),
    /// A file could not be read or written.
    #[error("{}: {error}", path.display())]
    File { path: PathBuf, error: io::Error },
    /// Something is missing or wrong. The text says what, and how to mend it.
    #[error("{0}")]
    Other(String),
}

/// Names the file in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::File { path: path.to_owned(), error })
    }
}

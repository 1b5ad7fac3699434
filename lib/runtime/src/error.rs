//! Why a launch, or what leads up to it, failed.

use std::fmt;

/// The result of a call into this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure. Those of a running kernel start with `file:line:column` where that is known.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A size past the limits, or arguments that do not fit the kernel.
    #[error("{0}")]
    Usage(String),
    /// A file that cannot be read as a buffer, or a buffer or output that cannot be written.
    #[error("{0}")]
    File(String),
    /// The system refused memory or a thread.
    #[error("{0}")]
    Resources(String),
    /// There is no CUDA driver or GPU, or the driver refused something.
    #[error("{0}")]
    Cuda(String),
    /// The kernel panicked, trapped or aborted.
    #[error("{0}")]
    Panic(String),
    /// The kernel broke a rule: a barrier that not all threads reach, a wild access, a full stack.
    #[error("{0}")]
    Fault(String),
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// The file's path, as the compiler was given it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

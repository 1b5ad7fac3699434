//! Why a launch, or what leads up to it, failed.

use oxide_simt::{Fault, FaultKind};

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
    /// The kernel panicked, trapped or aborted, or the sanitiser found a mistake in it.
    #[error("{0}")]
    Panic(String),
    /// The kernel broke a rule: a barrier that not all threads reach, a wild access, a full stack.
    #[error("{0}")]
    Fault(String),
}

impl Error {
    pub(crate) fn from_fault(Fault { kind, report, .. }: Fault) -> Self {
        match kind {
            FaultKind::Trap | FaultKind::Assert | FaultKind::Sanitizer => Self::Panic(report),
            FaultKind::Resources => Self::Resources(report.trim_start_matches("error: ").into()),
            FaultKind::Output => Self::File(report),
            _ => Self::Fault(report),
        }
    }
}

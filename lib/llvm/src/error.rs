//! What can go wrong between LLVM IR and a result.

use oxide_ir::{Diagnostic, Loc};
use oxide_runtime::Location;

/// The result of a call into this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to find LLVM, or of LLVM on a module.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No usable libLLVM was found. The text says where it was sought and how to mend that.
    #[error("{0}")]
    Library(String),
    /// LLVM's reader rejected its input. For text, the message starts with `file:line:column`.
    #[error("{0}")]
    Parse(String),
    /// LLVM's verifier rejected a module.
    #[error("invalid LLVM IR: {0}")]
    Invalid(String),
    /// The program uses something that its target lacks.
    #[error("{}{message}", location.as_ref().map_or(String::new(), |at| format!("{at}: ")))]
    Unsupported {
        /// The user's line, where the IR has it.
        location: Option<Location>,
        /// What it uses.
        message: String,
    },
    /// A Rust kernel reaches something that only a host can do.
    #[error("{0}")]
    HostOnly(Box<crate::HostOnly>),
    /// LLVM's linker, optimiser or code generator failed.
    #[error("LLVM: {0}")]
    Llvm(String),
    /// LLVM crashed with this signal.
    #[error("LLVM: crashed with signal {0} on this program")]
    Crashed(i32),
}

impl From<Diagnostic> for Error {
    fn from(Diagnostic { loc, message, notes, .. }: Diagnostic) -> Self {
        let location = loc.position().map(|at| Location {
            file: at.file.into(),
            line: at.line,
            column: at.column,
        });
        let message =
            notes.into_iter().fold(message, |text, (_, note)| format!("{text}\n  {note}"));
        Self::Unsupported { location, message }
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        match error {
            Error::Unsupported { location: Some(at), message } => {
                Self::error(Loc::file(&at.file, at.line, at.column), message)
            }
            Error::Crashed(_) => Self::crash(error.to_string()),
            other => Self::error(Loc::UNKNOWN, other.to_string()),
        }
    }
}

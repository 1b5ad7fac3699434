//! What can go wrong between LLVM IR and a result.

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
        location: Option<oxide_runtime::Location>,
        /// What it uses.
        message: String,
    },
    /// A Rust kernel reaches something that only a host can do.
    #[error("{0}")]
    HostOnly(Box<crate::HostOnly>),
    /// LLVM's linker, optimiser or code generator failed.
    #[error("LLVM: {0}")]
    Llvm(String),
}

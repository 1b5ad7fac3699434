//! A located message, as libraries return it. The parser crate renders it with its source line.

use crate::Loc;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    pub severity: Severity,
    pub loc: Loc,
    pub message: String,
    /// Related places and advice; a note's location may be unknown.
    pub notes: Vec<(Loc, String)>,
    /// Whether code that cannot unwind into Oxide, such as LLVM or a plugin, crashed.
    #[doc(hidden)]
    pub is_crash: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    Error,
    Warning,
    Remark,
}

impl Diagnostic {
    pub fn new(severity: Severity, loc: Loc, message: impl Into<String>) -> Self {
        Self { severity, loc, message: message.into(), notes: Vec::new(), is_crash: false }
    }

    pub fn error(loc: Loc, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, loc, message)
    }

    #[doc(hidden)]
    pub fn crash(message: impl Into<String>) -> Self {
        Self { is_crash: true, ..Self::error(Loc::UNKNOWN, message) }
    }

    #[must_use]
    pub fn with_note(mut self, loc: Loc, message: impl Into<String>) -> Self {
        self.notes.push((loc, message.into()));
        self
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Remark => "remark",
        })
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = |loc: Loc| loc.position().map(|at| format!("{at}: ")).unwrap_or_default();
        write!(f, "{}{}: {}", place(self.loc), self.severity, self.message)?;
        self.notes.iter().try_for_each(|(loc, note)| write!(f, "\n{}note: {note}", place(*loc)))
    }
}

impl std::error::Error for Diagnostic {}

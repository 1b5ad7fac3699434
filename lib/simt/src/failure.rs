//! How a launch fails.

use std::fmt;

/// Why a launch ended early.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    /// The place first, then what happened, then the threads.
    pub report: String,
    /// The place that the report starts with, or for PTX, the instruction there.
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// A panic, a trap or `abort`.
    Trap,
    Assert,
    IllegalAddress,
    MisalignedAddress,
    IllegalInstruction,
    InvalidProgramCounter,
    StackOverflow,
    Deadlock,
    /// A time limit, or Ctrl-C.
    Interrupted,
    /// One or more of the sanitiser's reports.
    Sanitizer,
    /// The system refused memory or a thread.
    Resources,
    /// Standard output cannot be written.
    Output,
}

impl Fault {
    pub(crate) fn unplaced(kind: FaultKind, report: String) -> Self {
        Self { kind, report, location: None }
    }
}

/// A rule that an instruction has broken.
#[derive(Debug)]
pub(crate) struct Violation {
    pub(crate) kind: FaultKind,
    pub(crate) message: String,
}

/// Who has issued an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Caller {
    /// The block's rank in its cluster.
    pub(crate) rank: u32,
    /// The thread's number in the block, or that of the first of a warp or warpgroup.
    pub(crate) thread: u32,
    pub(crate) site: u32,
}

/// A violation, with the thread and the instruction that it goes back to.
#[derive(Debug)]
pub(crate) struct Blame {
    pub(crate) caller: Caller,
    pub(crate) violation: Violation,
}

impl Violation {
    pub(crate) fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn by(self, caller: Caller) -> Blame {
        Blame { caller, violation: self }
    }

    pub(crate) fn misaligned(address: u64, align: u64) -> Self {
        let message = format!("misaligned access: {address:#x} is not a multiple of {align}");
        Self::new(FaultKind::MisalignedAddress, message)
    }

    pub(crate) fn invalid_address(address: u64) -> Self {
        let message = format!("invalid memory access at address {address:#x}");
        Self::new(FaultKind::IllegalAddress, message)
    }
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

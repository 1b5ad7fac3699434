//! Why a tool stops, and the exit code that tells it.

use std::fmt::{self, Display};
use std::io;

/// The result of a tool, or of one of its steps.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// A reason to stop. `?` turns any standard error into one that exits with 1.
#[derive(Debug)]
pub struct Error {
    #[cfg_attr(not(feature = "clap"), allow(dead_code, reason = "only a tool exits"))]
    exit_code: u8,
    message: Message,
}

#[derive(Debug)]
enum Message {
    /// Printed after `TOOL: error: `.
    Plain(String),
    Verbatim(String),
}

impl Error {
    /// Bad input, or any failure that is not the command line's: exit code 1.
    pub fn input(message: impl Display) -> Self {
        Self { exit_code: 1, message: Message::Plain(message.to_string()) }
    }

    /// A wrong command line: exit code 2.
    pub fn usage(message: impl Display) -> Self {
        Self::input(message).with_exit_code(2)
    }

    /// Diagnostics that are already laid out, to be printed as they are: exit code 1.
    pub fn rendered(text: impl Display) -> Self {
        Self { exit_code: 1, message: Message::Verbatim(text.to_string()) }
    }

    /// A failure that has already been printed: exit code 1.
    pub fn reported() -> Self {
        Self::rendered("")
    }

    /// A kernel's panic, printed as it is so that its location comes first: exit code 101.
    pub fn kernel_panic(report: impl Display) -> Self {
        Self::rendered(report).with_exit_code(101)
    }

    /// The same message with another exit code.
    pub fn with_exit_code(self, exit_code: u8) -> Self {
        Self { exit_code, ..self }
    }

    /// The reader has seen all that it wants, which is no failure.
    pub(crate) fn closed_pipe() -> Self {
        Self::reported().with_exit_code(0)
    }

    pub(crate) fn while_writing(name: impl Display, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::closed_pipe(),
            _ => Self::input(format!("cannot write {name}: {error}")),
        }
    }

    #[cfg(feature = "clap")]
    pub(crate) fn exit_code(&self) -> u8 {
        self.exit_code
    }

    /// What goes to stderr: whole lines, or nothing.
    #[doc(hidden)]
    pub fn report(&self, tool: &str) -> String {
        match &self.message {
            Message::Plain(text) => format!("{tool}: error: {}\n", text.trim_end()),
            Message::Verbatim(text) if text.is_empty() || text.ends_with('\n') => text.clone(),
            Message::Verbatim(text) => format!("{text}\n"),
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Message::Plain(text) | Message::Verbatim(text)) = &self.message;
        f.write_str(text)
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()) {
            let cause = cause.to_string();
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self::input(message)
    }
}

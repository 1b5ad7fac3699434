//! What goes wrong while reading, and where.

use oxide_ir::{MAX_NESTING, OpDef};
use std::fmt::Display;

pub(super) type Read<T> = Result<T, Fault>;

/// An error at a byte of the text. With no message, it is the consequence of an earlier one.
///
/// It is boxed because every token and every action's result has room for one.
pub(crate) struct Fault(pub(super) Box<FaultParts>);

pub(super) struct FaultParts {
    pub at: usize,
    pub message: String,
    pub note: Option<(usize, &'static str)>,
}

impl Fault {
    pub(super) fn new(at: usize, message: impl Into<String>) -> Self {
        Self(Box::new(FaultParts { at, message: message.into(), note: None }))
    }

    /// `message` completes "'dialect.name' op …".
    pub(super) fn of_op(def: &OpDef, at: usize, message: impl Display) -> Self {
        Self::new(at, format!("'{}' op {message}", def.name))
    }

    pub(super) fn with_note(mut self, at: usize, note: &'static str) -> Self {
        self.0.note = Some((at, note));
        self
    }

    /// A wrong token that starts a line most often follows one that is missing, so, as in MLIR,
    /// the fault moves to the end of the line before.
    pub(super) fn after_previous_token(mut self, text: &str) -> Self {
        let at = self.0.at;
        if !starts_line(text, at) {
            return self;
        }
        let mut line_start = at;
        for line in text[..at].split_inclusive('\n').rev() {
            line_start -= line.len();
            if let len @ 1.. = code_len(line) {
                self.0.at = line_start + len;
                return self.with_note(at, "the text goes on here");
            }
        }
        self
    }

    /// For a wrong token where an op may begin. One that could begin an op or a label is itself at fault.
    pub(super) fn before_statement(self, text: &str) -> Self {
        match text[self.0.at..]
            .starts_with(|c: char| c.is_ascii_alphabetic() || "%^\"_".contains(c))
        {
            true => self,
            false => self.after_previous_token(text),
        }
    }
}

pub(super) fn starts_line(text: &str, at: usize) -> bool {
    let before = text[..at].trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

/// The length of `line` without its comment and trailing space.
pub(super) fn code_len(line: &str) -> usize {
    line.split("//").next().unwrap_or(line).trim_end().len()
}

/// A word or name as written, with its place.
#[derive(Clone, Copy)]
pub(super) struct Name<'s> {
    pub text: &'s str,
    pub at: usize,
}

impl Name<'_> {
    pub(crate) fn expect(self, word: &str) -> Read<()> {
        match self.text == word {
            true => Ok(()),
            false => Err(self.fault(format!("expected '{word}', but found '{}'", self.text))),
        }
    }

    pub(crate) fn fault(self, message: impl Into<String>) -> Fault {
        Fault::new(self.at, message)
    }
}

pub(super) fn within_nesting_limit(at: usize, depth: u32) -> Read<()> {
    match depth <= MAX_NESTING {
        true => Ok(()),
        false => Err(Fault::new(at, format!("nesting is limited to {MAX_NESTING} levels"))),
    }
}

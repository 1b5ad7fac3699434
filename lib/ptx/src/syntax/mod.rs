//! From text to a syntax tree.

mod expression;
mod lexer;
mod tree;

pub(crate) use expression::Constant;
pub(crate) use tree::*;

use lalrpop_util::{ParseError, lalrpop_mod};
use lexer::Token;
use oxide_ir::{Attr, Diagnostic, Loc, LocKind};
use std::borrow::Cow;

lalrpop_mod!(
    #[allow(unreachable_pub, clippy::all)]
    grammar,
    "/syntax/grammar.rs"
);

/// A fault at a byte of the text.
#[derive(Debug)]
pub(crate) struct Error {
    pub(crate) at: usize,
    pub(crate) message: String,
}

pub(crate) trait Locate<T> {
    /// Gives a message its place.
    fn at(self, at: usize) -> Result<T, Error>;
}

impl<T> Locate<T> for Result<T, String> {
    fn at(self, at: usize) -> Result<T, Error> {
        self.map_err(|message| Error { at, message })
    }
}

/// A named text, and the lines in it.
pub(crate) struct Source<'s> {
    file: Attr,
    text: Cow<'s, str>,
    line_starts: Vec<usize>,
}

impl<'s> Source<'s> {
    pub(crate) fn new(name: &str, text: &'s str) -> Self {
        // nvrtc counts the string's terminator in its size, so files often end with it.
        let mut text = Cow::from(text.trim_start_matches('\u{feff}').trim_end_matches('\0'));
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Self { file: Attr::string(name), text, line_starts }
    }

    pub(crate) fn len(&self) -> usize {
        self.text.len()
    }

    pub(crate) fn loc(&self, at: usize) -> Loc {
        let line = self.line_starts.partition_point(|&start| start <= at);
        let column = at - self.line_starts[line - 1] + 1;
        let number = |count: usize| count.try_into().unwrap_or(u32::MAX);
        Loc::new(LocKind::File { file: self.file, line: number(line), column: number(column) })
    }

    pub(crate) fn diagnose(&self, error: Error) -> Diagnostic {
        Diagnostic::error(self.loc(error.at), error.message)
    }

    pub(crate) fn parse(&self) -> Result<File<'_>, Diagnostic> {
        let parsed = grammar::FileParser::new().parse(lexer::tokens(&self.text));
        parsed.map_err(|error| self.explain(error))
    }

    /// Parses the inside of a function's body.
    pub(crate) fn parse_statements(&self) -> Result<Vec<Statement<'_>>, Diagnostic> {
        let parsed = grammar::StatementsParser::new().parse(lexer::tokens(&self.text));
        parsed.map_err(|error| self.explain(error))
    }

    fn explain(&self, error: ParseError<usize, Token, Error>) -> Diagnostic {
        let (at, found, expected) = match error {
            ParseError::User { error } => return self.diagnose(error),
            ParseError::InvalidToken { location } => (location, "text".into(), Vec::new()),
            ParseError::UnrecognizedEof { location, expected } => {
                (location, "end of the text".into(), expected)
            }
            ParseError::UnrecognizedToken { token: (start, _, end), expected } => {
                (start, format!("'{}'", &self.text[start..end]), expected)
            }
            ParseError::ExtraToken { token: (start, _, end) } => {
                (start, format!("'{}'", &self.text[start..end]), Vec::new())
            }
        };
        let spell = |terminal: &String| match terminal.starts_with('"') {
            true => terminal.replace('"', "'"),
            false => format!("a {}", terminal.to_lowercase()),
        };
        let message = match expected.len() {
            1..=4 => {
                let expected: Vec<_> = expected.iter().map(spell).collect();
                format!("unexpected {found}; expected {}", expected.join(" or "))
            }
            _ => format!("unexpected {found}"),
        };
        Diagnostic::error(self.loc(at), message)
    }
}

//! Checks text against the directives in a file, as LLVM's FileCheck does.
//!
//! ```
//! use oxide_filecheck::{File, Options, Verdict, check};
//!
//! let checks = File::new("checks", b"CHECK: [[X:%[0-9]+]] = add\nCHECK-NEXT: return [[X]]");
//! let input = File::new("input", b"%7 = add\nreturn %7\n");
//! assert_eq!(check(checks, input, &Options::default()).verdict, Verdict::Match);
//! ```

mod checks;
mod cursor;
mod directive;
mod expression;
mod format;
mod matcher;
mod options;
mod pattern;
mod regex;
mod report;
mod text;
mod tool;
mod variables;

pub use options::Options;
#[doc(hidden)]
pub use tool::main;

use crate::checks::Checks;
use crate::report::Reporter;
use crate::text::Text;

/// A check file or an input. Its bytes need not be UTF-8.
#[derive(Clone, Copy, Debug)]
pub struct File<'a> {
    name: &'a str,
    bytes: &'a [u8],
}

impl<'a> File<'a> {
    /// `name` is what messages call it.
    pub fn new(name: &'a str, bytes: &'a [u8]) -> Self {
        Self { name, bytes }
    }
}

/// What [`check`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    pub verdict: Verdict,
    /// Errors, warnings and remarks, laid out for stderr.
    pub messages: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    Match,
    Mismatch,
    /// The options or directives are wrong, or the input is empty.
    Invalid,
}

impl Verdict {
    /// FileCheck's exit code.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Match => 0,
            Self::Mismatch => 1,
            Self::Invalid => 2,
        }
    }
}

/// Checks `input` against the directives in `check_file`.
pub fn check(check_file: File, input: File, options: &Options) -> Report {
    let (check_file, input) = (Text::new(check_file, options), Text::new(input, options));
    let mut reporter = Reporter::new(&check_file, &input, options);
    let verdict = match Checks::read(&check_file, options, &mut reporter) {
        Err(fault) => reporter.fault(fault),
        Ok(_) if input.bytes.is_empty() && !options.allow_empty => {
            let message =
                format!("{} is empty; if that is expected, pass --allow-empty", input.name);
            reporter.fault(Fault::new(message))
        }
        Ok(checks) => matcher::run(checks, &input, options, &mut reporter),
    };
    Report { verdict, messages: reporter.finish() }
}

/// Something wrong with the options or the directives.
struct Fault {
    /// Where in the check file.
    offset: Option<usize>,
    message: String,
    verdict: Verdict,
}

impl Fault {
    fn new(message: impl Into<String>) -> Self {
        Self { offset: None, message: message.into(), verdict: Verdict::Invalid }
    }

    fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { offset: Some(offset), ..Self::new(message) }
    }
}

//! Runs the tests that are text, through the tools, under `cargo test`: the RUN lines of test/lit, the
//! programs in test/corpus, and the examples in the manual. See docs/testing.md.

mod condition;
mod corpus;
mod manual;
mod run_lines;
mod sandbox;
mod suite;
mod wildcard;

use std::path::Path;
use std::process::ExitCode;
use std::sync::LazyLock;

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use crate::condition::Condition;
use crate::sandbox::Sandbox;
use crate::suite::Suite;

type Result<T = ()> = std::result::Result<T, Failed>;

static SUITE: LazyLock<Suite> = LazyLock::new(Suite::load);

/// Finds the tests, and runs those that the command line selects.
pub fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let tests = [run_lines::tests(), corpus::tests(), manual::tests()].into_iter().flatten();
    // cargo-nextest learns of skips only from the list of ignored tests.
    let probe_first = arguments.list && arguments.ignored;
    let trials = tests.map(|test| test.into_trial(probe_first)).collect();
    libtest_mimic::run(&arguments, trials).exit_code()
}

/// The folder of the tools under test, for tests in other crates. Panics if they do not build.
pub fn tools() -> &'static Path {
    or_panic(SUITE.tools())
}

/// Whether this machine has a feature that `REQUIRES:` can name. Panics if it may not be skipped.
pub fn has(feature: &str) -> bool {
    or_panic(SUITE.reason_to_skip(&Condition::features(&[feature]))).is_none()
}

fn or_panic<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|failure| panic!("{}", failure.message().unwrap_or_default()))
}

type Body = Box<dyn FnOnce(&Sandbox) -> Result<Completion> + Send>;

struct Test {
    name: String,
    requires: Condition,
    body: Body,
}

impl Test {
    fn new(
        name: String,
        requires: Condition,
        body: impl FnOnce(&Sandbox) -> Result + Send + 'static,
    ) -> Self {
        let body = Box::new(|sandbox: &Sandbox| body(sandbox).map(|()| Completion::Completed));
        Self { name, requires, body }
    }

    /// A file that cannot be understood fails, and the other files still run.
    fn malformed(name: String, fault: Failed) -> Self {
        Self::new(name, Condition::ALWAYS, |_| Err(fault))
    }

    fn into_trial(self, probe_first: bool) -> Trial {
        let Self { name, requires, body } = self;
        let is_ignored = probe_first && matches!(SUITE.reason_to_skip(&requires), Ok(Some(_)));
        let run = move || {
            if let Some(reason) = SUITE.reason_to_skip(&requires)? {
                return Ok(Completion::ignored_with(reason));
            }
            let sandbox = Sandbox::new()?;
            body(&sandbox).map_err(|failure| {
                let message = failure.message().unwrap_or_default().trim_end();
                format!("{message}\nfiles kept in {}", sandbox.keep().display()).into()
            })
        };
        Trial::ignorable_test(name, run).with_ignored_flag(is_ignored)
    }
}

//! What the pass manager lends to a running pass.

use crate::Options;
use crate::analysis::Analyses;
use oxide_ir::{Diagnostic, Ir, Op, Registry};

/// A pass's options and analyses, and where it reports.
pub struct Context<'a> {
    /// Cached for the IR as it was when the pass began; see [`Analyses::clear`].
    pub analyses: &'a mut Analyses,
    pub registry: &'a Registry,
    pub(crate) options: &'a Options,
    pub(crate) reports: Vec<Report>,
    /// The anchor, for a module pass inside `func(…)`.
    pub(crate) within: Option<&'a str>,
}

/// Something that a pass has to say. The tool decides whether to show it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Report {
    Count(&'static str, usize),
    Diagnostic(Diagnostic),
    Line(String),
}

impl Context<'_> {
    /// The option `name`, which the pass must declare.
    pub fn text(&self, name: &str) -> &str {
        self.options.text(name)
    }

    pub fn number(&self, name: &str) -> usize {
        match self.text(name) {
            "-1" => usize::MAX,
            digits => digits.parse().expect("the option is a number"),
        }
    }

    /// What a module pass is to change: the module, or inside `func(…)` those functions.
    pub(crate) fn chosen(&self, ir: &Ir, module: Op) -> Vec<Op> {
        if self.within.is_none() {
            return vec![module];
        }
        let mut functions = super::runner::functions(ir, module);
        functions.retain(|&function| self.may_change(ir, function));
        functions
    }

    /// False for a function of another dialect than the anchor's, as in `func.func(…)`.
    pub(crate) fn may_change(&self, ir: &Ir, function: Op) -> bool {
        self.within.is_none_or(|anchor| !anchor.contains('.') || function.name(ir) == anchor)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.options.flag(name)
    }

    /// Adds to a figure that `--stats` shows, such as "slots promoted".
    pub fn count(&mut self, what: &'static str, amount: usize) {
        if amount > 0 {
            self.reports.push(Report::Count(what, amount));
        }
    }

    /// Reports a warning or a remark. To fail, return the error instead.
    pub fn emit(&mut self, diagnostic: Diagnostic) {
        self.reports.push(Report::Diagnostic(diagnostic));
    }

    /// Reports a line of text, which `oxide-opt` prints on stderr.
    pub fn say(&mut self, line: impl Into<String>) {
        self.reports.push(Report::Line(line.into()));
    }
}

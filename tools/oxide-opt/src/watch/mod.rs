//! What the flags ask to see and to check around each pass.

mod flags;
mod reproducer;
mod semantics;
mod summary;
mod trace;

pub use flags::WatchFlags;

use crate::flags::CheckFlags;
use flags::Changes;
use oxide_cli::{diff, stderr_has_color, write_stderr};
use oxide_ir::{Diagnostic, Ir, Loc, Module, Op, Traits, verify};
use oxide_parser::{PrintOptions, print};
use oxide_passes::{Observer, Pass, Report};
use reproducer::Reproducer;
use semantics::Semantics;
use std::fmt::Display;
use std::time::{Duration, Instant};
use summary::Summary;

pub struct Watcher<'a> {
    flags: &'a WatchFlags,
    checks: Option<&'a CheckFlags>,
    pub(crate) print_options: PrintOptions,
    /// The remarks and warnings of the passes.
    pub diagnostics: Vec<Diagnostic>,
    /// Text to show after the diagnostics.
    pub(crate) evidence: String,
    summary: Summary,
    semantics: Option<Semantics<'a>>,
    pub(crate) reproducer: Reproducer<'a>,
    started: Instant,
    text_before: String,
}

impl<'a> Watcher<'a> {
    pub fn new(flags: &'a WatchFlags) -> Self {
        let (print_options, diagnostics, evidence, summary, text_before) = Default::default();
        let (checks, semantics, started) = (None, None, Instant::now());
        Self {
            flags,
            checks,
            print_options,
            diagnostics,
            evidence,
            summary,
            semantics,
            reproducer: Reproducer::new(flags.crash_reproducer.as_deref()),
            started,
            text_before,
        }
    }

    pub(crate) fn checking(self, checks: &'a CheckFlags, print_options: PrintOptions) -> Self {
        Self { checks: Some(checks), print_options, ..self }
    }

    /// Says how to get the text of the module that the passes start on, should one crash.
    pub fn start_on(&mut self, input: impl Fn() -> Option<String> + 'a) {
        self.reproducer.start_on(Box::new(input));
    }

    /// Starts on a verified module.
    pub(crate) fn begin(&mut self, module: &Module) -> Result<(), Diagnostic> {
        if let Some(checks) = self.checks.filter(|checks| checks.check_semantics) {
            self.semantics = Some(Semantics::new(checks, &module.ir, module.root)?);
        }
        Ok(())
    }

    /// Does a part of the work that is no pass, such as "(read)", and notes its time.
    pub fn timed<T>(&mut self, phase: &'static str, work: impl FnOnce() -> T) -> T {
        log::info!("{}", phase.trim_matches(['(', ')']));
        let start = Instant::now();
        let result = work();
        self.summary.add_time(phase, start.elapsed());
        result
    }

    pub fn add_time(&mut self, phase: &'static str, time: Duration) {
        self.summary.add_time(phase, time);
    }

    pub fn print_summaries(&self) {
        if self.flags.stats {
            write_stderr(self.summary.stats());
        }
        if self.flags.timing {
            write_stderr(self.summary.timing());
        }
    }

    fn wants_changes(&self) -> bool {
        self.flags.print_changed.is_some()
            || self.flags.print_ir_after_change
            || self.semantics.is_some()
    }

    fn dump(&self, when: &str, chosen: &[String], pass: &Pass, ir: &Ir, op: Op) {
        if chosen.iter().any(|name| name == "all" || name == pass.name) {
            write_stderr(banner(when, pass, ir, op) + &self.text(ir, op));
        }
    }

    /// Invalid IR is printed in the generic form, which assumes nothing of it.
    fn text(&self, ir: &Ir, op: Op) -> String {
        let options = self.print_options;
        print(ir, op, if verify(ir, op).is_ok() { options } else { options.generic(true) })
    }

    /// Shows what the pass changed, and returns the new text unless that is nothing.
    fn show_changes(&self, pass: &Pass, ir: &Ir, op: Op) -> Option<String> {
        let text = self.wants_changes().then(|| self.text(ir, op))?;
        let is_changed = text != self.text_before;
        match self.flags.print_changed {
            None => {}
            Some(_) if !is_changed => write_stderr(banner("No change after", pass, ir, op)),
            Some(Changes::Ir) => write_stderr(banner("IR after", pass, ir, op) + &text),
            Some(Changes::Diff) => write_stderr(self.changes(pass, ir, op, &text)),
        }
        is_changed.then_some(text)
    }

    fn changes(&self, pass: &Pass, ir: &Ir, op: Op, text: &str) -> String {
        banner("Changes by", pass, ir, op) + &diff(&self.text_before, text, stderr_has_color())
    }
}

impl Observer for Watcher<'_> {
    fn before_step(&mut self, step: &dyn Display, module: &Module) {
        self.reproducer.before_step(step.to_string(), module);
    }

    fn after_step(&mut self, error: Option<&Diagnostic>) {
        self.reproducer.after_step(error);
    }

    fn before(&mut self, pass: &'static Pass, ir: &mut Ir, op: Op) {
        self.reproducer.running = Some(pass.name);
        self.dump("IR before", &self.flags.print_ir_before, pass, ir, op);
        if self.wants_changes() {
            self.text_before = self.text(ir, op);
        }
        if self.flags.trace_rewrites {
            write_stderr(banner("Rewrites by", pass, ir, op));
            ir.push_observer(trace::print_event);
        }
        self.started = Instant::now();
    }

    fn after(&mut self, pass: &'static Pass, ir: &mut Ir, op: Op) -> Result<(), Diagnostic> {
        self.summary.add_time(pass.name, self.started.elapsed());
        if self.flags.trace_rewrites {
            ir.pop_observer();
        }
        let changed = self.show_changes(pass, ir, op);
        if changed.is_some() || !self.flags.print_ir_after_change {
            self.dump("IR after", &self.flags.print_ir_after, pass, ir, op);
        }
        if self.checks.is_some_and(|checks| checks.verify_each) || self.semantics.is_some() {
            let blame = format!("the IR was valid until the pass '{}'", pass.name);
            verify(ir, op).map_err(|mut errors| errors.remove(0).with_note(Loc::UNKNOWN, blame))?;
        }
        if let (Some(semantics), Some(text)) = (&mut self.semantics, changed) {
            let verdict = semantics.check(pass, ir, op);
            let warning =
                verdict.inspect_err(|_| self.evidence = self.changes(pass, ir, op, &text))?;
            self.diagnostics.extend(warning);
        }
        Ok(())
    }

    fn report(&mut self, pass: &'static Pass, report: Report) {
        match report {
            Report::Count(what, amount) => self.summary.add_count(pass.name, what, amount),
            Report::Diagnostic(diagnostic) => self.diagnostics.push(diagnostic),
            Report::Line(line) => write_stderr(line + "\n"),
            _ => {}
        }
    }
}

/// A comment, so that a dump can be read back as IR.
fn banner(when: &str, pass: &Pass, ir: &Ir, op: Op) -> String {
    let function = op.symbol_name(ir).filter(|_| op.has(ir, Traits::FUNCTION));
    let place =
        function.map(|name| format!(" on {}", oxide_ir::Attr::symbol(name))).unwrap_or_default();
    format!("// *** {when} {}{place} ***\n", pass.name)
}

//! The messages: which directive failed, where the search was, and what came nearest.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::Range;

use crate::checks::Check;
use crate::directive::Kind;
use crate::options::{DumpFilter, DumpInput};
use crate::text::Text;
use crate::variables::Values;
use crate::{Fault, Options, Verdict};

/// Longer lines are cut in messages.
const SHOWN_WIDTH: usize = 400;

/// How far past the start of a failed search the nearest match is sought.
const NEAREST_MATCH_BYTES: usize = 1 << 20;

pub(crate) struct Reporter<'a> {
    check_file: &'a Text<'a>,
    input: &'a Text<'a>,
    options: &'a Options,
    messages: String,
    /// The input's lines that errors name.
    marked: BTreeSet<usize>,
    matched: BTreeSet<usize>,
}

impl<'a> Reporter<'a> {
    pub(crate) fn new(check_file: &'a Text, input: &'a Text, options: &'a Options) -> Self {
        let (marked, matched) = Default::default();
        Self { check_file, input, options, messages: String::new(), marked, matched }
    }

    pub(crate) fn fault(&mut self, fault: Fault) -> Verdict {
        self.message(self.check_file, fault.offset, "error", &fault.message);
        fault.verdict
    }

    pub(crate) fn warning(&mut self, fault: Fault) {
        self.message(self.check_file, fault.offset, "warning", &fault.message);
    }

    pub(crate) fn check_error(&mut self, check: &Check, what: &str) {
        self.message(self.check_file, check.offset, "error", &format!("{}: {what}", check.name));
    }

    pub(crate) fn matched(&mut self, check: &Check, offset: usize) {
        if self.options.verbose > 0 {
            self.message(
                self.check_file,
                check.offset,
                "remark",
                &format!("{}: matched", check.name),
            );
            self.message(self.input, Some(offset), "note", "found here");
            self.matched.insert(self.input.line_at(offset));
        }
    }

    pub(crate) fn bad_match(&mut self, check: &Check, what: &str, offset: usize) {
        self.check_error(check, what);
        self.note(offset, "found here");
    }

    pub(crate) fn not_found(
        &mut self,
        check: &Check,
        what: &str,
        searched: Range<usize>,
        values: &Values,
    ) {
        self.check_error(check, what);
        let blanks =
            self.input.bytes[searched.clone()].iter().take_while(|byte| byte.is_ascii_whitespace());
        let start = Some(searched.start + blanks.count()).filter(|&start| start < searched.end);
        self.note(start.unwrap_or(searched.start), "the search started here");
        if searched.end < self.input.bytes.len() {
            self.note(searched.end, "and ended at this label");
        }
        for (written, value) in check.pattern.substitutions(values) {
            self.message(self.input, None, "note", &format!("{written} is {value:?}"));
        }
        let line = match check.kind {
            Kind::Next | Kind::Same | Kind::Empty => self.wanted_line(check, searched.start),
            _ => self.nearest_line(&check.pattern.fixed_texts(values), searched.clone()),
        };
        if let Some(line) = line {
            self.diff(check, line, searched, values);
        }
    }

    pub(crate) fn on_wrong_line(
        &mut self,
        check: &Check,
        previous_end: usize,
        found: usize,
        values: &Values,
    ) {
        let wanted = if check.kind == Kind::Same { "the line of" } else { "the line after" };
        self.bad_match(check, &format!("the match is not on {wanted} the previous match"), found);
        self.note(previous_end, "the previous match ended here");
        if let Some(line) = self.wanted_line(check, previous_end) {
            self.diff(check, line, previous_end..self.input.bytes.len(), values);
        }
    }

    fn wanted_line(&self, check: &Check, previous_end: usize) -> Option<usize> {
        let line = self.input.line_at(previous_end) + usize::from(check.kind != Kind::Same);
        (line <= self.input.line_count()).then_some(line)
    }

    /// The first line that holds the most of the pairs of bytes in `texts`, if it holds a third.
    fn nearest_line(&self, texts: &[String], searched: Range<usize>) -> Option<usize> {
        let pairs_of = |bytes: &[u8]| {
            let folded = bytes.to_ascii_lowercase();
            folded.windows(2).map(|pair| [pair[0], pair[1]]).collect::<BTreeSet<_>>()
        };
        let wanted: BTreeSet<_> = texts.iter().flat_map(|text| pairs_of(text.as_bytes())).collect();
        let end = searched.end.min(searched.start + NEAREST_MATCH_BYTES);
        let lines = self.input.bytes[searched.start..end].split(|&byte| byte == b'\n');
        let mut first_by_score = BTreeMap::new();
        for (line, text) in (self.input.line_at(searched.start)..).zip(lines) {
            first_by_score.entry(pairs_of(text).intersection(&wanted).count()).or_insert(line);
        }
        let (score, line) = first_by_score.pop_last()?;
        (score > 0 && 3 * score >= wanted.len()).then_some(line)
    }

    fn diff(&mut self, check: &Check, line: usize, searched: Range<usize>, values: &Values) {
        let whole = self.input.line_range(line);
        let start = whole.start.max(searched.start).min(whole.end);
        let actual = String::from_utf8_lossy(
            &self.input.bytes[start..whole.end.min(searched.end).max(start)],
        );
        let actual = if self.options.strict_whitespace { &actual } else { actual.trim() };
        let as_line = |text: &str| shown(text) + "\n";
        let expected = check.pattern.expected(values);
        let diff = oxide_cli::diff(&as_line(&expected), &as_line(actual), self.options.color);
        if let Some((_hunk_header, lines)) = diff.split_once('\n') {
            let name = self.input.name;
            let _ = write!(
                self.messages,
                "{name}:{line}: note: expected (-), and the nearest match (+)\n{lines}"
            );
            self.marked.insert(line);
        }
    }

    fn note(&mut self, input_offset: usize, what: &str) {
        self.marked.insert(self.input.line_at(input_offset).min(self.input.line_count()));
        self.message(self.input, Some(input_offset), "note", what);
    }

    fn message(&mut self, text: &Text, offset: Option<usize>, severity: &str, what: &str) {
        let what = shown(what);
        let Some(offset) = offset else {
            let _ = writeln!(self.messages, "{severity}: {what}");
            return;
        };
        let (line, before) = (text.line_at(offset), text.written_before(offset));
        let column = before.chars().count();
        let hidden = if column > SHOWN_WIDTH / 2 { column - SHOWN_WIDTH / 4 } else { 0 };
        let source: String = text.written_line(line).chars().skip(hidden).collect();
        let indent: String =
            before.chars().skip(hidden).map(|c| if c == '\t' { c } else { ' ' }).collect();
        let (name, column, source) = (text.name, column + 1, shown(&source));
        let _ = writeln!(
            self.messages,
            "{name}:{line}:{column}: {severity}: {what}\n{source}\n{indent}^"
        );
    }

    pub(crate) fn finish(mut self) -> String {
        let when = *self.options.dump_input.iter().max().unwrap_or(&DumpInput::Fail);
        let default = if when == DumpInput::Always { DumpFilter::All } else { DumpFilter::Error };
        if when == DumpInput::Always || (when == DumpInput::Fail && !self.marked.is_empty()) {
            self.dump_input(*self.options.dump_input_filter.iter().max().unwrap_or(&default));
        }
        self.messages
    }

    fn dump_input(&mut self, filter: DumpFilter) {
        let context = *self.options.dump_input_context.iter().max().unwrap_or(&5);
        let is_near = |lines: &BTreeSet<usize>, line: usize| {
            lines
                .range(line.saturating_sub(context)..=line.saturating_add(context))
                .next()
                .is_some()
        };
        let _ = writeln!(self.messages, "\nThe input was:");
        let mut is_in_gap = false;
        for line in 1..=self.input.line_count() {
            let is_shown = match filter {
                DumpFilter::All => true,
                DumpFilter::Annotation => {
                    is_near(&self.marked, line) || is_near(&self.matched, line)
                }
                DumpFilter::Error => is_near(&self.marked, line),
            };
            if is_shown {
                let mark = if self.marked.contains(&line) { '>' } else { ' ' };
                let _ = writeln!(
                    self.messages,
                    "{mark}{line:5} | {}",
                    shown(&self.input.written_line(line))
                );
            } else if !is_in_gap {
                self.messages += "   ...\n";
            }
            is_in_gap = !is_shown;
        }
    }
}

/// Text that is fit for a terminal: of bounded length, and with its control characters escaped.
fn shown(text: &str) -> String {
    let mut result = String::new();
    for (index, character) in text.chars().enumerate() {
        match character {
            _ if index == SHOWN_WIDTH => return result + "...",
            _ if character.is_control() && character != '\t' => {
                result.extend(character.escape_default())
            }
            _ => result.push(character),
        }
    }
    result
}

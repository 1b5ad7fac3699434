//! `--verify-diagnostics`: compares the diagnostics with the comments that expect them.
//!
//! A comment holds `expected-KIND[-re] [@+N | @-N | @above | @below | @unknown] {{text}}`.

use crate::flags::Verify;
use oxide_ir::{Diagnostic, Loc};
use oxide_parser::Source;
use regex::Regex;
use std::collections::BTreeMap;
use std::sync::LazyLock;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    let place = r"(?:@ *([+-][0-9]+|above|below|unknown))?";
    let pattern = [r"expected-(error|warning|remark|note)(-re)? *", place, r" *\{\{(.*)\}\}\s*$"];
    Regex::new(&pattern.concat()).expect("the pattern is valid")
});

struct Expectation<'a> {
    comment: Loc,
    kind: &'a str,
    text: &'a str,
    pattern: Option<Regex>,
    is_met: bool,
}

/// By the line that they name; `None` is an unknown location.
type Expectations<'a> = BTreeMap<Option<i64>, Vec<Expectation<'a>>>;

/// An error for each expected diagnostic that is missing and each that was not expected.
///
/// A note may be expected, but need not be.
pub(crate) fn mismatches(
    source: &Source,
    diagnostics: &[Diagnostic],
    which: Verify,
) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut expected = read(source, &mut errors);
    let mut meet = |kind: &str, loc: Loc, message: &str| {
        let line = loc.position().map(|at| i64::from(at.line));
        let is_here = loc.position().is_none_or(|at| at.file == source.name());
        let here = expected.get_mut(&line).filter(|_| is_here).into_iter().flatten();
        let fitting = here.filter(|one| one.kind == kind && one.accepts(message));
        fitting.min_by_key(|one| one.is_met).map(|one| one.is_met = true).is_some()
    };
    for Diagnostic { severity, loc, message, notes, .. } in diagnostics {
        if !meet(&severity.to_string(), *loc, message) && which == Verify::All {
            errors.push(Diagnostic::error(*loc, format!("unexpected {severity}: {message}")));
        }
        for (at, note) in notes {
            meet("note", if *at == Loc::UNKNOWN { *loc } else { *at }, note);
        }
    }
    for Expectation { comment, kind, text, .. } in
        expected.values().flatten().filter(|one| !one.is_met)
    {
        errors.push(Diagnostic::error(
            *comment,
            format!("expected {kind} \"{text}\" was not produced"),
        ));
    }
    errors
}

fn read<'a>(source: &'a Source, errors: &mut Vec<Diagnostic>) -> Expectations<'a> {
    let mut expected = Expectations::new();
    let (mut last_code, mut waiting) = (None, Vec::new());
    for (number, line) in (source.first_line()..).zip(source.text().lines()) {
        let here = i64::from(number);
        let Some(found) = line.contains("expected-").then(|| COMMENT.captures(line)).flatten()
        else {
            last_code = Some(here);
            if !waiting.is_empty() {
                expected.entry(last_code).or_default().append(&mut waiting);
            }
            continue;
        };
        let part = |index| found.get(index).map_or("", |part| part.as_str());
        let comment = Loc::file(source.name(), number, found.get_match().start() as u32 + 1);
        let pattern = match (!part(2).is_empty()).then(|| pattern(part(4))).transpose() {
            Ok(pattern) => pattern,
            Err(message) => {
                errors.push(Diagnostic::error(comment, message));
                continue;
            }
        };
        let one = Expectation { comment, kind: part(1), text: part(4), pattern, is_met: false };
        let line = match part(3) {
            "below" => {
                waiting.push(one);
                continue;
            }
            "" => Some(here),
            "above" => last_code.or(Some(0)),
            "unknown" => None,
            offset => Some(offset.parse().map_or(0, |offset| here.saturating_add(offset))),
        };
        expected.entry(line).or_default().push(one);
    }
    expected.entry(Some(0)).or_default().append(&mut waiting);
    expected
}

/// Plain text, with regular expressions between `{{` and `}}`.
fn pattern(mut text: &str) -> Result<Regex, String> {
    let mut pattern = String::new();
    while let Some((plain, rest)) = text.split_once("{{") {
        let inner;
        (inner, text) = rest.split_once("}}").ok_or("this '{{' has no closing '}}'")?;
        pattern += &format!("{}(?:{inner})", regex::escape(plain));
    }
    Regex::new(&(pattern + &regex::escape(text))).map_err(|error| format!("invalid regex: {error}"))
}

impl Expectation<'_> {
    fn accepts(&self, message: &str) -> bool {
        self.pattern.as_ref().map_or_else(|| message.contains(self.text), |re| re.is_match(message))
    }
}

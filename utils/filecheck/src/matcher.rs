//! Where in the input each kind of directive may match.
//!
//! Labels are found first, and cut the input into regions that are checked apart. Within a region each
//! step starts where the last one ended.

use std::ops::Range;
use std::rc::Rc;

use crate::checks::{Check, Checks, Step};
use crate::directive::Kind;
use crate::regex::Haystack;
use crate::report::Reporter;
use crate::text::Text;
use crate::variables::Values;
use crate::{Options, Verdict};

/// A failure that the reporter has been told of.
struct Reported;

type Result<T = ()> = std::result::Result<T, Reported>;

pub(crate) fn run(
    checks: Checks,
    input: &Text,
    options: &Options,
    reporter: &mut Reporter,
) -> Verdict {
    let Checks { steps, values } = checks;
    let input = Haystack::new(&input.bytes, options.ignore_case);
    let mut rest = 0..input.bytes.len();
    let mut matcher = Matcher { input, values, options, reporter };
    let mut verdict = Verdict::Match;
    for (index, steps) in steps.split_inclusive(|step| label(step).is_some()).enumerate() {
        let mut region = rest.clone();
        if let Some(label) = steps.last().and_then(label) {
            let Ok(found) = matcher.expect(label, rest.clone()) else { return Verdict::Mismatch };
            (region.end, rest.start) = (found.end, found.end);
        }
        if index > 0 && options.enable_var_scope {
            matcher.values.forget_locals();
        }
        if steps
            .iter()
            .try_fold(region.start, |start, step| matcher.step(step, start..region.end))
            .is_err()
        {
            verdict = Verdict::Mismatch;
        }
    }
    verdict
}

fn label(step: &Step) -> Option<&Check> {
    step.ordered.as_ref().filter(|check| check.kind == Kind::Label)
}

struct Matcher<'a, 'texts> {
    input: Haystack<'a>,
    values: Values,
    options: &'a Options,
    reporter: &'a mut Reporter<'texts>,
}

impl Matcher<'_, '_> {
    /// Returns where the step's match ends.
    fn step(&mut self, step: &Step, mut range: Range<usize>) -> Result<usize> {
        let mut excluded: &[Rc<Check>] = &[];
        for group in step.unordered.chunk_by(|a, b| a.kind == b.kind) {
            if group[0].kind == Kind::Not {
                excluded = group;
                continue;
            }
            let found = self.in_any_order(group, range.clone())?;
            self.exclude(std::mem::take(&mut excluded), range.start..found.start)?;
            range.start = found.end;
        }
        let found = match &step.ordered {
            Some(check) => self.in_order(check, range.clone())?,
            None => range.end..range.end,
        };
        self.exclude(excluded, range.start..found.start)?;
        Ok(found.end)
    }

    fn in_order(&mut self, check: &Check, range: Range<usize>) -> Result<Range<usize>> {
        let mut found = self.expect(check, range.clone())?;
        let wanted_line_breaks = match check.kind {
            Kind::Plain(count) => return self.repeat(check, count, found, range.end),
            Kind::Same => Some(0),
            Kind::Next => Some(1),
            Kind::Empty => {
                found.start += 1;
                Some(1)
            }
            Kind::Label | Kind::Dag | Kind::Not => None,
        };
        if let Some(wanted) = wanted_line_breaks
            && count_line_breaks(&self.input.bytes[range.start..found.start]) != wanted
        {
            self.reporter.on_wrong_line(check, range.start, found.start, &self.values);
            return Err(Reported);
        }
        self.reporter.matched(check, found.start);
        Ok(found)
    }

    fn repeat(
        &mut self,
        check: &Check,
        count: usize,
        first: Range<usize>,
        end: usize,
    ) -> Result<Range<usize>> {
        self.reporter.matched(check, first.start);
        let mut all = first;
        for done in 1..count {
            let Some(found) = self.find(check, all.end..end)? else {
                let what = format!("found only {done} of {count} matches");
                self.reporter.not_found(check, &what, all.end..end, &self.values);
                return Err(Reported);
            };
            if found.end == all.end {
                // An empty match here is all that the remaining turns would find.
                break;
            }
            self.reporter.matched(check, found.start);
            all.end = found.end;
        }
        Ok(all)
    }

    /// Matches a group of DAGs, each at its first place that no earlier one has taken. Returns their span.
    fn in_any_order(&mut self, group: &[Rc<Check>], range: Range<usize>) -> Result<Range<usize>> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for check in group {
            let mut found = self.expect(check, range.clone())?;
            let mut place = 0;
            while !self.options.allow_deprecated_dag_overlap {
                place += taken[place..].partition_point(|other| other.end <= found.start);
                let Some(other) = taken.get(place).filter(|other| other.start < found.end) else {
                    break;
                };
                let Some(next) = self.find(check, other.end..range.end)? else {
                    let what = "every match is taken by an earlier -DAG";
                    self.reporter.bad_match(check, what, found.start);
                    return Err(Reported);
                };
                (found, place) = (next, place + 1);
            }
            self.reporter.matched(check, found.start);
            taken.insert(place, found);
        }
        let span = taken.into_iter().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        Ok(span.unwrap_or(range))
    }

    /// Reports every pattern that occurs, not only the first.
    fn exclude(&mut self, checks: &[Rc<Check>], range: Range<usize>) -> Result {
        let mut result = Ok(());
        for check in checks {
            match self.find(check, range.clone()) {
                Ok(None) => continue,
                Ok(Some(found)) => {
                    self.reporter.bad_match(check, "excluded text found in the input", found.start)
                }
                Err(Reported) => {}
            }
            result = Err(Reported);
        }
        result
    }

    fn expect(&mut self, check: &Check, range: Range<usize>) -> Result<Range<usize>> {
        self.find(check, range.clone())?.ok_or_else(|| {
            self.reporter.not_found(
                check,
                "expected text not found in the input",
                range,
                &self.values,
            );
            Reported
        })
    }

    fn find(&mut self, check: &Check, range: Range<usize>) -> Result<Option<Range<usize>>> {
        check.pattern.find(&self.input, range, &mut self.values).map_err(|message| {
            self.reporter.check_error(check, &message);
            Reported
        })
    }
}

/// As in FileCheck, a lone `\r` is a line break, and so is a pair of `\r` and `\n` in either order.
fn count_line_breaks(mut text: &[u8]) -> usize {
    let mut count = 0;
    while let Some(index) = memchr::memchr2(b'\n', b'\r', text) {
        let is_pair = matches!(text[index..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]);
        text = &text[index + 1 + usize::from(is_pair)..];
        count += 1;
    }
    count
}

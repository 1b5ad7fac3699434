//! Finding the directives in a check file, and the lines that were meant to be directives.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::cursor::{Cursor, is_blank, trim_blanks};
use crate::{Fault, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// So many matches in turn: one for `CHECK`, n for `CHECK-COUNT-n`.
    Plain(usize),
    Next,
    Same,
    Empty,
    Label,
    Dag,
    Not,
}

const SUFFIXES: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("SAME", Kind::Same),
    ("EMPTY", Kind::Empty),
    ("LABEL", Kind::Label),
    ("DAG", Kind::Dag),
    ("NOT", Kind::Not),
];

pub(crate) struct Directive<'a> {
    pub(crate) prefix: &'a str,
    /// As written, such as `CHECK-NEXT`.
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) is_literal: bool,
    /// From the colon to the end of the line.
    pub(crate) pattern: Range<usize>,
}

pub(crate) enum Finding<'a> {
    Directive(Directive<'a>),
    /// Perhaps a directive that is misspelt or lacks its colon, and perhaps prose.
    Doubt(Fault),
}

pub(crate) struct Prefixes<'a> {
    pub(crate) checks: Vec<&'a str>,
    comments: Vec<&'a str>,
    allows_missing_colon: bool,
}

impl<'a> Prefixes<'a> {
    pub(crate) fn new(options: &'a Options) -> Result<Self, Fault> {
        let given_or = |given: &'a [String], default: &[&'a str]| match given {
            [] => default.to_vec(),
            _ => given.iter().map(String::as_str).collect(),
        };
        let checks = given_or(&options.check_prefixes, &["CHECK"]);
        let comments = given_or(&options.comment_prefixes, &["COM", "RUN"]);
        let mut seen = BTreeSet::new();
        for prefix in checks.iter().chain(&comments) {
            if prefix.is_empty() || !prefix.bytes().all(is_word_byte) {
                return Err(Fault::new(format!(
                    "the prefix {prefix:?} must be letters, digits, `-` and `_`"
                )));
            }
            if !seen.insert(prefix) {
                return Err(Fault::new(format!(
                    "{prefix} is given twice among check and comment prefixes"
                )));
            }
        }
        Ok(Self { checks, comments, allows_missing_colon: options.allow_missing_colon })
    }

    /// The first directive on each line.
    pub(crate) fn scan(&self, text: &[u8]) -> Result<Vec<Finding<'a>>, Fault> {
        let mut findings = Vec::new();
        let lines = text.split(|&byte| matches!(byte, b'\n' | b'\r'));
        let mentions_prefix = |line: &&[u8]| line.windows(6).any(|word| word == b"prefix");
        let declared = lines.clone().filter(mentions_prefix);
        let declared: BTreeSet<&[u8]> =
            declared.flat_map(|line| line.split(|&byte| !is_word_byte(byte))).collect();
        let mut start = 0;
        for line in lines {
            let finding = self.scan_line(line, start)?;
            findings.extend(finding.or_else(|| self.misspelling(line, start, &declared)));
            start += line.len() + 1;
        }
        Ok(findings)
    }

    /// A word that opens a line or a comment, has a colon, and is one slip away from a directive.
    /// `declared` has the words of the lines that may name the prefixes of other runs.
    fn misspelling(
        &self,
        line: &[u8],
        line_start: usize,
        declared: &BTreeSet<&[u8]>,
    ) -> Option<Finding<'a>> {
        let colons = (0..line.len()).filter(|&at| line[at] == b':');
        let mut words = colons.map(|colon| {
            let len = line[..colon].iter().rev().take_while(|&&byte| is_word_byte(byte)).count();
            (colon - len, str::from_utf8(&line[colon - len..colon]).unwrap_or_default())
        });
        let is_comment = |&(_, word): &(usize, &str)| self.comments.contains(&word);
        let (start, word) = words
            .find(|word| is_comment(word) || takes_directives_place(&line[..word.0]))
            .filter(|word| !is_comment(word))?;
        let stem = word.rsplit_once('-').map_or(word, |(stem, _)| stem);
        let is_other =
            |name: &str| declared.contains(name.as_bytes()) && !self.checks.contains(&name);
        if is_other(word) || is_other(stem) {
            return None;
        }
        let meant = self.checks.iter().find_map(|prefix| nearest_directive(word, prefix))?;
        let message =
            format!("{word} is no directive, so it checks nothing; did you mean {meant}?");
        Some(Finding::Doubt(Fault::at(line_start + start, message)))
    }

    fn scan_line(&self, line: &[u8], line_start: usize) -> Result<Option<Finding<'a>>, Fault> {
        let mut without_colon = None;
        for start in (0..line.len()).filter(|&index| index == 0 || !is_word_byte(line[index - 1])) {
            let all = self.checks.iter().chain(&self.comments);
            let here = all.filter(|prefix| line[start..].starts_with(prefix.as_bytes()));
            let Some(&prefix) = here.max_by_key(|prefix| prefix.len()) else { continue };
            let mut rest = Cursor(&line[start + prefix.len()..]);
            if self.comments.contains(&prefix) {
                if rest.eat(":") {
                    break;
                }
                continue;
            }
            let offset = line_start + start;
            let suffix = Suffix::read(&mut rest).map_err(|message| Fault::at(offset, message))?;
            let Some(Suffix { kind, is_literal, is_misspelt }) = suffix else { continue };
            let name =
                String::from_utf8_lossy(&line[start..line.len() - rest.0.len()]).into_owned();
            if !rest.eat(":") {
                if without_colon.is_none() && !is_misspelt {
                    let fault = Fault::at(
                        offset,
                        format!(
                            "{name} lacks its colon, so it checks nothing; if it is prose, put COM: ahead of it"
                        ),
                    );
                    without_colon =
                        intent(&line[..start], &name, prefix, rest).map(|intent| (intent, fault));
                }
                continue;
            }
            if is_misspelt {
                return Err(Fault::at(
                    offset,
                    format!("misspelt directive {name}: write `-` for `_`"),
                ));
            }
            let line_end = line_start + line.len();
            let pattern = line_end - rest.0.len()..line_end;
            return Ok(Some(Finding::Directive(Directive {
                prefix,
                name,
                kind,
                is_literal,
                pattern,
            })));
        }
        match without_colon {
            Some((Intent::Directive, fault)) if !self.allows_missing_colon => Err(fault),
            Some((_, fault)) => Ok(Some(Finding::Doubt(fault))),
            None => Ok(None),
        }
    }
}

/// The directive that `word` is in another case, or but for one letter or a swap of two.
fn nearest_directive(word: &str, prefix: &str) -> Option<String> {
    let count = word.rsplit_once('-').filter(|(_, digits)| digits.parse::<u32>().is_ok());
    let suffixes = SUFFIXES.iter().map(|(suffix, _)| format!("-{suffix}"));
    let suffixes = suffixes.chain(count.map(|(_, digits)| format!("-COUNT-{digits}")));
    let upper = word.to_ascii_uppercase();
    let rest = upper.strip_prefix(&prefix.to_ascii_uppercase());
    // Other prefixes are often a letter apart, as SM80 and SM90 are, or a word of prose but for the case.
    let is_default = prefix == "CHECK";
    let is_near = |suffix: &String| match rest {
        Some(rest) if suffix.is_empty() => {
            rest.is_empty() && (is_default || word[1..] != word[1..].to_ascii_lowercase())
        }
        Some(rest) => strsim::damerau_levenshtein(rest, suffix) <= 1,
        None => {
            is_default
                && word == upper
                && strsim::damerau_levenshtein(word, &format!("{prefix}{suffix}")) <= 1
        }
    };
    let meant = suffixes.chain([String::new()]).find(is_near)?;
    Some(format!("{prefix}{meant}"))
}

/// What stands between a prefix and its colon.
struct Suffix {
    kind: Kind,
    is_literal: bool,
    is_misspelt: bool,
}

impl Suffix {
    fn read(rest: &mut Cursor) -> Result<Option<Self>, &'static str> {
        let is_misspelt = rest.eat("_");
        let kind = if !is_misspelt && !rest.eat("-") {
            Kind::Plain(1)
        } else if rest.eat("COUNT-") {
            let count = rest.take_number().filter(|count| (1..=i32::MAX as usize).contains(count));
            let count = count.filter(|_| matches!(rest.peek(), Some(b':' | b'{')));
            Kind::Plain(count.ok_or("-COUNT- takes a number from 1 up, and then a colon")?)
        } else if is_combined_with_not(*rest) {
            return Err("-NOT cannot be combined with another suffix");
        } else if let Some(&(_, kind)) = SUFFIXES.iter().find(|(suffix, _)| rest.eat(suffix)) {
            kind
        } else {
            return Ok(None);
        };
        let is_literal = rest.eat("{");
        let is_well_formed = !is_literal || read_modifiers(rest);
        Ok(is_well_formed.then_some(Self { kind, is_literal, is_misspelt }))
    }
}

fn is_combined_with_not(rest: Cursor) -> bool {
    let spellings = |other| [format!("{other}-NOT:"), format!("NOT-{other}:")];
    ["DAG", "NEXT", "SAME", "EMPTY"]
        .into_iter()
        .flat_map(spellings)
        .any(|both| rest.starts_with(&both))
}

fn read_modifiers(rest: &mut Cursor) -> bool {
    while rest.skip_blanks().eat("LITERAL") {
        if !rest.skip_blanks().eat(",") {
            return rest.eat("}");
        }
    }
    false
}

enum Intent {
    Directive,
    Unsure,
}

/// Whether a directive's name that has no colon after it was meant as a directive. A prefix
/// such as `PTX` can open a sentence too.
fn intent(before: &[u8], name: &str, prefix: &str, after: Cursor) -> Option<Intent> {
    let ends_name = after.peek().is_none_or(|byte| is_blank(byte) || byte == b';');
    if !takes_directives_place(before) || !ends_name {
        return None;
    }
    let after = trim_blanks(after.0);
    let is_word =
        |word: &&[u8]| word.iter().all(|b| b.is_ascii_alphabetic() || b"'`,.:-".contains(b));
    let is_prose = after.split(|&byte| is_blank(byte)).take(3).filter(is_word).count() == 3;
    if name != prefix || after.starts_with(b":") {
        Some(Intent::Directive)
    } else if after.is_empty() {
        None
    } else if prefix.starts_with("CHECK") || (opens_comment(before) && !is_prose) {
        Some(Intent::Directive)
    } else {
        Some(Intent::Unsure)
    }
}

/// Whether a word that follows `before` is first on its line, or first in a comment.
fn takes_directives_place(before: &[u8]) -> bool {
    opens_comment(before) || before.iter().all(|byte| b" \t/*!-<".contains(byte))
}

fn opens_comment(before: &[u8]) -> bool {
    [&b"//"[..], b"/*", b";", b"#"].iter().any(|mark| before.trim_ascii_end().ends_with(mark))
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

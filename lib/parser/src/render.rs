//! Diagnostics as a person reads them: `file:line:column`, the message and the source line.

use crate::Source;
use codespan_reporting::diagnostic::{self as codespan, Label};
use codespan_reporting::files::{self, Files};
use codespan_reporting::term::{self, Config, termcolor};
use oxide_ir::{Diagnostic, Loc, Position, Severity};
use std::ops::Range;

/// A line is cut to this many bytes on either side of the place.
const CONTEXT: usize = 200;
/// A location may name any file, so only one of a plausible size is read for its line.
const LARGEST_FILE: u64 = 64 << 20;

/// Renders `diagnostics`. A file that is not among `sources` is read from disk, if it is there.
pub fn render(diagnostics: &[Diagnostic], sources: &[&Source], colour: bool) -> String {
    let mut sources: Vec<Source> = sources.iter().map(|&source| source.clone()).collect();
    let mut out = if colour { termcolor::Buffer::ansi() } else { termcolor::Buffer::no_color() };
    for diagnostic in diagnostics {
        let severity = match diagnostic.severity {
            Severity::Error => codespan::Severity::Error,
            Severity::Warning => codespan::Severity::Warning,
            _ => codespan::Severity::Note,
        };
        let prefix = if diagnostic.severity == Severity::Remark { "remark: " } else { "" };
        let message = format!("{prefix}{}", diagnostic.message);
        emit(&mut out, &mut sources, severity, diagnostic.loc, &message);
        for (loc, note) in &diagnostic.notes {
            emit(&mut out, &mut sources, codespan::Severity::Note, *loc, note);
        }
    }
    String::from_utf8_lossy(out.as_slice()).into_owned()
}

fn emit(
    out: &mut termcolor::Buffer,
    sources: &mut Vec<Source>,
    severity: codespan::Severity,
    loc: Loc,
    message: &str,
) {
    let position = loc.position();
    let excerpt = position.and_then(|position| Excerpt::find(sources, position));
    let diagnostic = codespan::Diagnostic::new(severity).with_message(message);
    let diagnostic = match (&excerpt, position) {
        (Some(excerpt), _) => diagnostic.with_label(Label::primary((), excerpt.token.clone())),
        (None, Some(position)) => diagnostic.with_message(format!("{position}: {message}")),
        (None, None) => diagnostic,
    };
    // Writing to memory cannot fail, and an excerpt answers every query.
    let _ = term::emit_to_write_style(
        out,
        &Config::default(),
        &excerpt.unwrap_or_default(),
        &diagnostic,
    );
}

/// The part of one line that a diagnostic shows, posing as a file.
#[derive(Default)]
struct Excerpt {
    file: &'static str,
    line: usize,
    column: usize,
    text: String,
    token: Range<usize>,
}

impl Excerpt {
    fn find(sources: &mut Vec<Source>, position: Position) -> Option<Self> {
        let Position { file, line, column } = position;
        if !sources.iter().any(|source| source.name() == file) {
            std::fs::metadata(file)
                .ok()
                .filter(|about| about.is_file() && about.len() <= LARGEST_FILE)?;
            sources.push(Source::new(file, std::fs::read_to_string(file).ok()?));
        }
        let text = sources.iter().find(|source| source.name() == file)?.line(line)?;
        let skipped = (column as usize).saturating_sub(1);
        let at = match file.ends_with(".rs") {
            true => text.char_indices().nth(skipped).map_or(text.len(), |(offset, _)| offset),
            false => text.floor_char_boundary(skipped),
        };
        let start = text.floor_char_boundary(at.saturating_sub(CONTEXT));
        let rest = &text[at..text.floor_char_boundary(at + CONTEXT)];
        let is_in_token = |c: char| c.is_alphanumeric() || "_.%@^!#\"".contains(c);
        let len = rest.find(|c| !is_in_token(c)).unwrap_or(rest.len());
        let printable = |part: &str| part.replace(|c: char| c.is_ascii_control() && c != '\t', " ");
        let text = printable(&text[start..at]) + &printable(rest);
        let token = at - start..at - start + len;
        Some(Self { file, line: line as usize, column: column as usize, text, token })
    }
}

impl<'a> Files<'a> for Excerpt {
    type FileId = ();
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, (): ()) -> Result<&'a str, files::Error> {
        Ok(self.file)
    }

    fn source(&'a self, (): ()) -> Result<&'a str, files::Error> {
        Ok(&self.text)
    }

    fn line_index(&'a self, (): (), _: usize) -> Result<usize, files::Error> {
        Ok(0)
    }

    fn line_number(&'a self, (): (), _: usize) -> Result<usize, files::Error> {
        Ok(self.line)
    }

    fn column_number(&'a self, (): (), _: usize, _: usize) -> Result<usize, files::Error> {
        Ok(self.column)
    }

    fn line_range(&'a self, (): (), _: usize) -> Result<Range<usize>, files::Error> {
        Ok(0..self.text.len())
    }
}

//! An open file, as it was last checked.

use crate::checker::{Checker, Finding, Place};
use crate::outline::Outline;
use crate::text::Text;
use lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Uri};
use oxide_ir::Registry;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

pub(crate) struct Document<'a> {
    pub uri: Uri,
    pub version: i32,
    pub text: Text,
    pub registry: &'a Registry,
    /// Whether the text has changed since the rest was made.
    pub is_stale: bool,
    /// The types of the values that are named at each offset.
    types: HashMap<usize, Vec<String>>,
    outline: OnceCell<Outline>,
}

impl<'a> Document<'a> {
    pub(crate) fn new(uri: Uri, version: i32, text: String, registry: &'a Registry) -> Self {
        let (text, (types, outline)) = (Text::new(text), Default::default());
        Self { uri, version, text, registry, is_stale: true, types, outline }
    }

    pub(crate) fn check(&mut self, checker: &mut Checker) -> Vec<Diagnostic> {
        let findings = checker.check(&self.text.plain());
        let values = findings.values.into_iter();
        self.types = values.map(|(place, types)| (self.text.offset_of(place), types)).collect();
        (self.outline, self.is_stale) = (OnceCell::new(), false);
        findings.errors.into_iter().map(|finding| self.diagnostic(finding)).collect()
    }

    pub(crate) fn outline(&self) -> &Outline {
        let is_definition = |offset| self.types.contains_key(&offset);
        self.outline.get_or_init(|| Outline::new(&self.text.plain(), self.registry, &is_definition))
    }

    /// One for each value that this definition names, if its op could be read.
    pub(crate) fn types(&self, definition: usize) -> Option<&[String]> {
        self.types.get(&self.outline().names[definition].span.start).map(Vec::as_slice)
    }

    pub(crate) fn location(&self, span: &Range<usize>) -> Location {
        Location::new(self.uri.clone(), self.text.range(span))
    }

    fn diagnostic(&self, Finding { at, mut message, notes }: Finding) -> Diagnostic {
        let mut related = Vec::new();
        for (at, note) in notes {
            match at.map(|at| self.location(&self.lexeme_at(at))) {
                Some(location) => {
                    related.push(DiagnosticRelatedInformation { location, message: note })
                }
                None => message += &format!("\n{note}"),
            }
        }
        Diagnostic {
            range: self.text.range(&self.lexeme_at(at.unwrap_or_default())),
            severity: Some(DiagnosticSeverity::ERROR),
            source: Some("oxide".into()),
            message,
            related_information: Some(related),
            ..Diagnostic::default()
        }
    }

    fn lexeme_at(&self, place: Place) -> Range<usize> {
        let start = self.text.offset_of(place);
        let first = oxide_parser::lexemes(&self.text[start..]).next().map(|lexeme| lexeme.1);
        start..start + first.filter(|span| span.start == 0).map_or(0, |span| span.end)
    }
}

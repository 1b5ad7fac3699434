//! The names in a text, and which definition each one means.
//!
//! It comes from the lexemes and the braces, not from the IR, so that a text with errors has one too.

mod scan;

use oxide_ir::{OpDef, Registry};
use std::collections::HashMap;
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Outline {
    /// Definitions and uses, in the order of the text.
    pub names: Vec<Name>,
    pub ops: Vec<(Range<usize>, &'static OpDef)>,
    /// Each part of the file, and each region, in the order in which they open.
    pub scopes: Vec<Scope>,
}

pub(crate) struct Name {
    /// With its sigil, and without a result's number. For `sym_name = "f"`, the `f`.
    pub span: Range<usize>,
    pub key: Key,
    /// For a definition, the scope that sees it; for a use, the one that holds it.
    pub scope: usize,
    /// Among the outline's names. A definition is its own.
    pub definition: Option<usize>,
    /// For a symbol's definition.
    pub symbol: Option<Symbol>,
}

/// A sigil, and the name after it.
pub(crate) type Key = (char, String);

pub(crate) struct Symbol {
    pub op: &'static OpDef,
    pub start: usize,
    pub body: Option<usize>,
}

pub(crate) struct Scope {
    pub span: Range<usize>,
    pub parent: Option<usize>,
    /// The positions among the outline's names.
    pub definitions: HashMap<Key, usize>,
    /// Whether it may hold functions.
    is_table: bool,
}

impl Outline {
    /// `is_definition` says whether the parser saw a value being named at an offset.
    pub(crate) fn new(
        text: &str,
        registry: &Registry,
        is_definition: &dyn Fn(usize) -> bool,
    ) -> Self {
        let mut outline = Self::default();
        let whole = oxide_parser::Source::new("", text);
        for part in whole.split() {
            let start = part.text().as_ptr().addr() - whole.text().as_ptr().addr();
            let part = start..start + part.text().len();
            scan::scan(&mut outline, text, part, registry, is_definition);
        }
        outline.resolve(text);
        outline
    }

    fn resolve(&mut self, text: &str) {
        for (index, name) in self.names.iter().enumerate() {
            if name.definition.is_some() {
                self.scopes[name.scope].definitions.entry(name.key.clone()).or_insert(index);
            }
        }
        for index in 0..self.names.len() {
            let name = &self.names[index];
            let is_nested = name.key.0 == '@' && text[..name.span.start].trim_end().ends_with("::");
            self.names[index].definition = match name.definition {
                Some(own) => Some(own),
                None if is_nested => self.member(index),
                None => self.find(name.scope, &name.key),
            };
        }
    }

    /// What the `@b` of `@a::@b` means.
    fn member(&self, index: usize) -> Option<usize> {
        let table = self.names[index.checked_sub(1)?].definition?;
        let body = self.names[table].symbol.as_ref()?.body?;
        self.scopes[body].definitions.get(&self.names[index].key).copied()
    }

    /// `scope`, and those around it.
    pub(crate) fn enclosing(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    /// The definition that `key` would mean in `scope`.
    pub(crate) fn find(&self, scope: usize, key: &Key) -> Option<usize> {
        self.enclosing(scope).find_map(|scope| self.scopes[scope].definitions.get(key).copied())
    }

    pub(crate) fn scope_at(&self, offset: usize) -> usize {
        self.scopes.iter().rposition(|scope| touches(&scope.span, offset)).unwrap_or(0)
    }

    pub(crate) fn name_at(&self, offset: usize) -> Option<&Name> {
        let after = self.names.partition_point(|name| name.span.start <= offset);
        self.names[..after].last().filter(|name| touches(&name.span, offset))
    }

    /// The definition, and its uses.
    pub(crate) fn occurrences(&self, definition: usize) -> impl Iterator<Item = &Name> {
        self.names.iter().filter(move |name| name.definition == Some(definition))
    }
}

/// A cursor just past a word is still on it.
pub(crate) fn touches(span: &Range<usize>, offset: usize) -> bool {
    (span.start..=span.end).contains(&offset)
}

/// The key of a name as it is written, sigil first.
pub(crate) fn key_of(written: &str) -> Key {
    let mut chars = written.chars();
    (chars.next().unwrap_or_default(), chars.as_str().trim_matches('"').to_owned())
}

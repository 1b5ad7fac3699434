//! Completes ops, and the names that are in scope.

use crate::document::Document;
use lsp_types::{CompletionItem, CompletionItemKind, CompletionTextEdit, TextEdit};
use std::collections::BTreeMap;

pub(crate) const SIGILS: [char; 5] = ['%', '^', '@', '#', '!'];

/// Each label's kind and detail.
type Offers = BTreeMap<String, (CompletionItemKind, Option<String>)>;

impl Document<'_> {
    /// All that has the sigil of the word being typed. The editor narrows that down.
    pub(crate) fn completions(&self, offset: usize) -> Vec<CompletionItem> {
        let before = self.text[..offset]
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_$.".contains(c));
        let sigil = before.chars().next_back().filter(|c| SIGILS.contains(c));
        let start = before.len() - usize::from(sigil.is_some());
        let mut offers = Offers::new();
        self.offer_declared(sigil, &mut offers);
        if sigil.is_some() || start == offset {
            self.offer_names(sigil.unwrap_or('%'), start, &mut offers);
        }
        let range = self.text.range(&(start..offset));
        let item = |(label, (kind, detail)): (String, _)| CompletionItem {
            text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, label.clone()))),
            label,
            kind: Some(kind),
            detail,
            ..CompletionItem::default()
        };
        offers.into_iter().map(item).collect()
    }

    /// The dialects' ops, types or attributes.
    fn offer_declared(&self, sigil: Option<char>, offers: &mut Offers) {
        let mut offer =
            |label, kind, summary: &str| offers.insert(label, (kind, Some(summary.into())));
        for dialect in self.registry.dialects() {
            let Some(sigil) = sigil else {
                for op in dialect.ops {
                    offer(op.name.to_owned(), CompletionItemKind::FUNCTION, op.summary);
                }
                continue;
            };
            let declared = match sigil {
                '!' => dialect.types,
                '#' => dialect.attrs,
                _ => &[],
            };
            for def in declared {
                offer(
                    format!("{sigil}{}", def.name.replace(' ', "<")),
                    CompletionItemKind::CLASS,
                    def.summary,
                );
            }
        }
    }

    fn offer_names(&self, sigil: char, start: usize, offers: &mut Offers) {
        let outline = self.outline();
        let line_start = self.text.line_around(start).start;
        for scope in outline.enclosing(outline.scope_at(start)) {
            let span = &outline.scopes[scope].span;
            for (key, &definition) in &outline.scopes[scope].definitions {
                let name = &outline.names[definition];
                // Neither an op's own results nor later ones, while a region's arguments come ahead of it.
                let is_ahead = name.span.start < line_start.max(span.start);
                if key.0 == sigil && (sigil != '%' || is_ahead) {
                    let written = self.text[name.span.clone()].trim_start_matches(sigil);
                    let types = self.types(definition).map(|types| types.join(", "));
                    offers
                        .entry(format!("{sigil}{written}"))
                        .or_insert((CompletionItemKind::VARIABLE, types));
                }
            }
        }
    }
}

//! The requests about a name: hover, definition, references, rename and symbols.

use crate::document::Document;
use crate::outline::{Key, Name, key_of, touches};
use lsp_types::{
    DocumentSymbol, Hover, HoverContents, Location, MarkupContent, MarkupKind, SymbolKind, TextEdit,
};
use oxide_ir::Traits;
use oxide_parser::lexemes;

/// A hover shows at most this many bytes of a definition's line.
const LONGEST_LINE: usize = 400;

impl Document<'_> {
    pub(crate) fn hover(&self, offset: usize) -> Option<Hover> {
        let (span, value) = match self.outline().name_at(offset) {
            Some(name) => (&name.span, format!("```mlir\n{}\n```", self.describe(name)?)),
            None => {
                let (span, op) = self.outline().ops.iter().find(|op| touches(&op.0, offset))?;
                (span, oxide_opt::op_reference(op).trim().to_owned())
            }
        };
        let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
        Some(Hover { contents, range: Some(self.text.range(span)) })
    }

    /// A value with its type, or else the line that defines the name.
    fn describe(&self, name: &Name) -> Option<String> {
        let (definition, written) = (name.definition?, &self.text[name.span.clone()]);
        let Some(types) = self.types(definition) else {
            let line = self.text.line_around(self.outline().names[definition].span.start);
            let line = self.text[line].trim().trim_end_matches([' ', '{']);
            return Some(line[..line.floor_char_boundary(LONGEST_LINE)].to_owned());
        };
        let digits = self.text[name.span.end..]
            .strip_prefix('#')
            .and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
        Some(match digits.and_then(|digits| digits.parse::<usize>().ok()) {
            Some(number) => format!("{written}#{number} : {}", types.get(number)?),
            None => format!("{written} : {}", types.join(", ")),
        })
    }

    fn definition_at(&self, offset: usize) -> Option<usize> {
        self.outline().name_at(offset)?.definition
    }

    pub(crate) fn definition(&self, offset: usize) -> Option<Location> {
        Some(self.location(&self.outline().names[self.definition_at(offset)?].span))
    }

    pub(crate) fn references(&self, offset: usize, with_definition: bool) -> Option<Vec<Location>> {
        let definition = self.definition_at(offset)?;
        let own = &self.outline().names[definition].span;
        let names = self.outline().occurrences(definition);
        let names = names.filter(|name| with_definition || name.span != *own);
        Some(names.map(|name| self.location(&name.span)).collect())
    }

    pub(crate) fn renamed_range(&self, offset: usize) -> Option<lsp_types::Range> {
        let name = self.outline().name_at(offset).filter(|name| name.definition.is_some())?;
        Some(self.text.range(&name.span))
    }

    /// `wanted` may lack its sigil.
    pub(crate) fn rename(&self, offset: usize, wanted: &str) -> Result<Vec<TextEdit>, String> {
        let definition = self.definition_at(offset).ok_or("there is no defined name here")?;
        let sigil = self.outline().names[definition].key.0;
        let written = format!("{sigil}{}", wanted.strip_prefix(sigil).unwrap_or(wanted));
        let key = key_of(&written);
        let is_whole = lexemes(&written).next().is_some_and(|it| it.1 == (0..written.len()));
        // `%a#1` is a result of `%a`, and an alias with a dot would be a dialect's.
        let is_other =
            (sigil == '%' && key.1.contains('#')) || ("#!".contains(sigil) && key.1.contains('.'));
        if !is_whole || is_other {
            return Err(format!("'{written}' is not a name"));
        }
        if self.clashes(definition, &key) {
            return Err(format!("'{written}' is already in use here"));
        }
        let edit = |name: &Name| {
            let has_sigil = self.text[name.span.clone()].starts_with(sigil);
            TextEdit::new(
                self.text.range(&name.span),
                if has_sigil { &written } else { &key.1 }.clone(),
            )
        };
        Ok(self.outline().occurrences(definition).map(edit).collect())
    }

    /// Whether another name with this key is seen from the definition's scope, or is inside it.
    fn clashes(&self, definition: usize, key: &Key) -> bool {
        let outline = self.outline();
        let scope = outline.names[definition].scope;
        let is_inside = |name: &Name| outline.enclosing(name.scope).any(|outer| outer == scope);
        outline.names[definition].key != *key
            && (outline.find(scope, key).is_some()
                || outline.names.iter().any(|name| name.key == *key && is_inside(name)))
    }

    /// The functions, globals and named modules, each inside the one that holds it.
    #[allow(deprecated, reason = "the protocol's struct has a deprecated field")]
    pub(crate) fn symbols(&self) -> Vec<DocumentSymbol> {
        let outline = self.outline();
        // From the last to the first, so that what an op holds is on top when the op comes.
        let mut later: Vec<DocumentSymbol> = Vec::new();
        for name in outline.names.iter().rev() {
            let Some(symbol) = &name.symbol else { continue };
            let line_end = self.text.line_around(name.span.end).end;
            let body_end = symbol.body.map(|body| outline.scopes[body].span.end + 1);
            let end = self.text.floor_char_boundary(body_end.unwrap_or(line_end));
            let range = self.text.range(&(symbol.start..end));
            let is_inside =
                |it: &mut DocumentSymbol| symbol.body.is_some() && it.range.start < range.end;
            let children = std::iter::from_fn(|| later.pop_if(is_inside)).collect();
            later.push(DocumentSymbol {
                name: if name.key.1.is_empty() { "\"\"".into() } else { name.key.1.clone() },
                detail: Some(symbol.op.name.to_owned()),
                kind: match symbol.op {
                    op if op.has(Traits::FUNCTION) => SymbolKind::FUNCTION,
                    op if op.has(Traits::SYMBOL_TABLE) => SymbolKind::MODULE,
                    _ => SymbolKind::VARIABLE,
                },
                tags: None,
                deprecated: None,
                range,
                selection_range: self.text.range(&name.span),
                children: Some(children),
            });
        }
        later.reverse();
        later
    }
}

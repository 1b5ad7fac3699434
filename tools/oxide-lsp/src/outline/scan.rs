//! Finds the names, ops and regions of one part of a file.

use super::{Key, Name, Outline, Scope, Symbol, key_of};
use oxide_ir::{OpDef, Registry, Traits};
use oxide_parser::{Lexeme, expand_short_name, lexemes};
use std::ops::Range;

pub(super) fn scan(
    outline: &mut Outline,
    text: &str,
    part: Range<usize>,
    registry: &Registry,
    is_definition: &dyn Fn(usize) -> bool,
) {
    let in_file = |(lexeme, span): (Lexeme, Range<usize>)| {
        (lexeme, part.start + span.start..part.start + span.end)
    };
    let tokens = lexemes(&text[part.clone()]).map(in_file).collect();
    let scope = outline.scopes.len();
    let definitions = Default::default();
    outline.scopes.push(Scope { span: part, parent: None, definitions, is_table: true });
    let (header, dictionaries) = Default::default();
    let mut scanner =
        Scanner { outline, text, tokens, registry, is_definition, scope, header, dictionaries };
    let mut at = 0;
    while at < scanner.tokens.len() {
        at = scanner.step(at);
    }
    scanner.end_header(None);
}

struct Scanner<'a> {
    outline: &'a mut Outline,
    text: &'a str,
    tokens: Vec<(Lexeme, Range<usize>)>,
    registry: &'a Registry,
    is_definition: &'a dyn Fn(usize) -> bool,
    scope: usize,
    header: Header,
    /// How many braces are open that are no region's.
    dictionaries: usize,
}

/// The op being read, up to its next region.
#[derive(Default)]
struct Header {
    op: Option<(&'static OpDef, usize)>,
    /// The names of that region's arguments.
    arguments: Vec<usize>,
    symbol: Option<usize>,
}

impl Scanner<'_> {
    fn is(&self, at: usize, lexeme: Lexeme) -> bool {
        self.tokens.get(at).is_some_and(|token| token.0 == lexeme)
    }

    fn spelling(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &self.text[token.1.clone()])
    }

    fn starts_line(&self, at: usize) -> bool {
        let end_before = at.checked_sub(1).map(|before| self.tokens[before].1.end);
        end_before.is_none_or(|end| self.text[end..self.tokens[at].1.start].contains('\n'))
    }

    /// Takes what starts at the token `at`, and returns the next token's position.
    fn step(&mut self, at: usize) -> usize {
        match self.tokens[at].0 {
            Lexeme::Value => return self.value(at),
            Lexeme::Caret => return self.block(at),
            Lexeme::Word | Lexeme::String => self.word(at),
            Lexeme::Symbol => {
                let name = self.name(at, false);
                if !self.is(at.wrapping_sub(1), Lexeme::OpenParen) && self.dictionaries == 0 {
                    self.define_symbol(name);
                }
            }
            Lexeme::Hash | Lexeme::Bang if !self.spelling(at).contains('.') => {
                self.name(at, self.is(at + 1, Lexeme::Equals) && self.starts_line(at));
            }
            Lexeme::OpenBrace if self.opens_dictionary(at) => self.dictionaries += 1,
            Lexeme::OpenBrace => self.open_region(self.tokens[at].1.end),
            Lexeme::CloseBrace if self.dictionaries > 0 => self.dictionaries -= 1,
            Lexeme::CloseBrace => self.close_region(self.tokens[at].1.start),
            _ => {}
        }
        at + 1
    }

    fn name(&mut self, at: usize, is_definition: bool) -> usize {
        let mut span = self.tokens[at].1.clone();
        if self.is(at, Lexeme::Value) {
            span.end = self.spelling(at).find('#').map_or(span.end, |len| span.start + len);
        }
        self.push(key_of(&self.text[span.clone()]), span, is_definition)
    }

    fn push(&mut self, key: Key, span: Range<usize>, is_definition: bool) -> usize {
        let index = self.outline.names.len();
        let definition = is_definition.then_some(index);
        self.outline.names.push(Name { span, key, scope: self.scope, definition, symbol: None });
        index
    }

    fn value(&mut self, at: usize) -> usize {
        if let Some(end) = self.end_of_results(at) {
            self.begin_statement();
            self.define_values(at..end);
            return end;
        }
        let is_argument = (self.is_definition)(self.tokens[at].1.start)
            || self.is(at + 1, Lexeme::Equals)
            || self.header.op.is_some_and(|op| op.0.has(Traits::FUNCTION));
        let name = self.name(at, is_argument);
        self.header.arguments.extend(is_argument.then_some(name));
        at + 1
    }

    /// The position after `%a, %b:2 =`, if that begins an op.
    fn end_of_results(&self, start: usize) -> Option<usize> {
        let before = start.wrapping_sub(1);
        if [Lexeme::Comma, Lexeme::OpenParen, Lexeme::OpenBracket]
            .iter()
            .any(|&it| self.is(before, it))
        {
            return None;
        }
        let mut at = start;
        while self.is(at, Lexeme::Value) {
            at += if self.is(at + 1, Lexeme::Colon) && self.is(at + 2, Lexeme::Integer) {
                3
            } else {
                1
            };
            if self.is(at, Lexeme::Equals) {
                return (self.starts_line(start) || self.op(at + 1).is_some()).then_some(at + 1);
            }
            at += self.is(at, Lexeme::Comma).then_some(1)?;
        }
        None
    }

    fn define_values(&mut self, tokens: Range<usize>) {
        for at in tokens {
            match self.tokens[at].0 {
                Lexeme::Value => _ = self.name(at, true),
                Lexeme::Hash | Lexeme::Bang => _ = self.step(at),
                _ => {}
            }
        }
    }

    fn block(&mut self, at: usize) -> usize {
        let mut end = at + 1;
        let mut depth = 0;
        while end < self.tokens.len()
            && (depth > 0 || self.is(end, Lexeme::OpenParen))
            && !self.is(end, Lexeme::Caret)
        {
            depth += i32::from(self.is(end, Lexeme::OpenParen))
                - i32::from(self.is(end, Lexeme::CloseParen));
            end += 1;
        }
        // The last successor of `llvm.invoke` has a colon too, and then a type.
        let is_label = self.is(end, Lexeme::Colon) && self.spelling(at.wrapping_sub(1)) != "unwind";
        self.name(at, is_label);
        if !is_label {
            return at + 1;
        }
        self.begin_statement();
        self.define_values(at..end);
        end
    }

    /// The op that the token at `at` names.
    fn op(&self, at: usize) -> Option<&'static OpDef> {
        let word = self.spelling(at);
        if self.is(at, Lexeme::String) {
            return self
                .registry
                .op(word.trim_matches('"'))
                .filter(|_| self.is(at + 1, Lexeme::OpenParen));
        }
        let has_results = self.is(at.wrapping_sub(1), Lexeme::Equals);
        self.registry.op(expand_short_name(word, has_results).unwrap_or(word))
    }

    fn word(&mut self, at: usize) {
        let span = self.tokens[at].1.clone();
        if self.is(at, Lexeme::String) && self.spelling(at.wrapping_sub(2)) == "sym_name" {
            let inside = span.start + 1..span.end - 1;
            let name = self.push(('@', self.text[inside.clone()].to_owned()), inside, false);
            return self.define_symbol(name);
        }
        // A dictionary that is being typed may lack its end.
        let is_key =
            self.dictionaries > 0 && (!self.starts_line(at) || self.is(at + 1, Lexeme::Equals));
        let is_clause = self.is(at, Lexeme::Word)
            && self.spelling(at) == "module"
            && self.is(at + 1, Lexeme::OpenParen);
        let Some(op) = self.op(at).filter(|_| !is_key && !is_clause) else { return };
        // So may a function, but none is inside another.
        while op.has(Traits::FUNCTION) && !self.outline.scopes[self.scope].is_table {
            self.close_region(span.start.saturating_sub(1));
        }
        self.begin_statement();
        self.header.op = Some((op, span.start));
        self.outline.ops.push((span, op));
    }

    fn begin_statement(&mut self) {
        self.end_header(None);
        self.dictionaries = 0;
    }

    /// Makes `name` a definition, if it is the first symbol of an op that defines one.
    fn define_symbol(&mut self, name: usize) {
        let op = self.header.op.filter(|op| op.0.prop("sym_name").is_some());
        if let (Some((op, start)), None) = (op, self.header.symbol) {
            self.header.symbol = Some(name);
            self.outline.names[name].definition = Some(name);
            self.outline.names[name].symbol = Some(Symbol { op, start, body: None });
        }
    }

    /// `{}` and `{return}` pass for dictionaries, and hold no names either way.
    fn opens_dictionary(&self, brace: usize) -> bool {
        let ends_key = [Lexeme::Equals, Lexeme::Comma, Lexeme::CloseBrace];
        let has_key = self.is(brace + 1, Lexeme::Word) || self.is(brace + 1, Lexeme::String);
        let is_on_line = brace + 2 < self.tokens.len() && !self.starts_line(brace + 1);
        self.dictionaries > 0
            || (is_on_line && self.is(brace + 1, Lexeme::CloseBrace))
            || (has_key && self.is(brace + 2, Lexeme::Equals))
            || (has_key && is_on_line && ends_key.iter().any(|&end| self.is(brace + 2, end)))
    }

    fn open_region(&mut self, start: usize) {
        let is_table = self.header.op.is_none_or(|op| op.0.has(Traits::SYMBOL_TABLE))
            && self.outline.scopes[self.scope].is_table;
        let body = self.add_scope(start..self.outline.scopes[self.scope].span.end, is_table);
        self.end_header(Some(body));
        self.scope = body;
    }

    fn add_scope(&mut self, span: Range<usize>, is_table: bool) -> usize {
        let (parent, definitions) = (Some(self.scope), Default::default());
        self.outline.scopes.push(Scope { span, parent, definitions, is_table });
        self.outline.scopes.len() - 1
    }

    fn end_header(&mut self, body: Option<usize>) {
        let Header { arguments, symbol, .. } = std::mem::take(&mut self.header);
        if let Some(symbol) = symbol.and_then(|name| self.outline.names[name].symbol.as_mut()) {
            symbol.body = body;
        }
        if let Some(&first) = arguments.first() {
            // A declaration's arguments are seen nowhere.
            let span = self.outline.names[first].span.clone();
            let scope = body.unwrap_or_else(|| self.add_scope(span, false));
            arguments.into_iter().for_each(|name| self.outline.names[name].scope = scope);
        }
    }

    fn close_region(&mut self, end: usize) {
        self.end_header(None);
        let scope = &mut self.outline.scopes[self.scope];
        if let Some(parent) = scope.parent {
            (scope.span.end, self.scope) = (end.max(scope.span.start), parent);
        }
    }
}

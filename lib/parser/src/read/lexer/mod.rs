//! Lexemes to tokens. MLIR's ops have no terminator, so this layer looks around each lexeme to keep
//! the grammar LR(1): it marks result lists, block labels and the names of generic ops.

mod names;

pub(crate) use names::scalar_type;

use super::lexemes::{Lexeme, dimensions_len, skip_digits, skip_trivia};
use super::shortcuts::Shortcuts;
use super::token::{Keyword, Shaped, Start, Token};
use super::{Fault, Name};
use logos::Logos;
use oxide_ir::{OpDef, PropKind, Registry, Shape};
use std::cell::RefCell;
use std::rc::Rc;

pub(super) struct Lexer<'s> {
    shortcuts: Option<Rc<RefCell<Shortcuts<'s>>>>,
    lexer: logos::Lexer<'s, Lexeme>,
    registry: &'s Registry,
    previous: Option<Token<'s>>,
    /// How many `<` are open since the outermost LLVM type began. Inside one, `!llvm.` is optional.
    llvm_depth: usize,
    /// How many `callsite(` still wait for their `at`.
    open_call_sites: usize,
    /// Whether the last op named was a `gpu.func`, whose `kernel` has not come yet.
    is_in_gpu_header: bool,
    /// Where the `}` of a `payload` ends. It is no token, nor was its `{`.
    payload_end: usize,
}

impl<'s> Iterator for Lexer<'s> {
    type Item = Result<(usize, Token<'s>, usize), Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        let has_items = matches!(self.previous, Some(Token::Op(Start::Format | Start::Regions, _)));
        loop {
            let lexeme = self.lexer.next()?;
            let name = Name { text: self.lexer.slice(), at: self.lexer.span().start };
            let token =
                match lexeme.map_err(|()| self.stray()).and_then(|lexeme| self.refine(lexeme)) {
                    Ok(token) => token,
                    Err(message) => return Some(Err(name.fault(message))),
                };
            self.previous = Some(token);
            let shortcuts = self.shortcuts.as_ref().filter(|_| has_items);
            if !shortcuts.is_some_and(|it| it.borrow_mut().take_item(token, name, || self.ahead()))
            {
                return Some(Ok((name.at, token, self.lexer.span().end)));
            }
        }
    }
}

impl<'s> Lexer<'s> {
    pub(crate) fn new(text: &'s str, start: usize, registry: &'s Registry) -> Self {
        let mut lexer = Lexeme::lexer(text);
        lexer.bump(start);
        Self {
            shortcuts: None,
            lexer,
            registry,
            previous: None,
            llvm_depth: 0,
            open_call_sites: 0,
            is_in_gpu_header: false,
            payload_end: 0,
        }
    }

    pub(crate) fn with_shortcuts(self, shortcuts: Rc<RefCell<Shortcuts<'s>>>) -> Self {
        Self { shortcuts: Some(shortcuts), ..self }
    }

    /// Consumes the `<…>` after the name just read, if the two have been read as a type before.
    fn known_type(&mut self) -> Option<Token<'s>> {
        let name = self.lexer.span();
        let text = &self.lexer.source()[name.start..];
        let (ty, len) = self.shortcuts.as_ref()?.borrow().known_type(text, name.len())?;
        self.lexer.bump(len - name.len());
        Some(Token::Type(ty))
    }

    fn stray(&self) -> String {
        let text = &self.lexer.source()[self.lexer.span().start..];
        match text.trim_start_matches('@').chars().next() {
            Some('"') => "expected '\"' to end this string on the same line".to_owned(),
            _ => format!("unexpected character {:?}", text.chars().next().unwrap_or(' ')),
        }
    }

    fn ahead(&self) -> &'s str {
        skip_trivia(self.lexer.remainder())
    }

    /// Consumes up to where `rest`, a tail of the text, begins.
    fn skip_to(&mut self, rest: &str) {
        self.lexer.bump(self.lexer.remainder().len() - rest.len());
    }

    fn follows(&self, lexemes: &[Lexeme]) -> bool {
        matches!(self.previous, Some(Token::Punctuation(lexeme)) if lexemes.contains(&lexeme))
    }

    #[inline]
    fn refine(&mut self, lexeme: Lexeme) -> Result<Token<'s>, String> {
        let text = self.lexer.slice();
        if (lexeme == Lexeme::Bang || matches!(text, "memref" | "vector" | "tensor"))
            && let Some(token) = self.known_type()
        {
            return Ok(token);
        }
        Ok(match lexeme {
            Lexeme::Word => self.word(text)?,
            // MLIR prints the location of this counter, and of no other.
            Lexeme::Value
                if matches!(self.previous, Some(Token::Op(Start::Regions, def)) if def.name == "affine.for")
                    && let Some(rest) =
                        self.ahead().strip_prefix("loc").filter(|it| it.starts_with('(')) =>
            {
                self.skip_to(&rest[super::lexemes::body_len(rest).unwrap_or(0)..]);
                Token::Value(text)
            }
            Lexeme::Value => self.results().unwrap_or(Token::Value(text)),
            Lexeme::Caret if self.is_label() => Token::Label(text),
            Lexeme::Caret => Token::Successor(text),
            Lexeme::Hash | Lexeme::Bang => self.sigil_name(text, lexeme == Lexeme::Bang)?,
            Lexeme::Symbol => Token::Symbol(text),
            Lexeme::String if self.is_generic_name() => Token::GenericName(text),
            Lexeme::String => Token::String(text),
            Lexeme::Integer => Token::Integer(text),
            Lexeme::Float => Token::Float(text),
            Lexeme::OpenMetadata => {
                _ = self.lexer.any(|lexeme| lexeme == Ok(Lexeme::CloseMetadata));
                Token::Keyword(Keyword::Metadata)
            }
            Lexeme::Minus if !self.ahead().starts_with(|next: char| next.is_ascii_digit()) => {
                Token::Keyword(Keyword::LoneMinus)
            }
            Lexeme::OpenBrace => self.payload().unwrap_or(Token::Punctuation(lexeme)),
            Lexeme::CloseBrace if self.lexer.span().end == self.payload_end => {
                let next = self.lexer.next().and_then(Result::ok);
                self.refine(next.ok_or("expected the op's operands")?)?
            }
            Lexeme::Less => self.less(),
            Lexeme::Greater => {
                self.llvm_depth = self.llvm_depth.saturating_sub(1);
                Token::Punctuation(lexeme)
            }
            _ => Token::Punctuation(lexeme),
        })
    }

    /// The op's name in `linalg.map { arith.addf }`, which is a word rather than the start of a region.
    fn payload(&mut self) -> Option<Token<'s>> {
        let Some(Token::Op(Start::Regions, def)) = self.previous else { return None };
        let is_payload = matches!(def.shape, Shape::Format(text) if text.starts_with("payload"));
        if !is_payload || !Self::begins_op(self.ahead()) {
            return None;
        }
        let (mut rest, mut depth) = (self.lexer.clone(), 1);
        while depth > 0 {
            match rest.next()?.ok()? {
                Lexeme::OpenBrace => depth += 1,
                Lexeme::CloseBrace => depth -= 1,
                _ => {}
            }
        }
        self.payload_end = rest.span().end;
        self.lexer.next().map(|_| Token::Word(self.lexer.slice()))
    }

    fn less(&mut self) -> Token<'s> {
        use Keyword::{Function, Struct};
        if self.follows(&[Lexeme::Equals]) || matches!(self.previous, Some(Token::Op(..))) {
            return Token::Keyword(Keyword::LoneLess);
        }
        if self.llvm_depth > 0 || matches!(self.previous, Some(Token::Keyword(Struct | Function))) {
            self.llvm_depth += 1;
        }
        let rest = self.lexer.remainder();
        let may_have_shape =
            matches!(self.previous, Some(Token::DialectType(_))) && !rest.starts_with("0x");
        match if may_have_shape { dimensions_len(rest) } else { 0 } {
            0 => Token::Punctuation(Lexeme::Less),
            len => {
                self.lexer.bump(len);
                Token::Shaped(Shaped::Dialect, &rest[..len])
            }
        }
    }

    /// Consumes a whole result list, if the value just read begins one.
    fn results(&mut self) -> Option<Token<'s>> {
        if self.follows(&[Lexeme::Comma, Lexeme::OpenParen, Lexeme::OpenBracket, Lexeme::Equals]) {
            return None;
        }
        let mut rest = self.ahead();
        loop {
            if let Some(count) = rest.strip_prefix(':').map(skip_trivia) {
                rest = skip_trivia(skip_digits(count));
            }
            if let Some(after) = rest.strip_prefix('=') {
                // As in `scf.for %i = %lower`, this may instead name a block argument.
                if matches!(self.previous, Some(Token::Op(Start::Regions, _) | Token::Word(_)))
                    && !Self::begins_op(skip_trivia(after))
                {
                    return None;
                }
                let source = self.lexer.source();
                let list = &source[self.lexer.span().start..source.len() - rest.len()];
                self.skip_to(after);
                return Some(Token::Results(list));
            }
            let name = skip_trivia(rest.strip_prefix(',')?).strip_prefix('%')?;
            let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$.-".contains(byte);
            rest = skip_trivia(&name[name.bytes().take_while(is_in_name).count()..]);
        }
    }

    fn is_label(&self) -> bool {
        // The last successor of `llvm.invoke` has a colon too, and then a type.
        if matches!(self.previous, Some(Token::Word("unwind"))) {
            return false;
        }
        let mut depth = 0usize;
        for lexeme in self.lexer.clone() {
            match lexeme {
                Ok(Lexeme::OpenParen) => depth += 1,
                Ok(Lexeme::CloseParen) if depth > 0 => depth -= 1,
                _ if depth == 0 => return lexeme == Ok(Lexeme::Colon),
                Ok(Lexeme::Caret) | Err(()) => break,
                Ok(_) => {}
            }
        }
        false
    }

    /// A string before `(` names an op, except in a location or as an intrinsic's name.
    fn is_generic_name(&self) -> bool {
        let takes_string_first = |def: &OpDef| {
            let Shape::Format(format) = def.shape else { return false };
            let name = format.strip_prefix('$').and_then(|rest| rest.split(['(', ' ']).next());
            name.and_then(|name| def.prop(name))
                .is_some_and(|prop| matches!(prop.kind, PropKind::String))
        };
        self.ahead().starts_with('(')
            && !self.follows(&[Lexeme::OpenParen, Lexeme::OpenBracket, Lexeme::Comma])
            && !matches!(self.previous, Some(Token::Keyword(Keyword::At)))
            && !matches!(self.previous, Some(Token::Op(_, def)) if takes_string_first(def))
    }
}

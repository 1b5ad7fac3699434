//! Lexemes to tokens. MLIR's ops have no terminator and its keywords are not reserved, so this
//! layer looks around each lexeme to keep the grammar LR(1): it marks result lists, block labels
//! and alias definitions, and maps an op's name to its shape.

use super::lexemes::{Lexeme, body_len, dimensions_len, skip_trivia};
use super::scopes::Name;
use super::shortcuts::Shortcuts;
use super::token::{Keyword, Shaped, Start, Token};
use super::{Fault, unknown_op};
use logos::Logos;
use oxide_ir::{
    FloatKind, MAX_INTEGER_WIDTH, OpDef, ParamDef, PropKind, Registry, Shape, Signedness, Traits,
    Type, TypeKind,
};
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
}

impl<'s> Iterator for Lexer<'s> {
    type Item = Result<(usize, Token<'s>, usize), Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        let has_items = matches!(self.previous, Some(Token::Op(Start::Format, _)));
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
    pub fn new(text: &'s str, start: usize, registry: &'s Registry) -> Self {
        let mut lexer = Lexeme::lexer(text);
        lexer.bump(start);
        Self { shortcuts: None, lexer, registry, previous: None, llvm_depth: 0, open_call_sites: 0 }
    }

    pub fn with_shortcuts(self, shortcuts: Rc<RefCell<Shortcuts<'s>>>) -> Self {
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
        if (lexeme == Lexeme::Bang || text == "memref" || text == "vector")
            && let Some(token) = self.known_type()
        {
            return Ok(token);
        }
        Ok(match lexeme {
            Lexeme::Word => self.word(text)?,
            Lexeme::Value => self.results().unwrap_or(Token::Value(text)),
            Lexeme::Caret if self.is_label() => Token::Label(text),
            Lexeme::Caret => Token::Successor(text),
            Lexeme::Hash | Lexeme::Bang => self.sigil_name(text, lexeme == Lexeme::Bang)?,
            Lexeme::Symbol => Token::Symbol(text),
            Lexeme::String if self.is_generic_name() => Token::GenericName(text),
            Lexeme::String => Token::String(text),
            Lexeme::Integer => Token::Integer(text),
            Lexeme::Float => Token::Float(text),
            Lexeme::FileMetadata => return Err("resources in '{-# … #-}' are not supported".into()),
            Lexeme::Less => self.less(),
            Lexeme::Greater => {
                self.llvm_depth = self.llvm_depth.saturating_sub(1);
                Token::Punctuation(lexeme)
            }
            _ => Token::Punctuation(lexeme),
        })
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
        let is_induction_variable =
            matches!(self.previous, Some(Token::Op(Start::For, _) | Token::Word("unsigned")));
        if is_induction_variable
            || self.follows(&[Lexeme::Comma, Lexeme::OpenParen, Lexeme::Equals])
        {
            return None;
        }
        let mut rest = self.ahead();
        loop {
            if let Some(count) = rest.strip_prefix(':').map(skip_trivia) {
                rest = skip_trivia(count.trim_start_matches(|c: char| c.is_ascii_digit()));
            }
            if let Some(after) = rest.strip_prefix('=') {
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

    fn word(&mut self, word: &'s str) -> Result<Token<'s>, String> {
        let next = self.ahead().bytes().next().unwrap_or(0);
        let may_be_key = self.follows(&[Lexeme::OpenBrace, Lexeme::Comma, Lexeme::Less]);
        if may_be_key && next == b'=' {
            return Ok(Token::Word(word));
        }
        if let Some(ty) = scalar_type(word)? {
            return Ok(Token::Type(ty));
        }
        if self.llvm_depth > 0
            && let Some(token) = self.llvm_type(word)
        {
            return Ok(token);
        }
        Ok(match (word, next) {
            ("loc", b'(') => Token::Keyword(Keyword::Loc),
            ("callsite", b'(') => {
                self.open_call_sites += 1;
                Token::Word(word)
            }
            ("at", _) if self.open_call_sites > 0 => {
                self.open_call_sites -= 1;
                Token::Keyword(Keyword::At)
            }
            ("memref", b'<') => self.shaped(Shaped::MemRef),
            ("vector", b'<') => {
                let opening = self.shaped(Shaped::Vector);
                if self.ahead().starts_with('[') {
                    return Err("scalable vectors are not supported".into());
                }
                opening
            }
            ("tensor", b'<') => self.shaped(Shaped::Tensor),
            ("dense", b'<') => Token::Keyword(Keyword::Dense),
            ("array", b'<') => Token::Keyword(Keyword::Array),
            ("strided", b'<') => Token::Keyword(Keyword::Strided),
            ("affine_map", b'<') => Token::Keyword(Keyword::AffineMap),
            ("complex", b'<') => Token::Keyword(Keyword::Complex),
            ("tuple", b'<') => Token::Keyword(Keyword::Tuple),
            ("affine_set", b'<') | ("distinct", b'[') => Token::OpaqueAttr(self.with_body()?),
            ("dense_resource" | "sparse", b'<') => {
                return Err(format!("'{word}' attributes are not supported"));
            }
            _ => self.op_or_word(word, next)?,
        })
    }

    fn op_or_word(&self, word: &'s str, next: u8) -> Result<Token<'s>, String> {
        use Lexeme::{Comma, Equals, Less, OpenBrace, OpenBracket, OpenParen};
        if self.follows(&[Comma, Equals, Less, OpenBracket, OpenParen]) {
            return Ok(Token::Word(word));
        }
        let has_results = matches!(self.previous, Some(Token::Results(_)));
        let name = match word {
            "module" => "builtin.module",
            "unrealized_conversion_cast" => "builtin.unrealized_conversion_cast",
            "return" => "func.return",
            "call" => "func.call",
            "call_indirect" => "func.call_indirect",
            "constant" if has_results => "func.constant",
            _ if has_results || word.contains('.') => word,
            _ => return Ok(Token::Word(word)),
        };
        let def = self.registry.op(name);
        // `{return}` and `{nvvm.barrier0}` are regions, but `{llvm.noalias}` and `{call, …}` are dictionaries.
        let stands_alone =
            |def: &OpDef| def.has(Traits::TERMINATOR) || matches!(def.shape, Shape::Format("{}"));
        let ends_region = next == b'}' && def.is_some_and(stands_alone);
        if self.follows(&[OpenBrace]) && matches!(next, b',' | b'}') && !ends_region {
            return Ok(Token::Word(word));
        }
        let def = def.ok_or_else(|| unknown_op(self.registry, word))?;
        let start = match def.shape {
            Shape::Format(_) => Start::Format,
            Shape::Constant => Start::Constant,
            Shape::TypedConstant => Start::TypedConstant,
            Shape::Module => Start::Module,
            Shape::Function(_) | Shape::LlvmFunction(_) => Start::Function,
            Shape::Global(_) => Start::Global,
            Shape::MemRefGlobal(_) => Start::MemRefGlobal,
            Shape::Transpose => Start::Transpose,
            Shape::For => Start::For,
            Shape::If => Start::If,
            Shape::While => Start::While,
            Shape::Region(_) => Start::Region,
            Shape::IndexSwitch => Start::IndexSwitch,
            _ => {
                return Err(format!(
                    "'{name}' has no custom form; write \"{name}\"(…) : (…) -> (…)"
                ));
            }
        };
        Ok(Token::Op(start, def))
    }

    /// Consumes the `<` that is ahead, and the dimensions after it.
    fn shaped(&mut self, kind: Shaped) -> Token<'s> {
        let rest = &self.ahead()[1..];
        let (dimensions, after) = rest.split_at(dimensions_len(rest));
        self.skip_to(after);
        if self.llvm_depth > 0 || kind == Shaped::LlvmArray {
            self.llvm_depth += 1;
        }
        Token::Shaped(kind, dimensions)
    }

    fn llvm_type(&mut self, name: &str) -> Option<Token<'s>> {
        Some(match name {
            "ptr" => Token::Keyword(Keyword::Pointer),
            "void" => Token::Type(Type::new(TypeKind::Void)),
            "struct" => Token::Keyword(Keyword::Struct),
            "func" => Token::Keyword(Keyword::Function),
            "array" if self.ahead().starts_with('<') => self.shaped(Shaped::LlvmArray),
            _ => return None,
        })
    }

    /// `#name` or `!name`: an alias, its definition, or a dialect's attribute or type.
    fn sigil_name(&mut self, text: &'s str, is_type: bool) -> Result<Token<'s>, String> {
        let name = &text[1..];
        if !name.contains('.') && !self.lexer.remainder().starts_with('<') {
            let defines = self.ahead().starts_with('=') && !self.follows(&[Lexeme::Colon]);
            return Ok(match (is_type, defines) {
                (true, true) => Token::DefineType(text),
                (true, false) => Token::TypeAlias(text),
                (false, true) => Token::DefineAttr(text),
                (false, false) => Token::AttrAlias(text),
            });
        }
        if let Some(token) = text.strip_prefix("!llvm.").and_then(|name| self.llvm_type(name)) {
            return Ok(token);
        }
        let dialect = self.registry.dialect(name);
        let defs =
            dialect.map_or(&[][..], |dialect| if is_type { dialect.types } else { dialect.attrs });
        let rest = self.lexer.remainder();
        let enclosed = |def: &'static ParamDef| {
            let after = rest.strip_prefix('<')?.strip_prefix(def.name.split_once(' ')?.1)?;
            after.starts_with(' ').then_some((def, after))
        };
        if let Some((def, after)) = defs.iter().copied().find_map(enclosed).filter(|_| !is_type) {
            self.skip_to(after);
            return Ok(Token::EnclosedAttr(def));
        }
        Ok(match (defs.iter().find(|def| def.name == name), is_type) {
            (Some(def), true) => Token::DialectType(def),
            (Some(def), false) => Token::DialectAttr(def),
            (None, true) => Token::OpaqueType(self.with_body()?),
            (None, false) => Token::OpaqueAttr(self.with_body()?),
        })
    }

    /// The name just read, with any `[…]` and `<…>` that touch it.
    fn with_body(&mut self) -> Result<&'s str, String> {
        let openers: &[char] = if self.lexer.slice() == "distinct" { &['[', '<'] } else { &['<'] };
        for &opener in openers {
            if self.lexer.remainder().starts_with(opener) {
                let len = body_len(self.lexer.remainder());
                self.lexer
                    .bump(len.ok_or_else(|| format!("unbalanced '{opener}' after this name"))?);
            }
        }
        Ok(self.lexer.slice())
    }
}

fn scalar_type(word: &str) -> Result<Option<Type>, String> {
    let (sign, digits) = match word.as_bytes() {
        b"i32" => return Ok(Some(Type::i32())),
        b"f32" => return Ok(Some(Type::f32())),
        b"index" => return Ok(Some(Type::index())),
        b"none" => return Ok(Some(Type::new(TypeKind::None))),
        [b'i', b'0'..=b'9', ..] => (Signedness::Signless, &word[1..]),
        [b's', b'i', b'0'..=b'9', ..] => (Signedness::Signed, &word[2..]),
        [b'u', b'i', b'0'..=b'9', ..] => (Signedness::Unsigned, &word[2..]),
        _ => return Ok(FloatKind::from_name(word).map(|kind| Type::new(TypeKind::Float(kind)))),
    };
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Ok(None);
    }
    match digits.parse() {
        Ok(width @ 0..=MAX_INTEGER_WIDTH) if sign == Signedness::Signless => {
            Ok(Some(Type::int(width)))
        }
        Ok(width @ 0..=MAX_INTEGER_WIDTH) => Ok(Some(Type::integer(width, sign))),
        _ => Err(format!("integer bitwidth is limited to {MAX_INTEGER_WIDTH} bits")),
    }
}

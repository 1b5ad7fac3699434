//! What a word, a `#name` or a `!name` is. MLIR reserves none, so that depends on the text around
//! it and on the dialects.

use super::Lexer;
use crate::read::fault::starts_line;
use crate::read::lexemes::{Lexeme, body_len, dimensions_len};
use crate::read::syntax_error::unknown_op;
use crate::read::token::{Keyword, Shaped, Start, Token};
use crate::short_names;
use oxide_ir::{
    FloatKind, MAX_INTEGER_WIDTH, OpDef, ParamDef, Shape, Signedness, Traits, Type, TypeKind,
};

/// These are carried through unread, and like the others need no `!llvm.` inside an LLVM type.
const CARRIED_LLVM_TYPES: [&str; 6] =
    ["label", "metadata", "ppc_fp128", "target", "token", "x86_amx"];

impl<'s> Lexer<'s> {
    pub(super) fn word(&mut self, word: &'s str) -> Result<Token<'s>, String> {
        let next = self.ahead().bytes().next().unwrap_or(0);
        let may_be_key = self.follows(&[Lexeme::OpenBrace, Lexeme::Comma, Lexeme::Less]);
        if may_be_key && next == b'=' {
            return Ok(Token::Word(word));
        }
        if let Some(ty) = scalar_type(word)? {
            return Ok(Token::Type(ty));
        }
        if self.llvm_depth > 0 {
            if let Some(token) = self.llvm_type(word) {
                return Ok(token);
            }
            if CARRIED_LLVM_TYPES.contains(&word) {
                return self.with_body(&['<']).map(Token::OpaqueType);
            }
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
            ("vector", b'<') => self.shaped(Shaped::Vector),
            ("tensor", b'<') => self.shaped(Shaped::Tensor),
            ("dense", b'<') => Token::Keyword(Keyword::Dense),
            ("sparse", b'<') => Token::Keyword(Keyword::Sparse),
            ("dense_resource", b'<') => Token::Keyword(Keyword::Resource),
            ("array", b'<') => Token::Keyword(Keyword::Array),
            ("strided", b'<') => Token::Keyword(Keyword::Strided),
            ("affine_map", b'<') => Token::Keyword(Keyword::AffineMap),
            ("complex", b'<') => Token::Keyword(Keyword::Complex),
            ("tuple", b'<') => Token::Keyword(Keyword::Tuple),
            ("affine_set", b'<') => Token::Keyword(Keyword::AffineSet),
            ("kernel", _) if !may_be_key && std::mem::take(&mut self.is_in_gpu_header) => {
                Token::Keyword(Keyword::Kernel)
            }
            ("distinct", b'[') => Token::OpaqueAttr(self.with_body(&['[', '<'])?),
            _ => self.op_or_word(word, next)?,
        })
    }

    fn op_or_word(&mut self, word: &'s str, next: u8) -> Result<Token<'s>, String> {
        use Lexeme::{Comma, Equals, Less, OpenBrace, OpenBracket, OpenParen};
        if self.follows(&[Comma, Equals, Less, OpenBracket, OpenParen]) {
            return Ok(Token::Word(word));
        }
        let has_results = matches!(self.previous, Some(Token::Results(_)));
        let name = match short_names::expand(word, has_results) {
            // As in the `module(@name)` of `gpu.launch`.
            Some(_) if next == b'(' && !has_results => return Ok(Token::Word(word)),
            Some(name) => name,
            None if has_results || word.contains('.') => word,
            None => return Ok(Token::Word(word)),
        };
        let def = self.registry.op(name);
        // `{return}` and `{nvvm.barrier0}` are regions, but `{llvm.noalias}` and `{call, …}` are dictionaries.
        let stands_alone = |def: &OpDef| {
            def.has(Traits::TERMINATOR)
                || matches!(def.shape, Shape::Format("{}"))
                || starts_line(self.lexer.source(), self.lexer.span().start)
        };
        let ends_region = next == b'}' && def.is_some_and(stands_alone);
        if self.follows(&[OpenBrace]) && matches!(next, b',' | b'}') && !ends_region {
            return Ok(Token::Word(word));
        }
        let def = def.ok_or_else(|| unknown_op(self.registry, word))?;
        let start = Start::of(def).ok_or_else(|| {
            format!("'{name}' has no custom form; write \"{name}\"(…) : (…) -> (…)")
        })?;
        self.is_in_gpu_header = matches!(def.shape, Shape::GpuFunction);
        Ok(Token::Op(start, def))
    }

    /// Whether `text` begins with what could be an op's name.
    pub(super) fn begins_op(text: &str) -> bool {
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte);
        let word = &text[..text.bytes().take_while(is_in_word).count()];
        let is_name = word.contains('.') && !word.starts_with(|c: char| c.is_ascii_digit());
        is_name || text.starts_with('"') || short_names::expand(word, true).is_some()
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
    pub(super) fn sigil_name(&mut self, text: &'s str, is_type: bool) -> Result<Token<'s>, String> {
        let name = &text[1..];
        if !name.contains('.') && !self.lexer.remainder().starts_with('<') {
            // In `llvm.intr.dbg.value #variable = %value`, it is a use.
            let value = self.ahead().strip_prefix('=').map(str::trim_ascii_start);
            let defines =
                value.is_some_and(|it| !it.starts_with('%')) && !self.follows(&[Lexeme::Colon]);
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
            (None, true) => Token::OpaqueType(self.with_body(&['<'])?),
            (None, false) => Token::OpaqueAttr(self.with_body(&['<'])?),
        })
    }

    /// The name just read, with each of these brackets that follows it. After a `#` or `!`, they must touch it.
    fn with_body(&mut self, openers: &[char]) -> Result<&'s str, String> {
        for &opener in openers {
            if !self.lexer.slice().starts_with(['#', '!']) && self.ahead().starts_with(opener) {
                self.skip_to(self.ahead());
            }
            if self.lexer.remainder().starts_with(opener) {
                let len = body_len(self.lexer.remainder());
                self.lexer
                    .bump(len.ok_or_else(|| format!("unbalanced '{opener}' after this name"))?);
            }
        }
        Ok(self.lexer.slice())
    }
}

pub(crate) fn scalar_type(word: &str) -> Result<Option<Type>, String> {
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

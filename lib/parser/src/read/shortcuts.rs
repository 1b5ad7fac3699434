//! Two ways in which the tokens spare the parser work that a large file repeats on every line.
//! The grammar reads the same text without them.

use super::Name;
use super::items::{Item, Items};
use super::lexemes::{Lexeme, body_len};
use super::numbers::Number;
use super::token::Token;
use oxide_ir::Type;
use rustc_hash::FxHashMap;

/// Looking further ahead for a type's end would make deeply nested ones quadratic.
const LONGEST_KNOWN_TYPE: usize = 256;

#[derive(Default)]
pub(super) struct Shortcuts<'s> {
    /// The types read so far, by their text, so that each later mention is one token.
    types: FxHashMap<&'s str, Type>,
    /// An op's first items, as far as each is one token. They need no parsing.
    pub first_items: Items<'s>,
}

impl<'s> Shortcuts<'s> {
    pub(crate) fn remember_type(&mut self, text: &'s str, ty: Type) {
        if text.len() <= LONGEST_KNOWN_TYPE {
            self.types.insert(text, ty);
        }
    }

    /// The type that starts `text` with a name of `name_len` bytes, and its length.
    pub(crate) fn known_type(&self, text: &str, name_len: usize) -> Option<(Type, usize)> {
        let body = text[..text.floor_char_boundary(LONGEST_KNOWN_TYPE)].get(name_len..)?;
        let len = name_len + body_len(Some(body).filter(|body| body.starts_with('<'))?)?;
        Some((*self.types.get(&text[..len])?, len))
    }

    /// Takes `token` as the op's next item, if it is a whole one. `ahead` gives the text after it.
    #[inline]
    pub(crate) fn take_item(
        &mut self,
        token: Token<'s>,
        name: Name<'s>,
        ahead: impl FnOnce() -> &'s str,
    ) -> bool {
        use Lexeme::{
            Arrow, CloseBracket, CloseParen, Colon, Comma, Equals, OpenBracket, OpenParen,
        };
        let item = match token {
            Token::Value(_) => Item::Value,
            Token::Successor(_) => Item::Successor,
            Token::Type(ty) => Item::Type(ty),
            Token::Word(word) if !ahead().starts_with('<') => Item::Word(word),
            Token::Integer(digits) => Item::Number(Number::integer(false, digits)),
            Token::Punctuation(
                Comma | Colon | OpenParen | CloseParen | OpenBracket | CloseBracket | Arrow
                | Equals,
            ) => Item::Punctuation(name.text.as_bytes()[0]),
            _ => return false,
        };
        self.first_items.push(name, item);
        true
    }
}

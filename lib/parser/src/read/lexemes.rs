//! The context-free lexemes of MLIR's syntax. `lexer` refines them for the grammar.

use logos::Logos;
use std::ops::Range;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
#[logos(subpattern suffix = r"[0-9]+|[a-zA-Z_$.\-][a-zA-Z0-9_$.\-]*")]
#[logos(subpattern bare = r"[a-zA-Z_][a-zA-Z0-9_$.]*")]
#[logos(subpattern string = r#""([^"\\\n]|\\[^\n])*""#)]
pub enum Lexeme {
    #[regex(r"(?&bare)")]
    Word,
    #[regex(r"%(?&suffix)(#[0-9]+)?")]
    Value,
    #[regex(r"\^(?&suffix)")]
    Caret,
    #[regex(r"#(?&suffix)")]
    Hash,
    #[regex(r"!(?&suffix)")]
    Bang,
    #[regex(r"@((?&bare)|(?&string))")]
    Symbol,
    #[regex(r"(?&string)")]
    String,
    #[regex(r"[0-9]+|0x[0-9a-fA-F]+")]
    Integer,
    #[regex(r"[0-9]+\.[0-9]*([eE][\-+]?[0-9]+)?")]
    Float,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token("::")]
    DoubleColon,
    #[token("=")]
    Equals,
    #[token("->")]
    Arrow,
    #[token("-")]
    Minus,
    #[token("+")]
    Plus,
    #[token("*")]
    Star,
    #[token("?")]
    Question,
    #[token("|")]
    Bar,
    #[token("...")]
    Ellipsis,
    #[token("{-#")]
    OpenMetadata,
    #[token("#-}")]
    CloseMetadata,
}

/// The lexemes of any text, with their places. Stray characters are passed over.
pub fn lexemes(text: &str) -> impl Iterator<Item = (Lexeme, Range<usize>)> {
    Lexeme::lexer(text).spanned().filter_map(|(lexeme, span)| Some((lexeme.ok()?, span)))
}

/// `text` without its leading white space and comments.
#[inline]
pub(super) fn skip_trivia(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        if !text.starts_with("//") {
            return text;
        }
        text = text.find('\n').map_or("", |end| &text[end..]);
    }
}

#[inline]
pub(super) fn skip_digits(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_ascii_digit())
}

/// The length of `4x?x`, `[4]x` or `*x` at the start of `text`. Lexemes cannot split `4x8xf32`.
pub(super) fn dimensions_len(text: &str) -> usize {
    let mut rest = text;
    loop {
        let size = skip_trivia(rest);
        let after = match size.as_bytes().first() {
            Some(b'?' | b'*') => &size[1..],
            Some(b'[') => {
                let inside = skip_digits(skip_trivia(&size[1..]));
                skip_trivia(inside).strip_prefix(']').unwrap_or(size)
            }
            _ => skip_digits(size),
        };
        match skip_trivia(after).strip_prefix('x') {
            Some(next) if after.len() < size.len() => rest = next,
            _ => return text.len() - rest.len(),
        }
    }
}

/// The length of the `<…>` that starts `text`, with brackets balanced and strings skipped.
pub(super) fn body_len(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let (mut depth, mut at) = (0usize, 0);
    loop {
        match *bytes.get(at)? {
            b'<' if bytes[at..].starts_with(b"<=") && depth > 1 => {}
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'-' if bytes.get(at + 1) == Some(&b'>') => at += 1,
            b'>' | b')' | b']' | b'}' if bytes[at..].starts_with(b">=") && depth > 1 => {}
            b'>' | b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
            b'"' => {
                let mut lexer = Lexeme::lexer(&text[at..]);
                lexer.next()?.ok()?;
                at += lexer.span().end - 1;
            }
            _ => {}
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

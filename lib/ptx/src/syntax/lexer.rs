//! The tokens. Opcodes, modifiers and most directives are not keywords.

use super::Error;
use logos::{Lexer, Logos};

/// The deepest nesting of brackets, which bounds all recursion over the tree.
const MAX_NESTING: usize = 200;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\n\x0b\x0c]+")]
#[logos(skip(r"(//|@@DWARF|#[ \t]*(line|file|[0-9]))[^\n]*", allow_greedy = true))]
#[rustfmt::skip]
pub(crate) enum Token<'s> {
    #[token("/*", skip_comment)]
    Comment,
    #[regex(r"[a-zA-Z][a-zA-Z0-9_$]*|[_$%][a-zA-Z0-9_$]+")]
    Name(&'s str),
    #[regex(r"\.[a-zA-Z_][a-zA-Z0-9_$]*(::[a-zA-Z0-9_]+)*", |lexer| &lexer.slice()[1..])]
    #[regex(r"\.[0-9]+[dx][a-z0-9]*", |lexer| &lexer.slice()[1..])]
    Word(&'s str),
    #[regex(r"(0[xX][0-9a-fA-F]+|0[bB][01]+|[0-9]+)U?")]
    Integer(&'s str),
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+")]
    #[regex(r"0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}")]
    Float(&'s str),
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    String(&'s str),

    #[token(".version")] Version,
    #[token(".target")] Target,
    #[token(".address_size")] AddressSize,
    #[token(".entry")] Entry,
    #[token(".func")] Func,
    #[token(".alias")] Alias,
    #[token(".align")] Align,
    #[token(".attribute")] Attribute,
    #[token(".branchtargets")] BranchTargets,
    #[token(".calltargets")] CallTargets,
    #[token(".callprototype")] CallPrototype,
    #[token(".pragma")] Pragma,
    #[token(".file")] File,
    #[token(".loc")] Loc,
    #[token(".section")] Section,

    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token("?")] Question,
    #[token("@")] At,
    #[token("_")] Sink,
    #[token("=")] Assign,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("%")] Percent,
    #[token("!")] Bang,
    #[token("~")] Tilde,
    #[token("&")] And,
    #[token("|")] Or,
    #[token("^")] Xor,
    #[token("&&")] AndAnd,
    #[token("||")] OrOr,
    #[token("<<")] ShiftLeft,
    #[token(">>")] ShiftRight,
    #[token("<")] Less,
    #[token(">")] Greater,
    #[token("<=")] LessEqual,
    #[token(">=")] GreaterEqual,
    #[token("==")] Equal,
    #[token("!=")] NotEqual,
}

/// Whether the comment ends.
fn skip_comment<'s>(lexer: &mut Lexer<'s, Token<'s>>) -> bool {
    lexer.remainder().find("*/").map(|end| lexer.bump(end + 2)).is_some()
}

pub(super) fn tokens(text: &str) -> impl Iterator<Item = Result<(usize, Token<'_>, usize), Error>> {
    let mut depth = 0_usize;
    let tokens = Token::lexer(text).spanned().filter(|(token, _)| *token != Ok(Token::Comment));
    tokens.map(move |(token, span)| {
        let fail = |message: String| Err(Error { at: span.start, message });
        let Ok(token) = token else { return fail(describe_stray(&text[span.start..])) };
        match token {
            Token::OpenParen | Token::OpenBracket | Token::OpenBrace => depth += 1,
            Token::CloseParen | Token::CloseBracket | Token::CloseBrace => {
                depth = depth.saturating_sub(1);
            }
            _ => {}
        }
        if depth > MAX_NESTING {
            return fail(format!("brackets nest more than {MAX_NESTING} deep"));
        }
        Ok((span.start, token, span.end))
    })
}

fn describe_stray(rest: &str) -> String {
    match rest.chars().next().unwrap_or_default() {
        '/' => "this comment has no end".into(),
        '"' => "this string has no end".into(),
        '#' => "preprocessor directives are not supported; run cpp on the text first".into(),
        stray => format!("unexpected character {stray:?}"),
    }
}

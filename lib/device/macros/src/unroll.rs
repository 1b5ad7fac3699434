//! `#[unroll]` on a loop, which stable Rust would refuse there.
//!
//! ```text
//! #[unroll(4)] for i in 0..n { … }    ──▶    for i in 0..n { __oxide_unroll_hint(4); { … } }
//! ```

use crate::crates::device_crate;
use crate::tokens::{as_group, fill, is_punct, is_word, mentions, stream, ungrouped, with_stream};
use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// Replaces each attribute with a call in its loop's body. One that is on no loop is dropped.
pub(crate) fn rewrite(tokens: TokenStream) -> TokenStream {
    let rewrite_inside = |token: TokenTree| match &token {
        TokenTree::Group(group) if mentions(std::slice::from_ref(&token), &["unroll".into()]) => {
            with_stream(group, rewrite(group.stream()))
        }
        _ => token,
    };
    let mut tokens: Vec<TokenTree> = tokens.into_iter().map(rewrite_inside).collect();
    for at in (0..tokens.len()).rev() {
        let Some(copies) = copies_asked_by(&tokens[at..]) else { continue };
        tokens.drain(at..at + 2);
        if let Some(body) = body_position(&tokens[at..]).map(|offset| &mut tokens[at + offset]) {
            let call = "$0::__private::__oxide_unroll_hint(const { $1 }); $2";
            let inside = fill(call, &[device_crate(), copies, body.clone().into()]);
            let mut block = Group::new(Delimiter::Brace, inside);
            block.set_span(body.span());
            *body = block.into();
        }
    }
    stream(&tokens)
}

/// The number of copies, if the tokens start with the attribute.
fn copies_asked_by(tokens: &[TokenTree]) -> Option<TokenStream> {
    let [hash, attribute, ..] = tokens else { return None };
    let attribute = as_group(attribute, Delimiter::Bracket).filter(|_| is_punct(hash, '#'))?;
    match &ungrouped(attribute.stream())[..] {
        [name, ..] if !is_word(name, "unroll") => None,
        [_, TokenTree::Group(count)] if !count.stream().is_empty() => {
            let count = TokenTree::from(Group::new(Delimiter::Parenthesis, count.stream()));
            Some(fill("#[allow(clippy::unnecessary_cast)] let n = $0 as u64; n", &[count.into()]))
        }
        [] => None,
        _ => Some(fill("$0::__private::UNROLL_FULLY", &[device_crate()])),
    }
}

/// Where the body is, if the tokens start with a loop, after any attributes and a label.
fn body_position(tokens: &[TokenTree]) -> Option<usize> {
    let is_any = |token: &TokenTree, words: &[&str]| words.iter().any(|word| is_word(token, word));
    let mut start = 0;
    while let Some(first) = tokens.get(start).filter(|it| !is_any(it, &["for", "while", "loop"])) {
        start += [('#', 2), ('\'', 3)].iter().find(|it| is_punct(first, it.0))?.1;
    }
    // A pattern may hold braces, and so may each `if` or `match` in the loop's head.
    let (mut awaited_blocks, mut is_in_pattern) = (0, false);
    for (at, token) in tokens.iter().enumerate().skip(start) {
        if is_in_pattern {
            let is_sign = is_punct(token, '=') && !is_punct(&tokens[at - 1], '.');
            is_in_pattern = !is_sign && !is_word(token, "in");
        } else if is_block(token) {
            let before = &tokens[at - 1];
            let is_operand = is_any(before, &["in", "while", "if", "match"])
                || is_any(before, &["else", "unsafe", "const"])
                || matches!(before, TokenTree::Punct(sign) if !".?>".contains(sign.as_char()));
            awaited_blocks -= i32::from(!is_operand);
            if awaited_blocks == 0 {
                return Some(at);
            }
        } else {
            awaited_blocks += i32::from(is_any(token, &["for", "while", "loop", "if", "match"]));
            is_in_pattern = is_any(token, &["for", "let"]);
        }
    }
    None
}

fn is_block(token: &TokenTree) -> bool {
    matches!(&ungrouped([token.clone()])[..], [only] if as_group(only, Delimiter::Brace).is_some())
}

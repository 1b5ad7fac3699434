//! `#[unroll]` on a loop.

use crate::tokens::{is_punct, is_word, stream, with_stream};
use proc_macro::{Group, TokenStream, TokenTree};

/// Drops cuda-oxide's `#[unroll]` hints from a function's loops: LLVM decides what to unroll.
pub(crate) fn without_unroll_hints(tokens: TokenStream) -> TokenStream {
    let mut kept: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = &token else {
            kept.push(token);
            continue;
        };
        let first = group.stream().into_iter().next();
        if first.is_some_and(|word| is_word(&word, "unroll"))
            && kept.last().is_some_and(|hash| is_punct(hash, '#'))
        {
            kept.pop();
        } else if mentions_unroll(group) {
            kept.push(with_stream(group, without_unroll_hints(group.stream())));
        } else {
            kept.push(token);
        }
    }
    stream(&kept)
}

fn mentions_unroll(group: &Group) -> bool {
    group.stream().into_iter().any(|token| match &token {
        TokenTree::Group(inner) => mentions_unroll(inner),
        word => is_word(word, "unroll"),
    })
}

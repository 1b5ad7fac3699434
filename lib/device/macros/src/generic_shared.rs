//! Lets a `SharedArray` use the generics of its function, as no `static` can.
//!
//! ```text
//! static mut TILE: SharedArray<T, N> = SharedArray::UNINIT;    ──▶    struct __OxideSharedTILE;
//! TILE[i]                                                      ──▶    (*shared::<__OxideSharedTILE, SharedArray<T, N>>())[i]
//! ```

use crate::crates::device_crate;
use crate::generics::Generics;
use crate::tokens::{as_group, fill, is_punct, is_word, mentions, plain_name, stream, with_stream};
use crate::variable::Static;
use proc_macro::{Delimiter, TokenStream, TokenTree};

/// The name of such an array, and the generic arguments that stand for it.
type Array = (String, TokenStream);

/// Rewrites the body of a function. Any other item stays as it is.
pub(crate) fn rewrite(item: TokenStream) -> TokenStream {
    let tokens = Vec::from_iter(item.clone());
    let keyword = tokens.iter().position(|token| is_word(token, "fn"));
    let Some([_, _, signature @ .., _]) = keyword.map(|at| &tokens[at..]) else { return item };
    let generics = Vec::from_iter(Generics::parse(signature).0.call_arguments());
    let names = Vec::from_iter(generics.iter().map(TokenTree::to_string).filter(|it| it != ","));
    if names.is_empty() || !mentions(&tokens, &["SharedArray".into()]) {
        return item;
    }
    in_block(&tokens, &names, &[])
}

fn in_block(tokens: &[TokenTree], generics: &[String], outer: &[Array]) -> TokenStream {
    let (mut arrays, mut kept) = (outer.to_vec(), Vec::new());
    let mut rest = tokens;
    while let Some((token, after)) = rest.split_first() {
        let end = is_word(token, "static")
            .then(|| rest.iter().position(|it| is_punct(it, ';')))
            .flatten();
        if let Some(end) = end
            && let Some(array) = Static::parse(&rest[..end])
            && mentions(array.ty, &["SharedArray".into()])
            && mentions(array.ty, generics)
        {
            let key = format!("__OxideShared{}", plain_name(array.name));
            arrays.push((array.name.to_string(), fill(&format!("{key}, $0"), &[stream(array.ty)])));
            kept.extend(fill(&format!("#[allow(warnings)] struct {key};"), &[]));
            rest = &rest[end + 1..];
        } else {
            kept.push(token.clone());
            rest = after;
        }
    }

    let mut rewritten = Vec::new();
    for (at, token) in kept.iter().enumerate() {
        let (before, next) = (&kept[..at], kept.get(at + 1));
        let array = |token: &TokenTree| {
            arrays.iter().rfind(|it| is_word(token, &it.0)).map(|it| it.1.clone())
        };
        let path = |template: &str, arguments| fill(template, &[device_crate(), arguments]);
        // As for a `static mut`, taking its address needs no `unsafe`.
        let address = |is_mutable: bool, arguments| match is_mutable {
            true => path("$0::__private::shared_address::<$1>()", arguments),
            false => path("$0::__private::shared_address::<$1>().cast_const()", arguments),
        };
        let is_projected =
            next.is_some_and(|it| is_punct(it, '.') || as_group(it, Delimiter::Bracket).is_some());
        match (before, token) {
            ([.., name, bang], TokenTree::Group(group))
                if is_punct(bang, '!')
                    && (is_word(name, "addr_of") || is_word(name, "addr_of_mut"))
                    && let [whole] = &Vec::from_iter(group.stream())[..]
                    && let Some(arguments) = array(whole) =>
            {
                rewritten.truncate(rewritten.len() - macro_path_len(before));
                rewritten.extend(address(is_word(name, "addr_of_mut"), arguments));
            }
            (_, TokenTree::Group(group)) => {
                let inside = in_block(&Vec::from_iter(group.stream()), generics, &arrays);
                rewritten.push(with_stream(group, inside));
            }
            ([.., sign, raw, mutability], _)
                if is_punct(sign, '&')
                    && is_word(raw, "raw")
                    && !is_projected
                    && let Some(arguments) = array(token) =>
            {
                rewritten.truncate(rewritten.len() - 3);
                rewritten.extend(address(is_word(mutability, "mut"), arguments));
            }
            _ if !ends_in_selector(before)
                && let Some(arguments) = array(token) =>
            {
                rewritten.extend(path("(*$0::__private::shared::<$1>())", arguments));
            }
            _ => rewritten.push(token.clone()),
        }
    }
    stream(&rewritten)
}

/// Whether the next name is a field's, or part of a path.
fn ends_in_selector(tokens: &[TokenTree]) -> bool {
    match tokens {
        [.., first, second] if is_punct(second, '.') => !is_punct(first, '.'),
        [.., first, second] => is_punct(first, ':') && is_punct(second, ':'),
        _ => false,
    }
}

/// How many of the last tokens are a path and its `!`.
fn macro_path_len(tokens: &[TokenTree]) -> usize {
    let mut start = tokens.len() - 2;
    while ends_in_selector(&tokens[..start]) {
        start -= 2;
        start -= usize::from(matches!(tokens[..start].last(), Some(TokenTree::Ident(_))));
    }
    tokens.len() - start
}

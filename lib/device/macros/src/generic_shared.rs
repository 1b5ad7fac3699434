//! Lets a `SharedArray` use the generics of its function, as no `static` can.
//!
//! ```text
//! static mut TILE: SharedArray<T, N> = SharedArray::UNINIT;    ──▶    struct __OxideSharedTILE;
//! TILE[i]                                                      ──▶    (*shared::<__OxideSharedTILE, SharedArray<T, N>>())[i]
//! ```

use crate::crates::device_crate;
use crate::generics::Generics;
use crate::tokens::{fill, is_punct, is_word, mentions, plain_name, stream, with_stream};
use crate::variable::Static;
use proc_macro::{TokenStream, TokenTree};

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
    for token in kept {
        let is_member = match &rewritten[..] {
            [.., first, second] if is_punct(second, '.') => !is_punct(first, '.'),
            [.., first, second] => is_punct(first, ':') && is_punct(second, ':'),
            _ => false,
        };
        match (&token, arrays.iter().rfind(|(name, _)| is_word(&token, name) && !is_member)) {
            (TokenTree::Group(group), _) => {
                rewritten.push(with_stream(
                    group,
                    in_block(&Vec::from_iter(group.stream()), generics, &arrays),
                ));
            }
            (_, Some((_, arguments))) => {
                // As for a `static mut`, only taking its address needs no `unsafe`.
                let is_address = matches!(&rewritten[..], [.., sign, raw, _] if is_punct(sign, '&') && is_word(raw, "raw"));
                let template = if is_address {
                    let mutability = rewritten.drain(rewritten.len() - 3..).next_back();
                    let is_mutable = mutability.is_some_and(|word| is_word(&word, "mut"));
                    if is_mutable {
                        "$0::__private::shared_address::<$1>()"
                    } else {
                        "$0::__private::shared_address::<$1>().cast_const()"
                    }
                } else {
                    "(*$0::__private::shared::<$1>())"
                };
                rewritten.extend(fill(template, &[device_crate(), arguments.clone()]));
            }
            _ => rewritten.push(token),
        }
    }
    stream(&rewritten)
}

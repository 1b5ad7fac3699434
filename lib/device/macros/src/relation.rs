//! One comparison of a contract's `requires`.

use crate::function::Parameter;
use crate::tokens::{
    Error, Result, as_group, fill, is_punct, is_word, mentions, stream, ungrouped,
};
use proc_macro::{Delimiter, TokenStream, TokenTree};
use std::ops::Range;

pub(crate) struct Relation {
    tokens: Vec<TokenTree>,
    /// Where the comparison's sign is.
    sign: Range<usize>,
}

const INTEGERS: [&str; 10] =
    ["u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize"];

impl Relation {
    pub(crate) fn parse(tokens: Vec<TokenTree>) -> Result<Self> {
        let is_sign = |token: &TokenTree| "<>=!".chars().any(|sign| is_punct(token, sign));
        let start = tokens.iter().position(is_sign).unwrap_or(tokens.len());
        let end = start + tokens[start..].iter().take_while(|token| is_sign(token)).count();
        if start == 0 || end == tokens.len() || tokens[end..].iter().any(is_sign) {
            return Err(Error::at(&tokens, "expected one comparison, such as `a.len() >= m * k`"));
        }
        Ok(Self { tokens, sign: start..end })
    }

    pub(crate) fn text(&self) -> TokenStream {
        fill("::core::stringify!($0)", &[stream(&self.tokens)])
    }

    /// Its two sides, and a closure that compares them. `module` is a path that has `Size`.
    pub(crate) fn arguments(&self, module: &TokenStream) -> TokenStream {
        let (left, right) = (&self.tokens[..self.sign.start], &self.tokens[self.sign.end..]);
        let parts =
            [size(left, module), stream(&self.tokens[self.sign.clone()]), size(right, module)];
        fill("[$0, $2], |left, right| left $1 right", &parts)
    }

    /// Whether it has only numbers, constants, integer parameters and the lengths of slices. Anything
    /// else might be of a type that only the launcher has.
    pub(crate) fn means_the_same_in_kernel(&self, parameters: &[Parameter]) -> bool {
        is_plain(&self.tokens, parameters)
    }
}

fn is_plain(expression: &[TokenTree], parameters: &[Parameter]) -> bool {
    let type_of = |name: &TokenTree| {
        let parameter = parameters.iter().find(|it| is_word(name, &it.name.to_string()));
        parameter.map(|it| ungrouped(it.ty.clone()))
    };
    let is_operator = |token: &TokenTree| "+-*/%<>=!".chars().any(|sign| is_punct(token, sign));
    expression.split(is_operator).all(|operand| match operand {
        [] | [TokenTree::Literal(_)] => true,
        [one] if let Some(inner) = as_group(one, Delimiter::Parenthesis) => {
            is_plain(&Vec::from_iter(inner.stream()), parameters)
        }
        [name] => type_of(name).is_none_or(|ty| INTEGERS.contains(&&*stream(&ty).to_string())),
        [name, _, len, _] if is_word(len, "len") => type_of(name).is_some_and(|ty| is_slice(&ty)),
        _ => false,
    })
}

fn is_slice(ty: &[TokenTree]) -> bool {
    match ty {
        [first, .., last] if is_punct(first, '&') => as_group(last, Delimiter::Bracket)
            .is_some_and(|inside| !inside.stream().into_iter().any(|it| is_punct(&it, ';'))),
        _ => {
            let path = ty.split(|token| is_punct(token, '<')).next().unwrap_or_default();
            mentions(path, &["DisjointSlice".into()])
        }
    }
}

/// The expression with each operand made a `Size`, whose arithmetic notices an overflow.
fn size(expression: &[TokenTree], module: &TokenStream) -> TokenStream {
    let is_operator = |token: &TokenTree| "+-*/%".chars().any(|sign| is_punct(token, sign));
    let term = |tokens: &[TokenTree]| {
        let (operand, operator) =
            tokens.split_at(tokens.len() - usize::from(tokens.last().is_some_and(is_operator)));
        let operand = match operand {
            [one] if let Some(inner) = as_group(one, Delimiter::Parenthesis) => {
                fill("($0)", &[size(&Vec::from_iter(inner.stream()), module)])
            }
            [TokenTree::Literal(_)] => {
                fill("$0::Size::of::<u64>($1)", &[module.clone(), stream(operand)])
            }
            _ => fill("$0::Size::of($1)", &[module.clone(), stream(operand)]),
        };
        TokenStream::from_iter([operand, stream(operator)])
    };
    expression.split_inclusive(is_operator).map(term).collect()
}

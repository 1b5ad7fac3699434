//! The signature of a kernel.

use crate::generics::Generics;
use crate::item::{Attribute, split_visibility};
use crate::tokens::{
    Error, List, Result, as_group, is_punct, is_word, plain_name, split_list, stream, ungrouped,
};
use proc_macro::{Delimiter, Ident, Span, TokenTree};

pub(crate) struct Function<'a> {
    pub(crate) item: &'a [TokenTree],
    pub(crate) is_unsafe: bool,
    pub(crate) name: &'a TokenTree,
    pub(crate) generics: Generics,
    pub(crate) parameters: Vec<Parameter>,
}

pub(crate) struct Parameter {
    /// A pattern is called `argN`.
    pub(crate) name: TokenTree,
    pub(crate) ty: Vec<TokenTree>,
}

impl<'a> Function<'a> {
    pub(crate) fn parse(item: &'a [TokenTree]) -> Result<Self> {
        let not_a_function = || Error::new(Span::call_site(), "#[kernel] is only for a function");
        let (_, rest) = split_visibility(item);
        let keyword = rest.iter().position(|token| is_word(token, "fn"));
        let (qualifiers, rest) = rest.split_at(keyword.ok_or_else(not_a_function)?);
        let [_, name, signature @ .., _body] = rest else { return Err(not_a_function()) };
        if qualifiers.iter().any(|token| is_word(token, "async")) {
            return Err(Error::new(name.span(), "a kernel cannot be async"));
        }

        let (generics, between) = Generics::parse(signature);
        let (parameters, result) = between.split_first().ok_or_else(not_a_function)?;
        let parameters = as_group(parameters, Delimiter::Parenthesis).ok_or_else(not_a_function)?;
        let parameters = split_list(parameters.stream(), List::Types).into_iter().enumerate();
        let parameters = parameters.map(|(number, tokens)| Parameter::parse(number, &tokens));
        let parameters = parameters.collect::<Result<_>>()?;
        if !["", "->()", "->!"].contains(&&*stream(result).to_string().replace(' ', "")) {
            return Err(Error::at(result, "a kernel cannot return a value: write it to a buffer"));
        }
        let is_unsafe = qualifiers.iter().any(|token| is_word(token, "unsafe"));
        Ok(Self { item, is_unsafe, name, generics, parameters })
    }

    pub(crate) fn plain_name(&self) -> String {
        plain_name(self.name)
    }
}

impl Parameter {
    fn parse(number: usize, tokens: &[TokenTree]) -> Result<Self> {
        if Attribute::find(tokens, "cfg").is_some() {
            return Err(Error::at(tokens, "put #[cfg] on a whole kernel, not on a parameter"));
        }
        let tokens = &tokens[2 * Attribute::all(tokens).count()..];
        let is_colon = |at: usize| tokens.get(at).is_some_and(|token| is_punct(token, ':'));
        let is_joined = |at: usize| {
            matches!(&tokens[at], TokenTree::Punct(it) if it.spacing() == proc_macro::Spacing::Joint)
                && is_colon(at)
                && is_colon(at + 1)
        };
        let colon =
            (1..tokens.len()).find(|&at| is_colon(at) && !is_joined(at) && !is_joined(at - 1));
        let colon = colon.ok_or_else(|| Error::at(tokens, "a kernel cannot be a method"))?;
        let mut pattern = ungrouped(stream(&tokens[..colon]));
        pattern.retain(|token| !is_word(token, "mut"));
        let name = match &pattern[..] {
            [name @ TokenTree::Ident(_)] if !is_word(name, "_") => name.clone(),
            _ => Ident::new(&format!("arg{number}"), Span::mixed_site()).into(),
        };
        Ok(Self { name, ty: tokens[colon + 1..].to_vec() })
    }
}

//! The form in which the host gives each of a kernel's parameters.

use crate::function::{Function, Parameter};
use crate::tokens::{
    Error, List, Result, as_group, fill, is_punct, is_word, split_list, stream, ungrouped,
};
use proc_macro::{Delimiter, TokenStream, TokenTree};

pub(crate) struct Argument {
    pub(crate) name: TokenStream,
    pub(crate) ty: TokenStream,
    /// An expression that implements `Argument`.
    pub(crate) passed: TokenStream,
    /// What that needs of the kernel's generics.
    pub(crate) predicate: Option<TokenStream>,
    /// The index space of a `DisjointSlice`.
    pub(crate) space: Option<TokenStream>,
    /// Whether it is a `&mut`, which no launch of several threads can give soundly.
    pub(crate) is_exclusive: bool,
}

impl Argument {
    pub(crate) fn new(
        parameter: &Parameter,
        function: &Function,
        host: &TokenStream,
    ) -> Result<Self> {
        let name = TokenStream::from(parameter.name.clone());
        let written = ungrouped(stream(&parameter.ty));
        let bound_if_generic = |ty: &[TokenTree], bound: &str| {
            let mut names = function.generics.type_names();
            let is_generic = matches!(ty, [word] if names.any(|it| is_word(word, &it.to_string())));
            is_generic.then(|| fill(&format!("$1: $0::{bound}"), &[host.clone(), stream(ty)]))
        };
        let (mut predicate, mut space, mut is_exclusive) = (None, None, false);
        let (ty, passed, inner) = if let Some((mutability, pointee)) = reference(&written) {
            is_exclusive = !mutability.is_empty();
            let (passed, element) = match slice_element(pointee) {
                Some(element) => ("$0::Slice::new($1)", element),
                None => ("$0::Slice::new($1).first()?", stream(pointee)),
            };
            ("&$3 $0::DeviceBuffer<$2>", passed, vec![element, stream(mutability)])
        } else if let Some([element, rest @ ..]) =
            type_arguments(&written, "DisjointSlice").as_deref()
        {
            space = Some(
                rest.first()
                    .map_or(fill("$0::Index1D", std::slice::from_ref(host)), |it| stream(it)),
            );
            match rest {
                [] => ("&mut $0::DeviceBuffer<$2>", "$0::Slice::new($1)", vec![stream(element)]),
                [space, ..] => {
                    predicate = bound_if_generic(space, "IndexSpace");
                    let passed = "<$3 as $0::IndexSpace>::slice::<$2>($1)";
                    (
                        "<$3 as $0::IndexSpace>::Buffer<'_, $2>",
                        passed,
                        vec![stream(element), stream(space)],
                    )
                }
            }
        } else if written.first().is_some_and(|word| is_word(word, "impl")) {
            return Err(Error::at(
                &written,
                "a kernel cannot take `impl Trait`: name a type parameter",
            ));
        } else {
            let value =
                type_arguments(&written, "Uniform").map_or(parameter.ty.clone(), |it| it.concat());
            predicate = bound_if_generic(&ungrouped(stream(&value)), "KernelScalar");
            ("$2", "$0::Value::new($1)", vec![stream(&value)])
        };
        let parts = [vec![host.clone(), name.clone()], inner].concat();
        Ok(Self {
            name,
            ty: fill(ty, &parts),
            passed: fill(passed, &parts),
            predicate,
            space,
            is_exclusive,
        })
    }
}

/// The `mut` of a reference type, if it has one, and what it points to.
fn reference(ty: &[TokenTree]) -> Option<(&[TokenTree], &[TokenTree])> {
    let rest = match ty {
        [sign, quote, _, rest @ ..] if is_punct(sign, '&') && is_punct(quote, '\'') => rest,
        [sign, rest @ ..] if is_punct(sign, '&') => rest,
        _ => return None,
    };
    Some(rest.split_at(usize::from(is_word(rest.first()?, "mut"))))
}

fn slice_element(ty: &[TokenTree]) -> Option<TokenStream> {
    match ty {
        [word] if is_word(word, "str") => Some(fill("u8", &[])),
        [brackets] => {
            let inside = as_group(brackets, Delimiter::Bracket)?.stream();
            inside.clone().into_iter().all(|token| !is_punct(&token, ';')).then_some(inside)
        }
        _ => None,
    }
}

/// The arguments of a type, less its lifetimes, if its path ends in `wanted`.
fn type_arguments(ty: &[TokenTree], wanted: &str) -> Option<Vec<Vec<TokenTree>>> {
    let (path, brackets) = ty.split_at(ty.iter().position(|token| is_punct(token, '<'))?);
    let name = path.iter().rfind(|token| !is_punct(token, ':'))?;
    let [_, inside @ .., _] = brackets else { return None };
    let mut arguments = split_list(stream(inside), List::Types);
    arguments
        .retain(|it| !ungrouped(stream(it)).first().is_some_and(|first| is_punct(first, '\'')));
    is_word(name, wanted).then_some(arguments)
}

//! `#[derive(DeviceCopy)]`: a struct or union is `DeviceCopy` if each of its fields is.

use crate::crates::host_crate;
use crate::generics::Generics;
use crate::item::split_visibility;
use crate::tokens::{Error, List, Result, commas, fill, is_word, split_list, stream, ungrouped};
use proc_macro::{Delimiter, Span, TokenStream, TokenTree};

pub(crate) fn expand(item: TokenStream) -> Result<TokenStream> {
    let missing =
        || Error::new(Span::call_site(), "this needs `oxide_host` among the dependencies");
    let host = host_crate().ok_or_else(missing)?;
    let item = ungrouped(item);
    let [keyword, name, rest @ .., last] = split_visibility(&item).1 else {
        return Err(Error::at(&item, "expected a struct"));
    };
    if is_word(keyword, "enum") {
        let message = "an enum cannot derive DeviceCopy, since a kernel could leave bytes that are no \
                       variant: use an integer, or vouch for it with `unsafe impl DeviceCopy`";
        return Err(Error::new(name.span(), message));
    }
    let (generics, between) = Generics::parse(rest);
    let fields = match between.first().unwrap_or(last) {
        TokenTree::Group(fields) => {
            let name_len = if fields.delimiter() == Delimiter::Brace { 2 } else { 0 };
            let fields = split_list(fields.stream(), List::Types).into_iter();
            fields.map(|field| type_of(field, name_len)).collect()
        }
        _ => Vec::new(),
    };
    let predicates = fields.into_iter().map(|ty| fill("$1: $0::DeviceCopy", &[host.clone(), ty]));
    let parts = [
        commas(predicates),
        host,
        name.clone().into(),
        generics.declaration(),
        generics.type_arguments(),
        generics.where_clause(),
    ];
    let template = "#[automatically_derived]
        unsafe impl<$3> $1::DeviceCopy for $2<$4> $5 $0 Self: ::core::marker::Copy {}";
    Ok(fill(template, &parts))
}

/// The type of a field, which follows `name_len` tokens of name and colon.
fn type_of(field: Vec<TokenTree>, name_len: usize) -> TokenStream {
    let field = ungrouped(field);
    stream(split_visibility(&field).1.get(name_len..).unwrap_or_default())
}

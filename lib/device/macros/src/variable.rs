//! `#[constant]` and `#[device]` on a static, which the host can then set and read.
//!
//! For the device, its symbol becomes `__oxide.constant.NAME.ORIGIN`, or the same with `global`. The pass
//! `expose-variables` makes that `NAME` in PTX, unless another symbol has that name.

use crate::item::{Attribute, launcher_visibility, origin, split_visibility};
use crate::symbol::INSTANCES_VARIABLE;
use crate::tokens::{
    Error, List, Result, angle_depths, fill, is_punct, is_word, plain_name, stream, string,
    ungrouped,
};
use proc_macro::{Span, TokenStream, TokenTree};
use std::env;

pub(crate) struct Static<'a> {
    item: &'a [TokenTree],
    pub(crate) is_mutable: bool,
    pub(crate) name: &'a TokenTree,
    pub(crate) ty: &'a [TokenTree],
}

impl<'a> Static<'a> {
    pub(crate) fn parse(item: &'a [TokenTree]) -> Option<Self> {
        let (keyword, rest) = split_visibility(item).1.split_first()?;
        let is_mutable = is_word(rest.first()?, "mut");
        let [name, colon, rest @ ..] = &rest[usize::from(is_mutable)..] else { return None };
        let depths = angle_depths(rest, List::Types);
        let end = (0..rest.len()).find(|&at| depths[at] == 0 && is_punct(&rest[at], '='))?;
        (is_word(keyword, "static") && is_punct(colon, ':')).then(|| Self {
            item,
            is_mutable,
            name,
            ty: &rest[..end],
        })
    }

    /// The methods of `LoadedModule` that set it and read it.
    pub(crate) fn methods(&self, host: &TokenStream) -> TokenStream {
        let (written, name) = (plain_name(self.name), plain_name(self.name).to_lowercase());
        let value = if self.is_mutable { "$3" } else { "<$3 as $0::Cell>::Value" };
        // Another type of static is an error only where a method is called.
        let bound = if self.is_mutable {
            "for<'any> $3: ::core::marker::Copy,"
        } else {
            "for<'any> $3: $0::Cell,"
        };
        let template = format!(
            "$2 #[doc = \"Sets `{written}` after the stream's work so far, and waits for that.\"]
            $1 fn set_{name}(&self, stream: &$0::CudaStream, value: &{value}) -> $0::Result where {bound} {{
                unsafe {{ $0::Variable::find(&self.module, $4, $5)?.write(stream, value) }}
            }}

            $2 #[doc = \"Sets `{written}` after the work of all streams.\"]
            $1 fn set_{name}_blocking(&self, value: &{value}) -> $0::Result where {bound} {{
                self.module.context().synchronize()?;
                self.set_{name}(&self.module.context().default_stream(), value)
            }}

            $2 #[doc = \"Reads `{written}` after the stream's work so far.\"]
            $1 fn get_{name}(&self, stream: &$0::CudaStream) -> $0::Result<{value}>
            where
                {bound}
                for<'any> {value}: $0::DeviceCopy,
            {{
                unsafe {{ $0::Variable::find(&self.module, $4, $5)?.read(stream) }}
            }}"
        );
        let attributes = fill("$0 #[allow(warnings)]", &[Attribute::copy(self.item, &["cfg"])]);
        let parts = [
            host.clone(),
            launcher_visibility(self.item),
            attributes,
            stream(self.ty),
            string(&written),
            origin(self.name),
        ];
        fill(&template, &parts)
    }
}

pub(crate) fn constant(item: TokenStream) -> Result<TokenStream> {
    let tokens = ungrouped(item.clone());
    let is_constant =
        |it: &Static| !it.is_mutable && it.ty.iter().any(|word| is_word(word, "ConstantMemory"));
    let misplaced =
        || Error::new(Span::call_site(), "#[constant] is for a `static NAME: ConstantMemory<T>`");
    Ok(expose("constant", &Static::parse(&tokens).filter(is_constant).ok_or_else(misplaced)?, item))
}

/// `None` if the item is no static in global memory.
pub(crate) fn global(item: &TokenStream) -> Option<TokenStream> {
    let tokens = ungrouped(item.clone());
    Static::parse(&tokens).filter(is_global).map(|it| expose("global", &it, item.clone()))
}

pub(crate) fn is_global(variable: &Static) -> bool {
    let is_named = ["no_mangle", "export_name", "unsafe"]
        .iter()
        .any(|it| Attribute::find(variable.item, it).is_some());
    !is_named && !variable.ty.iter().any(|word| is_word(word, "SharedArray"))
}

fn expose(space: &str, variable: &Static, item: TokenStream) -> TokenStream {
    if env::var_os(INSTANCES_VARIABLE).is_none() {
        return fill("#[allow(dead_code)] $0", &[item]);
    }
    let name = string(&format!("__oxide.{space}.{}.", plain_name(variable.name)));
    fill(
        "#[unsafe(export_name = ::core::concat!($1, $2))] $0",
        &[item, name, origin(variable.name)],
    )
}

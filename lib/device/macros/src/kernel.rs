//! `#[kernel]` and `#[launch_bounds]`.
//!
//! The function stays as it is. In an Oxide build, each of its instances also gets a static whose
//! symbol is `__oxide.kernel.NAME`, from which both front ends start. It holds the function, its
//! launch bounds, its parameters' names, and an entry that takes each argument by address, and so
//! has an ABI that is known.

use crate::symbol::{INSTANCES_VARIABLE, instance_symbol};
use crate::tokens::{
    Error, List, Result, angle_depths, as_group, fill, is_punct, is_word, split_list, stream,
    string,
};
use proc_macro::{Delimiter, Group, Span, TokenStream, TokenTree};
use std::collections::BTreeMap;

/// Replaces the arguments of a `#[launch_bounds]` that `#[kernel]` has read.
const BOUNDS_WERE_READ: &str = "__read_by_kernel";

pub(crate) fn expand(types: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut item = Vec::from_iter(item);
    let bounds = take_bounds(&mut item)?;
    let function = Function::parse(&item)?;
    let requests = std::env::var(INSTANCES_VARIABLE).ok();
    let instances = function.instances(types, requests.as_deref().unwrap_or_default())?;

    let mut expansion = fill("#[allow(dead_code)] $0", &[stream(&item)]);
    if requests.is_some() {
        for (symbol, arguments) in instances {
            expansion.extend(function.descriptor(&symbol, arguments, &bounds));
        }
    }
    Ok(expansion)
}

/// Moves a `#[launch_bounds]` that is above `#[kernel]` below it, where `#[kernel]` sees it.
pub(crate) fn defer_bounds(bounds: TokenStream, item: TokenStream) -> Result<TokenStream> {
    if bounds.to_string() == BOUNDS_WERE_READ {
        return Ok(item);
    }
    let item = Vec::from_iter(item);
    let Some((at, _)) = find_attribute(&item, "kernel") else {
        return Err(Error::new(Span::call_site(), "#[launch_bounds] is only for a #[kernel]"));
    };
    // It needs no path that resolves, since `#[kernel]` removes it.
    let parts = [stream(&item[..=at]), bounds, stream(&item[at + 1..])];
    Ok(fill("$0 #[__launch_bounds($1)] $2", &parts))
}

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

fn with_stream(group: &Group, tokens: TokenStream) -> TokenTree {
    let mut changed = Group::new(group.delimiter(), tokens);
    changed.set_span(group.span());
    changed.into()
}

/// The place of the brackets of the item's attribute whose path ends in `name`, and what they hold.
fn find_attribute(item: &[TokenTree], name: &str) -> Option<(usize, Vec<TokenTree>)> {
    let attributes = item.chunks_exact(2).take_while(|pair| is_punct(&pair[0], '#'));
    attributes.enumerate().find_map(|(number, pair)| {
        let mut inside = Vec::from_iter(as_group(&pair[1], Delimiter::Bracket)?.stream());
        if let [whole] = &inside[..]
            && let Some(passed_on) = as_group(whole, Delimiter::None)
        {
            inside = Vec::from_iter(passed_on.stream());
        }
        let last_word = inside.iter().rfind(|token| matches!(token, TokenTree::Ident(_)))?;
        is_word(last_word, name).then_some((2 * number + 1, inside))
    })
}

/// The expression `[max_threads, min_blocks]`, with 0 for no bound.
fn take_bounds(item: &mut Vec<TokenTree>) -> Result<TokenStream> {
    let deferred = find_attribute(item, "__launch_bounds");
    let is_deferred = deferred.is_some();
    let Some((at, attribute)) = deferred.or_else(|| find_attribute(item, "launch_bounds")) else {
        return Ok(fill("[0, 0]", &[]));
    };
    let (arguments, path) = attribute.split_last().expect("an attribute that was found has a name");
    if is_deferred {
        item.drain(at - 1..=at);
    } else {
        // It stays, so that its import counts as used.
        item.splice(at..=at, fill(&format!("[$0({BOUNDS_WERE_READ})]"), &[stream(path)]));
    }
    let arguments = as_group(arguments, Delimiter::Parenthesis).map(Group::stream);
    match &split_list(arguments.unwrap_or_default(), List::Expressions)[..] {
        [threads] => Ok(fill("[$0, 0]", &[stream(threads)])),
        [threads, blocks] => Ok(fill("[$0, $1]", &[stream(threads), stream(blocks)])),
        _ => Err(Error::at(
            &attribute,
            "write #[launch_bounds(max_threads)] or #[launch_bounds(max_threads, min_blocks)]",
        )),
    }
}

struct Function<'a> {
    name: &'a TokenTree,
    /// What is between the angle brackets.
    generics: &'a [TokenTree],
    /// The names of the parameters.
    parameters: Vec<String>,
    where_clause: &'a [TokenTree],
}

impl<'a> Function<'a> {
    fn parse(item: &'a [TokenTree]) -> Result<Self> {
        let not_a_function = || Error::new(Span::call_site(), "#[kernel] is only for a function");
        let keyword = item.iter().position(|token| is_word(token, "fn"));
        let (qualifiers, rest) = item.split_at(keyword.ok_or_else(not_a_function)?);
        let [_, name, signature @ .., _body] = rest else { return Err(not_a_function()) };
        if qualifiers.iter().any(|token| is_word(token, "async")) {
            return Err(Error::new(name.span(), "a kernel cannot be async"));
        }

        let depths = angle_depths(signature, List::Types);
        let (at, parameters) = (signature.iter().enumerate().filter(|&(at, _)| depths[at] == 0))
            .find_map(|(at, token)| Some((at, as_group(token, Delimiter::Parenthesis)?)))
            .ok_or_else(not_a_function)?;
        let mut list = split_list(parameters.stream(), List::Types).into_iter();
        if let Some(optional) = list.find(|parameter| find_attribute(parameter, "cfg").is_some()) {
            return Err(Error::at(&optional, "put #[cfg] on a whole kernel, not on a parameter"));
        }
        let tail = &signature[at + 1..];
        let clause = tail.iter().position(|token| is_word(token, "where"));
        let (result, where_clause) = tail.split_at(clause.unwrap_or(tail.len()));
        if !["", "->()", "->!"].contains(&&*stream(result).to_string().replace(' ', "")) {
            return Err(Error::at(result, "a kernel cannot return a value: write it to a buffer"));
        }
        Ok(Self {
            name,
            generics: if at < 2 { &[] } else { &signature[1..at - 1] },
            parameters: parameter_names(parameters),
            where_clause,
        })
    }

    fn is_generic(&self) -> bool {
        let is_lifetime = |generic: &Vec<_>| generic.first().is_some_and(|it| is_punct(it, '\''));
        !split_list(stream(self.generics), List::Types).iter().all(is_lifetime)
    }

    /// The generic arguments of each instance, by its symbol.
    fn instances(
        &self,
        types: TokenStream,
        requests: &str,
    ) -> Result<BTreeMap<String, TokenStream>> {
        let name = self.name.to_string();
        let name = name.trim_start_matches("r#");
        let mut wanted = Vec::from_iter(split_list(types, List::Types).iter().map(|it| stream(it)));
        if !self.is_generic() {
            if !wanted.is_empty() {
                return Err(Error::new(self.name.span(), "only a generic kernel takes types"));
            }
            return Ok(BTreeMap::from([(name.to_owned(), TokenStream::new())]));
        }
        for request in
            requests.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(' '))
        {
            let malformed =
                |_| Error::new(self.name.span(), format!("`{request}` is no list of types"));
            wanted.push(request.parse().map_err(malformed)?);
        }

        let mut instances = BTreeMap::new();
        for arguments in wanted {
            let text = arguments.to_string();
            let symbol = instance_symbol(name, &text);
            if let Some(other) = instances.insert(symbol.clone(), arguments)
                && other.to_string().replace(' ', "") != text.replace(' ', "")
            {
                let message = format!("`{other}` and `{text}` both give the name `{symbol}`");
                return Err(Error::new(self.name.span(), message));
            }
        }
        Ok(instances)
    }

    fn descriptor(
        &self,
        symbol: &str,
        arguments: TokenStream,
        bounds: &TokenStream,
    ) -> TokenStream {
        let each =
            |form: fn(usize) -> String| String::from_iter((0..self.parameters.len()).map(form));
        let addresses = each(|n| format!("__oxide_argument{n}: *const (),"));
        let values = each(|n| format!("::core::ptr::read(__oxide_argument{n} as *const _),"));
        let template = format!(
            "const _: () = {{
                #[repr(C)]
                struct __OxideKernel {{
                    function: *const (),
                    bounds: [u32; 2],
                    entry: *const (),
                    names: *const u8,
                }}
                unsafe impl ::core::marker::Sync for __OxideKernel {{}}
                const fn __oxide_bounds<$3>() -> [u32; 2] $4 {{ $5 }}
                unsafe extern \"C\" fn __oxide_entry({addresses}) {{ unsafe {{ $1::<$2>({values}) }} }}
                #[unsafe(export_name = $0)]
                static __OXIDE_KERNEL: __OxideKernel = __OxideKernel {{
                    function: $1::<$2> as *const (),
                    bounds: __oxide_bounds::<$2>(),
                    entry: __oxide_entry as *const (),
                    names: $6.as_ptr(),
                }};
            }};"
        );
        let parts = [
            string(&format!("__oxide.kernel.{symbol}")),
            self.name.clone().into(),
            arguments,
            stream(self.generics),
            stream(self.where_clause),
            bounds.clone(),
            // The last comma keeps an empty list from having no address.
            string(&(self.parameters.join(",") + ",")),
        ];
        fill(&template, &parts)
    }
}

/// A parameter that is a pattern is called `argN`.
fn parameter_names(parameters: &Group) -> Vec<String> {
    let name = |(number, parameter): (usize, Vec<TokenTree>)| {
        let precedes_name = |token: &&TokenTree| {
            is_word(token, "mut")
                || is_punct(token, '#')
                || as_group(token, Delimiter::Bracket).is_some()
        };
        match Vec::from_iter(parameter.iter().skip_while(precedes_name))[..] {
            [name @ TokenTree::Ident(_), colon, next, ..]
                if is_punct(colon, ':') && !is_punct(next, ':') && !is_word(name, "_") =>
            {
                name.to_string().trim_start_matches("r#").to_owned()
            }
            _ => format!("arg{number}"),
        }
    };
    split_list(parameters.stream(), List::Types).into_iter().enumerate().map(name).collect()
}

//! `cuda_launch!`: a call of the function that `#[kernel]` declares to launch a kernel.

use crate::launcher::launch_function;
use crate::tokens::{
    Error, List, Result, as_group, commas, fill, is_punct, is_word, located, split_list, stream,
    ungrouped,
};
use proc_macro::{Delimiter, Span, TokenStream, TokenTree};
use std::collections::BTreeMap;

const FIELDS: [&str; 7] =
    ["kernel", "stream", "module", "config", "args", "cluster_dim", "cooperative"];

/// The input starts with the path of `oxide_host` and a comma.
pub(crate) fn expand(input: TokenStream) -> Result<TokenStream> {
    let mut list = split_list(input, List::Expressions).into_iter();
    let host = fill("$0::__private", &[stream(&list.next().unwrap_or_default())]);
    let mut fields = BTreeMap::new();
    for field in list {
        let name =
            FIELDS.into_iter().find(|name| field.first().is_some_and(|it| is_word(it, name)));
        let Some(name) = name.filter(|_| field.len() > 2 && is_punct(&field[1], ':')) else {
            return Err(Error::at(&field, format!("expected one of `{}:`", FIELDS.join(":`, `"))));
        };
        if fields.insert(name, stream(&field[2..])).is_some() {
            return Err(Error::at(&field, format!("`{name}` is given twice")));
        }
    }
    let mut required = |name| {
        fields
            .remove(name)
            .ok_or_else(|| Error::new(Span::call_site(), format!("`{name}:` is missing")))
    };
    let (function, arguments) = (function(required("kernel")?)?, arguments(required("args")?)?);
    let parts = [host, required("module")?, required("stream")?, required("config")?];
    let mut launch = fill("$0::Launch::new(($1).as_cuda_module(), &($2), $3)", &parts);
    for (name, value) in fields {
        launch = fill(&format!("$0.{name}($1)"), &[launch, value]);
    }
    Ok(fill("$0($1, $2)", &[function, launch, arguments]))
}

/// The kernel's path and generic arguments, with its launcher's name for its own.
fn function(kernel: TokenStream) -> Result<TokenStream> {
    let path = ungrouped(kernel);
    let generics = path.iter().position(|token| is_punct(token, '<')).unwrap_or(path.len());
    let name = path[..generics].iter().rposition(|token| matches!(token, TokenTree::Ident(_)));
    let name = name.ok_or_else(|| Error::at(&path, "expected the path of a kernel"))?;
    let parts = [stream(&path[..name]), launch_function(&path[name]), stream(&path[generics..])];
    Ok(fill(if generics < path.len() { "$0 $1::$2" } else { "$0 $1" }, &parts))
}

fn arguments(list: TokenStream) -> Result<TokenStream> {
    let list = ungrouped(list);
    let brackets = list.first().and_then(|first| as_group(first, Delimiter::Bracket));
    let brackets = brackets.filter(|_| list.len() == 1);
    let brackets =
        brackets.ok_or_else(|| Error::at(&list, "expected the arguments in brackets"))?;
    // All else is left as it is, so a closure that was cut at its commas is whole again.
    let borrow = |argument: Vec<TokenTree>| match &argument[..] {
        [word, buffer] if is_word(word, "slice") || is_word(word, "slice_mut") => {
            let call = located(fill(&format!(".__{word}()"), &[]), buffer.span());
            TokenStream::from_iter([buffer.clone().into(), call])
        }
        other => stream(other),
    };
    Ok(commas(split_list(brackets.stream(), List::Expressions).into_iter().map(borrow)))
}

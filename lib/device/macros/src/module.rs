//! `#[cuda_module]`: gives a module, and each module in it that has kernels, a `LoadedModule`.

use crate::crates::host_crate;
use crate::function::Function;
use crate::item::{Attribute, split_visibility};
use crate::kernel::Kernel;
use crate::launch_shape::LaunchShape;
use crate::launcher::Launcher;
use crate::tokens::{as_group, fill, is_punct, is_word, mentions, stream, ungrouped, with_stream};
use crate::variable::{Static, is_global};
use proc_macro::{Delimiter, TokenStream, TokenTree};

const LOADED_MODULE: &str = "
    /// This module's kernels, on a GPU.
    #[derive(Clone, Debug)]
    #[allow(dead_code, unreachable_pub)]
    pub struct LoadedModule {
        module: $0::Arc<$0::CudaModule>,
    }

    #[allow(dead_code, unreachable_pub)]
    impl LoadedModule {
        /// The module that holds them.
        pub fn as_cuda_module(&self) -> &$0::Arc<$0::CudaModule> {
            &self.module
        }

        $1
    }";

const FROM_PARENT: &str = "
    /// The kernels of this module, from those of the module around it.
    pub fn from_parent(parent: &super::LoadedModule) -> $0::Result<Self> {
        ::core::result::Result::Ok(Self { module: parent.as_cuda_module().clone() })
    }";

/// The functions of the outermost module, with their names.
const LOADERS: [(&str, &str); 2] = [
    (
        "load",
        "/// Loads the kernels that are embedded in the program.
        #[allow(dead_code, unreachable_pub)]
        pub fn load(
            context: &$0::Arc<$0::CudaContext>,
        ) -> ::core::result::Result<LoadedModule, $0::EmbeddedModuleError> {
            $0::load_embedded(context).map(|module| LoadedModule { module })
        }",
    ),
    (
        "from_module",
        "/// Takes the kernels from a module.
        ///
        /// # Safety
        /// It must have been compiled from this very source. A kernel with a contract is then
        /// launched without `unsafe`.
        #[allow(dead_code, unreachable_pub)]
        pub $1 fn from_module(module: $0::Arc<$0::CudaModule>) -> $0::Result<LoadedModule> {
            ::core::result::Result::Ok(LoadedModule { module })
        }",
    ),
];

pub(crate) fn expand(item: TokenStream) -> TokenStream {
    let tokens = ungrouped(item.clone());
    host_crate().and_then(|host| with_launchers(&tokens, &host, true)).unwrap_or(item)
}

/// `None` if the item is no module, or is an inner one without kernels.
fn with_launchers(
    item: &[TokenTree],
    host: &TokenStream,
    is_outermost: bool,
) -> Option<TokenStream> {
    let [keyword, _name, body] = split_visibility(item).1 else { return None };
    let body = as_group(body, Delimiter::Brace).filter(|_| is_word(keyword, "mod"))?;

    let (mut content, mut methods) = (TokenStream::new(), TokenStream::new());
    let (mut has_kernels, mut loaders) = (false, LOADERS.to_vec());
    for written in split_items(body.stream()) {
        let inner = ungrouped(stream(&written));
        loaders.retain(|(name, _)| {
            !inner.windows(2).any(|it| is_word(&it[0], "fn") && is_word(&it[1], name))
        });
        // `#[kernel]` reports what is wrong with a kernel.
        let mut read = inner.clone();
        if Attribute::find(&inner, "kernel").is_some()
            && let Ok(shape) = LaunchShape::take(&mut read)
            && let Ok(kernel) = Function::parse(&read).map(|function| Kernel { function, shape })
            && let Ok(launcher) = Launcher::new(&kernel, host.clone())
        {
            methods.extend(launcher.methods());
        } else if let Some(variable) = Static::parse(&inner).filter(is_global)
            && ["constant", "device"].iter().any(|name| Attribute::find(&inner, name).is_some())
        {
            methods.extend(variable.methods(host));
        }
        let is_apart = Attribute::find(&inner, "cuda_module").is_some();
        let expanded = if is_apart { None } else { with_launchers(&inner, host, false) };
        has_kernels |= expanded.is_some() || !methods.is_empty();
        content.extend(expanded.unwrap_or_else(|| stream(&written)));
    }

    if is_outermost {
        let has_contract = mentions(item, &["launch_contract".into()]);
        let parts = [host.clone(), fill(if has_contract { "unsafe" } else { "" }, &[])];
        content.extend(loaders.iter().map(|(_, loader)| fill(loader, &parts)));
    } else {
        methods.extend(fill(FROM_PARENT, std::slice::from_ref(host)));
    }
    content.extend(fill(LOADED_MODULE, &[host.clone(), methods]));
    let parts = [stream(&item[..item.len() - 1]), with_stream(body, content).into()];
    (is_outermost || has_kernels).then(|| parts.into_iter().collect())
}

/// Cuts after each inner attribute, semicolon and body. That may cut other items in the middle, but
/// leaves functions and modules whole.
fn split_items(tokens: TokenStream) -> Vec<Vec<TokenTree>> {
    let (mut items, mut item) = (Vec::new(), Vec::new());
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        item.push(token);
        let is_in_generics = tokens.peek().is_some_and(|it| is_punct(it, '>') || is_punct(it, ','));
        let is_end = match &ungrouped(item.last().cloned())[..] {
            [.., last] if is_punct(last, ';') => true,
            [.., last] if as_group(last, Delimiter::Brace).is_some() => !is_in_generics,
            _ => matches!(&item[..], [hash, bang, _] if is_punct(hash, '#') && is_punct(bang, '!')),
        };
        if is_end || tokens.peek().is_none() {
            items.push(std::mem::take(&mut item));
        }
    }
    items
}

//! `#[kernel]`.
//!
//! The function stays as it is. Where Oxide compiles it for the device, each instance also has a
//! descriptor, from which both front ends start. That holds the function, its launch shape, its
//! parameters' names, and an entry that takes each argument by address, and so has an ABI that is
//! known. A static named `__oxide.kernel.NAME` holds the descriptor of an instance that is known
//! here; the launcher holds that of one which host code asks for.

use crate::function::Function;
use crate::host_crate::host_crate;
use crate::launch_shape::LaunchShape;
use crate::launcher::Launcher;
use crate::symbol::{INSTANCES_VARIABLE, WHOLE_PROGRAM_VARIABLE, instance_symbol};
use crate::tokens::{Error, List, Result, fill, plain_name, split_list, stream, string, ungrouped};
use proc_macro::{Span, TokenStream, TokenTree};
use std::collections::BTreeMap;
use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};

pub(crate) fn expand(types: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut item = Vec::from_iter(item);
    let shape = LaunchShape::take(&mut item)?;
    let flat = ungrouped(stream(&item));
    let kernel = Kernel { function: Function::parse(&flat)?, shape };
    let requests = env::var(INSTANCES_VARIABLE).ok();
    let instances = kernel.instances(types, requests.as_deref().unwrap_or_default())?;

    let mut expansion = fill("#[allow(dead_code)] $0", &[stream(&item)]);
    if requests.is_some() {
        expansion.extend(instances.into_iter().map(|(symbol, it)| kernel.marker(&symbol, it)));
    }
    if let Some(host) = host_crate() {
        let launcher = Launcher::new(&kernel.function, host)?;
        expansion.extend(launcher.functions(&kernel, requests.is_some()));
    }
    Ok(expansion)
}

pub(crate) struct Kernel<'a> {
    pub(crate) function: Function<'a>,
    pub(crate) shape: LaunchShape,
}

impl Kernel<'_> {
    /// The generic arguments of each instance, by its symbol.
    fn instances(
        &self,
        types: TokenStream,
        requests: &str,
    ) -> Result<BTreeMap<String, TokenStream>> {
        let (name, span) = (self.function.plain_name(), self.function.name.span());
        let mut wanted = Vec::from_iter(split_list(types, List::Types).iter().map(|it| stream(it)));
        if !self.function.generics.has_instances() {
            if !wanted.is_empty() {
                return Err(Error::new(span, "only a generic kernel takes types"));
            }
            return Ok(BTreeMap::from([(name, TokenStream::new())]));
        }
        for request in
            requests.lines().filter_map(|line| line.strip_prefix(&name)?.strip_prefix(' '))
        {
            let malformed = |_| Error::new(span, format!("`{request}` is no list of types"));
            wanted.push(request.parse().map_err(malformed)?);
        }

        let mut instances = BTreeMap::new();
        for arguments in wanted {
            let text = arguments.to_string();
            let symbol = instance_symbol(&name, &text);
            if let Some(other) = instances.insert(symbol.clone(), arguments)
                && other.to_string().replace(' ', "") != text.replace(' ', "")
            {
                let message = format!("`{other}` and `{text}` both give the name `{symbol}`");
                return Err(Error::new(span, message));
            }
        }
        Ok(instances)
    }

    /// Tells this kernel from others of its name, alike for the host and the device.
    pub(crate) fn fingerprint(&self) -> String {
        let mut hasher = DefaultHasher::new();
        for variable in ["CARGO_PKG_NAME", "CARGO_PKG_VERSION", "CARGO_CRATE_NAME"] {
            env::var_os(variable).hash(&mut hasher);
        }
        // A macro may make several kernels at one place, from other tokens.
        let mut pending = self.function.item.to_vec();
        while let Some(token) = pending.pop() {
            (token.span().line(), token.span().column()).hash(&mut hasher);
            if let TokenTree::Group(group) = token {
                pending.extend(group.stream());
            }
        }
        Span::call_site().local_file().hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    /// The static that holds an instance's descriptor.
    fn marker(&self, symbol: &str, arguments: TokenStream) -> TokenStream {
        let mut exported = format!("__oxide.kernel.{symbol}");
        if env::var_os(WHOLE_PROGRAM_VARIABLE).is_some() {
            exported += &format!(".{}", self.fingerprint());
        }
        // Another `const _` would renumber the user's, and so change the ids of types in them.
        let template = format!(
            "#[allow(warnings)]
            const __oxide_marker_{symbol}: () = {{
                $0
                #[unsafe(export_name = $1)]
                static __OXIDE_KERNEL: __OxideKernel = __oxide_describe::<$2>();
            }};"
        );
        fill(&template, &[self.descriptor_items(), string(&exported), arguments])
    }

    /// Declares `__oxide_describe`, which has the kernel's generics and returns its descriptor.
    pub(crate) fn descriptor_items(&self) -> TokenStream {
        let Function { name, generics, parameters, .. } = &self.function;
        let each = |form: fn(usize) -> String| String::from_iter((0..parameters.len()).map(form));
        let addresses = each(|n| format!("__oxide_argument{n}: *const (),"));
        let values = each(|n| format!("::core::ptr::read(__oxide_argument{n} as *const _),"));
        let template = format!(
            "#[repr(C)]
            struct __OxideKernel {{
                function: *const (),
                shape: [u32; 8],
                entry: *const (),
                names: *const u8,
            }}
            unsafe impl ::core::marker::Sync for __OxideKernel {{}}
            unsafe extern \"C\" fn __oxide_entry<$1>({addresses}) $2 {{
                unsafe {{ $0::<$3>({values}) }}
            }}
            const fn __oxide_describe<$1>() -> __OxideKernel $2 {{
                __OxideKernel {{
                    function: $0::<$3> as *const (),
                    shape: $4,
                    entry: __oxide_entry::<$3> as *const (),
                    names: $5.as_ptr(),
                }}
            }}"
        );
        let names = Vec::from_iter(parameters.iter().map(|it| plain_name(&it.name)));
        let parts = [
            (*name).clone().into(),
            generics.declaration(),
            generics.where_clause(),
            generics.call_arguments(),
            self.shape.numbers(),
            // The last comma keeps an empty list from having no address.
            string(&(names.join(",") + ",")),
        ];
        fill(&template, &parts)
    }
}

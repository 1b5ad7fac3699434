//! `#[kernel]`.
//!
//! The function stays as it is. Where Oxide compiles it for the device, each instance also has a
//! descriptor, from which both front ends start. That holds the function, its launch shape, its
//! parameters' names, and an entry that takes each argument by address, and so has an ABI that is
//! known. A static named `__oxide.kernel.NAME` holds the descriptor of an instance that is known
//! here; the launcher holds that of one which host code asks for.

use crate::crates::{device_crate, host_crate};
use crate::function::{Function, Parameter};
use crate::item::origin;
use crate::launch_shape::LaunchShape;
use crate::launcher::Launcher;
use crate::symbol::{INSTANCES_VARIABLE, WHOLE_PROGRAM_VARIABLE, instance_symbol};
use crate::tokens::{
    Error, List, Result, commas, fill, is_punct, is_word, plain_name, split_list, stream, string,
    ungrouped, with_stream,
};
use proc_macro::{TokenStream, TokenTree};
use std::collections::BTreeMap;
use std::env;

pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut item = ungrouped(item);
    let shape = LaunchShape::take(&mut item)?;
    let kernel = Kernel { function: Function::parse(&item)?, shape };
    let (mut types, mut context) = (Vec::new(), None);
    for argument in split_list(arguments, List::Types) {
        match &argument[..] {
            [key, sign, name] if is_word(key, "launch_context") && is_punct(sign, '=') => {
                context = Some(name.clone())
            }
            // A promise that every index is in bounds. Checks that cost little are kept all the same.
            [flag] if is_word(flag, "unchecked_indexing") => {}
            ty => types.push(stream(ty)),
        }
    }
    let requests = env::var(INSTANCES_VARIABLE).ok();
    let instances = kernel.instances(types, requests.as_deref().unwrap_or_default())?;

    let mut expansion = fill("#[allow(dead_code)] $0", &[kernel.with_prologue(context)]);
    if requests.is_some() {
        expansion.extend(instances.into_iter().map(|(symbol, it)| kernel.marker(&symbol, it)));
    }
    if let Some(host) = host_crate() {
        expansion.extend(Launcher::new(&kernel, host)?.functions(requests.is_some())?);
    }
    Ok(expansion)
}

pub(crate) struct Kernel<'a> {
    pub(crate) function: Function<'a>,
    pub(crate) shape: LaunchShape,
}

impl Kernel<'_> {
    /// The function, with statements for what its contract gives it.
    fn with_prologue(&self, context: Option<TokenTree>) -> TokenStream {
        let (contract, mut prologue) = (self.shape.contract.as_ref(), TokenStream::new());
        if let Some(name) = context {
            let domain =
                contract.map_or("UnknownDomain".into(), |it| format!("Domain{}", it.domain));
            let coordinates =
                if contract.is_some_and(|it| it.has_u32_coordinates) { "U32" } else { "Native" };
            let template = format!(
                "#[allow(unused_variables)]
                let $1 = &unsafe {{
                    $0::LaunchContext::<$0::contract::{domain}, $0::contract::{coordinates}Coordinates>::assume()
                }};"
            );
            prologue.extend(fill(&template, &[device_crate(), name.into()]));
        }
        if let Some(bytes) = contract.and_then(|it| it.shared_alignment.clone()) {
            // Dynamic shared memory gets the greatest alignment that any use asks for.
            let template = "$0::DynamicSharedArray::<u8, { $1 as usize }>::get_raw();";
            prologue.extend(fill(template, &[device_crate(), bytes]));
        }
        prologue.extend(contract.map(|it| it.facts(&self.function.parameters, false)));
        match self.function.item {
            [header @ .., TokenTree::Group(body)] if !prologue.is_empty() => {
                // Inner attributes must stay first.
                let tokens = Vec::from_iter(body.stream());
                let is_inner = |it: &&[TokenTree]| is_punct(&it[0], '#') && is_punct(&it[1], '!');
                let (inner, rest) =
                    tokens.split_at(3 * tokens.chunks_exact(3).take_while(is_inner).count());
                let body = with_stream(
                    body,
                    [stream(inner), prologue, stream(rest)].into_iter().collect(),
                );
                fill("$0 $1", &[stream(header), body.into()])
            }
            item => stream(item),
        }
    }

    /// The generic arguments of each instance, by its symbol.
    fn instances(
        &self,
        mut wanted: Vec<TokenStream>,
        requests: &str,
    ) -> Result<BTreeMap<String, TokenStream>> {
        let (name, span) = (self.function.plain_name(), self.function.name.span());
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

    /// The static that holds an instance's descriptor.
    fn marker(&self, symbol: &str, arguments: TokenStream) -> TokenStream {
        let mut exported = string(&format!("__oxide.kernel.{symbol}"));
        if env::var_os(WHOLE_PROGRAM_VARIABLE).is_some() {
            exported =
                fill("::core::concat!($0, \".\", $1)", &[exported, origin(self.function.name)]);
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
        fill(&template, &[self.descriptor_items(), exported, arguments])
    }

    /// Where a launcher has checked the contract's `requires`, a function that takes those on trust
    /// and calls the kernel, whose own test of them then folds away. Other callers keep that test.
    fn trusting_wrapper(&self) -> Option<TokenStream> {
        let Function { name, generics, parameters, .. } = &self.function;
        env::var_os(WHOLE_PROGRAM_VARIABLE)?;
        let facts = Some(self.shape.contract.as_ref()?.facts(parameters, true));
        let declare = |it: &Parameter| fill("$0: $1", &[it.name.clone().into(), stream(&it.ty)]);
        let parts = [
            (*name).clone().into(),
            generics.declaration(),
            generics.where_clause(),
            generics.call_arguments(),
            commas(parameters.iter().map(declare)),
            commas(parameters.iter().map(|it| it.name.clone().into())),
            facts.filter(|facts| !facts.is_empty())?,
        ];
        Some(fill("unsafe fn __oxide_launched<$1>($4) $2 { unsafe { $6 $0::<$3>($5) } }", &parts))
    }

    /// Declares `__oxide_describe`, which has the kernel's generics and returns its descriptor.
    pub(crate) fn descriptor_items(&self) -> TokenStream {
        let Function { name, generics, parameters, .. } = &self.function;
        let each = |form: fn(usize) -> String| String::from_iter((0..parameters.len()).map(form));
        let addresses = each(|n| format!("__oxide_argument{n}: *const (),"));
        let values = each(|n| format!("::core::ptr::read(__oxide_argument{n} as *const _),"));
        let template = format!(
            "$6
            #[repr(C)]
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
        let wrapper = self.trusting_wrapper();
        let parts = [
            if wrapper.is_some() { fill("__oxide_launched", &[]) } else { (*name).clone().into() },
            generics.declaration(),
            generics.where_clause(),
            generics.call_arguments(),
            self.shape.numbers(),
            // The last comma keeps an empty list from having no address.
            string(&(names.join(",") + ",")),
            wrapper.unwrap_or_default(),
        ];
        fill(&template, &parts)
    }
}

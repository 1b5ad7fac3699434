//! The host's side of a kernel: functions that take the host's form of each argument.
//!
//! `#[kernel]` declares `__oxide_launch_NAME`. The methods of `#[cuda_module]` call that, and so does
//! `cuda_launch!`. A kernel with a contract also has a type, `__NAME_CudaKernel`, which marks the
//! launches that were prepared for it.

use crate::argument::Argument;
use crate::contract::Contract;
use crate::function::Function;
use crate::item::{Attribute, launcher_visibility, origin};
use crate::kernel::Kernel;
use crate::tokens::{Result, commas, fill, ident, plain_name, string};
use proc_macro::{Span, TokenStream, TokenTree};

/// A kernel's own lints are enough.
const ALLOW: &str = "#[allow(warnings, clippy::all, clippy::pedantic)]";

const SAFETY: &str = "///
    /// # Safety
    /// The launch's shape and its raw pointers must be as the kernel assumes. The launch is only
    /// queued, so other streams must not use its buffers until it has finished.
    ";

pub(crate) struct Launcher<'a> {
    kernel: &'a Kernel<'a>,
    /// The path of `oxide_host::__private`.
    host: TokenStream,
    arguments: Vec<Argument>,
}

/// The name of the function that launches the kernel `name`.
pub(crate) fn launch_function(name: &TokenTree) -> TokenStream {
    ident(&format!("__oxide_launch_{}", plain_name(name)), name.span())
}

impl<'a> Launcher<'a> {
    pub(crate) fn new(kernel: &'a Kernel<'a>, host: TokenStream) -> Result<Self> {
        let function = &kernel.function;
        let arguments = function.parameters.iter().map(|it| Argument::new(it, function, &host));
        Ok(Self { kernel, arguments: arguments.collect::<Result<_>>()?, host })
    }

    /// The items that go beside the kernel.
    pub(crate) fn functions(&self, is_for_device: bool) -> Result<TokenStream> {
        let Kernel { function, shape } = self.kernel;
        let name = function.plain_name();
        let cooperative = if shape.is_cooperative { ".cooperative(true)" } else { "" };
        let mut template = format!(
            "{ALLOW} #[inline]
            fn __oxide_kernel_{name}<$2>() -> &'static $0::Kernel $3 {{ $8 }}

            {ALLOW} #[doc(hidden)] #[inline]
            $1 unsafe fn $7<$2>(__oxide_launch: $0::Launch<'_>, $5) -> $0::Result $3 $6 {{
                let __oxide_kernel = __oxide_kernel_{name}::<$4>();
                unsafe {{ __oxide_launch{cooperative}.run(__oxide_kernel, [$9]) }}
            }}"
        );
        if function.generics.has_instances() {
            template += &format!(
                "{ALLOW} #[doc = \"The name in PTX of an instance of `{name}`, which is then compiled.\"]
                $1 fn {name}_ptx_name<$2>() -> &'static str $3 {{
                    __oxide_kernel_{name}::<$4>().symbol()
                }}"
            );
        }
        let passed = self.arguments.iter().map(|it| {
            fill("$0::Argument::addresses(&$1)", &[self.host.clone(), it.passed.clone()])
        });
        let mut items = self.fill(&template, [self.identity(is_for_device), commas(passed)]);
        items.extend(shape.contract.as_ref().map(|it| self.contract_items(it)).transpose()?);
        Ok(items)
    }

    fn contract_items(&self, contract: &Contract) -> Result<TokenStream> {
        let Kernel { function, shape } = self.kernel;
        let (name, domain) = (function.plain_name(), contract.domain);
        let template = format!(
            "{ALLOW} #[doc = \"Marks the launches that were prepared for `{name}`.\"]
            $1 struct __{name}_CudaKernel $8

            {ALLOW}
            impl<$2> $0::KernelLaunchContract for __{name}_CudaKernel<$9> $3 {{
                type Config = $0::LaunchConfig{domain}D;
                const SPEC: $0::LaunchContractSpec =
                    $0::LaunchContractSpec::new($10, $0::BlockRequirement::$11) $12;
            }}

            {ALLOW} #[inline]
            unsafe fn __oxide_checked_{name}<$2>(__oxide_launch: $0::Launch<'_>, $5) -> $0::Checked $3 $6 $15 {{
                $13
                ::core::result::Result::Ok(unsafe {{ $7::<$4>(__oxide_launch, $14) }}?)
            }}"
        );
        let parts = [
            function.generics.marker_struct(),
            function.generics.type_arguments(),
            string(&name),
            shape.block_requirement(),
            contract.terms(shape.is_cooperative),
            contract.checks(&self.host, &string(&name)),
            self.names(),
            self.domain_predicates(contract),
        ];
        Ok(self.fill(&template, parts))
    }

    /// In a launch along more axes than a slice's index space counts, threads would share elements.
    fn domain_predicates(&self, contract: &Contract) -> TokenStream {
        let template = format!("$1: $0::InDomain<{}>", contract.domain);
        let spaces = self.arguments.iter().filter_map(|it| it.space.clone());
        commas(spaces.map(|space| fill(&template, &[self.host.clone(), space])))
    }

    /// The methods of `LoadedModule`.
    pub(crate) fn methods(&self) -> TokenStream {
        let Kernel { function, shape } = self.kernel;
        let name = function.plain_name();
        let unchecked =
            if shape.contract.is_some() { format!("{name}_unchecked") } else { "$10".into() };
        let mut template = format!(
            "$8 $9 {SAFETY} {ALLOW} #[inline]
            $1 unsafe fn {unchecked}<$2>(&self, $11: &$0::CudaStream, $12: $0::LaunchConfig, $5)
                -> $0::Result $3 $6
            {{
                unsafe {{ $7::<$4>($0::Launch::new(&self.module, $11, $12), $13) }}
            }}"
        );
        let closure = function.parameters.iter().find_map(|parameter| match &parameter.ty[..] {
            [ty] if function.generics.is_callable(ty) => Some(ty.clone().into()),
            _ => None,
        });
        if let Some(contract) = &shape.contract {
            let prepared = format!("$0::PreparedLaunch<__{name}_CudaKernel<$14>>");
            let config = format!("$12: $0::LaunchConfig{}D", contract.domain);
            let is_safe = !function.is_unsafe && self.arguments.iter().all(|it| !it.is_exclusive);
            let (safety, keyword) = if is_safe { ("", "") } else { (SAFETY, "unsafe") };
            let prepare = format!(
                "-> $0::Checked<{prepared}> $3 {{
                    $0::PreparedLaunch::new(&self.module, __oxide_kernel_{name}::<$4>(), $12)
                }}"
            );
            template += &format!(
                "$9 {ALLOW} #[doc = \"Checks a launch's shape against the contract of `{name}`, once.\"]
                $1 fn prepare_{name}<$2>(&self, {config}) {prepare}

                $8 $9 {safety} {ALLOW} #[inline]
                $1 {keyword} fn $10<$2>(&self, $11: &$0::CudaStream, $12: &{prepared}, $5)
                    -> $0::Checked $3 $6 $16 $17
                {{
                    let $12 = $0::Launch::new(&self.module, $11, $0::PreparedLaunch::config($12));
                    unsafe {{ __oxide_checked_{name}::<$4>($12, $13) }}
                }}"
            );
            if closure.is_some() {
                template += &format!(
                    "$9 {ALLOW} #[doc = \"`prepare_{name}`, for the type of this closure.\"]
                    $1 fn prepare_{name}_for<$2>(&self, _: &$15, {config}) {prepare}"
                );
            }
        }
        let parts = [
            Attribute::copy(function.item, &["doc"]),
            Attribute::copy(function.item, &["cfg"]),
            function.name.clone().into(),
            // These two cannot clash with a parameter's name.
            ident("stream", Span::mixed_site()),
            ident("config", Span::mixed_site()),
            self.names(),
            function.generics.type_arguments(),
            closure.unwrap_or_default(),
            shape.contract.as_ref().map(|it| self.domain_predicates(it)).unwrap_or_default(),
            // A closure that borrows would take the host's addresses to the GPU.
            commas(
                function.generics.type_names().map(|it| fill("$0: 'static", &[it.clone().into()])),
            ),
        ];
        self.fill(&template, parts)
    }

    fn names(&self) -> TokenStream {
        commas(self.arguments.iter().map(|it| it.name.clone()))
    }

    /// Fills in the parts of the signature as `$0` to `$7`, and then `more`.
    fn fill(&self, template: &str, more: impl IntoIterator<Item = TokenStream>) -> TokenStream {
        let Function { item, name, generics, .. } = &self.kernel.function;
        let declare = |it: &Argument| fill("$0: $1", &[it.name.clone(), it.ty.clone()]);
        let mut parts = vec![
            self.host.clone(),
            launcher_visibility(item),
            generics.declaration(),
            generics.where_clause(),
            generics.call_arguments(),
            commas(self.arguments.iter().map(declare)),
            commas(self.arguments.iter().filter_map(|it| it.predicate.clone())),
            launch_function(name),
        ];
        parts.extend(more);
        fill(template, &parts)
    }

    /// The body of the function that returns an instance's `Kernel`.
    fn identity(&self, is_for_device: bool) -> TokenStream {
        let (name, generics) = (self.kernel.function.plain_name(), &self.kernel.function.generics);
        if !generics.has_instances() {
            let parts = [string(&name), origin(self.kernel.function.name)];
            return self.fill("&const { $0::Kernel::named($8, $9) }", parts);
        }
        let prefix = format!("{name}_TID_");
        let descriptor = match is_for_device {
            true => {
                let template =
                    "{ $8 ::core::ptr::from_ref(&const { __oxide_describe::<$4>() }).cast() }";
                self.fill(template, [self.kernel.descriptor_items()])
            }
            false => fill("::core::ptr::null()", &[]),
        };
        let template = "
            struct __OxideInstance $8
            impl<$2> $0::Instance for __OxideInstance<$9> $3 {
                const PREFIX: &'static str = $10;
                const DESCRIPTOR: *const () = $11;
            }
            $0::Kernel::of::<__OxideInstance<$9>>()";
        let parts =
            [generics.marker_struct(), generics.type_arguments(), string(&prefix), descriptor];
        self.fill(template, parts)
    }
}

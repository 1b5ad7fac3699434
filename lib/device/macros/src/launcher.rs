//! The host's side of a kernel: functions that take the host's form of each argument.
//!
//! `#[kernel]` declares `__oxide_launch_NAME`. The methods of `#[cuda_module]` call that, and so does
//! `cuda_launch!`.

use crate::function::{Function, Parameter};
use crate::item::Attribute;
use crate::kernel::Kernel;
use crate::ptx_name::kernel_symbol;
use crate::tokens::{
    Error, List, Result, as_group, commas, fill, ident, is_punct, is_word, plain_name, split_list,
    stream, string, ungrouped,
};
use proc_macro::{Delimiter, Span, TokenStream, TokenTree};

/// A kernel's own lints are enough.
const ALLOW: &str = "#[allow(warnings, clippy::all, clippy::pedantic)]";

pub(crate) struct Launcher<'a> {
    function: &'a Function<'a>,
    /// The path of `oxide_host::__private`.
    host: TokenStream,
    arguments: Vec<Argument>,
}

/// The host's form of a parameter.
struct Argument {
    name: TokenStream,
    ty: TokenStream,
    /// An expression that implements `Argument`.
    passed: TokenStream,
    /// What that needs of the kernel's generics.
    predicate: Option<TokenStream>,
}

/// The name of the function that launches the kernel `name`.
pub(crate) fn launch_function(name: &TokenTree) -> TokenStream {
    ident(&format!("__oxide_launch_{}", plain_name(name)), name.span())
}

impl<'a> Launcher<'a> {
    pub(crate) fn new(function: &'a Function<'a>, host: TokenStream) -> Result<Self> {
        let arguments = function.parameters.iter().map(|it| Argument::new(it, function, &host));
        Ok(Self { function, arguments: arguments.collect::<Result<_>>()?, host })
    }

    /// The functions that go beside the kernel.
    pub(crate) fn functions(&self, kernel: &Kernel, is_for_device: bool) -> TokenStream {
        let name = self.function.plain_name();
        let cooperative = if kernel.shape.is_cooperative { ".cooperative(true)" } else { "" };
        let mut template = format!(
            "{ALLOW} #[inline]
            fn __oxide_kernel_{name}<$2>() -> &'static $0::Kernel $3 {{ $8 }}

            {ALLOW} #[doc(hidden)] #[inline]
            $1 unsafe fn $7<$2>(__oxide_launch: $0::Launch<'_>, $5) -> $0::Result $3 $6 {{
                let __oxide_kernel = __oxide_kernel_{name}::<$4>();
                unsafe {{ __oxide_launch{cooperative}.run(__oxide_kernel, [$9]) }}
            }}"
        );
        if self.function.generics.has_instances() {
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
        self.fill(&template, [self.identity(kernel, is_for_device), commas(passed)])
    }

    /// The method of `LoadedModule`.
    pub(crate) fn method(&self) -> TokenStream {
        let template = format!(
            "$8
            ///
            /// # Safety
            /// The launch's shape and its raw pointers must be as the kernel assumes. The launch is
            /// only queued, so other streams must not use its buffers until it has finished.
            {ALLOW} #[inline]
            $1 unsafe fn $9<$2>(&self, $10: &$0::CudaStream, $11: $0::LaunchConfig, $5)
                -> $0::Result $3 $6
            {{
                unsafe {{ $7::<$4>($0::Launch::new(&self.module, $10, $11), $12) }}
            }}"
        );
        let parts = [
            Attribute::copy(self.function.item, &["doc", "cfg"]),
            self.function.name.clone().into(),
            // These two cannot clash with a parameter's name.
            ident("stream", Span::mixed_site()),
            ident("config", Span::mixed_site()),
            commas(self.arguments.iter().map(|it| it.name.clone())),
        ];
        self.fill(&template, parts)
    }

    /// Fills in the parts of the signature as `$0` to `$7`, and then `more`.
    fn fill(&self, template: &str, more: impl IntoIterator<Item = TokenStream>) -> TokenStream {
        let Function { visibility, name, generics, .. } = self.function;
        let declare = |it: &Argument| fill("$0: $1", &[it.name.clone(), it.ty.clone()]);
        let mut parts = vec![
            self.host.clone(),
            if visibility.is_empty() { fill("pub(crate)", &[]) } else { stream(visibility) },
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
    fn identity(&self, kernel: &Kernel, is_for_device: bool) -> TokenStream {
        let (name, generics) = (self.function.plain_name(), &self.function.generics);
        if !generics.has_instances() {
            let unique = format!("{name}_{}", kernel.fingerprint());
            let names = [name, unique].map(|name| string(&kernel_symbol(&name)));
            return self.fill("&const { $0::Kernel::named($8, $9) }", names);
        }
        let prefix = format!("{name}_TID_");
        let (prefix, descriptor) = match is_for_device {
            true => {
                let template =
                    "{ $8 ::core::ptr::from_ref(&const { __oxide_describe::<$4>() }).cast() }";
                (prefix, self.fill(template, [kernel.descriptor_items()]))
            }
            false => (kernel_symbol(&prefix), fill("::core::ptr::null()", &[])),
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

impl Argument {
    fn new(parameter: &Parameter, function: &Function, host: &TokenStream) -> Result<Self> {
        let name = TokenStream::from(parameter.name.clone());
        let written = ungrouped(stream(&parameter.ty));
        let bound_if_generic = |ty: &[TokenTree], bound: &str| {
            let mut names = function.generics.type_names();
            let is_generic = matches!(ty, [word] if names.any(|it| is_word(word, &it.to_string())));
            is_generic.then(|| fill(&format!("$1: $0::{bound}"), &[host.clone(), stream(ty)]))
        };
        let mut predicate = None;
        let (ty, passed, inner) = if let Some((mutability, pointee)) = reference(&written) {
            let (passed, element) = match slice_element(pointee) {
                Some(element) => ("$0::Slice::new($1)", element),
                None => ("$0::Slice::new($1).first()?", stream(pointee)),
            };
            ("&$3 $0::DeviceBuffer<$2>", passed, [element, stream(mutability)])
        } else if let Some(arguments) = disjoint_arguments(&written) {
            match &arguments[..] {
                [element, space] => {
                    predicate = bound_if_generic(space, "IndexSpace");
                    let ty = "<$3 as $0::IndexSpace>::Buffer<'_, $2>";
                    (
                        ty,
                        "<$3 as $0::IndexSpace>::slice::<$2>($1)",
                        [stream(element), stream(space)],
                    )
                }
                element => {
                    let element = stream(&element.concat());
                    (
                        "&mut $0::DeviceBuffer<$2>",
                        "$0::Slice::new($1)",
                        [element, TokenStream::new()],
                    )
                }
            }
        } else if written.first().is_some_and(|word| is_word(word, "impl")) {
            return Err(Error::at(
                &written,
                "a kernel cannot take `impl Trait`: name a type parameter",
            ));
        } else {
            predicate = bound_if_generic(&written, "KernelScalar");
            ("$2", "$0::Value::new($1)", [stream(&parameter.ty), TokenStream::new()])
        };
        let parts = [[host.clone(), name.clone()], inner].concat();
        Ok(Self { name, ty: fill(ty, &parts), passed: fill(passed, &parts), predicate })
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

/// The type arguments of a `DisjointSlice`.
fn disjoint_arguments(ty: &[TokenTree]) -> Option<Vec<Vec<TokenTree>>> {
    let (path, brackets) = ty.split_at(ty.iter().position(|token| is_punct(token, '<'))?);
    let name = path.iter().rfind(|token| !is_punct(token, ':'))?;
    let [_, inside @ .., _] = brackets else { return None };
    let mut arguments = split_list(stream(inside), List::Types);
    arguments
        .retain(|it| !ungrouped(stream(it)).first().is_some_and(|first| is_punct(first, '\'')));
    is_word(name, "DisjointSlice").then_some(arguments)
}

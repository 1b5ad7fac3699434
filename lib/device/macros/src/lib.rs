//! The macros of `oxide_device`.
//!
//! They have no dependencies, so that the tools can build them with one call of rustc.

mod argument;
mod contract;
mod crates;
mod device_copy;
mod function;
mod generic_shared;
mod generics;

mod item;
mod kernel;
mod launch;
mod launch_shape;
mod launcher;
mod module;
mod printf;
mod ptx_asm;
mod relation;
mod symbol;
mod tokens;
mod unroll;
mod variable;

use proc_macro::TokenStream;
use tokens::Error;

/// Makes a function a kernel, which the host can launch under the function's name.
///
/// A generic kernel is compiled for each type listed, so `#[kernel(f32, i32)] fn scale<T>` gives
/// `scale_f32` and `scale_i32`, and for each instance that a tool is asked for, as `scale::<f64>`.
/// Under `cargo oxide`, it is compiled for each instance that host code launches.
#[proc_macro_attribute]
pub fn kernel(types: TokenStream, item: TokenStream) -> TokenStream {
    let item = generic_shared::rewrite(unroll::rewrite(item));
    kernel::expand(types, item.clone()).unwrap_or_else(|error| error.beside(item))
}

/// Promises that a kernel's blocks have at most so many threads, and optionally asks for room for
/// so many blocks on each multiprocessor: `#[launch_bounds(256, 2)]`.
#[proc_macro_attribute]
pub fn launch_bounds(bounds: TokenStream, item: TokenStream) -> TokenStream {
    defer("launch_bounds", bounds, item)
}

/// Groups a kernel's blocks in clusters of this size: `#[cluster_launch(2, 1, 1)]`. It needs `sm_90`.
#[proc_macro_attribute]
pub fn cluster_launch(size: TokenStream, item: TokenStream) -> TokenStream {
    defer("cluster_launch", size, item)
}

/// Makes a kernel's launchers start all its blocks at once, as a barrier of the whole grid needs.
#[proc_macro_attribute]
pub fn cooperative_launch(nothing: TokenStream, item: TokenStream) -> TokenStream {
    defer("cooperative_launch", nothing, item)
}

/// Says what a kernel needs of its launch. The launcher checks that, and so needs no `unsafe`:
/// `#[launch_contract(domain = 1, block = (256, 1, 1), requires = (input.len() >= n))]`.
#[proc_macro_attribute]
pub fn launch_contract(terms: TokenStream, item: TokenStream) -> TokenStream {
    defer("launch_contract", terms, item)
}

fn defer(name: &str, arguments: TokenStream, item: TokenStream) -> TokenStream {
    launch_shape::defer(name, arguments, item.clone()).unwrap_or_else(|error| error.beside(item))
}

/// Puts a `static` that is a `ConstantMemory` in constant memory, where the host can set it.
#[proc_macro_attribute]
pub fn constant(_: TokenStream, item: TokenStream) -> TokenStream {
    variable::constant(item.clone()).unwrap_or_else(|error| error.beside(item))
}

/// On a static, lets the host set it and read it. On a function it is optional, since a kernel may
/// call any; it lets a `SharedArray` use the function's generics.
#[proc_macro_attribute]
pub fn device(_: TokenStream, item: TokenStream) -> TokenStream {
    variable::global(&item).unwrap_or_else(|| {
        let item = generic_shared::rewrite(unroll::rewrite(item));
        tokens::fill("#[allow(dead_code)] $0", &[item])
    })
}

/// Gives a module `load`, and a `LoadedModule` with a method that launches each of its kernels.
///
/// In a crate that does not depend on `oxide_host`, it changes nothing.
#[proc_macro_attribute]
pub fn cuda_module(_: TokenStream, item: TokenStream) -> TokenStream {
    module::expand(item)
}

/// Implements `DeviceCopy` for a struct or union whose fields all implement it.
#[proc_macro_derive(DeviceCopy)]
pub fn device_copy(item: TokenStream) -> TokenStream {
    device_copy::expand(item).unwrap_or_else(Error::into_tokens)
}

#[doc(hidden)]
#[proc_macro]
pub fn __launch(input: TokenStream) -> TokenStream {
    launch::expand(input).unwrap_or_else(Error::into_tokens)
}

#[doc(hidden)]
#[proc_macro]
pub fn __printf(input: TokenStream) -> TokenStream {
    printf::expand(input).unwrap_or_else(Error::into_tokens)
}

#[doc(hidden)]
#[proc_macro]
pub fn __ptx_asm(input: TokenStream) -> TokenStream {
    ptx_asm::expand(input).unwrap_or_else(Error::into_tokens)
}

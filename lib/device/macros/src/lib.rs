//! The macros of `oxide_device`.
//!
//! They have no dependencies, so that the tools can build them with one call of rustc.

mod kernel;
mod printf;
mod ptx_asm;
mod symbol;
mod tokens;

use proc_macro::TokenStream;
use tokens::Error;

/// Makes a function a kernel, which the host can launch under the function's name.
///
/// A generic kernel is compiled for each type listed, so `#[kernel(f32, i32)] fn scale<T>` gives
/// `scale_f32` and `scale_i32`, and for each instance that a tool is asked for, as `scale::<f64>`.
#[proc_macro_attribute]
pub fn kernel(types: TokenStream, item: TokenStream) -> TokenStream {
    let item = kernel::without_unroll_hints(item);
    kernel::expand(types, item.clone()).unwrap_or_else(|error| error.beside(item))
}

/// Promises that a kernel's blocks have at most so many threads, and optionally asks for room for
/// so many blocks on each multiprocessor: `#[launch_bounds(256, 2)]`.
#[proc_macro_attribute]
pub fn launch_bounds(bounds: TokenStream, item: TokenStream) -> TokenStream {
    kernel::defer_bounds(bounds, item.clone()).unwrap_or_else(|error| error.beside(item))
}

/// Marks a function as meant for kernels. It is optional: a kernel may call any function.
#[proc_macro_attribute]
pub fn device(_: TokenStream, item: TokenStream) -> TokenStream {
    tokens::fill("#[allow(dead_code)] $0", &[kernel::without_unroll_hints(item)])
}

/// Marks a module as holding kernels. It is optional: a kernel may be in any module.
#[proc_macro_attribute]
pub fn cuda_module(_: TokenStream, item: TokenStream) -> TokenStream {
    item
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

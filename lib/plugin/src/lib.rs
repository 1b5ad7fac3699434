//! Passes in shared libraries, for `oxide-opt -load-pass-plugin`.
//!
//! A plugin is a `cdylib` with ordinary passes and one call of [`export_passes!`]:
//!
//! ```
//! use oxide_plugin::passes::{Pass, Preserved};
//!
//! static NOTHING: Pass = Pass::function("nothing", "Does nothing.", &|_, _, _| Ok(Preserved::All));
//!
//! oxide_plugin::export_passes!(NOTHING);
//! ```
//!
//! Rust has no stable ABI, so the two sides exchange only text, through one C function. A plugin
//! therefore works whichever rustc built it. `protocol.rs` describes the exchange.

mod guest;
mod host;
mod protocol;

pub use host::{LoadError, load};
pub use {oxide_dialects as dialects, oxide_ir as ir, oxide_passes as passes};

/// What [`export_passes!`] expands to.
#[doc(hidden)]
pub mod __private {
    pub use crate::guest::serve;
    pub use crate::protocol::Reply;
}

/// Makes this library a plugin with the given `static` passes. Use it once.
#[macro_export]
macro_rules! export_passes {
    ($($pass:path),+ $(,)?) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn oxide_pass_plugin(
            version: u32,
            request: *const u8,
            length: usize,
            reply: $crate::__private::Reply,
            state: *mut ::core::ffi::c_void,
        ) -> u32 {
            // SAFETY: the protocol asks of this function's caller what `serve` asks of its own.
            unsafe { $crate::__private::serve(&[$(&$pass),+], version, request, length, reply, state) }
        }
    };
}

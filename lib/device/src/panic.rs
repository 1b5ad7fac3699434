//! Hands a panic's message to the runtime. The front ends call these.

use core::fmt::{self, Arguments, Write};
use core::panic::{Location, PanicInfo};

#[allow(improper_ctypes)]
unsafe extern "C" {
    fn __oxide_panic(
        file: *const u8,
        file_len: usize,
        line: u32,
        column: u32,
        message: *const u8,
        len: usize,
    ) -> !;
    fn __oxide_panic_values(
        file: *const u8,
        file_len: usize,
        line: u32,
        column: u32,
        message: *const u8,
        len: usize,
        first: usize,
        second: usize,
    ) -> !;
    fn __oxide_panic_write(text: *const u8, len: usize);
    fn __oxide_panic_fmt(
        file: *const u8,
        file_len: usize,
        line: u32,
        column: u32,
        formatter: unsafe extern "C" fn(*const Arguments),
        arguments: *const Arguments,
    ) -> !;
}

// The llvm front end calls `__oxide.replaces.PATH` in place of the function at PATH. So the common
// panics need neither `core`'s bitcode nor its formatting, and passes can tell what a check is.

#[track_caller]
#[unsafe(export_name = "__oxide.replaces.core::panicking::panic")]
fn with_message(message: &'static str) -> ! {
    with_message_at(message, Location::caller())
}

#[inline(always)]
fn with_message_at(message: &str, at: &Location) -> ! {
    let file = at.file();
    // SAFETY: the pointers and lengths are those of strings.
    unsafe {
        __oxide_panic(
            file.as_ptr(),
            file.len(),
            at.line(),
            at.column(),
            message.as_ptr(),
            message.len(),
        )
    }
}

#[track_caller]
#[unsafe(export_name = "__oxide.replaces.core::panicking::panic_bounds_check")]
fn out_of_bounds(index: usize, len: usize) -> ! {
    let message = "index out of bounds: the len is {} but the index is {}";
    let at = Location::caller();
    let file = at.file();
    // SAFETY: the pointers and lengths are those of strings.
    unsafe {
        __oxide_panic_values(
            file.as_ptr(),
            file.len(),
            at.line(),
            at.column(),
            message.as_ptr(),
            message.len(),
            len,
            index,
        )
    }
}

macro_rules! fixed_messages {
    ($($module:literal { $($name:ident = $message:literal,)* })*) => {$($(
        #[track_caller]
        #[unsafe(export_name = concat!("__oxide.replaces.", $module, "::", stringify!($name)))]
        fn $name() -> ! {
            with_message_at($message, Location::caller())
        }
    )*)*};
}

fixed_messages! {
    "core::option" {
        unwrap_failed = "called `Option::unwrap()` on a `None` value",
    }
    "core::panicking::panic_const" {
        panic_const_add_overflow = "attempt to add with overflow",
        panic_const_sub_overflow = "attempt to subtract with overflow",
        panic_const_mul_overflow = "attempt to multiply with overflow",
        panic_const_neg_overflow = "attempt to negate with overflow",
        panic_const_shl_overflow = "attempt to shift left with overflow",
        panic_const_shr_overflow = "attempt to shift right with overflow",
        panic_const_div_by_zero = "attempt to divide by zero",
        panic_const_div_overflow = "attempt to divide with overflow",
        panic_const_rem_by_zero = "attempt to calculate the remainder with a divisor of zero",
        panic_const_rem_overflow = "attempt to calculate the remainder with overflow",
    }
}

/// Stands in for the program's panic handler.
#[unsafe(export_name = "__oxide.replaces.__rustc::rust_begin_unwind")]
fn on_panic(info: &PanicInfo) -> ! {
    let (file, line, column) =
        info.location().map_or(("", 0, 0), |at| (at.file(), at.line(), at.column()));
    // SAFETY: the file's name and the arguments outlive the call.
    unsafe {
        __oxide_panic_fmt(
            file.as_ptr(),
            file.len(),
            line,
            column,
            format_arguments,
            &format_args!("{}", info.message()),
        )
    }
}

/// The `formatter` of `__oxide_panic_fmt`.
///
/// # Safety
/// `arguments` must be valid.
pub unsafe extern "C" fn format_arguments(arguments: *const Arguments) {
    // A `Display` that fails only cuts the message short.
    // SAFETY: the caller vouches for the pointer.
    let _ = fmt::write(&mut Runtime, unsafe { *arguments });
}

struct Runtime;

impl Write for Runtime {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: the pointer and length are those of a string.
        unsafe { __oxide_panic_write(text.as_ptr(), text.len()) };
        Ok(())
    }
}

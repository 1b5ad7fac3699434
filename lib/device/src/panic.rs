//! Hands a panic's message to the CPU runtime. The front ends call these; on a GPU they are dead.

use core::fmt::{self, Arguments, Write};
use core::panic::PanicInfo;

unsafe extern "C" {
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

/// Stands in for the program's panic handler.
#[unsafe(export_name = "__oxide_on_panic")]
pub fn on_panic(info: &PanicInfo) -> ! {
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

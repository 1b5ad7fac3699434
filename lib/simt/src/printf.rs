//! Formats CUDA's `vprintf`, whose arguments lie in one buffer at their natural alignments.

use std::ffi::{CString, c_char};

/// Widths and precisions are cut to this, so that one call cannot take much memory.
const MAX_WIDTH: i32 = 1 << 16;

struct Arguments {
    start: *const u8,
    offset: usize,
    count: i32,
}

impl Arguments {
    /// # Safety
    /// The next argument is a `T`.
    unsafe fn next<T>(&mut self) -> T {
        let at = self.offset.next_multiple_of(size_of::<T>());
        (self.offset, self.count) = (at + size_of::<T>(), self.count + 1);
        // SAFETY: by this function's contract.
        unsafe { self.start.add(at).cast::<T>().read_unaligned() }
    }
}

/// Returns the text and the number of arguments. A conversion that CUDA lacks is copied as it is.
///
/// # Safety
/// `arguments` holds what `format` names.
pub(crate) unsafe fn format(mut format: &[u8], arguments: *const u8) -> (Vec<u8>, i32) {
    let mut arguments = Arguments { start: arguments, offset: 0, count: 0 };
    let mut text = Vec::new();
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        text.extend_from_slice(&format[..start]);
        let whole = &format[start..];
        format = &whole[1..];
        // SAFETY: by this function's contract.
        let converted = unsafe { convert(&mut format, &mut arguments) };
        text.extend(converted.unwrap_or_else(|| whole[..whole.len() - format.len()].to_vec()));
    }
    text.extend_from_slice(format);
    (text, arguments.count)
}

fn take<'a>(format: &mut &'a [u8], allowed: &[u8]) -> &'a str {
    let (taken, rest) =
        format.split_at(format.iter().take_while(|byte| allowed.contains(byte)).count());
    *format = rest;
    std::str::from_utf8(taken).unwrap_or_default()
}

/// Reads one conversion, after its `%`, and has C's library format it.
///
/// # Safety
/// `arguments` holds what the conversion names.
unsafe fn convert(format: &mut &[u8], arguments: &mut Arguments) -> Option<Vec<u8>> {
    let mut number = |format: &mut &[u8]| match take(format, b"*0123456789") {
        "" => 0,
        // SAFETY: a star names an `int`.
        "*" => unsafe { arguments.next::<i32>() }.clamp(-MAX_WIDTH, MAX_WIDTH),
        digits => digits.parse().unwrap_or(MAX_WIDTH).min(MAX_WIDTH),
    };
    let flags = take(format, b"-+ #0");
    let width = number(format);
    let precision = if take(format, b".").is_empty() { -1 } else { number(format) };
    let length = take(format, b"hlzjt");
    let conversion = char::from(*format.split_off_first()?);

    macro_rules! c_format {
        ($length:expr, $ty:ty) => {{
            let spec = CString::new(format!("%{flags}*.*{}{conversion}", $length)).ok()?;
            // SAFETY: the conversion names this type, and the second call has the room that the first asked for.
            unsafe {
                let value = arguments.next::<$ty>();
                let len = libc::snprintf(std::ptr::null_mut(), 0, spec.as_ptr(), width, precision, value);
                let mut text = vec![0u8; usize::try_from(len).ok()? + 1];
                libc::snprintf(text.as_mut_ptr().cast(), text.len(), spec.as_ptr(), width, precision, value);
                text.pop();
                Some(text)
            }
        }};
    }
    match conversion {
        '%' => Some(b"%".into()),
        'd' | 'i' | 'o' | 'u' | 'x' | 'X' if matches!(length, "" | "h" | "hh") => {
            c_format!(length, i32)
        }
        'd' | 'i' | 'o' | 'u' | 'x' | 'X' => c_format!("ll", i64),
        'c' => c_format!("", i32),
        'a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => c_format!("", f64),
        's' | 'p' => c_format!("", *const c_char),
        _ => None,
    }
}

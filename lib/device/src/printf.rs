//! `gpu_printf!`. The macro turns its format into C's, but cannot see the arguments' types: it
//! leaves each conversion open, and a constant function completes it.

use core::ffi::{CStr, c_char};

/// Prints from a kernel, through CUDA's `vprintf`.
///
/// ```no_run
/// # let (lane, weight) = (3u32, 0.5f32);
/// oxide_device::gpu_printf!("lane {lane:2} has {:.3} in {}\n", weight, "total");
/// oxide_device::gpu_printf!("lane %2d has %.3f\n", lane, weight);
/// ```
///
/// The format is Rust's, or C's if it has arguments but no `{}`. Either way the output is C's:
/// `{}` prints a float with six decimals, and a `bool` as 1 or 0. It takes up to 32 integers,
/// floats, ASCII characters, raw pointers, string literals and `&CStr`, and checks their types.
#[macro_export]
macro_rules! gpu_printf {
    ($($arguments:tt)*) => { $crate::__private::printf!($crate, $($arguments)*) };
}

/// Calls CUDA's `vprintf`.
///
/// # Safety
/// `format` must end in a zero, and `arguments` must hold what it asks for.
#[inline(always)]
pub unsafe fn vprintf(format: *const u8, arguments: *const u8) -> i32 {
    crate::__foreign! { unsafe fn call(format: *const u8, arguments: *const u8) -> i32 = "vprintf"; }
    // SAFETY: the caller vouches for both.
    unsafe { call(format, arguments) }
}

/// C's length modifier for a type, and the conversions that fit it, with the one for `{}` first.
type Conversions = (&'static [u8], &'static [u8]);

/// What `gpu_printf!` can print.
#[diagnostic::on_unimplemented(
    message = "gpu_printf! cannot print `{Self}`",
    note = "it prints integers, floats, bool, char, raw pointers, string literals and &CStr"
)]
pub trait Argument {
    /// The type that C passes this one as.
    type Promoted;
    /// How C can print it.
    const CONVERSIONS: Conversions;
    /// The value as C passes it.
    fn promote(&self) -> Self::Promoted;
}

macro_rules! arguments {
    ($($($(<$element:ident>)? [$type:ty])* => $promoted:ty, $conversions:expr, |$value:ident| $promote:expr;)*) => {$($(
        impl$(<$element>)? Argument for $type {
            type Promoted = $promoted;
            const CONVERSIONS: Conversions = $conversions;

            #[inline(always)]
            #[allow(clippy::unnecessary_cast)]
            fn promote(&self) -> $promoted {
                let $value = self;
                $promote
            }
        }
    )*)*};
}

arguments! {
    [i8] [i16] [i32] [bool] => i32, (b"", b"diuoxXc"), |value| *value as i32;
    [u8] [u16] [u32] => u32, (b"", b"udioxXc"), |value| *value as u32;
    [i64] [isize] => i64, (b"ll", b"diuoxX"), |value| *value as i64;
    [u64] [usize] => u64, (b"ll", b"udioxX"), |value| *value as u64;
    [f32] [f64] => f64, (b"", b"feEgGaA"), |value| *value as f64;
    [char] => u32, (b"", b"c"), |value| if value.is_ascii() { *value } else { '?' } as u32;
    <T>[*const T] <T>[*mut T] => *const u8, (b"", b"p"), |value| *value as *const u8;
    [CStr] => *const c_char, (b"", b"s"), |value| value.as_ptr();
}

impl<T: Argument + ?Sized> Argument for &T {
    type Promoted = T::Promoted;
    const CONVERSIONS: Conversions = T::CONVERSIONS;

    #[inline(always)]
    fn promote(&self) -> T::Promoted {
        T::promote(self)
    }
}

/// Completes `template`, in which a zero and a letter (`?` for any) end each conversion.
pub const fn complete_format<const N: usize>(
    mut template: &[u8],
    mut arguments: &[Conversions],
) -> [u8; N] {
    let mut format = [0; N];
    let mut end = 0;
    while let [byte, rest @ ..] = template {
        template = rest;
        format[end] = *byte;
        if let (0, [wanted, rest @ ..], [(length, conversions), later @ ..]) =
            (*byte, template, arguments)
        {
            (template, arguments) = (rest, later);
            format.split_at_mut(end).1.split_at_mut(length.len()).0.copy_from_slice(length);
            end += length.len();
            format[end] = choose(*wanted, conversions);
        }
        end += 1;
    }
    format
}

const fn choose(wanted: u8, conversions: &[u8]) -> u8 {
    match conversions {
        [first, ..] if wanted == b'?' || wanted == *first => *first,
        [_, others @ ..] => choose(wanted, others),
        [] => panic!("an argument of gpu_printf! does not have the type that its format asks for"),
    }
}

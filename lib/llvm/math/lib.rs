//! The float functions that kernels may call, taken from the `libm` crate.
//!
//! The build script compiles this file to bitcode, which the tools carry and link into PTX.

#![no_std]

mod trigonometry;

unsafe extern "C" {
    safe fn abort() -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}

/// libm's functions, but for those that `trigonometry` has smaller.
mod chosen {
    pub(crate) use libm::*;

    pub(crate) use crate::trigonometry::{cosf, sinf, tanf};
}

macro_rules! export {
    ($args:tt: $($double:ident $float:ident),*) => {
        $(export!(@one $double f64 $args); export!(@one $float f32 $args);)*
    };
    (@one $name:ident $ty:ident ($($arg:ident),*)) => {
        #[unsafe(export_name = concat!("__oxide_math_", stringify!($name)))]
        extern "C" fn $name($($arg: $ty),*) -> $ty {
            chosen::$name($($arg),*)
        }
    };
}

/// libm's `acosh` returns a number for some negative arguments, where there is none.
macro_rules! export_acosh {
    ($($name:ident $ty:ident),*) => {$(
        #[unsafe(export_name = concat!("__oxide_math_", stringify!($name)))]
        extern "C" fn $name(x: $ty) -> $ty {
            if x < 1.0 { $ty::NAN } else { libm::$name(x) }
        }
    )*};
}

export_acosh!(acosh f64, acoshf f32);
export!((x): acos acosf, asin asinf, asinh asinhf, atan atanf, atanh atanhf, cbrt cbrtf);
export!((x): cos cosf, cosh coshf, erf erff, erfc erfcf, exp expf, exp2 exp2f, exp10 exp10f, expm1 expm1f);
export!((x): lgamma lgammaf, log logf, log10 log10f, log1p log1pf, log2 log2f);
export!((x): sin sinf, sinh sinhf, tan tanf, tanh tanhf, tgamma tgammaf);
export!((x, y): atan2 atan2f, fdim fdimf, fmod fmodf, hypot hypotf, nextafter nextafterf);
export!((x, y): pow powf, remainder remainderf);

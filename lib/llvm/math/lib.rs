//! The float functions that kernels may call, taken from the `libm` crate.
//!
//! The build script compiles this file to bitcode, which the tools carry and link into PTX.

#![no_std]

unsafe extern "C" {
    safe fn __oxide_math_trap() -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    __oxide_math_trap()
}

macro_rules! export {
    ($args:tt: $($double:ident $float:ident),*) => {
        $(export!(@one $double f64 $args); export!(@one $float f32 $args);)*
    };
    (@one $name:ident $ty:ident ($($arg:ident),*)) => {
        #[unsafe(export_name = concat!("__oxide_math_", stringify!($name)))]
        extern "C" fn $name($($arg: $ty),*) -> $ty {
            libm::$name($($arg),*)
        }
    };
}

export!((x): acos acosf, acosh acoshf, asin asinf, asinh asinhf, atan atanf, atanh atanhf, cbrt cbrtf);
export!((x): cos cosf, cosh coshf, erf erff, erfc erfcf, exp expf, exp2 exp2f, exp10 exp10f, expm1 expm1f);
export!((x): lgamma lgammaf, log logf, log10 log10f, log1p log1pf, log2 log2f);
export!((x): sin sinf, sinh sinhf, tan tanf, tanh tanhf, tgamma tgammaf);
export!((x, y): atan2 atan2f, fdim fdimf, fmod fmodf, hypot hypotf, nextafter nextafterf);
export!((x, y): pow powf, remainder remainderf);

//! Inline PTX.

/// Runs PTX instructions, written as in CUDA C++. It needs `unsafe`.
///
/// ```no_run
/// # let (x, mut total) = (3u32, 0u32);
/// let square: u32;
/// unsafe {
///     oxide_device::ptx_asm!("mul.lo.u32 %0, %1, %1;", out("=r") square, in("r") x, options(register_only));
///     oxide_device::ptx_asm!("add.u32 %0, %0, %%laneid;", inout("+r") total);
/// }
/// ```
///
/// `%N` is the Nth operand and `%%` a percent sign. An operand's constraint is `h`, `r`, `l` or `q`
/// (16, 32, 64 or 128 bits), `f` or `d` (`f32` or `f64`), `n` (a constant integer), or `C` (a constant
/// byte string such as `b".rn\0"`, which becomes part of the text).
///
/// The instructions stay where they are written. `clobber("memory")` says that they use memory.
/// `options(register_only)` says that they only compute their outputs from their inputs, and
/// `may_diverge` beside it that they do not care which other lanes run them.
#[macro_export]
macro_rules! ptx_asm {
    ($($arguments:tt)*) => { $crate::__private::ptx_asm!($crate, $($arguments)*) };
}

/// The address of an operand with the constraint `C`.
pub const fn c_string<const N: usize>(text: &'static [u8; N]) -> *const u8 {
    text.as_ptr()
}

/// A type that fits the register type `R`.
#[diagnostic::on_unimplemented(message = "`{Self}` does not fit a PTX register of type `{R}`")]
pub trait Operand<R> {
    /// The value's bits.
    fn into_register(self) -> R;
    /// The value with these bits.
    fn from_register(register: R) -> Self;
}

macro_rules! operands {
    ($($register:ty: $($(<$element:ident>)? [$type:ty])*;)*) => {$($(
        impl$(<$element>)? Operand<$register> for $type {
            #[inline(always)]
            fn into_register(self) -> $register {
                self as $register
            }

            #[inline(always)]
            fn from_register(register: $register) -> Self {
                register as Self
            }
        }
    )*)*};
}

operands! {
    u16: [u16] [i16];
    u32: [u32] [i32];
    u64: [u64] [i64] [usize] [isize] <T>[*const T] <T>[*mut T];
    u128: [u128] [i128];
    f32: [f32];
    f64: [f64];
}

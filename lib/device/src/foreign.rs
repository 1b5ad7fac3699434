//! The one way that this crate reaches the compiler: `extern "C"` functions named `__oxide.*`.

/// Declares functions that the compiler supplies.
#[cfg(oxide)]
#[doc(hidden)]
#[macro_export]
macro_rules! __foreign {
    ($safety:tt $(
        $(#[$meta:meta])* $vis:vis fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? = $link:expr;
    )*) => {
        unsafe extern "C" {$(
            $(#[$meta])*
            #[link_name = concat!("__oxide.", $link)]
            $vis $safety fn $name($($arg: $type),*) $(-> $result)?;
        )*}
    };
}

/// Defines stand-ins for functions that the compiler supplies.
#[cfg(not(oxide))]
#[doc(hidden)]
#[macro_export]
macro_rules! __foreign {
    (safe $(
        $(#[$meta:meta])* $vis:vis fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? = $link:expr;
    )*) => {$(
        $(#[$meta])*
        $vis fn $name($(_: $type),*) $(-> $result)? {
            $crate::__private::outside_kernel()
        }
    )*};
    (unsafe $(
        $(#[$meta:meta])* $vis:vis fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? = $link:expr;
    )*) => {$(
        $(#[$meta])*
        $vis unsafe fn $name($(_: $type),*) $(-> $result)? {
            $crate::__private::outside_kernel()
        }
    )*};
}

/// Defines safe functions that each read one of PTX's special registers.
macro_rules! special_registers {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $register:literal;)*) => {$(
        $(#[$doc])*
        #[allow(non_snake_case)]
        #[inline(always)]
        pub fn $name() -> $type {
            crate::__foreign! { safe
                fn read() -> $type = concat!("llvm.nvvm.read.ptx.sreg.", $register);
            }
            read()
        }
    )*};
}
pub(crate) use special_registers;

/// The body of every device function outside an Oxide build.
#[cold]
#[inline]
pub fn outside_kernel() -> ! {
    panic!("a function of oxide_device was called outside a kernel: run the kernel with oxide-run")
}

//! `liboxide_cuda.so`: a C symbol for each function of `oxide_virtual_gpu`.

use oxide_virtual_gpu::ffi::*;
use oxide_virtual_gpu::{
    for_each_function, for_each_missing_function, functions, missing_functions,
};

macro_rules! export {
    ($symbol:expr, ($($param:ident: $type:ty),*), $function:expr) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            unsafe extern "C" fn export($($param: $type),*) -> u32 {
                let function: unsafe extern "C" fn($($type),*) -> u32 = $function;
                // SAFETY: the two have one contract.
                unsafe { function($($param),*) }
            }
        };
    };
}

macro_rules! export_function {
    ($name:ident [$($suffix:ident)?] $params:tt) => {
        export!(stringify!($name), $params, functions::$name::<false>);
        $(export!(concat!(stringify!($name), stringify!($suffix)), $params, functions::$name::<true>);)?
    };
}

macro_rules! export_missing {
    ($name:ident [$($suffix:ident)?]) => {
        export!(stringify!($name), (), missing_functions::$name);
        $(export!(concat!(stringify!($name), stringify!($suffix)), (), missing_functions::$name);)?
    };
}

for_each_function!(export_function);
for_each_missing_function!(export_missing);

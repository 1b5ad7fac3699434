//! LLVM's C API, bound at run time.
//!
//! Any file declares the functions that it needs with [`c_api!`], one line each, and calls them
//! like ordinary `unsafe` functions. Each is looked up on its first call. Every handle comes from a
//! [`Context`](crate::Context), and making one loads the library, so the lookup finds it loaded.

mod fatal;
mod library;

use std::ffi::{CStr, c_char, c_int};

pub(crate) use fatal::survive_fatal_error;
pub use library::Library;
pub(crate) use library::resolve;

/// Declares functions of LLVM's C API, and a test that the library exports them. Use it once in a
/// module.
macro_rules! c_api {
    ($(fn $name:ident($($arg:ident: $ty:ty),* $(,)?) $(-> $ret:ty)?;)*) => {
        $(
            #[allow(non_snake_case, clippy::too_many_arguments)]
            pub(crate) unsafe fn $name($($arg: $ty),*) $(-> $ret)? {
                type Signature = unsafe extern "C" fn($($ty),*) $(-> $ret)?;
                static ADDRESS: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
                let address = *ADDRESS.get_or_init(|| $crate::sys::resolve(stringify!($name)));
                // SAFETY: the declaration repeats the C header, and the caller keeps its contract.
                unsafe { std::mem::transmute::<usize, Signature>(address)($($arg),*) }
            }
        )*

        #[test]
        fn the_library_exports_these_functions() {
            let library = $crate::Library::get().unwrap();
            $(assert!(library.symbol(stringify!($name)).is_some(), stringify!($name));)*
        }
    };
}
pub(crate) use c_api;

/// Declares LLVM's handle types: pointers to types of which Rust knows nothing.
macro_rules! c_handles {
    ($($name:ident),* $(,)?) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub(crate) struct $name(*mut std::ffi::c_void);

        #[allow(dead_code)]
        impl $name {
            pub(crate) const NULL: Self = Self(std::ptr::null_mut());

            /// `None` for the null handle, which LLVM returns for "no such thing".
            pub(crate) fn non_null(self) -> Option<Self> {
                (!self.0.is_null()).then_some(self)
            }
        }
    )*};
}
pub(crate) use c_handles;

c_handles!(ContextRef, ModuleRef, TypeRef, ValueRef, BlockRef, UseRef, MetadataRef, AttributeRef);
c_handles!(BufferRef, ErrorRef, TargetMachineRef);

/// `LLVMBool`. Functions that can fail return non-zero for failure.
pub(crate) type Bool = c_int;

c_api! {
    fn LLVMDisposeMessage(message: *mut c_char);
    fn LLVMGetErrorMessage(error: ErrorRef) -> *mut c_char;
    fn LLVMDisposeErrorMessage(message: *mut c_char);
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(data: *const u8, len: usize, name: *const c_char) -> BufferRef;
    fn LLVMGetBufferStart(buffer: BufferRef) -> *const u8;
    fn LLVMGetBufferSize(buffer: BufferRef) -> usize;
    fn LLVMDisposeMemoryBuffer(buffer: BufferRef);
}

/// Copies and frees a string that LLVM allocated for its caller.
///
/// # Safety
/// `message` is null or such a string, and is not used again.
pub(crate) unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: by this function's contract.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

/// Turns an `LLVMErrorRef` into a result.
///
/// # Safety
/// `error` is null or has not been consumed.
pub(crate) unsafe fn take_error(error: ErrorRef) -> crate::Result<()> {
    let Some(error) = error.non_null() else { return Ok(()) };
    // SAFETY: getting the message consumes the error, and the message is freed once.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(crate::Error::Llvm(text))
    }
}

/// Copies and frees a memory buffer.
///
/// # Safety
/// The caller owns `buffer`, and does not use it again.
pub(crate) unsafe fn take_buffer(buffer: BufferRef) -> Vec<u8> {
    // SAFETY: by this function's contract.
    unsafe {
        let bytes = borrow_bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)).to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

/// Views a pointer and length that LLVM returned; the pointer may be null when the length is 0.
///
/// # Safety
/// The bytes stay as they are for `'a`.
pub(crate) unsafe fn borrow_bytes<'a>(start: *const u8, len: usize) -> &'a [u8] {
    // SAFETY: by this function's contract.
    if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, len) } }
}

/// A C string of `text`, less any NUL in it.
pub(crate) fn c_string(text: &str) -> std::ffi::CString {
    std::ffi::CString::new(text.replace('\0', "")).unwrap_or_default()
}

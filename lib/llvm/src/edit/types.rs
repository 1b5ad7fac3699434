//! LLVM's types.

use std::ffi::{c_char, c_uint};
use std::fmt;

use super::llvm;
use crate::sys::{self, Bool, ContextRef, c_api, c_handles};

c_handles!(Type);

c_api! {
    fn LLVMGetTypeContext(ty: Type) -> ContextRef;
    fn LLVMConstNull(ty: Type) -> super::Value;
    fn LLVMPrintTypeToString(ty: Type) -> *mut c_char;
    fn LLVMFunctionType(result: Type, params: *const Type, count: c_uint, variadic: Bool) -> Type;
}

impl Type {
    pub(crate) fn zeros(self) -> super::Value {
        llvm!(LLVMConstNull(self))
    }

    pub(super) fn context(self) -> ContextRef {
        llvm!(LLVMGetTypeContext(self))
    }

    /// The type of functions that return this one.
    pub(crate) fn function_of(self, params: &[Type]) -> Type {
        llvm!(LLVMFunctionType(self, params.as_ptr(), params.len() as c_uint, 0))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&llvm!(sys::take_message(LLVMPrintTypeToString(*self))))
    }
}

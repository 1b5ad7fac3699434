//! LLVM's types, and their constants.

use std::ffi::{c_char, c_uint};
use std::fmt;

use super::{Value, llvm};
use crate::sys::{self, Bool, ContextRef, c_api, c_handles};

c_handles!(Type);

c_api! {
    fn LLVMGetTypeContext(ty: Type) -> ContextRef;
    fn LLVMPrintTypeToString(ty: Type) -> *mut c_char;
    fn LLVMFunctionType(result: Type, params: *const Type, count: c_uint, variadic: Bool) -> Type;
    fn LLVMConstInt(ty: Type, value: u64, sign_extend: Bool) -> Value;
    fn LLVMGetPoison(ty: Type) -> Value;
    fn LLVMGetElementType(vector: Type) -> Type;
    fn LLVMGetPointerAddressSpace(pointer: Type) -> c_uint;
    fn LLVMGetReturnType(function: Type) -> Type;
}

impl Type {
    pub(super) fn context(self) -> ContextRef {
        llvm!(LLVMGetTypeContext(self))
    }

    /// The type of functions that return this one.
    pub(crate) fn function_of(self, params: &[Type]) -> Type {
        llvm!(LLVMFunctionType(self, params.as_ptr(), params.len() as c_uint, 0))
    }

    pub(crate) fn constant(self, value: u64) -> Value {
        llvm!(LLVMConstInt(self, value, 0))
    }

    pub(crate) fn poison(self) -> Value {
        llvm!(LLVMGetPoison(self))
    }

    /// The element of this vector.
    pub(crate) fn element(self) -> Type {
        llvm!(LLVMGetElementType(self))
    }

    /// The address space of this pointer.
    pub(crate) fn address_space(self) -> u32 {
        llvm!(LLVMGetPointerAddressSpace(self))
    }

    /// What functions of this type return.
    pub(crate) fn result(self) -> Type {
        llvm!(LLVMGetReturnType(self))
    }

    /// The number of elements, if this is a vector.
    pub(crate) fn lanes(self) -> Option<u32> {
        self.to_string().strip_prefix('<')?.split(' ').next()?.parse().ok()
    }

    /// The element of a vector, or else the type itself.
    pub(crate) fn scalar(self) -> Type {
        if self.lanes().is_some() { self.element() } else { self }
    }

    /// The width, if this is an integer.
    pub(crate) fn bits(self) -> Option<u32> {
        self.to_string().strip_prefix('i')?.parse().ok()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&llvm!(sys::take_message(LLVMPrintTypeToString(*self))))
    }
}

//! The properties of symbols and calls that linking and retargeting change.

use std::ffi::{c_char, c_int, c_uint};

use super::{Kind, Type, Value, llvm};
use crate::Module;
use crate::sys::{self, Bool, ModuleRef, c_api};

const C_CONVENTION: c_uint = 0;
const PTX_KERNEL: c_uint = 71;

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) enum Linkage {
    External = 0,
    /// Linked in only where it is used.
    LinkOnce = 3,
    Internal = 8,
}

c_api! {
    fn LLVMIsDeclaration(symbol: Value) -> Bool;
    fn LLVMSetLinkage(symbol: Value, linkage: Linkage);
    fn LLVMSetVisibility(symbol: Value, visibility: c_int);
    fn LLVMSetComdat(symbol: Value, comdat: usize);
    fn LLVMGetFunctionCallConv(function: Value) -> c_uint;
    fn LLVMGetLinkage(symbol: Value) -> c_int;
    fn LLVMIsThreadLocal(variable: Value) -> Bool;
    fn LLVMSetInitializer(variable: Value, value: Value);
    fn LLVMDeleteGlobal(variable: Value);
    fn LLVMSetSection(symbol: Value, section: *const c_char);
    fn LLVMSetPersonalityFn(function: Value, personality: Value);
    fn LLVMSetFunctionCallConv(function: Value, convention: c_uint);
    fn LLVMSetInstructionCallConv(call: Value, convention: c_uint);
    fn LLVMConstAddrSpaceCast(pointer: Value, ty: Type) -> Value;
    fn LLVMIsAConstantDataArray(value: Value) -> Value;
    fn LLVMGetRawDataValues(array: Value, len: *mut usize) -> *const u8;
    fn LLVMSetModuleInlineAsm2(module: ModuleRef, text: *const u8, len: usize);
}

impl Value {
    pub(crate) fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self)) != 0
    }

    pub(crate) fn is_kernel(self) -> bool {
        self.is(Kind::Function) && llvm!(LLVMGetFunctionCallConv(self)) == PTX_KERNEL
    }

    pub(crate) fn set_linkage(self, linkage: Linkage) {
        if self.is(Kind::Function) || self.is(Kind::Variable) {
            llvm!(LLVMSetComdat(self, 0));
        }
        llvm!(LLVMSetVisibility(self, 0));
        llvm!(LLVMSetLinkage(self, linkage));
    }

    pub(crate) fn is_external(self) -> bool {
        llvm!(LLVMGetLinkage(self)) == Linkage::External as c_int
    }

    pub(crate) fn is_thread_local(self) -> bool {
        llvm!(LLVMIsThreadLocal(self)) != 0
    }

    pub(crate) fn set_initialiser(self, value: Value) {
        llvm!(LLVMSetInitializer(self, value));
    }

    pub(crate) fn erase_variable(self) {
        llvm!(LLVMDeleteGlobal(self));
    }

    pub(crate) fn remove_section(self) {
        llvm!(LLVMSetSection(self, c"".as_ptr()));
    }

    pub(crate) fn remove_personality(self) {
        llvm!(LLVMSetPersonalityFn(self, Value::NULL));
    }

    /// Gives a function or a call C's calling convention. Other values stay as they are.
    pub(crate) fn use_c_convention(self) {
        if self.is(Kind::Function) {
            llvm!(LLVMSetFunctionCallConv(self, C_CONVENTION));
        } else if self.is(Kind::Call) {
            llvm!(LLVMSetInstructionCallConv(self, C_CONVENTION));
        }
    }

    /// This constant pointer, as one of type `ty`.
    pub(crate) fn cast_address_space(self, ty: Type) -> Value {
        llvm!(LLVMConstAddrSpaceCast(self, ty))
    }

    /// The content of a constant array of numbers.
    pub(crate) fn bytes(self) -> Option<Vec<u8>> {
        let mut len = 0;
        let start =
            llvm!(LLVMGetRawDataValues(LLVMIsAConstantDataArray(self).non_null()?, &mut len));
        Some(llvm!(sys::borrow_bytes(start, len)).to_vec())
    }
}

impl Module {
    /// Removes the assembly that is outside any function.
    pub(crate) fn remove_assembly(&self) {
        llvm!(LLVMSetModuleInlineAsm2(self.raw(), "".as_ptr(), 0));
    }
}

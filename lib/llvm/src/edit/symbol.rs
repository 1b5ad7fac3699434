//! The properties of symbols and calls that linking and retargeting change.

use std::ffi::{c_char, c_int, c_uint};

use super::value::{FUNCTION_INDEX, attribute_kind, text};
use super::{Kind, Linkage, Type, Value, llvm};
use crate::Module;
use crate::sys::{self, AttributeRef, Bool, ModuleRef, c_api};

const C_CONVENTION: c_uint = 0;

c_api! {
    fn LLVMGetLinkage(symbol: Value) -> c_int;
    fn LLVMIsThreadLocal(variable: Value) -> Bool;
    fn LLVMSetInitializer(variable: Value, value: Value);
    fn LLVMDeleteGlobal(variable: Value);
    fn LLVMSetSection(symbol: Value, section: *const c_char);
    fn LLVMSetPersonalityFn(function: Value, personality: Value);
    fn LLVMSetFunctionCallConv(function: Value, convention: c_uint);
    fn LLVMSetInstructionCallConv(call: Value, convention: c_uint);
    fn LLVMGetEnumAttributeAtIndex(function: Value, index: c_uint, kind: c_uint) -> AttributeRef;
    fn LLVMConstAddrSpaceCast(pointer: Value, ty: Type) -> Value;
    fn LLVMIsAConstantDataArray(value: Value) -> Value;
    fn LLVMGetRawDataValues(array: Value, len: *mut usize) -> *const u8;
    fn LLVMGetInlineAsmConstraintString(asm: Value, len: *mut usize) -> *const u8;
    fn LLVMSetModuleInlineAsm2(module: ModuleRef, text: *const u8, len: usize);
}

impl Value {
    pub(crate) fn is_external(self) -> bool {
        llvm!(LLVMGetLinkage(self)) == Linkage::External as c_int
    }

    pub(crate) fn is_thread_local(self) -> bool {
        llvm!(LLVMIsThreadLocal(self)) != 0
    }

    /// Whether this function has an attribute that is no string.
    pub(crate) fn has_attribute(self, name: &str) -> bool {
        llvm!(LLVMGetEnumAttributeAtIndex(self, FUNCTION_INDEX, attribute_kind(name)))
            .non_null()
            .is_some()
    }

    /// Has `always-inline` inline this function, whatever it or its calls asked for.
    pub(crate) fn inline_always(self) {
        if !self.is_declaration() {
            self.calls().into_iter().chain([self]).for_each(|it| it.remove_attribute("noinline"));
            self.add_attribute("alwaysinline", "");
        }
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

    /// The constraints of the inline assembly that this instruction calls.
    pub(crate) fn assembly_constraints(self) -> String {
        text(|len| llvm!(LLVMGetInlineAsmConstraintString(self.callee(), len)))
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

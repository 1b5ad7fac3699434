//! Small edits to a module in libLLVM's memory, with which the `llvm` front end cuts rustc's bitcode
//! down to what can be imported.
//!
//! The handles here are plain pointers. They are sound because this crate keeps three rules: a
//! handle is used only while its module lives, never after `erase`, and only with the methods for
//! its kind of value. Walks return vectors, so that a loop may edit what it walks.

mod attribute;
mod builder;
mod location;
mod symbol;
mod types;
mod value;

use std::ffi::{c_char, c_uint};

pub(crate) use builder::Builder;
pub(crate) use location::file_of;
pub(crate) use symbol::Linkage;
pub(crate) use types::Type;
pub(crate) use value::{Kind, Value, text};

use crate::Module;
use crate::sys::{ContextRef, ModuleRef, c_api, c_string};

/// The address space of shared memory.
pub(crate) const SHARED: u32 = 3;

/// What a compiler for another machine, or one told not to optimise, leaves on its functions.
const FOREIGN_ATTRIBUTES: [&str; 7] = [
    "target-cpu",
    "target-features",
    "tune-cpu",
    "probe-stack",
    "frame-pointer",
    "uwtable",
    "optnone",
];

c_api! {
    fn LLVMGetFirstFunction(module: ModuleRef) -> Value;
    fn LLVMGetFirstGlobal(module: ModuleRef) -> Value;
    fn LLVMGetFirstGlobalAlias(module: ModuleRef) -> Value;
    fn LLVMGetNamedFunctionWithLength(module: ModuleRef, name: *const u8, len: usize) -> Value;
    fn LLVMAddFunction(module: ModuleRef, name: *const c_char, ty: Type) -> Value;
    fn LLVMAddGlobalInAddressSpace(module: ModuleRef, ty: Type, name: *const c_char, space: c_uint) -> Value;
    fn LLVMGetDataLayoutStr(module: ModuleRef) -> *const c_char;
    fn LLVMGetTarget(module: ModuleRef) -> *const c_char;
    fn LLVMSetTarget(module: ModuleRef, triple: *const c_char);
    fn LLVMSetDataLayout(module: ModuleRef, layout: *const c_char);
    fn LLVMPointerTypeInContext(context: ContextRef, space: c_uint) -> Type;
    fn LLVMVoidTypeInContext(context: ContextRef) -> Type;
}

/// Follows a linked list of LLVM's to its end.
fn list(first: Value, next: fn(Value) -> Value) -> Vec<Value> {
    std::iter::successors(first.non_null(), |value| next(*value).non_null()).collect()
}

/// Calls LLVM with arguments that the rules at the top of this file make valid.
macro_rules! llvm {
    ($call:expr) => {
        // SAFETY: see the rules at the top of `edit`.
        unsafe { $call }
    };
}
pub(crate) use llvm;

impl Module {
    pub(crate) fn functions(&self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstFunction(self.raw())), Value::next_function)
    }

    pub(crate) fn variables(&self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstGlobal(self.raw())), Value::next_variable)
    }

    /// Every function, variable and alias but LLVM's own.
    pub(crate) fn symbols(&self) -> Vec<Value> {
        let aliases = list(llvm!(LLVMGetFirstGlobalAlias(self.raw())), Value::next_alias);
        let mut symbols = [self.functions(), self.variables(), aliases].concat();
        symbols.retain(|symbol| !symbol.name().starts_with("llvm."));
        symbols
    }

    pub(crate) fn instructions(&self) -> Vec<Value> {
        self.functions().into_iter().flat_map(Value::instructions).collect()
    }

    pub(crate) fn function(&self, name: &str) -> Option<Value> {
        llvm!(LLVMGetNamedFunctionWithLength(self.raw(), name.as_ptr(), name.len())).non_null()
    }

    /// The declarations of functions that are in use, with their names.
    pub(crate) fn imports(&self) -> Vec<(String, Value)> {
        let is_import = |function: &Value| function.is_declaration() && function.is_used();
        self.functions().into_iter().filter(is_import).map(|f| (f.name(), f)).collect()
    }

    pub(crate) fn declare_function(&self, name: &str, ty: Type) -> Value {
        self.function(name)
            .unwrap_or_else(|| llvm!(LLVMAddFunction(self.raw(), c_string(name).as_ptr(), ty)))
    }

    pub(crate) fn declare_variable(&self, name: &str, ty: Type, space: u32) -> Value {
        llvm!(LLVMAddGlobalInAddressSpace(self.raw(), ty, c_string(name).as_ptr(), space))
    }

    /// Gives every definition but those to `keep` internal linkage.
    pub(crate) fn internalise(&self, keep: impl Fn(Value) -> bool) {
        for symbol in self.symbols().into_iter().filter(|symbol| !symbol.is_declaration()) {
            symbol.set_linkage(if keep(symbol) { Linkage::External } else { Linkage::Internal });
        }
    }

    /// Replaces each call of a function that never returns.
    pub(crate) fn trap_instead_of(&self, function: Value) {
        for call in function.calls().into_iter().filter(|call| !call.is_used()) {
            self.trap_before(call);
            call.erase();
        }
    }

    pub(crate) fn trap_before(&self, instruction: Value) {
        let trap = self.declare_function("llvm.trap", self.void_type().function_of(&[]));
        Builder::before(instruction).call(trap, &[]);
    }

    pub(crate) fn remove_foreign_attributes(&self) {
        for function in self.functions() {
            let is_huge = function.string_attribute(oxide_passes::llvm_ir::HUGE).is_some();
            let foreign =
                FOREIGN_ATTRIBUTES.iter().filter(|&&name| !(is_huge && name == "optnone"));
            foreign.for_each(|name| function.remove_attribute(name));
        }
    }

    pub(crate) fn take_target_of(&self, other: &Module) {
        llvm!(LLVMSetTarget(self.raw(), LLVMGetTarget(other.raw())));
        llvm!(LLVMSetDataLayout(self.raw(), LLVMGetDataLayoutStr(other.raw())));
    }

    pub(crate) fn pointer_type(&self, space: u32) -> Type {
        llvm!(LLVMPointerTypeInContext(self.context().raw(), space))
    }

    pub(crate) fn void_type(&self) -> Type {
        llvm!(LLVMVoidTypeInContext(self.context().raw()))
    }
}

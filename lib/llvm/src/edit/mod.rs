//! Small edits to a module in libLLVM's memory, which the PTX and CPU back ends are made of.
//!
//! The handles here are plain pointers. They are sound because this crate keeps three rules: a
//! handle is used only while its module lives, never after `erase`, and only with the methods for
//! its kind of value. Walks return vectors, so that a loop may edit what it walks.

mod attribute;
mod builder;
mod helpers;
mod location;
mod symbol;
mod types;
mod value;

use std::ffi::{c_char, c_uint};

pub(crate) use builder::Builder;
pub(crate) use helpers::{Helpers, for_each_lane};
pub(crate) use location::{file_of, is_device_crate, is_library};
pub(crate) use symbol::Linkage;
pub(crate) use types::Type;
pub(crate) use value::{Kind, Ordering, Value, text};

use crate::Module;
use crate::sys::{Bool, ContextRef, ModuleRef, c_api, c_string};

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
    fn LLVMStripModuleDebugInfo(module: ModuleRef) -> Bool;
    fn LLVMGetDataLayoutStr(module: ModuleRef) -> *const c_char;
    fn LLVMGetTarget(module: ModuleRef) -> *const c_char;
    fn LLVMSetTarget(module: ModuleRef, triple: *const c_char);
    fn LLVMSetDataLayout(module: ModuleRef, layout: *const c_char);
    fn LLVMGetModuleDataLayout(module: ModuleRef) -> usize;
    fn LLVMABISizeOfType(layout: usize, ty: Type) -> u64;
    fn LLVMABIAlignmentOfType(layout: usize, ty: Type) -> c_uint;
    fn LLVMIntTypeInContext(context: ContextRef, bits: c_uint) -> Type;
    fn LLVMPointerTypeInContext(context: ContextRef, space: c_uint) -> Type;
    fn LLVMVoidTypeInContext(context: ContextRef) -> Type;
    fn LLVMGetSyncScopeID(context: ContextRef, name: *const u8, len: usize) -> c_uint;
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

    /// Lowered `cf.assert`s come with a weak `__oxide_panic`, for runners that have none.
    pub(crate) fn drop_panic_fallback(&self) {
        const PANIC: &str = "__oxide_panic";
        if let Some(fallback) = self.function(PANIC).filter(|panic| !panic.is_declaration()) {
            fallback.set_name("fallback");
            fallback.replace_uses(self.declare_function(PANIC, fallback.value_type()));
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
            FOREIGN_ATTRIBUTES.iter().for_each(|name| function.remove_attribute(name));
        }
    }

    pub(crate) fn strip_debug_info(&self) {
        llvm!(LLVMStripModuleDebugInfo(self.raw()));
    }

    pub(crate) fn take_target_of(&self, other: &Module) {
        llvm!(LLVMSetTarget(self.raw(), LLVMGetTarget(other.raw())));
        llvm!(LLVMSetDataLayout(self.raw(), LLVMGetDataLayoutStr(other.raw())));
    }

    pub(crate) fn size_of(&self, ty: Type) -> u64 {
        llvm!(LLVMABISizeOfType(LLVMGetModuleDataLayout(self.raw()), ty))
    }

    pub(crate) fn align_of(&self, ty: Type) -> u32 {
        llvm!(LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(self.raw()), ty))
    }

    pub(crate) fn int(&self, bits: u32, value: u64) -> Value {
        llvm!(LLVMIntTypeInContext(self.context().raw(), bits)).constant(value)
    }

    pub(crate) fn pointer_type(&self, space: u32) -> Type {
        llvm!(LLVMPointerTypeInContext(self.context().raw(), space))
    }

    pub(crate) fn void_type(&self) -> Type {
        llvm!(LLVMVoidTypeInContext(self.context().raw()))
    }

    /// The number of a `syncscope`; the empty name is the whole system.
    pub(crate) fn sync_scope(&self, name: &str) -> u32 {
        llvm!(LLVMGetSyncScopeID(self.context().raw(), name.as_ptr(), name.len()))
    }
}

//! Sends every load from a kernel's read-only parameters through the read-only cache.
//!
//! LLVM looks back only a few steps from a load to its parameter, which an unrolled loop exceeds.

use std::ffi::c_uint;

use rustc_hash::FxHashSet;

use crate::Module;
use crate::edit::{Kind, Value, llvm};
use crate::sys::{ContextRef, MetadataRef, c_api};

c_api! {
    fn LLVMGetMDKindIDInContext(context: ContextRef, name: *const u8, len: c_uint) -> c_uint;
    fn LLVMMDNodeInContext2(context: ContextRef, operands: *const MetadataRef, count: usize) -> MetadataRef;
    fn LLVMMetadataAsValue(context: ContextRef, metadata: MetadataRef) -> Value;
    fn LLVMSetMetadata(instruction: Value, kind: c_uint, node: Value);
}

/// The address spaces in which a kernel's parameter points to global memory.
const GENERIC: c_uint = 0;
const GLOBAL: c_uint = 1;

pub(super) fn mark_loads(module: &Module) {
    const NAME: &str = "invariant.load";
    let context = module.context().raw();
    let kind = llvm!(LLVMGetMDKindIDInContext(context, NAME.as_ptr(), NAME.len() as c_uint));
    let empty = llvm!(LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, [].as_ptr(), 0)));
    for kernel in module.functions().into_iter().filter(|function| function.is_kernel()) {
        for user in pointers(kernel).into_iter().flat_map(Value::users) {
            if user.is(Kind::Load) && !user.is_volatile() && !user.is_atomic() {
                llvm!(LLVMSetMetadata(user, kind, empty));
            }
        }
    }
}

/// The pointers that can only come from parameters to global memory that the launch never writes.
fn pointers(kernel: Value) -> FxHashSet<Value> {
    let is_read_only = |&(position, param): &(usize, Value)| {
        ["noalias", "readonly"].iter().all(|attribute| kernel.param_has(position, attribute))
            && kernel.param_by_value(position).is_none()
            && [GENERIC, GLOBAL].contains(&param.ty().address_space())
    };
    let params = kernel.params().into_iter().enumerate().filter(is_read_only);
    let mut pending: Vec<Value> = params.map(|(_, param)| param).collect();
    let mut found = FxHashSet::default();
    while let Some(pointer) = pending.pop() {
        if pointer.ty().lanes().is_none() && found.insert(pointer) {
            pending
                .extend(pointer.users().into_iter().filter(|&it| sources(it).contains(&pointer)));
        }
    }
    // Then away with those that may also come from elsewhere, and with all that comes from them.
    let is_mixed = |pointer: &&Value| sources(**pointer).iter().any(|it| !found.contains(it));
    pending.extend(found.iter().filter(is_mixed));
    while let Some(pointer) = pending.pop() {
        if found.remove(&pointer) {
            pending.extend(pointer.users());
        }
    }
    found
}

/// The pointers that `value` is an offset from or a choice of.
fn sources(value: Value) -> Vec<Value> {
    if value.is(Kind::ElementAddress) || value.is(Kind::SpaceCast) {
        vec![value.operand(0)]
    } else if value.is(Kind::Select) {
        vec![value.operand(1), value.operand(2)]
    } else if value.is(Kind::Phi) {
        value.operands()
    } else {
        Vec::new()
    }
}

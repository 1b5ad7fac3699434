//! Convergent ops, which threads must reach together, and uniform values, on which they all agree.

use super::ops::{is_any_of, is_kernel_parameter, is_llvm};
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Attr, Effects, Ir, Op, OpDef, SymbolTable, Value};

/// How many values are visited to show that one is uniform.
const MAX_VISITS: usize = 64;

/// The registers that are the same in every thread of a block.
#[rustfmt::skip]
static UNIFORM_REGISTERS: &[&OpDef] = &[
    &nvvm::NTID_X, &nvvm::NTID_Y, &nvvm::NTID_Z, &nvvm::CTAID_X, &nvvm::CTAID_Y, &nvvm::CTAID_Z,
    &nvvm::NCTAID_X, &nvvm::NCTAID_Y, &nvvm::NCTAID_Z, &nvvm::WARPSIZE,
];

/// Whether `op` may be convergent. A call is, unless its callee is a plain declaration such as
/// `tanhf`, or an intrinsic that is not specific to GPUs.
pub(crate) fn is_convergent(ir: &Ir, symbols: &SymbolTable, op: Op) -> bool {
    if op.attr(ir, "convergent").is_some() {
        return true;
    }
    if let Some(name) = op.attr(ir, "intrin").and_then(Attr::as_str) {
        return name.starts_with("llvm.nvvm.") && op.effects(ir).has(Effects::CONVERGENT);
    }
    let name = op.attr(ir, "callee").and_then(Attr::as_symbol).filter(|name| !name.contains('.'));
    match name.and_then(|name| symbols.get(name)).filter(|callee| callee.is(ir, &llvm::FUNC)) {
        Some(callee) => {
            callee.region(ir, 0).entry(ir).is_some() || callee.attr(ir, "convergent").is_some()
        }
        None => op.effects(ir).has(Effects::CONVERGENT),
    }
}

/// Whether `value` is the same in every thread of a block, and each time that it is computed.
pub(crate) fn is_uniform(ir: &Ir, value: Value) -> bool {
    let mut worklist = vec![value];
    for _ in 0..MAX_VISITS {
        let Some(value) = worklist.pop() else { return true };
        let is_uniform = match value.op() {
            Some(op) if is_llvm(ir, op) || op.is(ir, &nvvm::OPAQUE_COPY) => {
                worklist.extend(op.operands(ir));
                op.effects(ir).without(Effects::PARTIAL) == Effects::NONE
                    && !is_any_of(ir, op, &[&llvm::UNDEF, &llvm::POISON])
            }
            Some(op) => is_any_of(ir, op, UNIFORM_REGISTERS),
            // A pointer may point to the thread's private copy of a by-value parameter.
            None => is_kernel_parameter(ir, value) && !value.ty(ir).is_pointer(),
        };
        if !is_uniform {
            return false;
        }
    }
    false
}

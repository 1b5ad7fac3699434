//! Which ops threads must reach together, and which values they all agree on.

use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Attr, Effects, Ir, Op, OpDef, SymbolTable, Value};

/// The registers that are the same in every thread of a block.
#[rustfmt::skip]
static BLOCK_REGISTERS: &[&OpDef] = &[
    &nvvm::NTID_X, &nvvm::NTID_Y, &nvvm::NTID_Z, &nvvm::CTAID_X, &nvvm::CTAID_Y, &nvvm::CTAID_Z,
    &nvvm::NCTAID_X, &nvvm::NCTAID_Y, &nvvm::NCTAID_Z, &nvvm::WARPSIZE,
];

/// Whether threads may meet in `op`. Of calls, only those of plain declarations, such as `tanhf`,
/// and of intrinsics that are not a GPU's, are taken not to.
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

/// Whether `value` is the same in every thread of a block, and at all times.
pub(crate) fn is_uniform(ir: &Ir, value: Value) -> bool {
    const MOST_STEPS: usize = 64;
    let mut pending = vec![value];
    for _ in 0..MOST_STEPS {
        let Some(value) = pending.pop() else { return true };
        let is_fit = match (value.op(), value.argument_of()) {
            (Some(op), _) if op.def(ir).dialect() == "llvm" => {
                pending.extend(op.operands(ir));
                op.effects(ir).without(Effects::PARTIAL) == Effects::NONE
                    && !op.is(ir, &llvm::UNDEF)
            }
            (Some(op), _) => BLOCK_REGISTERS.contains(&op.def(ir)),
            // A pointer may be to the thread's own copy of a parameter.
            (_, block) => block.is_some_and(|block| {
                block.is_entry(ir)
                    && !value.ty(ir).is_pointer()
                    && block.parent(ir).is_some_and(|function| nvvm::is_kernel(ir, function))
            }),
        };
        if !is_fit {
            return false;
        }
    }
    false
}

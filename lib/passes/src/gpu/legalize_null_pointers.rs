//! `legalize-null-pointers`: keeps null, and other addresses that are plain numbers, generic.
//!
//! ```text
//! llvm.select %found, %in_shared, %null    ──▶    llvm.select %found, %in_shared, (llvm.freeze %null)
//! ```
//!
//! LLVM's `infer-address-spaces` takes such a constant to be in whichever space the other pointer
//! is. It then converts null to a shared address and back, and `None` has become `Some`. It does
//! not look through a `freeze`. A null that is stored needs one too, since NVPTX promotes stack slots.

use crate::llvm_ir::Emit;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{Builder, Ir, Op, Type};

pub(super) static PASS: Pass = Pass::function(
    "legalize-null-pointers",
    "Keeps LLVM from moving null into the address space of a pointer that it meets.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    for op in function.descendants(ir) {
        let is_number = op.is(ir, &llvm::ZERO)
            || op.is(ir, &llvm::INTTOPTR) && op.operand(ir, 0).constant(ir).is_some();
        if !is_number || op.result_type(ir, 0).scalar() != Type::ptr() {
            continue;
        }
        let pointer = op.result(ir, 0);
        let uses = pointer.uses(ir);
        if !uses.is_empty() {
            let opaque = Builder::after(ir, op).unary(&llvm::FREEZE, pointer);
            context.count("uses hidden", uses.len());
            uses.into_iter().for_each(|usage| usage.set(ir, opaque));
        }
    }
    Ok(Preserved::Cfg)
}

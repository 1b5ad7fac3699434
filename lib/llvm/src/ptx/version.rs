//! The oldest PTX version that has all that a module uses. An older one loads on more drivers.

use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Attr, Ir, Op, Type};
use oxide_passes::gpu::parameter_bytes;
use oxide_passes::llvm_ir::{bit_size, is_atomic};

/// Brought in parameters of more than [`SMALL_PARAMETER_BYTES`].
const LARGE_PARAMETERS: u32 = 81;
const SMALL_PARAMETER_BYTES: u64 = 4096;
/// Brought in the type `.b128`.
const WIDE_REGISTERS: u32 = 83;
/// Gave atomics of that type the scope `.sys`.
const WIDE_SYSTEM_ATOMICS: u32 = 84;

/// 83 is `.version 8.3`.
pub(super) fn needed_by(ir: &Ir, module: Op) -> u32 {
    module.descendants(ir).into_iter().filter_map(|op| needed_by_op(ir, op)).max().unwrap_or(0)
}

fn needed_by_op(ir: &Ir, op: Op) -> Option<u32> {
    if op.is(ir, &llvm::FUNC) {
        let (inputs, results) = op.signature(ir)?;
        let is_odd = |ty: &Type| ty.int_width().is_some_and(|bits| (65..128).contains(&bits));
        let is_large = nvvm::is_kernel(ir, op) && parameter_bytes(ir, op) > SMALL_PARAMETER_BYTES;
        let for_types = inputs.iter().chain(results).any(is_odd).then_some(WIDE_REGISTERS);
        for_types.or(is_large.then_some(LARGE_PARAMETERS))
    } else if op.is(ir, &llvm::INLINE_ASM) {
        op.attr(ir, "asm_string").and_then(Attr::as_str).map(oxide_ptx::least_version)
    } else if is_atomic(ir, op) {
        let mut types = op.operand_types(ir).into_iter().chain(op.result_types(ir));
        let version =
            if op.attr(ir, "syncscope").is_none() { WIDE_SYSTEM_ATOMICS } else { WIDE_REGISTERS };
        types.any(|ty| bit_size(ty) == Some(128)).then_some(version)
    } else {
        nvvm::declaration_of(ir, op).map(|intrinsic| intrinsic.least_ptx)
    }
}

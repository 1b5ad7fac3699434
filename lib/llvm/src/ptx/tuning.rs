//! Last edits, after the optimiser, that change only which instructions `ptxas` picks.

use std::ffi::c_uint;

use rustc_hash::FxHashSet;

use super::read_only;
use crate::edit::{Helpers, Kind, Value, llvm};
use crate::sys::{BlockRef, c_api};
use crate::{Module, Result};

c_api! {
    fn LLVMGetIncomingBlock(phi: Value, index: c_uint) -> BlockRef;
    fn LLVMGetBasicBlockTerminator(block: BlockRef) -> Value;
}

/// `LLVMMul`, one of the opcodes whose numbers every version keeps.
const MUL: i32 = 12;

pub(super) fn run(module: &mut Module) -> Result<()> {
    let mut helpers = Helpers::new(module, "");
    drop_opaque_copies(module, &mut helpers);
    extend_at_each_use(module, &mut helpers);
    keep_first_pointers(module, &mut helpers);
    anchor_descriptors(module, &mut helpers);
    if helpers.is_empty() {
        return Ok(());
    }
    let helpers = helpers.finish()?;
    module.link(helpers)?;
    module.internalise(Value::is_kernel);
    module.run_passes("always-inline")
}

/// Text that copies the `i32` `%word` to `%copy`. `ptxas` sees through that, but the code generator
/// does not, and shares no two copies with different numbers.
fn hidden_copy(number: usize) -> String {
    format!(
        r#"%copy = call i32 asm "mov.b32 $0, $1; // {number}", "=r,r"(i32 %word) nounwind willreturn memory(none)"#
    )
}

/// The passes on checks hide values from the optimiser in byte permutations that change nothing.
/// Those with a constant beside the value would cost an instruction.
fn drop_opaque_copies(module: &Module, helpers: &mut Helpers) {
    const IN_ORDER: u64 = 0x3210;
    let calls = module.function("llvm.nvvm.prmt").map(Value::calls).unwrap_or_default();
    for (number, call) in calls.into_iter().enumerate() {
        let [value, other, order] = call.inputs()[..] else { continue };
        if !other.is(Kind::Constant) || order != order.ty().constant(IN_ORDER) {
            continue;
        }
        // The code generator widens a truncation again if it is known to lose nothing.
        if value.is(Kind::Truncation) {
            value.set_never_wraps(false);
        }
        if other.is_zero() {
            call.replace_uses(value);
            call.erase();
        } else {
            // This keeps two comparisons apart, which the code generator would join with a minimum.
            let body =
                format!("%word = bitcast i32 %a0 to i32\n{}\nret i32 %copy", hidden_copy(number));
            helpers.replace(call, &[value], body);
        }
    }
}

/// An address or a product from 32-bit values is one wide multiply-add if the code generator finds
/// their extensions in the same block, and several instructions if not. So each such use gets an
/// extension of its own, of a copy that cannot be shared.
fn extend_at_each_use(module: &Module, helpers: &mut Helpers) {
    for (number, user) in module.instructions().into_iter().enumerate() {
        let is_address = user.is(Kind::ElementAddress) && user.operands().len() == 2;
        let is_product = user.is(Kind::Binary)
            && user.opcode() == MUL
            && user.operands().into_iter().all(|factor| extended(factor).is_some());
        let positions = if is_product { 0..2 } else { 1..1 + u32::from(is_address) };
        for position in positions {
            let wide = user.operand(position);
            let Some((narrow, extension)) = extended(wide) else { continue };
            let is_apart = !wide.is_in_block_of(user) || narrow.is(Kind::Load);
            if is_apart && (is_product || !is_among_neighbours(narrow)) {
                let ty = narrow.ty();
                let to_word = if ty.bits() == Some(32) { "bitcast" } else { extension };
                let copy = hidden_copy(number);
                let body = format!(
                    "%word = {to_word} {ty} %a0 to i32\n{copy}\n%wide = {extension} i32 %copy to i64\nret i64 %wide"
                );
                user.set_operand(position, helpers.call_before(user, wide.ty(), &[narrow], body));
            }
        }
    }
}

/// The value of up to 32 bits that an instruction extends to 64, and that instruction's name.
fn extended(value: Value) -> Option<(Value, &'static str)> {
    let extensions = [(Kind::ZeroExtension, "zext"), (Kind::SignExtension, "sext")];
    let (_, name) = extensions.into_iter().find(|&(kind, _)| value.is(kind))?;
    let narrow = value.operand(0);
    (value.ty().bits() == Some(64) && narrow.ty().bits()? <= 32).then_some((narrow, name))
}

/// Indices that differ by constants share one address, and a counter's may become a pointer.
fn is_among_neighbours(index: Value) -> bool {
    let is_offset = |it: &Value| it.is(Kind::Binary) && it.operand(1).is(Kind::Constant);
    is_offset(&index) || index.is(Kind::Phi)
}

/// The code generator works a strided loop's first pointer out again from its parts, which then all
/// stay in registers until the loop. It takes a copy as it is.
fn keep_first_pointers(module: &Module, helpers: &mut Helpers) {
    const COPY: &str = r#"%global = addrspacecast ptr %a0 to ptr addrspace(1)
        %copy = call ptr addrspace(1) asm "mov.b64 $0, $1;", "=l,l"(ptr addrspace(1) %global) nounwind willreturn memory(none)
        %generic = addrspacecast ptr addrspace(1) %copy to ptr
        ret ptr %generic"#;
    for kernel in module.functions().into_iter().filter(|function| function.is_kernel()) {
        // These are known to be in global memory, which the copy would otherwise hide.
        let global = read_only::pointers(kernel);
        for phi in
            kernel.instructions().into_iter().filter(|it| it.is(Kind::Phi) && global.contains(it))
        {
            let is_stride = |next: &Value| {
                next.is(Kind::ElementAddress)
                    && matches!(next.operands()[..], [base, step] if base == phi && !step.is(Kind::Constant))
            };
            let inputs = phi.operands();
            let (2, Some(back)) = (inputs.len(), inputs.iter().position(is_stride)) else {
                continue;
            };
            let entry = 1 - back as u32;
            if phi.ty().address_space() == 0 {
                let end = llvm!(LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, entry)));
                phi.set_operand(
                    entry,
                    helpers.call_before(end, phi.ty(), &[phi.operand(entry)], COPY.into()),
                );
            }
        }
    }
}

/// A store to global memory that never happens.
const ANCHOR: &str = r#"call void asm sideeffect "{ .reg .pred p; .reg .b32 t; mov.u32 t, %tid.x; setp.eq.u32 p, t, 65536; @p st.global.u32 [$0], t; }", "l"(i64 0)
    ret void"#;

/// Each global access needs a descriptor in a uniform register. If the first access comes after a
/// possible trap, `ptxas` copies the descriptor there anew for every access, at two instructions
/// each. So a kernel with a trap and many accesses starts with one, at three.
fn anchor_descriptors(module: &Module, helpers: &mut Helpers) {
    const FEWEST_ACCESSES: usize = 4;
    let calls_of = |name| module.function(name).map(Value::calls).unwrap_or_default();
    let traps: FxHashSet<Value> = calls_of("llvm.trap").into_iter().collect();
    // After `join-checks`, which leaves this mark, the usual way through has no trap.
    let marks: FxHashSet<Value> = calls_of("llvm.sideeffect").into_iter().collect();
    for kernel in module.functions().into_iter().filter(|function| function.is_kernel()) {
        let all = kernel.instructions();
        let accesses = all.iter().filter(|it| it.is(Kind::Load) || it.is(Kind::Store)).count();
        let has = |calls: &FxHashSet<Value>| all.iter().any(|it| calls.contains(it));
        if accesses >= FEWEST_ACCESSES && has(&traps) && !has(&marks) {
            let first = all.iter().find(|it| !it.is(Kind::Alloca));
            first.into_iter().for_each(|&first| {
                helpers.call_before(first, module.void_type(), &[], ANCHOR.into());
            });
        }
    }
}

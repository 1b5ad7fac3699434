//! Last edits, after the optimiser, that change only which instructions `ptxas` picks.

use rustc_hash::FxHashSet;

use crate::edit::{Helpers, Kind, Value, llvm};
use crate::sys::{Bool, c_api};
use crate::{Module, Result};

c_api! {
    fn LLVMIsATruncInst(value: Value) -> Value;
    fn LLVMSetNUW(instruction: Value, is_set: Bool);
    fn LLVMSetNSW(instruction: Value, is_set: Bool);
}

/// The passes on checks hide values from the optimiser in byte permutations that change nothing.
/// Those with a constant beside the value have now done their work.
pub(super) fn drop_opaque_copies(module: &Module) {
    const IN_ORDER: u64 = 0x3210;
    for call in module.function("llvm.nvvm.prmt").map(Value::calls).unwrap_or_default() {
        if let [value, other, order] = call.inputs()[..]
            && other.is(Kind::Constant)
            && order == order.ty().constant(IN_ORDER)
        {
            // The code generator widens a truncation again if it is known to lose nothing.
            if llvm!(LLVMIsATruncInst(value)).non_null().is_some() {
                llvm!(LLVMSetNUW(value, 0));
                llvm!(LLVMSetNSW(value, 0));
            }
            call.replace_uses(value);
            call.erase();
        }
    }
}

/// A store to global memory that never happens.
const ANCHOR: &str = r#"call void asm sideeffect "{ .reg .pred p; .reg .b32 t; mov.u32 t, %tid.x; setp.eq.u32 p, t, 65536; @p st.global.u32 [$0], t; }", "l"(i64 0)
    ret void"#;

/// Each global access needs a descriptor in a uniform register. If the first access comes after a
/// possible trap, `ptxas` copies the descriptor there anew for every access, at two instructions
/// each. So a kernel with a trap and many accesses starts with one, at three.
pub(super) fn anchor_descriptors(module: &mut Module) -> Result<()> {
    const FEWEST_ACCESSES: usize = 4;
    let calls_of = |name| module.function(name).map(Value::calls).unwrap_or_default();
    let traps: FxHashSet<Value> = calls_of("llvm.trap").into_iter().collect();
    // After `join-checks`, which leaves this mark, the usual way through has no trap.
    let marks: FxHashSet<Value> = calls_of("llvm.sideeffect").into_iter().collect();
    let mut helpers = Helpers::new(module, "");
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
    if helpers.is_empty() {
        return Ok(());
    }
    let helpers = helpers.finish()?;
    module.link(helpers)?;
    module.internalise(Value::is_kernel);
    module.run_passes("always-inline")
}

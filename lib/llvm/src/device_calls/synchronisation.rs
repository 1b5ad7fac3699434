//! Tells LLVM which functions synchronise with other threads, which no host compiler knows.
//!
//! Such a function must be `convergent`, or a call of it may be copied into both arms of a branch.
//! Nor may its writable parameters be `noalias`: LLVM takes that to mean that no call can change
//! the memory, and so keeps a value that was loaded before a barrier for use after it.

use rustc_hash::FxHashSet;

use crate::Module;
use crate::edit::{Kind, Ordering, Value};

pub(super) fn protect(module: &Module) {
    let instructions = module.instructions();
    let is_indirect = |call: &Value| {
        call.is(Kind::Call)
            && !call.callee().is(Kind::Function)
            && !call.callee().is(Kind::InlineAsm)
    };
    let mut indirect_calls: Vec<_> = instructions.iter().copied().filter(is_indirect).collect();
    let mut work: Vec<_> = instructions.into_iter().filter(|&it| synchronises(it)).collect();
    let mut seen = FxHashSet::default();
    while let Some(instruction) = work.pop() {
        let function = instruction.function();
        if !seen.insert(function) {
            continue;
        }
        function.add_attribute("convergent", "");
        let calls = function.calls();
        for param in 0..function.params().len() {
            if !function.param_has(param, "readonly") {
                function.remove_param_attribute(param, "noalias");
                calls.iter().for_each(|call| call.remove_param_attribute(param, "noalias"));
            }
        }
        if function.users().len() > calls.len() {
            for call in indirect_calls.drain(..) {
                call.add_attribute("convergent", "");
                (0..call.inputs().len()).for_each(|at| call.remove_param_attribute(at, "noalias"));
                work.push(call);
            }
        }
        work.extend(calls);
    }
}

fn synchronises(instruction: Value) -> bool {
    if instruction.is(Kind::Call) {
        let callee = instruction.callee();
        return callee.is(Kind::InlineAsm)
            || callee.is(Kind::Function)
                && (callee.has_attribute("convergent")
                    || callee.name().starts_with("llvm.nvvm.membar"));
    }
    // A `cmpxchg` has two orderings, and asking it for the one is undefined.
    instruction.is(Kind::CompareExchange)
        || instruction.is_atomic() && instruction.ordering() != Ordering::RELAXED
}

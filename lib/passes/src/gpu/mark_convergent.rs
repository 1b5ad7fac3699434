//! `mark-convergent`: tells LLVM which functions synchronise with other threads, which no compiler
//! for a host knows.
//!
//! Such a function must be `convergent`, or a call of it may be copied into both arms of a branch.
//! Nor may its writable parameters be `noalias`: LLVM takes that to mean that no call can change
//! the memory, and so keeps a value that was loaded before a barrier for use after it.

use crate::llvm_ir::{
    Symbols, change_params, enclosing_symbol, has_attribute, is_atomic, is_indirect_call, name_of,
    param_has, reference,
};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Attr, Effects, Ir, Op};
use rustc_hash::FxHashSet;

pub(super) static PASS: Pass = Pass::module(
    "mark-convergent",
    "Marks the functions that synchronise threads, and drops `noalias` from what they may write.",
    &run,
);

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let (symbols, ops) = (Symbols::new(ir, module), module.descendants(ir));
    let mut indirect_calls =
        Vec::from_iter(ops.iter().copied().filter(|&op| is_indirect_call(ir, op)));
    let mut pending = Vec::from_iter(ops.into_iter().filter(|&op| synchronises(ir, op, &symbols)));
    let mut seen = FxHashSet::default();
    while let Some(op) = pending.pop() {
        let function = enclosing_symbol(ir, op);
        if !function.is(ir, &llvm::FUNC) || !seen.insert(function) {
            continue;
        }
        function.set_attr(ir, "convergent", Attr::unit());
        let (name, count) =
            (name_of(ir, function), function.signature(ir).unwrap_or_default().0.len());
        let is_read_only: Vec<bool> =
            (0..count).map(|at| param_has(ir, function, at, "llvm.readonly")).collect();
        let calls = symbols.calls(ir, name);
        for &op in calls.iter().chain([&function]) {
            change_params(ir, op, |at, attrs| match is_read_only.get(at) {
                Some(true) => attrs,
                _ => attrs.without("llvm.noalias"),
            });
        }
        if symbols.references(name).len() > calls.len() {
            for call in indirect_calls.drain(..) {
                call.set_attr(ir, "convergent", Attr::unit());
                change_params(ir, call, |_, attrs| attrs.without("llvm.noalias"));
                pending.push(call);
            }
        }
        pending.extend(calls);
    }
    context.count("functions marked", seen.len());
    Ok(Preserved::Cfg.if_changed(!seen.is_empty()))
}

fn synchronises(ir: &Ir, op: Op, symbols: &Symbols) -> bool {
    match op.def(ir) {
        def if def == &llvm::CALL => {
            let callee = reference(ir, op).and_then(|(_, name)| symbols.get(name));
            callee.is_some_and(|it| {
                it.attr(ir, "convergent").is_some() || has_attribute(ir, it, "convergent")
            })
        }
        def if def == &llvm::INLINE_ASM => op.effects(ir).has(Effects::CONVERGENT),
        def if [&llvm::CMPXCHG, &nvvm::MEMORY_BARRIER].contains(&def) => true,
        _ if is_atomic(ir, op) => op.case(ir, "ordering") != Some("monotonic"),
        _ => nvvm::is_intrinsic(ir, op) && op.effects(ir).has(Effects::CONVERGENT),
    }
}

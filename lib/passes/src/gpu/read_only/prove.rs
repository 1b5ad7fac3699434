//! `prove-read-only`: gives back the claims of `defer-read-only` that hold.
//!
//! A claim holds if no write, atomic or volatile access can derive from the pointer. Where the
//! pointer is stored or turned into an integer, that means that the kernel has no such access
//! through a pointer of unknown origin.

use super::{STRING_ATTRIBUTES, deferred_claim};
use crate::llvm_ir::{
    Origins, callee_name, change_params, derived_from, functions_of, is_atomic, param_attrs,
    param_has, reference, successor_of,
};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Attr, Effects, Ir, Op, SymbolTable, Value};
use std::cell::OnceCell;

pub(in crate::gpu) static PASS: Pass = Pass::module(
    "prove-read-only",
    "Marks a parameter read-only if no write, atomic or volatile access can derive from it.",
    &run,
);

/// What one use does with a pointer, from the least to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    Reads,
    Escapes,
    MayWrite,
}

/// What is known of the functions that a kernel may call.
struct Callees {
    symbols: SymbolTable,
    /// LLVM calls a parameter `readonly` even if it is loaded atomically.
    any_atomic_load: bool,
}

impl Callees {
    fn new(ir: &Ir, module: Op) -> Self {
        let is_called = |it: &Op| !nvvm::is_kernel(ir, *it);
        let mut ops = functions_of(ir, module)
            .into_iter()
            .filter(is_called)
            .flat_map(|it| it.descendants(ir));
        let any_atomic_load = ops.any(|op| op.is(ir, &llvm::LOAD) && is_atomic(ir, op));
        Self { symbols: SymbolTable::new(ir, module), any_atomic_load }
    }
}

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let callees = Callees::new(ir, module);
    for function in functions_of(ir, module) {
        let entry = function.region(ir, 0).entry(ir).expect("it has a body");
        let writes_anywhere = OnceCell::new();
        let verdict = |(at, param): (usize, Value)| {
            let is_claimed =
                param_attrs(ir, function, at).get(STRING_ATTRIBUTES) == Some(deferred_claim());
            is_claimed.then(|| {
                let uses =
                    derived_from(ir, [param]).into_iter().flat_map(|pointer| pointer.uses(ir));
                match uses
                    .filter(|&usage| successor_of(ir, usage).is_none())
                    .map(|usage| classify(ir, usage.op(), usage.index(ir), &callees))
                    .max()
                {
                    None | Some(Usage::Reads) => true,
                    Some(Usage::Escapes) => {
                        !writes_anywhere.get_or_init(|| has_unknown_write(ir, function, &callees))
                    }
                    Some(Usage::MayWrite) => false,
                }
            })
        };
        let verdicts: Vec<Option<bool>> =
            entry.arguments(ir).into_iter().enumerate().map(verdict).collect();
        context.count("parameters proved", verdicts.iter().filter(|&&it| it == Some(true)).count());
        change_params(ir, function, |at, attrs| {
            match (verdicts[at], attrs.without(STRING_ATTRIBUTES)) {
                (None, _) => attrs,
                (Some(false), plain) => plain,
                // LLVM has found that it is not even read.
                (Some(true), plain) if plain.get("llvm.readnone").is_some() => plain,
                (Some(true), plain) => {
                    plain.with("llvm.noalias", Attr::unit()).with("llvm.readonly", Attr::unit())
                }
            }
        });
    }
    Ok(Preserved::Cfg)
}

/// What `op` does with its operand number `at`.
fn classify(ir: &Ir, op: Op, at: usize, callees: &Callees) -> Usage {
    let is_plain_copy = || op.attr(ir, "isVolatile").and_then(Attr::as_bool) == Some(false);
    match op.def(ir) {
        def if [&llvm::ICMP, &llvm::ASSUME, &nvvm::VPRINTF].contains(&def) => Usage::Reads,
        def if def == &llvm::LOAD && llvm::is_plain_access(ir, op) => Usage::Reads,
        def if def == &llvm::STORE && at == 0 => Usage::Escapes,
        def if [&llvm::MEMCPY, &llvm::MEMMOVE].contains(&def) && at == 1 && is_plain_copy() => {
            Usage::Reads
        }
        def if def == &llvm::CALL && !callees.any_atomic_load => {
            let callee = reference(ir, op).and_then(|(_, name)| callees.symbols.get(name));
            let has = |name| callee.is_some_and(|callee| param_has(ir, callee, at, name));
            match has("llvm.readonly") || has("llvm.readnone") || has("llvm.byval") {
                true if has("llvm.nocapture") => Usage::Reads,
                true => Usage::Escapes,
                false => Usage::MayWrite,
            }
        }
        _ if op.effects(ir) == Effects::NONE => Usage::Escapes,
        _ => Usage::MayWrite,
    }
}

fn has_unknown_write(ir: &Ir, function: Op, callees: &Callees) -> bool {
    let origins = Origins::new(ir, function);
    function.descendants(ir).into_iter().any(|op| {
        // Assembly and other functions can make an address of an integer, or load one.
        let is_opaque = op.is(ir, &llvm::INLINE_ASM) && op.effects(ir).has(Effects::WRITE)
            || op.is(ir, &llvm::CALL) && may_write(ir, op, callees);
        let writes_through = |(at, operand)| {
            classify(ir, op, at, callees) == Usage::MayWrite && origins.is_unidentified(operand)
        };
        is_opaque || op.operands(ir).into_iter().enumerate().any(writes_through)
    })
}

fn may_write(ir: &Ir, call: Op, callees: &Callees) -> bool {
    let callee = callee_name(ir, call).and_then(|name| callees.symbols.get(&name));
    let effects =
        callee.and_then(|it| it.attr(ir, "memory_effects")?.params_of("llvm.memory_effects"));
    let elsewhere = effects.and_then(|places| Attr::find_named(places, "other")?.as_keyword());
    !matches!(elsewhere, Some("none" | "read"))
}

//! `panics-to-traps`: a GPU has nowhere to print a panic, so it stops the kernel without a message.
//!
//! ```text
//! llvm.call @__oxide_panic(%file, …)    ──▶    llvm.intr.trap
//! llvm.unreachable                             llvm.unreachable
//! ```
//!
//! The same goes for the functions of Rust's `core` that only build a message and panic. What
//! computed the arguments is then dead.

use crate::llvm_ir::{
    PANICS, Symbols, has_attribute, inline_always, is_declaration, name_of, symbols_of,
};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{Builder, Ir, Op};

pub(super) static PASS: Pass =
    Pass::module("panics-to-traps", "Replaces each panic with a trap.", &run);

/// The functions through which the front ends and `cf.assert` report a panic.
const HOOKS: [&str; 3] = ["__oxide_panic", "__oxide_panic_values", "__oxide_panic_fmt"];

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let symbols = Symbols::new(ir, module);
    for function in symbols_of(ir, module) {
        let calls = symbols.calls(ir, name_of(ir, function));
        if is_panic(ir, function) {
            context.count("panics replaced", calls.len());
            trap_instead_of(ir, &calls);
        } else if is_cold_exit(ir, function) && !is_declaration(ir, function) {
            // Little more than a trap is left of it, which the passes on checks must see.
            inline_always(ir, function, &calls);
        }
    }
    Ok(Preserved::Cfg)
}

fn is_cold_exit(ir: &Ir, function: Op) -> bool {
    has_attribute(ir, function, "noreturn") && has_attribute(ir, function, "cold")
}

fn is_panic(ir: &Ir, function: Op) -> bool {
    let name = name_of(ir, function);
    let is_abort = name == "abort" && is_declaration(ir, function);
    if HOOKS.contains(&name) || is_abort || has_attribute(ir, function, PANICS) {
        return true;
    }
    let path =
        rustc_demangle::try_demangle(name).map(|path| format!("{path:#}")).unwrap_or_default();
    path.starts_with("core::panicking::") && has_attribute(ir, function, "noreturn")
        || path.starts_with("core::") && is_cold_exit(ir, function)
}

/// Replaces calls of a function that never returns.
pub fn trap_instead_of(ir: &mut Ir, calls: &[Op]) {
    for &call in calls {
        if !call.is_used(ir) {
            llvm::TRAP.with([]).build(&mut Builder::before(ir, call));
            call.erase(ir);
        }
    }
}

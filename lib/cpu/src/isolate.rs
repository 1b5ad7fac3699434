//! `cpu-isolate`: makes a module that `internalize` has left one entry point fit to share a process.
//!
//! Its symbols get a prefix, so that a program's own `exp` or `memcpy` does not stand in for the one
//! that LLVM calls. The system's library stands in for libdevice. And functions lose the attributes
//! that held on a GPU, but not once a register is memory and other threads run inside a call.

use crate::CALLEE;
use oxide_dialects::llvm::{self, build};
use oxide_dialects::nvvm;
use oxide_ir::{Diagnostic, Ir, Loc, Op};
use oxide_passes::gpu::math_function;
use oxide_passes::llvm_ir::*;
use oxide_passes::{Context, Pass, PassResult, Preserved};

pub(crate) static PASS: Pass = Pass::module(
    "cpu-isolate",
    "Keeps a module's names apart from the system's, and drops the attributes that need a GPU.",
    &run,
);

const PANIC: &str = "__oxide_panic";

#[rustfmt::skip]
const STALE_ATTRIBUTES: [&str; 9] = [
    "memory_effects", "memory", "speculatable", "nosync", "nofree", "norecurse", "will_return",
    "willreturn", "nocallback",
];

fn run(ir: &mut Ir, module: Op, _: &mut Context) -> PassResult {
    let symbols = Symbols::new(ir, module);
    if symbols.get("llvm.global_ctors").is_some() {
        return Err(Diagnostic::error(Loc::UNKNOWN, "global constructors are not supported"));
    }
    use_runtime_panic(ir, module, &symbols);
    let new_name = |symbol: Op| match symbol.case(ir, "linkage") {
        _ if is_declaration(ir, symbol) => None,
        Some("external") => Some((symbol, CALLEE.to_owned())),
        _ => Some((symbol, format!("own.{}", name_of(ir, symbol)))),
    };
    let names: Vec<_> = symbols_of(ir, module).into_iter().filter_map(new_name).collect();
    symbols.rename_all(ir, names);
    use_system_math(ir, module);
    for function in functions_of(ir, module) {
        if nvvm::is_kernel(ir, function) {
            remove_attributes(ir, function, &[nvvm::KERNEL, "CConv"]);
        }
        remove_attributes(ir, function, &STALE_ATTRIBUTES);
        for op in function.descendants(ir) {
            if op.is(ir, &llvm::CALL) {
                remove_attributes(ir, op, &STALE_ATTRIBUTES);
            } else if is_atomic(ir, op) {
                op.remove_attr(ir, "syncscope");
            }
        }
    }
    Ok(Preserved::Nothing)
}

/// Lowered `cf.assert`s come with a body for this hook, for runners that have none.
fn use_runtime_panic(ir: &mut Ir, module: Op, symbols: &Symbols) {
    let Some(fallback) = symbols.get(PANIC).filter(|&it| !is_declaration(ir, it)) else { return };
    let (inputs, results) = fallback.signature(ir).unwrap_or_default();
    fallback.erase(ir);
    let ty = build::function_type(inputs, results.first().copied());
    let attributes = build::passthrough(&["noreturn", "cold"]);
    build::function(PANIC, ty).attr("passthrough", attributes).build(&mut at_end_of(ir, module));
}

fn use_system_math(ir: &mut Ir, module: Op) {
    let is_libdevices = |&import: &Op| {
        let name = name_of(ir, import);
        matches!(import.signature(ir), Some((inputs, &[result])) if math_function(name, inputs, result).is_some())
            && name.starts_with("__nv_")
    };
    let imports = Vec::from_iter(symbols_of(ir, module).into_iter().filter(is_libdevices));
    if imports.is_empty() {
        return;
    }
    let mut symbols = Symbols::new(ir, module);
    for import in imports {
        let name = name_of(ir, import);
        let (own, (inputs, results)) =
            (&name["__nv_".len()..], import.signature(ir).unwrap_or_default());
        symbols.declare(ir, own, build::function_type(inputs, results.first().copied()));
        symbols.redirect(ir, name, own);
    }
}

//! `report-panics` and `report-traps`: make a kernel say where it has panicked, as CUDA's `assert` does.
//!
//! ```text
//! llvm.call @__oxide_panic(%file, …)    ──▶    llvm.call @__oxide_report_panic(%file, …)
//! llvm.intr.trap loc("k.rs":7:9)        ──▶    llvm.call @__oxide_report_panic("k.rs", 7, 9, …)
//! ```
//!
//! The first is for the panics that are passed their place. `panics-to-traps` then takes the rest,
//! whose messages need `core::fmt`. The second runs after inlining, which gives those the user's line.
//! `link-libraries` defines the function.

use crate::llvm_ir::{Emit, Symbols, at_end_of, call_arguments, user_location};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Ir, Op, Type, Value};

pub(super) static PANICS: Pass = Pass::module(
    "report-panics",
    "Has each panic that is passed its place print that, and its message.",
    &report_panics,
);

pub(super) static TRAPS: Pass =
    Pass::module("report-traps", "Has each trap print its place in the source.", &report_traps);

/// Takes a file and its length, a line, a column, a message and its length, two numbers, and how
/// many of those the message's `{}`s stand for.
pub const REPORT_PANIC: &str = "__oxide_report_panic";

fn report_panics(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let mut symbols = Symbols::new(ir, module);
    for (hook, kept) in
        [("__oxide_panic", 6), ("__oxide_panic_values", 8), ("__oxide_panic_fmt", 4)]
    {
        for call in symbols.calls(ir, hook) {
            let arguments = call_arguments(ir, call);
            let Some(arguments) = arguments.get(..kept).filter(|_| !call.is_used(ir)) else {
                continue;
            };
            report(ir, &mut symbols, call, |_| arguments.to_vec());
            context.count("panics reported", 1);
        }
    }
    Ok(Preserved::Cfg)
}

fn report_traps(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let (mut symbols, mut files) = (Symbols::new(ir, module), Vec::new());
    for trap in module.descendants(ir) {
        let position = trap.is(ir, &llvm::TRAP).then(|| user_location(trap.loc(ir)).position());
        let Some(at) = position.flatten() else { continue };
        let number = files.iter().position(|&file| file == at.file).unwrap_or(files.len());
        let name = format!("__oxide_string.file.{number}");
        if number == files.len() {
            files.push(at.file);
            let global =
                build::global_bytes(&mut at_end_of(ir, module), &name, at.file.as_bytes(), &[], 1);
            global.set_attr(ir, "constant", Attr::unit());
        }
        report(ir, &mut symbols, trap, |b| {
            vec![
                build::address_of(b, &name, 0),
                b.i64(at.file.len()),
                b.i32(at.line),
                b.i32(at.column),
            ]
        });
        context.count("traps reported", 1);
    }
    Ok(Preserved::Cfg)
}

/// Replaces `op` with a report. `leading` gives its first arguments, and the rest are zeros.
fn report(
    ir: &mut Ir,
    symbols: &mut Symbols,
    op: Op,
    leading: impl FnOnce(&mut Builder) -> Vec<Value>,
) {
    let (ptr, i32, i64) = (Type::ptr(), Type::i32(), Type::i64());
    let types = [ptr, i64, i32, i32, ptr, i64, i64, i64, i32];
    let function = symbols.declare(ir, REPORT_PANIC, build::function_type(types, None));
    function.set_attr(ir, "passthrough", build::passthrough(&["noreturn", "cold", "nounwind"]));
    let b = &mut Builder::before(ir, op);
    let mut arguments = leading(b);
    let values = b.i32(arguments.len().saturating_sub(6));
    for &ty in &types[arguments.len()..8] {
        arguments.push(llvm::ZERO.with([]).result(ty).value(b));
    }
    arguments.push(values);
    build::call(REPORT_PANIC, &arguments, None).build(b);
    op.erase(ir);
}

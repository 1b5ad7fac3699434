//! `cpu-lower-to-hooks`: replaces what only a GPU can do with the scheduler's registers and hooks.
//!
//! ```text
//! nvvm.read.ptx.sreg.tid.x    ──▶    a load from @__oxide_registers()
//! nvvm.barrier0               ──▶    llvm.call @__oxide_barrier(%site, …)
//! ```
//!
//! What the CPU cannot run becomes an error for the thread that reaches it.

mod barriers;
mod registers;
mod runtime_calls;
mod warp;

pub(crate) use runtime_calls::refusal;

use crate::runtime::{Hook, Runtime};
use crate::sites::Sites;
use oxide_dialects::llvm;
use oxide_ir::{Ir, Op, Type, Value, Values};
use oxide_passes::llvm_ir::{
    Emit, Symbols, call_arguments, callee_name, functions_of, is_declaration, name_of,
};
use oxide_passes::{Context, Pass, PassResult, Preserved};
use oxide_simt::abi::Operation;

pub(crate) static PASS: Pass = Pass::module(
    "cpu-lower-to-hooks",
    "Replaces special registers, barriers, warp ops and traps with the CPU runner's own.",
    &run,
);

/// Calls that end a program, with what to say of each.
const TRAPS: [(&str, &str); 4] = [
    ("llvm.trap", "reached a trap"),
    ("llvm.debugtrap", "reached a trap"),
    ("llvm.ubsantrap", "reached a trap"),
    ("abort", "called `abort`"),
];

/// A call that is being replaced.
struct Call {
    arguments: Values,
    result: Option<Type>,
    /// The number of its site, where it has one.
    site: Value,
}

/// Builds what stands for a call, and gives the parts of its result. It is `None` for arguments
/// that the callee does not take.
type Lowering = Box<dyn Fn(&mut Runtime, &Call) -> Option<Values>>;

pub(crate) struct Meaning {
    /// The name and operation of the site, if the call becomes that of a hook which takes one.
    pub(crate) site: Option<(String, Operation)>,
    lower: Lowering,
}

impl Meaning {
    fn plain(lower: impl Fn(&mut Runtime, &Call) -> Option<Values> + 'static) -> Self {
        Self { site: None, lower: Box::new(lower) }
    }

    fn at_site(self, name: impl Into<String>, operation: Operation) -> Self {
        Self { site: Some((name.into(), operation)), ..self }
    }

    /// Ends the thread. A failed check passes the value that failed it.
    fn stop(message: impl Into<String>, operation: Operation) -> Self {
        let lower = move |rt: &mut Runtime, call: &Call| {
            let value = match (operation, call.arguments.first()) {
                (Operation::Failed(_), Some(&value)) => crate::words::pack(&mut rt.b, value),
                _ => rt.i64(0),
            };
            rt.call(Hook::Stop, &[call.site, value]);
            Some(crate::words::parts(call.result).into_iter().map(|ty| rt.poison(ty)).collect())
        };
        Self::plain(lower).at_site(message, operation)
    }

    fn unsupported(what: &str) -> Self {
        Self::stop(
            format!("`{}` cannot run on the CPU", what.escape_debug()),
            Operation::Unsupported,
        )
    }
}

fn values<const N: usize>(values: [Value; N]) -> Option<Values> {
    Some(Values::from_slice(&values))
}

/// What a call of `callee` means, unless it is one that any machine has.
pub(crate) fn meaning(callee: &str) -> Option<Meaning> {
    if let Some((_, message)) = TRAPS.into_iter().find(|trap| trap.0 == callee) {
        return Some(Meaning::stop(message, Operation::Trap));
    }
    match callee.strip_prefix("llvm.nvvm.") {
        Some(name) => intrinsic(name).or_else(|| Some(Meaning::unsupported(callee))),
        None => runtime_calls::meaning(callee),
    }
}

/// The meaning of `llvm.nvvm.{name}`, if the scheduler knows it.
pub(crate) fn intrinsic(name: &str) -> Option<Meaning> {
    let parts: Vec<&str> = name.split('.').collect();
    if parts[0] == "move" {
        return Some(Meaning::plain(|_, call| Some(call.arguments.clone())));
    }
    registers::meaning(&parts)
        .or_else(|| barriers::meaning(&parts))
        .or_else(|| warp::meaning(name, &parts))
}

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let (symbols, mut sites) = (Symbols::new(ir, module), Sites::read(ir, module));
    let functions = functions_of(ir, module);
    let mut rt = Runtime::new(ir, module);
    for function in functions {
        rt.leave_function();
        for op in function.descendants(rt.b.ir) {
            let is_import =
                |name: &str| symbols.get(name).is_none_or(|it| is_declaration(rt.b.ir, it));
            let Some(callee) = callee_name(rt.b.ir, op).filter(|name| is_import(name)) else {
                continue;
            };
            let Some(meaning) = meaning(&callee) else { continue };
            rt.before(op);
            let site = meaning.site.as_ref().map_or(0, |_| sites.add(&callee, rt.b.loc));
            let (arguments, result) =
                (call_arguments(rt.b.ir, op), op.result_types(rt.b.ir).first().copied());
            let call = Call { arguments, result, site: rt.i32(site) };
            let parts = (meaning.lower)(&mut rt, &call).filter(|parts| {
                parts.iter().map(|part| part.ty(rt.b.ir)).eq(crate::words::parts(result))
            });
            let Some(parts) = parts else {
                let message = format!("`{}` does not have this type", callee.escape_debug());
                return Err(oxide_passes::llvm_ir::error_at(rt.b.ir, op, message));
            };
            let result = crate::words::join(&mut rt.b, result, &parts);
            op.replace(rt.b.ir, result.as_slice());
            if let Some(unused) = call.site.op().filter(|constant| !constant.is_used(rt.b.ir)) {
                unused.erase(rt.b.ir);
            }
            context.count("calls replaced", 1);
        }
    }
    rt.finish();
    sites.write(ir, module);
    for import in symbols.imports(ir) {
        let is_replaced = symbols.references(name_of(ir, import)).iter().all(|op| !op.is_live(ir));
        if is_replaced && import.is(ir, &llvm::FUNC) {
            import.erase(ir);
        }
    }
    Ok(Preserved::Cfg)
}

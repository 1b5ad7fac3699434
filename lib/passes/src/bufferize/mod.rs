//! `one-shot-bufferize`: gives every tensor a memref, and frees each after its last use.
//!
//! ```text
//! %a = tensor.empty()                   %a = memref.alloc()
//! %b = linalg.fill outs(%a)             linalg.fill outs(%a)
//! %c = tensor.insert %x into %b    ──▶  %c = memref.alloc(); memref.copy %a, %c; memref.store %x, %c
//! %y = tensor.extract %b                %y = memref.load %a; memref.dealloc %a
//! ```
//!
//! One walk in the program's order decides and rewrites. An op writes to its destination's buffer if
//! nothing reads the old contents afterwards, and otherwise to a copy. Each allocation belongs to one
//! block, which frees it or hands it on through its terminator.
//!
//! A function borrows its arguments and gives new buffers, all in row-major order. So does a loop or a
//! branch. The exception is a result that is [tied](ties) to an argument: that is updated in place.

mod flow;
mod ops;
mod prepare;
mod storage;
mod ties;

use crate::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_dialects::{func, gpu, linalg};
use oxide_ir::{Attr, Diagnostic, Ir, Op, SymbolTable, Traits, Type};
use rustc_hash::FxHashMap;
use storage::Buffers;
use ties::Ties;

pub(crate) static PASS: Pass = Pass::module(
    "one-shot-bufferize",
    "Replaces tensors with memrefs: in place where that is safe, and with every buffer freed.",
    &run,
)
.options(&[
    // The settings that MLIR needs to do what this pass always does.
    PassOption::flag("bufferize-function-boundaries", "Changes nothing: they always are."),
    PassOption::flag("allow-return-allocs-from-loops", "Changes nothing: they always may be."),
    PassOption::choice("function-boundary-type-conversion", ROW_MAJOR, "The only layout there is."),
    PassOption::choice("unknown-type-conversion", ROW_MAJOR, "Likewise."),
]);

const ROW_MAJOR: &[&str] = &["identity-layout-map"];

type Fallible<T = ()> = Result<T, Diagnostic>;

/// The state of the walk through one function.
struct Bufferizer<'a> {
    buffers: Buffers,
    ties: &'a Ties,
    globals: &'a mut Globals,
    function: Op,
    /// Ops on tensors whose work new ops have taken over.
    replaced: Vec<Op>,
    /// Results and block arguments that their destination's buffer stands for.
    dropped: Vec<oxide_ir::Value>,
}

/// The module's symbols, and the `memref.global` of each constant tensor.
struct Globals {
    symbols: SymbolTable,
    constants: FxHashMap<Attr, &'static str>,
}

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    Ok(Preserved::Nothing.if_changed(bufferize_module(ir, module, context)?))
}

fn bufferize_module(ir: &mut Ir, module: Op, context: &mut Context) -> Fallible<bool> {
    let (mut functions, mut changed) = (Vec::new(), false);
    for op in module.children(ir) {
        if op.has(ir, Traits::SYMBOL_TABLE) {
            changed |= bufferize_module(ir, op, context)?;
        } else if (op.is(ir, &func::FUNC) || op.is(ir, &gpu::FUNC)) && has_tensors(ir, op) {
            prepare::function(ir, op, context.analyses);
            functions.push(op);
        }
    }
    if functions.is_empty() {
        return Ok(changed);
    }
    let ties = Ties::new(ir, module, &functions);
    let globals =
        &mut Globals { symbols: SymbolTable::new(ir, module), constants: FxHashMap::default() };
    for function in functions {
        let (buffers, replaced, dropped) = (Buffers::new(ir, function), Vec::new(), Vec::new());
        let mut bufferizer =
            Bufferizer { buffers, ties: &ties, globals, function, replaced, dropped };
        bufferizer.function(ir)?;
        context.count("buffers allocated", bufferizer.buffers.allocations);
        context.count("buffers copied", bufferizer.buffers.copies);
    }
    Ok(true)
}

fn has_tensors(ir: &Ir, function: Op) -> bool {
    let (inputs, results) = function.signature(ir).unwrap_or_default();
    let mut found = inputs.iter().chain(results).any(|ty| ty.is_tensor());
    function.walk(ir, &mut |op| {
        found |= op.is(ir, &linalg::SOFTMAX)
            || (0..op.num_results(ir)).any(|at| op.result_type(ir, at).is_tensor());
    });
    found
}

/// The row-major memref for a tensor, and any other type itself.
fn buffer_type(ty: Type) -> Type {
    match ty.shape().zip(ty.element()) {
        Some((shape, element)) if ty.is_tensor() => Type::memref(shape, element),
        _ => ty,
    }
}

fn refuse(ir: &Ir, op: Op, why: &str) -> Diagnostic {
    op.error(ir, format_args!("cannot be bufferized: {why}"))
}

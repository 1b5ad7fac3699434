//! What passes on a whole module of the `llvm` dialect share.

mod attributes;
mod emit;
mod link;
mod locations;
mod pointers;
mod symbols;

pub use attributes::*;
pub use emit::{Emit, bit_size};
pub use link::{copy_module, copy_symbols, link};
pub use locations::*;
pub use pointers::*;
pub use symbols::*;

use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Attr, Ir, Op, Values};
use std::borrow::Cow;

/// The function that an op calls in LLVM IR, be it an intrinsic or not.
pub fn callee_name(ir: &Ir, op: Op) -> Option<Cow<'static, str>> {
    match op.def(ir) {
        def if def == &llvm::CALL => op.attr(ir, "callee")?.as_symbol().map(Cow::from),
        def if def == &llvm::CALL_INTRINSIC => op.attr(ir, "intrin")?.as_str().map(Cow::from),
        def => match def.name.strip_prefix("llvm.intr.") {
            Some(name) => Some(format!("llvm.{name}").into()),
            None => nvvm::intrinsic_of(ir, op).map(Cow::from),
        },
    }
}

/// What such a call passes.
pub fn call_arguments(ir: &Ir, op: Op) -> Values {
    let mut arguments = op.operands(ir);
    let sizes = op.attr(ir, "op_bundle_sizes").and_then(Attr::as_ints).unwrap_or_default();
    arguments.truncate(arguments.len() - sizes.iter().sum::<i64>() as usize);
    if is_indirect_call(ir, op) {
        arguments.remove(0);
    }
    arguments
}

pub fn is_indirect_call(ir: &Ir, op: Op) -> bool {
    op.is(ir, &llvm::CALL) && op.attr(ir, "callee").is_none()
}

pub fn is_atomic(ir: &Ir, op: Op) -> bool {
    op.is(ir, &llvm::CMPXCHG)
        || op.def(ir).prop("syncscope").is_some() && op.attr(ir, "ordering").is_some()
}

/// The function or global that holds an op.
pub fn enclosing_symbol(ir: &Ir, op: Op) -> Op {
    let mut around = std::iter::once(op).chain(op.ancestors(ir));
    around.find(|op| op.symbol_name(ir).is_some()).unwrap_or(op)
}

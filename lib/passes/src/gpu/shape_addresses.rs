//! `shape-addresses`: writes an address in the form of which NVPTX makes fewest `mad.wide`s.
//!
//! ```text
//!   %wide = zext %i                  ^access:
//! ^access:                     ──▶     load %p[zext(opaque_copy %i)]
//!   load %p[%wide]
//!
//!   store %x, %p[%a][%b][%c]   ──▶     store %x, %p[%a + (%b + %c)]
//! ```
//!
//! NVPTX joins an extension to a product or an address only within a block, and a check often lies
//! between the two. LLVM splits a sum of indices so that loops and neighbours can share a part; where
//! nothing does, each part is scaled for itself.

use crate::llvm_ir::Emit;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Builder, Ir, Op, Type, Value};
use rustc_hash::FxHashMap;

pub(super) static PASS: Pass = Pass::function(
    "shape-addresses",
    "Widens an index beside its address, and adds an address's indices before it scales them.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let loops = context.analyses.loops(ir, function.region(ir, 0));
    let has_loops = !loops.all().is_empty();
    let mut copies = FxHashMap::default();
    for op in function.descendants(ir).into_iter().rev().filter(|_| !has_loops) {
        while op.is_live(ir) && absorb_base(ir, op).is_some() {}
    }
    for op in function.descendants(ir) {
        let is_product = !has_loops && op.is(ir, &llvm::MUL);
        let positions =
            if is_product { 0..2 } else { 1..1 + usize::from(index_of(ir, op).is_some()) };
        for at in positions {
            let Some(narrow) = extended_elsewhere(ir, op, op.operand(ir, at)) else { continue };
            let wide = *copies.entry((op.block(ir), narrow)).or_insert_with(|| {
                let b = &mut Builder::before(ir, op);
                let word = b.resize(narrow, 32);
                let word = b.unary(&nvvm::OPAQUE_COPY, word);
                b.resize(word, 64)
            });
            op.set_operand(ir, at, wide);
        }
    }
    Ok(Preserved::Cfg)
}

/// The only index of an address, if that is a variable `i64`.
fn index_of(ir: &Ir, op: Op) -> Option<Value> {
    match *op.is(ir, &llvm::GETELEMENTPTR).then(|| llvm::indices(ir, op))? {
        [llvm::Index::Value(index)] if index.ty(ir) == Type::i64() => Some(index),
        _ => None,
    }
}

/// Adds to an address's index that of its base, if nothing else uses that.
fn absorb_base(ir: &mut Ir, gep: Op) -> Option<()> {
    let index = index_of(ir, gep)?;
    let base = gep.operand(ir, 0).op().filter(|base| base.block(ir) == gep.block(ir))?;
    let base_index = index_of(ir, base)?;
    let is_alike = llvm::element_type(ir, base) == llvm::element_type(ir, gep);
    (is_alike && base.result(ir, 0).users(ir).len() == 1).then_some(())?;
    let sum = Builder::before(ir, gep).binary(&llvm::ADD, base_index, index);
    gep.set_operand(ir, 0, base.operand(ir, 0));
    gep.set_operand(ir, 1, sum);
    gep.remove_attr(ir, "noWrapFlags");
    base.erase(ir);
    Some(())
}

/// What `wide` extends, if that comes from another block and LLVM can learn no more about it.
fn extended_elsewhere(ir: &Ir, user: Op, wide: Value) -> Option<Value> {
    let narrow = wide.op().filter(|op| op.is(ir, &llvm::ZEXT))?.operand(ir, 0);
    let is_opaque = match narrow.op() {
        Some(source) => source.is(ir, &llvm::LOAD) || source.is(ir, &nvvm::OPAQUE_COPY),
        None => user.is(ir, &llvm::MUL),
    };
    let is_word = narrow.ty(ir).int_width().is_some_and(|width| width <= 32);
    let is_elsewhere = narrow.block(ir) != user.block(ir);
    (is_opaque && is_word && is_elsewhere && wide.ty(ir) == Type::i64()).then_some(narrow)
}

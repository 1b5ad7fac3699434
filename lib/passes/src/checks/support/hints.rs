//! The `llvm.loop` metadata on a loop's back edge. LLVM reads it, and so do later passes here.

use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Dict, Ir, Op};

const LOOP_METADATA: &str = "llvm.loop";
const FALLBACK: &str = "oxide.loop.fallback";

fn metadata(ir: &Ir, branch: Op) -> Dict {
    branch.attr(ir, llvm::METADATA).and_then(Attr::as_dict).unwrap_or_default()
}

fn hints(ir: &Ir, latch: Op) -> impl Iterator<Item = Attr> + use<> {
    let node =
        metadata(ir, latch).get(LOOP_METADATA).and_then(|node| node.as_dict()?.get("operands"));
    let operands = node.and_then(Attr::as_array).unwrap_or_default();
    operands.iter().copied().filter(|hint| hint.as_array().is_some())
}

fn hint_names(ir: &Ir, latch: Op) -> impl Iterator<Item = &'static str> + use<> {
    hints(ir, latch).filter_map(|hint| hint.as_array()?.first()?.as_str())
}

fn add_hint(ir: &mut Ir, latch: Op, name: &str) {
    // LLVM wants a loop's node to have itself as its first operand.
    let itself = Dict::default().with("id", Attr::i64(-1));
    let hint = build::passthrough(&[name]);
    let operands = Attr::array([itself.into()].into_iter().chain(hints(ir, latch)).chain([hint]));
    let metadata = metadata(ir, latch).with(LOOP_METADATA, itself.with("operands", operands));
    latch.set_attr(ir, llvm::METADATA, metadata);
}

/// Whether the loop already has a hint on how to unroll it.
pub(crate) fn has_unroll_hint(ir: &Ir, latch: Op) -> bool {
    hint_names(ir, latch).any(|name| name.starts_with("llvm.loop.unroll."))
        || latch.attr(ir, "loop_annotation").is_some()
}

/// Keeps LLVM and `ptxas` from unrolling the loop, unless it has such a hint already.
pub(crate) fn disable_unrolling(ir: &mut Ir, latch: Op) {
    if !has_unroll_hint(ir, latch) {
        add_hint(ir, latch, "llvm.loop.unroll.disable");
    }
}

/// Marks the checked copy that `version-loops` makes, which is expected to run rarely.
pub(crate) fn mark_fallback(ir: &mut Ir, latch: Op) {
    add_hint(ir, latch, FALLBACK);
}

pub(super) fn is_fallback(ir: &Ir, latch: Op) -> bool {
    hint_names(ir, latch).any(|name| name == FALLBACK)
}

pub(crate) fn copy_hints(ir: &mut Ir, from: Op, to: Op) {
    if let Some(hints) = metadata(ir, from).get(LOOP_METADATA) {
        to.set_attr(ir, llvm::METADATA, metadata(ir, to).with(LOOP_METADATA, hints));
    }
}

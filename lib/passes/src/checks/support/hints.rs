//! The hints on a loop's back edge, which LLVM reads and later passes here do too.

use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Dict, Ir, Op};

const HINTS: &str = "llvm.loop";
const FALLBACK: &str = "oxide.loop.fallback";

fn metadata(ir: &Ir, branch: Op) -> Dict {
    branch.attr(ir, llvm::METADATA).and_then(Attr::as_dict).unwrap_or_default()
}

/// The hints to LLVM on a loop's back edge.
fn hints(ir: &Ir, back: Op) -> impl Iterator<Item = Attr> + use<> {
    let node = metadata(ir, back).get(HINTS).and_then(|node| node.as_dict()?.get("operands"));
    let operands = node.and_then(Attr::as_array).unwrap_or_default();
    operands.iter().copied().filter(|hint| hint.as_array().is_some())
}

fn hint_names(ir: &Ir, back: Op) -> impl Iterator<Item = &'static str> + use<> {
    hints(ir, back).filter_map(|hint| hint.as_array()?.first()?.as_str())
}

fn add_hint(ir: &mut Ir, back: Op, name: &str) {
    let itself = Dict::default().with("id", Attr::i64(-1));
    let hint = build::passthrough(&[name]);
    let operands = Attr::array([itself.into()].into_iter().chain(hints(ir, back)).chain([hint]));
    let metadata = metadata(ir, back).with(HINTS, itself.with("operands", operands));
    back.set_attr(ir, llvm::METADATA, metadata);
}

/// Whether the loop already says how it is to be unrolled.
pub(crate) fn has_unroll_hint(ir: &Ir, back: Op) -> bool {
    hint_names(ir, back).any(|name| name.starts_with("llvm.loop.unroll."))
        || back.attr(ir, "loop_annotation").is_some()
}

/// Keeps LLVM and `ptxas` from unrolling the loop, unless it asks for that.
pub(crate) fn keep_rolled(ir: &mut Ir, back: Op) {
    if !has_unroll_hint(ir, back) {
        add_hint(ir, back, "llvm.loop.unroll.disable");
    }
}

/// Marks a loop as the copy that runs only when a test ahead of it fails.
pub(crate) fn mark_fallback(ir: &mut Ir, back: Op) {
    add_hint(ir, back, FALLBACK);
}

pub(super) fn is_fallback(ir: &Ir, back: Op) -> bool {
    hint_names(ir, back).any(|name| name == FALLBACK)
}

pub(crate) fn copy_hints(ir: &mut Ir, from: Op, to: Op) {
    if let Some(hints) = metadata(ir, from).get(HINTS) {
        to.set_attr(ir, llvm::METADATA, metadata(ir, to).with(HINTS, hints));
    }
}

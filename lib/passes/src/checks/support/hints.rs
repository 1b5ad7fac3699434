//! The `llvm.loop` metadata on a loop's back edge. LLVM reads it, and so do later passes here.

use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Dict, Ir, Op, Type};

const LOOP_METADATA: &str = "llvm.loop";
const FALLBACK: &str = "oxide.loop.fallback";
/// Holds the number of copies that `#[unroll]` asks for, or nothing for all.
const REQUEST: &str = "oxide.loop.unroll";
const DISABLE: &str = "llvm.loop.unroll.disable";
const FULL: &str = "llvm.loop.unroll.full";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unroll {
    Fully,
    By(u64),
}

fn metadata(ir: &Ir, branch: Op) -> Dict {
    branch.attr(ir, llvm::METADATA).and_then(Attr::as_dict).unwrap_or_default()
}

fn hints(ir: &Ir, latch: Op) -> impl Iterator<Item = Attr> + use<> {
    let node =
        metadata(ir, latch).get(LOOP_METADATA).and_then(|node| node.as_dict()?.get("operands"));
    let operands = node.and_then(Attr::as_array).unwrap_or_default();
    operands.iter().copied().filter(|hint| hint.as_array().is_some())
}

fn name_of(hint: Attr) -> Option<&'static str> {
    hint.as_array()?.first()?.as_str()
}

fn hint_names(ir: &Ir, latch: Op) -> impl Iterator<Item = &'static str> + use<> {
    hints(ir, latch).filter_map(name_of)
}

/// Replaces the hints with these `names` by the `added` ones.
fn replace_hints(ir: &mut Ir, latch: Op, names: &[&str], added: &[Attr]) {
    // LLVM wants a loop's node to have itself as its first operand.
    let itself = Dict::default().with("id", Attr::i64(-1));
    let kept = hints(ir, latch).filter(|&hint| name_of(hint).is_none_or(|it| !names.contains(&it)));
    let operands =
        Attr::array([itself.into()].into_iter().chain(kept).chain(added.iter().copied()));
    let metadata = metadata(ir, latch).with(LOOP_METADATA, itself.with("operands", operands));
    latch.set_attr(ir, llvm::METADATA, metadata);
}

fn add_hint(ir: &mut Ir, latch: Op, name: &str) {
    replace_hints(ir, latch, &[], &[build::passthrough(&[name])]);
}

pub(crate) fn unroll_request(ir: &Ir, latch: Op) -> Option<Unroll> {
    let hint = hints(ir, latch).find(|&hint| name_of(hint) == Some(REQUEST))?;
    let copies = hint.as_array()?.get(1).and_then(|copies| copies.as_u64());
    Some(copies.map_or(Unroll::Fully, Unroll::By))
}

/// Sets or clears what `#[unroll]` asks for. LLVM leaves a loop with a request as it is.
pub(crate) fn set_unroll_request(ir: &mut Ir, latch: Op, request: Option<Unroll>) {
    let hints = request.map(|request| {
        let copies = if let Unroll::By(copies) = request { Some(copies) } else { None };
        let copies = copies.map(|copies| Attr::int(Type::i64(), copies));
        let own = Attr::array([Attr::string(REQUEST)].into_iter().chain(copies));
        [own, build::passthrough(&[DISABLE])]
    });
    replace_hints(ir, latch, &[REQUEST, DISABLE, FULL], hints.as_slice().as_flattened());
}

/// Has LLVM unroll the loop fully once it knows the trip count, at any cost.
pub(crate) fn force_full_unrolling(ir: &mut Ir, latch: Op) {
    replace_hints(ir, latch, &[DISABLE, FULL], &[build::passthrough(&[FULL])]);
}

/// Whether any loop within `root` has the hint of this name.
pub fn any_loop_has_hint(ir: &Ir, root: Op, name: &str) -> bool {
    let has_hint = |op: Op| op.num_successors(ir) > 0 && hint_names(ir, op).any(|it| it == name);
    root.descendants(ir).into_iter().any(has_hint)
}

/// Whether a loop waits for LLVM to unroll it fully.
pub(crate) fn awaits_full_unrolling(ir: &Ir, branch: Op) -> bool {
    hint_names(ir, branch).any(|name| name == FULL)
}

/// Whether the loop already has a hint on how to unroll it.
pub(crate) fn has_unroll_hint(ir: &Ir, latch: Op) -> bool {
    hint_names(ir, latch).any(|name| name.starts_with("llvm.loop.unroll."))
        || latch.attr(ir, "loop_annotation").is_some()
}

/// Keeps LLVM and `ptxas` from unrolling the loop, unless it has such a hint already.
pub(crate) fn disable_unrolling(ir: &mut Ir, latch: Op) {
    if !has_unroll_hint(ir, latch) {
        add_hint(ir, latch, DISABLE);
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

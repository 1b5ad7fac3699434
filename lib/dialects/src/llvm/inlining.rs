//! What `inline` is told about `llvm.func` and `llvm.call`.

use super::layout::{align_of, applies_to, size_of};
use super::{BLOCKTAG, MEMCPY, METADATA, build};
use crate::interfaces::{Calls, Inline, Inlining};
use oxide_ir::{Attr, Builder, Ir, Op, Traits, Type, TypeKind, Value};

pub(super) const CALLS: Calls = Calls(|ir, op| {
    Calls::CALLEE.0(ir, op).filter(|_| op.slot(ir, "op_bundle_operands").is_empty())
});

pub(super) const INLINING: Inlining = Inlining {
    policy,
    is_private: |ir, function| {
        let is_local = matches!(function.case(ir, "linkage"), Some("private" | "internal"));
        is_local && !crate::nvvm::is_kernel(ir, function)
    },
    argument,
    adapt,
    needs_own_frame,
};

/// The attributes that decide what a function's ops mean, or which ops it may have.
#[rustfmt::skip]
const MODES: &[&str] = &[
    "denormal-fp-math", "denormal-fp-math-f32", "garbageCollector", "null_pointer_is_valid",
    "strictfp", "target-cpu", "target_cpu", "target-features",
];

/// An attribute of a function or a call, or the entry of that name in its `passthrough`.
fn attribute(ir: &Ir, op: Op, name: &str) -> Option<Attr> {
    let is_named = |entry: &Attr| {
        let key = entry.as_array().map_or(Some(entry), <[Attr]>::first);
        key.and_then(|key| key.as_str()) == Some(name)
    };
    let passed = || op.attr(ir, "passthrough")?.as_array()?.iter().copied().find(is_named);
    op.attr(ir, name).or_else(passed)
}

fn parameter_attribute(ir: &Ir, function: Op, index: usize, name: &str) -> Option<Attr> {
    function.attr(ir, "arg_attrs")?.as_array()?.get(index)?.as_dict()?.get(name)
}

fn policy(ir: &Ir, function: Op, call: Op) -> Inline {
    let ty = function.attr(ir, "function_type").and_then(Attr::as_type).map(Type::kind);
    let is_variadic = matches!(ty, Some(TypeKind::LlvmFunction { variadic: true, .. }));
    let may_be_replaced = matches!(function.case(ir, "linkage"), Some("weak" | "linkonce"));
    let says = |word| attribute(ir, function, word).is_some();
    if is_variadic
        || may_be_replaced
        || ["noinline", "naked", "presplitcoroutine", "returns_twice"].into_iter().any(says)
        || !has_callers_modes(ir, function, call)
        || !can_copy_arguments(ir, function)
    {
        return Inline::Never;
    }
    match (Inlining::BY_ATTRIBUTES.policy)(ir, function, call) {
        Inline::IfCheap if says("alwaysinline") => Inline::Always,
        asked => asked,
    }
}

fn has_callers_modes(ir: &Ir, function: Op, call: Op) -> bool {
    call.ancestors(ir).find(|op| op.has(ir, Traits::FUNCTION)).is_some_and(|caller| {
        let personality = function.attr(ir, "personality");
        MODES.iter().all(|mode| attribute(ir, caller, mode) == attribute(ir, function, mode))
            && (personality.is_none() || personality == caller.attr(ir, "personality"))
    })
}

/// Whether each `byval` parameter has a known size, and can point to a stack slot.
fn can_copy_arguments(ir: &Ir, function: Op) -> bool {
    let inputs = function.signature(ir).unwrap_or_default().0;
    inputs.iter().enumerate().all(|(index, &input)| {
        parameter_attribute(ir, function, index, "llvm.byval").is_none_or(|copied| {
            let is_sized = copied.as_type().and_then(size_of).is_some();
            input == Type::ptr() && is_sized && applies_to(ir, function)
        })
    })
}

/// A `byval` parameter points to the callee's own copy.
fn argument(b: &mut Builder, function: Op, index: usize, pointer: Value) -> Value {
    let attr = |name| parameter_attribute(b.ir, function, index, name);
    let Some(ty) = attr("llvm.byval").and_then(Attr::as_type) else { return pointer };
    let align = attr("llvm.align").and_then(Attr::as_u64).max(align_of(ty));
    let copy = build::alloca(b, ty, align.unwrap_or(0));
    let size = build::int(b, Type::i64(), size_of(ty).unwrap_or(0));
    MEMCPY.with([copy, pointer, size]).attr("isVolatile", Attr::bool(false)).build(b);
    copy
}

/// Alias scopes hold for one run of a body, and a tail call promises not to see its caller's slots.
fn adapt(ir: &mut Ir, op: Op) {
    let mut attrs = op.attrs(ir);
    if let Some(metadata) = attrs.get(METADATA).and_then(Attr::as_dict) {
        attrs = attrs.with(METADATA, metadata.without("alias.scope").without("noalias"));
    }
    let is_stale = |name| match name {
        "alias_scopes" | "noalias_scopes" => true,
        "TailCallKind" | "tail_call_kind" => op.case(ir, name) == Some("tail"),
        _ => false,
    };
    let kept = attrs.iter().filter(|entry| !is_stale(entry.0)).collect();
    op.set_attrs(ir, kept);
}

/// A second return would undo the caller's stores to its slots, and a tail call that is guaranteed
/// would become one that takes stack. A block's address names its function.
fn needs_own_frame(ir: &Ir, op: Op) -> bool {
    let is_guaranteed = match op.case(ir, "TailCallKind") {
        Some("tail") => matches!(op.case(ir, "CConv"), Some("tailcc" | "swifttailcc")),
        kind => kind == Some("musttail"),
    };
    is_guaranteed || op.is(ir, &BLOCKTAG) || attribute(ir, op, "returns_twice").is_some()
}

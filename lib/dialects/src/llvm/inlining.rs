//! What `inline` is told about `llvm.func` and `llvm.call`.

use super::layout::{align_of, size_of};
use super::{CALL, MEMCPY, METADATA, build};
use crate::interfaces::{Calls, Inline, Inlining};
use oxide_ir::{Attr, Builder, Ir, Op, Type, TypeKind, Value};

pub(super) const CALLS: Calls = Calls(|ir, op| {
    Calls::CALLEE.0(ir, op).filter(|_| op.slot(ir, "op_bundle_operands").is_empty())
});

pub(super) const INLINING: Inlining = Inlining::BY_ATTRIBUTES
    .policy(policy)
    .private_if(|ir, function| {
        let is_local = matches!(function.case(ir, "linkage"), Some("private" | "internal"));
        is_local && !crate::nvvm::is_kernel(ir, function)
    })
    .passing(argument)
    .adapting(adapt);

fn policy(ir: &Ir, function: Op, call: Op) -> Inline {
    let ty = function.attr(ir, "function_type").and_then(Attr::as_type).map(Type::kind);
    let is_variadic = matches!(ty, Some(TypeKind::LlvmFunction { variadic: true, .. }));
    let may_be_replaced = matches!(function.case(ir, "linkage"), Some("weak" | "linkonce"));
    let passed = function.attr(ir, "passthrough").and_then(Attr::as_array).unwrap_or_default();
    let says = |word| passed.contains(&Attr::string(word));
    if is_variadic
        || may_be_replaced
        || ["noinline", "naked", "returns_twice"].into_iter().any(says)
    {
        return Inline::Never;
    }
    match (Inlining::BY_ATTRIBUTES.policy)(ir, function, call) {
        Inline::IfCheap if says("alwaysinline") => Inline::Always,
        asked => asked,
    }
}

/// A `byval` parameter points to the callee's own copy.
fn argument(b: &mut Builder, function: Op, index: usize, pointer: Value) -> Value {
    let attr =
        |name| function.attr(b.ir, "arg_attrs")?.as_array()?.get(index)?.as_dict()?.get(name);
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
    let is_tail_mark = |name| name == "TailCallKind" && op.is(ir, &CALL);
    let is_stale = |name| ["alias_scopes", "noalias_scopes"].contains(&name) || is_tail_mark(name);
    let kept = attrs.iter().filter(|entry| !is_stale(entry.0)).collect();
    op.set_attrs(ir, kept);
}

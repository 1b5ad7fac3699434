//! The `bufferization` dialect: where tensors meet memrefs.

use crate::declare::{Verdict, indices, ops};
use crate::memref::RANKED;
use crate::tensor::{TENSOR, agree, verify_sizes};
use oxide_ir::{Constraint, Dialect, Effects, Ir, Op, OpDef, Prop, PropKind, Slot, Type, ensure};

ops! {
    Dialect::new("bufferization", "Where tensors meet memrefs.", OPS);

    ALLOC_TENSOR = OpDef::new("bufferization.alloc_tensor", "A tensor with a buffer of its own, which may start as a copy.")
        .operands(&[indices("sizes"), Slot::same("copy", "result").optional(), Slot::fixed("size_hint", Type::index).optional()])
        .results(&[Slot::of("result", TENSOR)])
        .props(&[Prop::optional("memory_space", PropKind::ANY)])
        .format("(%sizes) ?{copy(%copy)} ?{size_hint = %size_hint} {} : type(%result)")
        .effects(Effects::ALLOCATE)
        .verify(verify_alloc);
    TO_TENSOR = OpDef::new("bufferization.to_tensor", "What a memref holds now, as a tensor.")
        .operands(&[Slot::of("buffer", RANKED)])
        .results(&[Slot::of("result", TENSOR)])
        .props(&[RESTRICT, WRITABLE])
        .format("%buffer $restrict $writable {} : type(%buffer) to type(%result)")
        .effects(Effects::READ)
        .verify(verify_conversion);
    TO_BUFFER = OpDef::new("bufferization.to_buffer", "A memref that holds a tensor's elements.")
        .operands(&[Slot::of("tensor", TENSOR)])
        .results(&[Slot::of("buffer", RANKED)])
        .props(&[Prop::optional("read_only", PropKind::Flag("read_only"))])
        .format("%tensor $read_only {} : type(%tensor) to type(%buffer)")
        .effects(Effects::ALLOCATE)
        .verify(verify_conversion);
    CLONE = OpDef::new("bufferization.clone", "A copy of a memref, on the heap.")
        .operands(&[Slot::of("input", RANKED)])
        .results(&[Slot::of("output", RANKED)])
        .format("%input {} : type(%input) to type(%output)")
        .effects(Effects::ALLOCATE.and(Effects::READ))
        .verify(verify_conversion);
    DEALLOC = OpDef::new("bufferization.dealloc", "Frees each buffer whose condition holds, once, unless it is retained. Tells which of those it would have freed.")
        .operands(&[Slot::of("memrefs", RANKED).many(), Slot::fixed("conditions", Type::i1).many().per("memrefs"), Slot::of("retained", RANKED).many()])
        .results(&[Slot::fixed("owned", Type::i1).many().per("retained")])
        .format("?{ (%memrefs : type(%memrefs)) if (%conditions)} ?{retain (%retained : type(%retained))} {}")
        .effects(Effects::WRITE);
    MATERIALIZE_IN_DESTINATION = OpDef::new("bufferization.materialize_in_destination", "Puts a tensor in a memref, or in another tensor's buffer.")
        .operands(&[Slot::of("source", TENSOR), Slot::of("dest", GRID)])
        .results(&[Slot::same("result", "dest").optional()])
        .props(&[RESTRICT, WRITABLE])
        .format("%source in $restrict $writable %dest {} : signature(operands)")
        .effects_by(|ir, op| if op.num_results(ir) == 0 { Effects::WRITE } else { Effects::PARTIAL })
        .verify(verify_materialize);
}

pub(crate) const GRID: Constraint =
    Constraint::new("a ranked memref or tensor", |ty| ty.is_tensor() || ty.as_memref().is_some());
const RESTRICT: Prop = Prop::optional("restrict", PropKind::Flag("restrict"));
const WRITABLE: Prop = Prop::optional("writable", PropKind::Flag("writable"));

fn verify_alloc(ir: &Ir, op: Op) -> Verdict {
    if op.slot(ir, "copy").is_empty() {
        return verify_sizes(ir, op);
    }
    ensure!(op.slot(ir, "sizes").is_empty(), "dynamic sizes not needed when copying a tensor");
    Ok(())
}

fn verify_conversion(ir: &Ir, op: Op) -> Verdict {
    let (from, to) = (op.operand(ir, 0), op.result(ir, 0));
    ensure!(from.ty(ir).shape() == to.ty(ir).shape(), "shapes do not match");
    agree(ir, from, to)
}

fn verify_materialize(ir: &Ir, op: Op) -> Verdict {
    let (dest, has) = (op.operand(ir, 1), |flag| op.attr(ir, flag).is_some());
    let is_tensor = dest.ty(ir).is_tensor();
    ensure!(
        op.num_results(ir) == usize::from(is_tensor),
        "has one result if its destination is a tensor, and else none"
    );
    ensure!(
        has("writable") != is_tensor,
        "'writable' must be specified if and only if the destination is of memref type"
    );
    ensure!(!(has("restrict") && is_tensor), "'restrict' is valid only for memref destinations");
    agree(ir, op.operand(ir, 0), dest)
}

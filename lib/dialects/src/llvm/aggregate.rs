//! Reading and replacing the members of structs, arrays and vectors.

use super::types::{INTEGER, VALUE, VECTOR, lanes, member};
use crate::interfaces::{Fold, Folded};
use oxide_ir::{Attr, Ir, Known, Op, OpDef, Prop, PropKind, Slot, Type, ensure};

const POSITION: &[Prop] = &[Prop::required("position", PropKind::Ints(64))];

fn member_type(op: &Known) -> Option<Type> {
    member(op.ty("container")?, op.attr("position")?.as_ints()?)
}

fn element_type(op: &Known) -> Option<Type> {
    op.ty("vector")?.element()
}

pub static EXTRACTVALUE: OpDef = OpDef::new("llvm.extractvalue", "A member of a struct or array.")
    .operands(&[Slot::of("container", VALUE)])
    .results(&[Slot::derived("res", member_type)])
    .props(POSITION)
    .format("%container$position {} : type(%container)")
    .pure()
    .implements(&[&Fold(fold_extract)]);

pub static INSERTVALUE: OpDef =
    OpDef::new("llvm.insertvalue", "A struct or array with one member replaced.")
        .operands(&[Slot::of("container", VALUE), Slot::derived("value", member_type)])
        .results(&[Slot::same("res", "container")])
        .props(POSITION)
        .format("%value, %container$position {} : type(%container)")
        .pure();

pub static EXTRACTELEMENT: OpDef = OpDef::new("llvm.extractelement", "An element of a vector.")
    .operands(&[Slot::of("vector", VECTOR), Slot::of("position", INTEGER)])
    .results(&[Slot::derived("res", element_type)])
    .format("%vector[%position : type(%position)] {} : type(%vector)")
    .pure();

pub static INSERTELEMENT: OpDef =
    OpDef::new("llvm.insertelement", "A vector with one element replaced.")
        .operands(&[
            Slot::of("vector", VECTOR),
            Slot::derived("value", element_type),
            Slot::of("position", INTEGER),
        ])
        .results(&[Slot::same("res", "vector")])
        .format("%value, %vector[%position : type(%position)] {} : type(%vector)")
        .pure();

pub static SHUFFLEVECTOR: OpDef =
    OpDef::new("llvm.shufflevector", "Picks elements from two vectors; -1 picks poison.")
        .operands(&[Slot::of("v1", VECTOR), Slot::same("v2", "v1")])
        .results(&[Slot::derived("res", |op| {
            let len = op.attr("mask")?.as_ints()?.len() as i64;
            Some(Type::vector([len], op.ty("v1")?.element().filter(|_| len > 0)?))
        })])
        .props(&[Prop::required("mask", PropKind::Ints(32))])
        .format("%v1, %v2 $mask {} : type(%v1)")
        .pure()
        .verify(|ir, op| {
            let both = lanes(op.operand(ir, 0).ty(ir)).unwrap_or(0).saturating_mul(2);
            let mask = op.attr(ir, "mask").and_then(|mask| mask.as_ints()).unwrap_or_default();
            ensure!(mask.iter().all(|&lane| lane < both), "picks from only {both} elements");
            Ok(())
        });

/// How many insertions a fold looks through, which keeps folding linear.
const LONGEST_CHAIN: usize = 64;

/// Finds the value that was inserted at the position, looking through insertions elsewhere.
fn fold_extract(ir: &Ir, op: Op, _: &[Option<Attr>]) -> Option<Folded> {
    let position = |op: Op| op.attr(ir, "position")?.as_ints();
    let (mut container, mut wanted) = (op.operand(ir, 0), position(op)?);
    for _ in 0..LONGEST_CHAIN {
        if wanted.is_empty() {
            return Some(Folded::Value(container));
        }
        let insert = container.op().filter(|insert| insert.is(ir, &INSERTVALUE))?;
        let inserted = position(insert)?;
        match wanted.strip_prefix(inserted) {
            Some(rest) => (container, wanted) = (insert.operand(ir, 1), rest),
            None if inserted.starts_with(wanted) => return None,
            None => container = insert.operand(ir, 0),
        }
    }
    None
}

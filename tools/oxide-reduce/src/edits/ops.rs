//! Edits of one op.

use super::stand_ins::{StandIn, zero};
use super::{Editor, exits, remove_item, remove_operand};
use oxide_ir::{Arity, Attr, Block, Ir, Op, Slot, Traits, Value};

pub(super) fn is_plain(ir: &Ir, op: Op) -> usize {
    let is_inside = op.parent(ir).is_some() && op.symbol_name(ir).is_none();
    usize::from(is_inside && !op.has(ir, Traits::TERMINATOR))
}

/// Erases `op`, if there is a stand-in for each result that is used.
pub(super) fn replace(editor: &mut Editor, op: Op, kind: StandIn) {
    if replace_values(editor, op, &op.results(editor.ir), kind).is_some() {
        op.erase(editor.ir);
    }
}

/// Leaves `values` unused, with stand-ins from ahead of `op`.
pub(super) fn replace_values(
    editor: &mut Editor,
    op: Op,
    values: &[Value],
    kind: StandIn,
) -> Option<()> {
    for &value in values {
        if value.is_used(editor.ir) {
            let new = editor.stand_in(kind, op, value.ty(editor.ir)).filter(|&new| new != value)?;
            value.replace_uses(editor.ir, new);
        }
    }
    Some(())
}

pub(super) fn regions(ir: &Ir, op: Op) -> usize {
    if op.parent(ir).is_none() || op.has(ir, Traits::FUNCTION) { 0 } else { op.num_regions(ir) }
}

/// Puts the ops of a region with one block in the place of `op`, as if it ran once.
pub(super) fn unwrap(editor: &mut Editor, op: Op, region: usize) {
    let body = op.region(editor.ir, region).entry(editor.ir);
    let Some(body) = body.filter(|body| body.next(editor.ir).is_none()) else { return };
    let ir = &mut *editor.ir;
    replace_alike(ir, &body.arguments(ir), &op.operands(ir));
    let arguments = body.arguments(ir);
    let freed = replace_values(editor, op, &arguments, StandIn::Zero)
        .or_else(|| replace_values(editor, op, &arguments, StandIn::Parameter));
    if freed.is_none() {
        return;
    }
    let ir = &mut *editor.ir;
    while let Some(first) = body.first(ir).filter(|it| !it.has(ir, Traits::TERMINATOR)) {
        first.move_before(ir, op);
    }
    let yielded = body.last(ir).map(|exit| exit.operands(ir)).unwrap_or_default();
    replace_alike(ir, &op.results(ir), &yielded);
    replace(editor, op, StandIn::Zero);
}

/// Pairs the two lists from their ends, as ops pass values to and from regions, while types agree.
fn replace_alike(ir: &mut Ir, old: &[Value], new: &[Value]) {
    for (&old, &new) in old.iter().rev().zip(new.iter().rev()) {
        if old.ty(ir) != new.ty(ir) {
            return;
        }
        old.replace_uses(ir, new);
    }
}

/// Drops a result with what the regions yield for it, and for a loop with what it carries.
pub(super) fn drop_result(editor: &mut Editor, op: Op, index: usize) {
    let result = op.result(editor.ir, index);
    if !can_vary(op.def(editor.ir).results) || result.is_used(editor.ir) {
        return;
    }
    let ir = &mut *editor.ir;
    let from_end = op.num_results(ir) - index;
    if let Some(entry) = entry(ir, op)
        && let Some(argument) = entry.num_arguments(ir).checked_sub(from_end)
        && let Some(operand) = op.num_operands(ir).checked_sub(from_end)
    {
        let (carried, first) = (entry.argument(ir, argument), op.operand(ir, operand));
        if carried.ty(ir) == first.ty(ir) {
            carried.replace_uses(ir, first);
        }
        remove_input(ir, op, operand, Some(argument));
    }
    for exit in exits(ir, op) {
        if let Some(operand) = exit.num_operands(ir).checked_sub(from_end) {
            remove_operand(ir, exit, operand);
        }
    }
    op.remove_result(ir, index);
}

pub(super) fn drop_operand(editor: &mut Editor, op: Op, index: usize) {
    let ir = &mut *editor.ir;
    if can_vary(op.def(ir).operands) && op.num_successors(ir) == 0 {
        let is_paired = entry(ir, op).is_some_and(|it| it.num_arguments(ir) == op.num_operands(ir));
        remove_input(ir, op, index, is_paired.then_some(index));
    }
}

/// Removes an operand with its block argument, and its item in each list that has one for each.
fn remove_input(ir: &mut Ir, op: Op, operand: usize, argument: Option<usize>) {
    if let Some((entry, argument)) = entry(ir, op).zip(argument) {
        if entry.argument(ir, argument).is_used(ir) {
            return;
        }
        entry.remove_argument(ir, argument);
    }
    for (name, attr) in op.attrs(ir).iter() {
        let is_each = |items: &[Attr]| {
            items.len() == op.num_operands(ir) && items.iter().all(|it| it.as_map().is_some())
        };
        if attr.as_array().is_some_and(is_each) {
            remove_item(ir, op, name, operand);
        }
    }
    remove_operand(ir, op, operand);
}

/// Drops an attribute, or makes all its elements zero.
pub(super) fn drop_attribute(editor: &mut Editor, op: Op, index: usize) {
    let ir = &mut *editor.ir;
    let (name, attr) = op.attrs(ir).entries()[index];
    match attr.as_dense().filter(|dense| !dense.is_splat()).and_then(|dense| zero(dense.ty())) {
        Some(zeros) => op.set_attr(ir, name, zeros),
        None => op.remove_attr(ir, name),
    }
}

fn can_vary(slots: &[Slot]) -> bool {
    slots.iter().any(|slot| slot.arity != Arity::One)
}

fn entry(ir: &Ir, op: Op) -> Option<Block> {
    op.regions(ir).first()?.entry(ir)
}

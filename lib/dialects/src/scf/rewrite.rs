//! Removes the regions that constants decide, and the values that a loop or a choice passes in vain.

use super::IF;
use crate::arith;
use crate::interfaces::{Rewrite, constant_of};
use oxide_ir::{Attr, Block, Builder, Ir, Op, Value, Values};

pub(super) const LOOP: Rewrite =
    Rewrite(|b, op| unroll_short_loop(b.ir, op).is_some() || drop_carried_values(b.ir, op));

/// For `scf.if` and `scf.index_switch`.
pub(super) const CHOICE: Rewrite = Rewrite(|b, op| {
    if let Some(region) = chosen_region(b.ir, op) {
        let results = inline(b.ir, op, region, &[]);
        op.replace(b.ir, &results);
        return true;
    }
    drop_results(b.ir, op) || (op.is(b.ir, &IF) && simplify_if(b, op))
});

/// A loop whose condition is false runs its first region once.
pub(super) const WHILE_LOOP: Rewrite = Rewrite(|b, op| {
    let condition = end_of(b.ir, op, 0).map(|end| end.operand(b.ir, 0));
    let stops = condition.and_then(|condition| condition.constant(b.ir)?.as_bool()) == Some(false);
    if stops {
        let passed = inline(b.ir, op, 0, &op.operands(b.ir));
        op.replace(b.ir, &passed[1..]);
    }
    stops
});

pub(super) const REGION: Rewrite = Rewrite(|b, op| {
    let is_plain = op.attr(b.ir, "no_inline").is_none()
        && op.region(b.ir, 0).blocks(b.ir).nth(1).is_none()
        && end_of(b.ir, op, 0).is_some_and(|end| end.is(b.ir, &super::YIELD));
    if is_plain {
        let results = inline(b.ir, op, 0, &[]);
        op.replace(b.ir, &results);
    }
    is_plain
});

/// Replaces a loop that runs no more than once.
fn unroll_short_loop(ir: &mut Ir, op: Op) -> Option<()> {
    let operands = op.operands(ir);
    let is_unsigned = op.attr(ir, "unsignedCmp").is_some();
    let read = |attr: Attr| if is_unsigned { attr.as_unsigned() } else { attr.as_int().cloned() };
    let [lower, upper, step] = [0, 1, 2].map(|at| constant_of(ir, operands[at]).and_then(read));
    if operands[0] == operands[1] || lower.as_ref()? >= upper.as_ref()? {
        op.replace(ir, &operands[3..]);
        return Some(());
    }
    let second = lower? + step?;
    let wraps = read(Attr::int(operands[0].ty(ir), second.clone()))? != second;
    (!wraps && second >= upper?).then(|| {
        let results = inline(ir, op, 0, &[&operands[..1], &operands[3..]].concat());
        op.replace(ir, &results);
    })
}

/// Drops the values that a loop never changes, and those that nothing reads.
fn drop_carried_values(ir: &mut Ir, op: Op) -> bool {
    let Some((body, end)) = op.region(ir, 0).entry(ir).zip(end_of(ir, op, 0)) else { return false };
    let mut dropped = Vec::new();
    for index in 0..op.num_results(ir) {
        let (init, argument) = (op.operand(ir, 3 + index), body.argument(ir, 1 + index));
        let result = op.result(ir, index);
        if [init, argument].contains(&end.operand(ir, index)) {
            argument.replace_uses(ir, init);
            result.replace_uses(ir, init);
        }
        if !argument.is_used(ir) && !result.is_used(ir) {
            dropped.push(index);
        }
    }
    if dropped.is_empty() {
        return false;
    }
    let (mut operands, mut yielded) = (op.operands(ir), end.operands(ir));
    for &index in dropped.iter().rev() {
        operands.remove(3 + index);
        yielded.remove(index);
        body.remove_argument(ir, 1 + index);
        op.remove_result(ir, index);
    }
    op.set_operands(ir, &operands);
    end.set_operands(ir, &yielded);
    true
}

fn chosen_region(ir: &Ir, op: Op) -> Option<usize> {
    let Some(cases) = op.attr(ir, "cases").and_then(Attr::as_ints).filter(|_| !op.is(ir, &IF))
    else {
        return Some(usize::from(!constant_of(ir, op.operand(ir, 0))?.as_bool()?));
    };
    if cases.is_empty() {
        return Some(0);
    }
    let selector = constant_of(ir, op.operand(ir, 0))?.as_i64()?;
    Some(cases.iter().position(|&case| case == selector).map_or(0, |case| case + 1))
}

/// Drops a choice's results that are unused, or that every region gives the same value.
fn drop_results(ir: &mut Ir, op: Op) -> bool {
    let ends: Vec<Op> = (0..op.num_regions(ir)).filter_map(|index| end_of(ir, op, index)).collect();
    let mut kept = Vec::new();
    let results = op.results(ir);
    for (index, &result) in results.iter().enumerate().rev() {
        let first = ends[0].operand(ir, index);
        if ends.iter().all(|end| end.operand(ir, index) == first) && first != result {
            result.replace_uses(ir, first);
        }
        if result.is_used(ir) { kept.push(index) } else { op.remove_result(ir, index) }
    }
    if kept.len() == results.len() {
        return false;
    }
    for end in ends {
        let values: Values = kept.iter().rev().map(|&index| end.operand(ir, index)).collect();
        end.set_operands(ir, &values);
    }
    true
}

/// An `else` that does nothing goes, and a choice between existing values is a `select`.
fn simplify_if(b: &mut Builder, op: Op) -> bool {
    let bare_end = |region| end_of(b.ir, op, region).filter(|end| end.previous(b.ir).is_none());
    match (bare_end(0), bare_end(1)) {
        (Some(yes), Some(no)) => {
            let condition = op.operand(b.ir, 0);
            let arms = yes.operands(b.ir).into_iter().zip(no.operands(b.ir));
            let chosen: Values =
                arms.map(|(yes, no)| arith::SELECT.with([condition, yes, no]).value(b)).collect();
            op.replace(b.ir, &chosen);
        }
        (_, Some(no)) if op.num_results(b.ir) == 0 => {
            let block = no.block(b.ir);
            Block::erase_all(b.ir, block.as_slice());
        }
        _ => return false,
    }
    true
}

pub(super) fn end_of(ir: &Ir, op: Op, region: usize) -> Option<Op> {
    op.region(ir, region).entry(ir)?.last(ir)
}

/// Moves the ops of a region's one block before `op`, and gives what its terminator passes on.
pub(super) fn inline(ir: &mut Ir, op: Op, region: usize, arguments: &[Value]) -> Values {
    let Some(block) = op.region(ir, region).entry(ir) else { return Values::new() };
    for (old, &new) in block.arguments(ir).into_iter().zip(arguments) {
        old.replace_uses(ir, new);
    }
    while let Some(first) = block.first(ir).filter(|first| first.next(ir).is_some()) {
        first.move_before(ir, op);
    }
    block.last(ir).map(|end| end.operands(ir)).unwrap_or_default()
}

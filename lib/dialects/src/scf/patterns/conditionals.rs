//! `scf.if`. No op comes to run under other conditions than it did.

use super::forward;
use crate::arith::{self, negation_of};
use crate::cf::{assume_in, uses_in};
use crate::interfaces::constant_of;
use crate::scf::rewrite::end_of;
use crate::scf::{IF, YIELD};
use oxide_ir::{Attr, Builder, Ir, Op, Traits, Value, Values};

/// `if !c {a} else {b}` is `if c {b} else {a}`.
pub(super) fn swap_arms(b: &mut Builder, op: Op) -> Option<()> {
    let positive = negation_of(b.ir, op.operand(b.ir, 0))?;
    let [then, otherwise] = [0, 1].map(|index| op.region(b.ir, index));
    let blocks = [then.entry(b.ir)?, otherwise.entry(b.ir)?];
    blocks[0].move_to_end(b.ir, otherwise);
    blocks[1].move_to_end(b.ir, then);
    op.set_operand(b.ir, 0, positive);
    Some(())
}

/// The condition is true in the first region, and false in the second.
pub(super) fn propagate_condition(b: &mut Builder, op: Op) -> Option<()> {
    let [then, otherwise] = [0, 1].map(|index| {
        let block = op.region(b.ir, index).entry(b.ir)?;
        assume_in(b, block, op.operand(b.ir, 0), Attr::bool(index == 0))
    });
    then.or(otherwise)
}

/// A result that is true in one region and false in the other is the condition, or its negation.
pub(super) fn yield_condition(b: &mut Builder, op: Op) -> Option<()> {
    let (ends, condition) = ([end_of(b.ir, op, 0)?, end_of(b.ir, op, 1)?], op.operand(b.ir, 0));
    op.results(b.ir).into_iter().enumerate().find_map(|(index, result)| {
        let [yes, no] =
            ends.map(|end| constant_of(b.ir, end.operand(b.ir, index)).and_then(Attr::as_bool));
        (yes? != no? && result.is_used(b.ir)).then_some(())?;
        let new = match yes? {
            true => condition,
            false => arith::XORI.with([condition, arith::constant(b, Attr::bool(true))]).value(b),
        };
        forward(b.ir, [(result, new)])
    })
}

/// Two conditionals in a row on one condition, or on a condition and its negation, are one.
pub(super) fn join_neighbours(b: &mut Builder, second: Op) -> Option<()> {
    let first = second.previous(b.ir).filter(|first| first.is(b.ir, &IF))?;
    let [earlier, later] = [first, second].map(|op| op.operand(b.ir, 0));
    let is_opposite =
        negation_of(b.ir, later) == Some(earlier) || negation_of(b.ir, earlier) == Some(later);
    (earlier == later || is_opposite).then_some(())?;
    for arm in 0..2 {
        let Some(from) = end_of(b.ir, second, arm ^ usize::from(is_opposite)) else { continue };
        let end = end_of(b.ir, first, arm).unwrap_or_else(|| {
            let block = first.region(b.ir, arm).add_block(b.ir, &[]);
            YIELD.with([]).build(&mut Builder::at_end(b.ir, block, b.loc))
        });
        let (block, mut yielded) = (from.block(b.ir)?, end.operands(b.ir));
        for (result, &value) in first.results(b.ir).into_iter().zip(&yielded) {
            uses_in(b.ir, block, result).into_iter().for_each(|used| used.set(b.ir, value));
        }
        while let Some(op) = block.first(b.ir).filter(|&op| op != from) {
            Builder::before(b.ir, end).insert(op);
        }
        yielded.extend(from.operands(b.ir));
        end.set_operands(b.ir, &yielded);
    }
    let results: Values =
        second.result_types(b.ir).into_iter().map(|ty| first.add_result(b.ir, ty)).collect();
    second.replace(b.ir, &results);
    Some(())
}

/// `if a { if b {…} }` is `if a && b {…}`, where neither has more to do.
pub(super) fn join_nested(b: &mut Builder, outer: Op) -> Option<()> {
    let end = end_of(b.ir, outer, 0)?;
    let inner = end.previous(b.ir).filter(|op| op.is(b.ir, &IF) && op.previous(b.ir).is_none())?;
    let [outer_else, inner_else] = [outer, inner].map(|op| match end_of(b.ir, op, 1) {
        Some(end) => end.previous(b.ir).is_none().then(|| end.operands(b.ir)),
        None => Some(Values::new()),
    });
    let (outer_else, inner_else, yielded) = (outer_else?, inner_else?, end.operands(b.ir));
    let is_inners = |value: &Value| value.op() == Some(inner);
    let mut arms = yielded.iter().zip(&outer_else);
    arms.all(|(value, &no)| !is_inners(value) || inner_else[value.index(b.ir)] == no)
        .then_some(())?;

    let [first, second] = [outer, inner].map(|op| op.operand(b.ir, 0));
    let both = match is_given(b.ir, second) {
        true => arith::ANDI.with([first, second]).value(b),
        // What was computed may be poison unless the first condition holds.
        false => {
            arith::SELECT.with([first, second, arith::constant(b, Attr::bool(false))]).value(b)
        }
    };
    let choose = |(&yes, &no): (&Value, &Value)| match is_inners(&yes) {
        true => yes,
        false => arith::SELECT.with([first, yes, no]).value(b),
    };
    let results: Values = yielded.iter().zip(&outer_else).map(choose).collect();
    b.insert(inner);
    inner.set_operand(b.ir, 0, both);
    outer.replace(b.ir, &results);
    Some(())
}

/// Whether `value` is a function's argument.
fn is_given(ir: &Ir, value: Value) -> bool {
    let block = value.argument_of().filter(|block| block.is_entry(ir));
    block.and_then(|block| block.parent(ir)).is_some_and(|owner| owner.has(ir, Traits::FUNCTION))
}

//! `scf.for` and `scf.while`. These only move uses; what is then carried in vain goes later.

use super::{forward, is_from_outside};
use crate::arith::{self, opposite_predicate};
use crate::interfaces::constant_of;
use crate::scf::rewrite::{end_of, inline};
use oxide_ir::{Attr, BigInt, Builder, Ir, Op, Value};
use std::collections::HashMap;

/// Replaces a loop whose length is known though its bounds are not, or whose trips all give the same.
pub(super) fn count_trips(b: &mut Builder, op: Op) -> Option<()> {
    let (operands, ir) = (op.operands(b.ir), &mut *b.ir);
    let is_unsigned = op.attr(ir, "unsignedCmp").is_some();
    let number = |ir: &Ir, value| {
        constant_of(ir, value)
            .and_then(|it| if is_unsigned { it.as_unsigned() } else { it.as_int().cloned() })
    };
    let added = |ir: &Ir, sum: Value, term: Value| {
        let sum = sum.op().filter(|sum| sum.is(ir, &arith::ADDI) && sum.operand(ir, 0) == term)?;
        arith::flags(ir, sum, "overflowFlags")
            .find(|&it| it == if is_unsigned { "nuw" } else { "nsw" })?;
        number(ir, sum.operand(ir, 1))
    };
    let (lower, upper) = (operands[0], operands[1]);
    let length = added(ir, upper, lower).or_else(|| Some(-added(ir, lower, upper)?));
    let yielded = end_of(ir, op, 0)?.operands(ir);
    let is_empty = end_of(ir, op, 0)?.previous(ir).is_none()
        && yielded.iter().all(|&it| is_from_outside(ir, it, op));
    let results =
        match (length.clone().or_else(|| Some(number(ir, upper)? - number(ir, lower)?))?, length) {
            (any, _) if any <= BigInt::ZERO => operands[3..].into(),
            _ if is_empty => yielded,
            (_, Some(length)) if length <= number(ir, operands[2])? => {
                inline(ir, op, 0, &[&operands[..1], &operands[3..]].concat())
            }
            _ => return None,
        };
    op.replace(ir, &results);
    Some(())
}

/// Two carried values that start alike and are given the same are one.
pub(super) fn share_carried(b: &mut Builder, op: Op) -> Option<()> {
    let end = end_of(b.ir, op, 0)?;
    let (arguments, results) = (end.block(b.ir)?.arguments(b.ir), op.results(b.ir));
    let sources = op.operands(b.ir).into_iter().skip(3).zip(end.operands(b.ir));
    let pairs = repeats(sources).flat_map(|[own, first]| {
        [(arguments[own + 1], arguments[first + 1]), (results[own], results[first])]
    });
    forward(b.ir, pairs)
}

/// The position of each item, with that of the first item equal to it.
fn repeats<T: Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
) -> impl Iterator<Item = [usize; 2]> {
    let mut firsts = HashMap::new();
    items.into_iter().enumerate().map(move |(own, item)| [own, *firsts.entry(item).or_insert(own)])
}

/// The values of an `scf.while` that never change, that it passes twice, or that are its condition.
pub(super) fn forward_known_values(b: &mut Builder, op: Op) -> Option<()> {
    let (test, end) = (end_of(b.ir, op, 0)?, end_of(b.ir, op, 1)?);
    let (before, body) = (test.block(b.ir)?.arguments(b.ir), end.block(b.ir)?);
    let (after, results, tested) = (body.arguments(b.ir), op.results(b.ir), test.operands(b.ir));
    let (condition, passed, mut pairs) = (tested[0], &tested[1..], Vec::new());
    for ((first, next), &argument) in
        op.operands(b.ir).into_iter().zip(end.operands(b.ir)).zip(&before)
    {
        let origin = if next.argument_of() == Some(body) { passed[next.index(b.ir)] } else { next };
        pairs.extend([first, argument].contains(&origin).then_some((argument, first)));
    }
    for [own, first] in repeats(passed) {
        for (side, holds) in [(&after, true), (&results, false)] {
            let known = match passed[own] {
                _ if !side[own].is_used(b.ir) => continue,
                value if value == condition => arith::constant(b, Attr::bool(holds)),
                value if is_from_outside(b.ir, value, op) => value,
                _ => side[first],
            };
            pairs.push((side[own], known));
        }
    }
    forward(b.ir, pairs)
}

/// The comparison that let an `scf.while` go on still holds in its body.
pub(super) fn repeat_comparison(b: &mut Builder, op: Op) -> Option<()> {
    let (tested, body) = (end_of(b.ir, op, 0)?.operands(b.ir), op.region(b.ir, 1).entry(b.ir)?);
    let comparison = tested[0].op().filter(|it| it.is(b.ir, &arith::CMPI))?;
    let origin = |ir: &Ir, value: Value| {
        if value.argument_of() == Some(body) { tested[1 + value.index(ir)] } else { value }
    };
    let predicate = comparison.case(b.ir, "predicate")?;
    let (again, holds) =
        body.arguments(b.ir).into_iter().flat_map(|it| it.users(b.ir)).find_map(|user| {
            let sides = user.is(b.ir, &arith::CMPI).then(|| user.operands(b.ir))?;
            sides
                .into_iter()
                .map(|side| origin(b.ir, side))
                .eq(comparison.operands(b.ir))
                .then_some(())?;
            let own = user.case(b.ir, "predicate")?;
            (own == predicate || Some(own) == opposite_predicate(predicate))
                .then_some((user, own == predicate))
        })?;
    let known = arith::constant(b, Attr::bool(holds));
    again.replace(b.ir, &[known]);
    Some(())
}

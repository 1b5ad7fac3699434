//! Loops over `start..=end`, which compare their counter twice on each trip.
//!
//! A trip begins only if `counter <= end`. It adds 1, and goes round, only if `counter < end`. The
//! second test implies the next trip's first, so that one need only be asked of `start`.

use super::conditions::{Comparison, Literal, Relation};
use super::linear::{self, Linear};
use super::math::Math;
use super::natural_loop::NaturalLoop;
use super::operands_of;
use oxide_dialects::llvm;
use oxide_ir::{Attr, Ir, Value};

pub(super) fn count(ir: &mut Ir, own: NaturalLoop) -> Option<()> {
    let latch = own.back.0.block(ir)?;
    let (branch, stays) = own.stays(ir, latch)?;
    let known = stays.parts(ir);
    let goes_round = known.iter().filter_map(|literal| literal.comparison(ir)).find(|test| {
        let is_counter = test.lhs.argument_of() == Some(own.header) && !own.defines(ir, test.rhs);
        is_counter && is_next(ir, own.back.edge(ir).operands[test.lhs.index(ir)], test.lhs, &known)
    })?;
    let (counter, position) = (goes_round.lhs, goes_round.lhs.index(ir));
    let start = own.entry.edge(ir).operands[position];

    // LLVM leaves the first test at the top of the loop, or moves it to the end of the trip before.
    let at_top =
        own.stays(ir, own.header).filter(|_| own.header != latch).and_then(|(top, stays)| {
            let begins = stays
                .comparison(ir)
                .filter(|test| test.lhs == counter && !own.defines(ir, test.rhs))?;
            leaves_room(ir, begins, goes_round).then_some((top, stays, begins))
        });
    let is_implied = |literal: &Literal| {
        literal.comparison(ir).is_some_and(|begins| {
            is_next(ir, begins.lhs, counter, &known)
                && leaves_room(ir, begins, goes_round)
                && (goes_round.relation == Relation::Less || starts_below(ir, start, begins))
        })
    };
    let needed: Vec<Literal> =
        known.iter().copied().filter(|literal| !is_implied(literal)).collect();
    let is_plain = own.counter(ir, counter).is_some();
    if is_plain && at_top.is_none() && needed.len() == known.len() {
        return None;
    }

    if let Some((top, stays, begins)) = at_top {
        let mut ahead = Math::before(ir, own.entry.0);
        let value = ahead.compare(begins.predicate(), start, begins.rhs);
        let condition = ahead.all(&[Literal { value, ..stays }])?;
        top.set_operand(ir, 0, condition);
    }
    let mut math = Math::before(ir, branch);
    let flag = match (goes_round.relation, goes_round.signed) {
        (Relation::Less, true) => llvm::NSW,
        (Relation::Less, false) => llvm::NUW,
        _ => 0,
    };
    let one = math.like(counter, 1);
    let mut edge = own.back.edge(math.ir());
    edge.operands[position] =
        math.make(llvm::ADD.with([counter, one]).attr("overflowFlags", Attr::i32(flag)));
    let condition = match needed[..] {
        [Literal { value, holds }] if holds == stays.holds => value,
        _ => math.all(&needed).map(|all| if stays.holds { all } else { math.not(all) })?,
    };
    own.back.redirect(ir, edge);
    own.back.0.set_operand(ir, 0, condition);
    Some(())
}

/// Whether `value` is `counter + 1` where the `known` literals hold.
fn is_next(ir: &Ir, value: Value, counter: Value, known: &[Literal]) -> bool {
    let holds =
        |value, holds| Literal { value, holds }.parts(ir).iter().all(|it| known.contains(it));
    let chosen = operands_of(ir, value, &llvm::SELECT).and_then(|select| {
        [true, false]
            .into_iter()
            .find(|&side| holds(select[0], side))
            .map(|side| select[2 - usize::from(side)])
    });
    let Some(mut step) = Linear::of(ir, chosen.unwrap_or(value)) else { return false };
    let is_one = |(term, factor): (Value, i64)| {
        let bit = operands_of(ir, term, &llvm::ZEXT).map(|operands| operands[0]);
        factor == 1 && bit.is_some_and(|bit| bit.ty(ir).int_width() == Some(1) && holds(bit, true))
    };
    step.take(counter) == 1
        && match step.terms[..] {
            [] => step.constant == 1,
            [term] => step.constant == 0 && is_one(term),
            _ => false,
        }
}

/// Whether constants show that the first trip passes `begins`.
fn starts_below(ir: &Ir, start: Value, begins: Comparison) -> bool {
    let [start, limit] = [start, begins.rhs].map(|side| linear::constant(ir, side));
    start.zip(limit).is_some_and(|(start, limit)| start < limit && (begins.signed || start >= 0))
}

/// Whether a counter that passes both tests still passes `begins` once 1 is added to it.
fn leaves_room(ir: &Ir, begins: Comparison, goes_round: Comparison) -> bool {
    let is_short_of_it = match goes_round.relation {
        Relation::Less => goes_round.signed == begins.signed,
        relation => relation == Relation::Unequal,
    };
    let [limit, end] = [begins.rhs, goes_round.rhs].map(|side| linear::constant(ir, side));
    let is_same_end = match begins.relation {
        Relation::AtMost if begins.rhs == goes_round.rhs => true,
        Relation::AtMost => limit.is_some() && limit == end,
        Relation::Less => {
            limit.zip(end).is_some_and(|(limit, end)| end.checked_add(1) == Some(limit))
        }
        _ => false,
    };
    is_short_of_it && is_same_end
}

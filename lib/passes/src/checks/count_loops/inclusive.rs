//! Loops over `start..=end`, which compare their counter twice on each trip.
//!
//! A trip begins only if `counter <= end`. It adds 1, and goes round, only if `counter < end`. The
//! second test implies the next trip's first, so that one need only be asked of `start`.

use crate::checks::operands_of;
use crate::checks::support::conditions::{Comparison, Literal, Relation};
use crate::checks::support::linear::{self, Linear};
use crate::checks::support::math::Math;
use crate::checks::support::natural_loop::{Arc, NaturalLoop};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Ir, Op, Value};

pub(super) fn count(ir: &mut Ir, own: NaturalLoop) -> Option<()> {
    let (branch, stays) = own.stays(ir, own.back.0.block(ir)?)?;
    let known = stays.parts(ir);
    let range = known.iter().find_map(|&literal| Range::of(ir, own, literal, &known))?;
    // LLVM leaves the first test at the top of the loop, or moves it to the end of the trip before.
    let (at_top, needed) = (range.test_at_top(ir), range.needed(ir));
    let is_plain = own.counter(ir, range.counter()).is_some();
    if is_plain && at_top.is_none() && needed.len() == known.len() {
        return None;
    }

    if let Some((top, stays, begins)) = at_top {
        let mut ahead = Math::before(ir, own.entry.0);
        let value = ahead.compare(begins.predicate(), range.start, begins.rhs);
        let condition = ahead.all(&[Literal { value, ..stays }])?;
        top.set_operand(ir, 0, condition);
    }
    let mut math = Math::before(ir, branch);
    let mut edge = own.back.edge(math.ir());
    let position = range.counter().index(math.ir());
    edge.operands[position] = range.next(&mut math);
    let condition = match needed[..] {
        [Literal { value, holds }] if holds == stays.holds => value,
        _ => math.all(&needed).map(|all| if stays.holds { all } else { math.not(all) })?,
    };
    own.back.redirect(ir, edge);
    branch.set_operand(ir, 0, condition);
    Some(())
}

/// A loop whose counter grows by 1 whenever it goes round.
struct Range<'a> {
    own: NaturalLoop<'a>,
    start: Value,
    /// All that holds when the loop goes round.
    known: &'a [Literal],
    /// The one of those that compares the counter with its end.
    literal: Literal,
    goes_round: Comparison,
}

impl<'a> Range<'a> {
    fn of(ir: &Ir, own: NaturalLoop<'a>, literal: Literal, known: &'a [Literal]) -> Option<Self> {
        let goes_round = literal.comparison(ir)?;
        let counter = goes_round.lhs;
        let input = |arc: Arc| arc.edge(ir).operands[counter.index(ir)];
        let is_fit = counter.argument_of() == Some(own.header)
            && !counter.ty(ir).is_pointer()
            && !own.defines(ir, goes_round.rhs)
            && is_next(ir, input(own.back), counter, known);
        is_fit.then(|| Self { own, start: input(own.entry), known, literal, goes_round })
    }

    fn counter(&self) -> Value {
        self.goes_round.lhs
    }

    /// The header's branch and what it needs to stay, if only the first trip can fail that.
    fn test_at_top(&self, ir: &Ir) -> Option<(Op, Literal, Comparison)> {
        let (top, stays) = self.own.stays(ir, self.own.header)?;
        let begins = stays.comparison(ir)?;
        let is_fit = top != self.own.back.0
            && begins.lhs == self.counter()
            && !self.own.defines(ir, begins.rhs)
            && leaves_room(ir, begins, self.goes_round);
        is_fit.then_some((top, stays, begins))
    }

    /// The known literals, without a test of the next trip that the others imply.
    fn needed(&self, ir: &Ir) -> Vec<Literal> {
        let is_implied = |literal: &Literal| {
            literal.comparison(ir).is_some_and(|begins| {
                is_next(ir, begins.lhs, self.counter(), self.known)
                    && leaves_room(ir, begins, self.goes_round)
                    && (self.goes_round.relation == Relation::Less
                        || starts_below(ir, self.start, begins))
            })
        };
        // Any other literal after such a test may be poison where it fails.
        let is_last = |at: usize| self.known[at + 1..].iter().all(|&later| later == self.literal);
        let all = self.known.iter().enumerate();
        all.filter(|&(at, literal)| !(is_last(at) && is_implied(literal))).map(|it| *it.1).collect()
    }

    /// `counter + 1`, for the way round alone.
    fn next(&self, math: &mut Math) -> Value {
        let flag = match (self.goes_round.relation, self.goes_round.signed) {
            (Relation::Less, true) => llvm::NSW,
            (Relation::Less, false) => llvm::NUW,
            _ => 0,
        };
        let one = math.like(self.counter(), 1);
        math.make(llvm::ADD.with([self.counter(), one]).attr("overflowFlags", Attr::i32(flag)))
    }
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
        // Without a sign, -1 is the greatest value, and 0 is not above it.
        Relation::Less => limit.zip(end).is_some_and(|(limit, end)| {
            end.checked_add(1) == Some(limit) && (begins.signed || limit != 0)
        }),
        _ => false,
    };
    is_short_of_it && is_same_end
}

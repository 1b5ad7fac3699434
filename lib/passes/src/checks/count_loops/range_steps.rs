//! `step_by` on a range, which divides to count its trips.
//!
//! A 64-bit division is a long subroutine on a GPU. Trip `t + 1` of `ceil(len / step)` exists just
//! when `t * step < len - step`, so the loop compares its own index instead, in 32 bits where that
//! is proved to fit.

use crate::checks::operands_of;
use crate::checks::support::conditions::{Facts, Literal, Relation};
use crate::checks::support::greatest::Greatest;
use crate::checks::support::induction::{Control, Counter};
use crate::checks::support::linear::{self, Linear};
use crate::checks::support::math::Math;
use crate::checks::support::natural_loop::NaturalLoop;
use oxide_dialects::llvm;
use oxide_ir::{Attr, Ir, Type, Value};

/// Makes the loop compare its index, and gives the number of trips that it counted before.
pub(super) fn count(ir: &mut Ir, own: NaturalLoop, facts: &Facts) -> Option<Quotient> {
    let control =
        own.control(ir).filter(|control| control.branch.operand(ir, 0) == control.literal.value)?;
    let quotient = Quotient::of(ir, trips(ir, own, &control, facts)?)?;
    let (step, range) = (Linear::of(ir, quotient.step)?, quotient.range(ir));
    let mut counters =
        own.header.arguments(ir).into_iter().filter_map(|value| own.counter(ir, value));
    let own_index = range.and_then(|(start, end)| {
        let is_index = |counter: &Counter| counter.start == start && counter.step == step;
        Some((counters.find(is_index)?.value, end))
    });
    let mut ahead = Math::before(ir, own.entry.0);
    let (start, end) = match own_index.zip(range) {
        Some((_, range)) => range,
        None => (ahead.like(quotient.len, 0), quotient.len),
    };
    let (mut greatest, wide) = (Greatest::default(), end.ty(ahead.ir()));
    let mut parts = [start, end, quotient.step];
    let narrows = wide == Type::i64()
        && parts.iter().all(|&part| greatest.of(ahead.ir(), part) <= u32::MAX.into());
    if narrows {
        parts = parts.map(|part| ahead.cast(&llvm::TRUNC, part, Type::i32()));
    }
    let [start, end, step] = parts;
    let limit = ahead.saturating_sub(end, step);

    // The loop goes on only with a value below the end, so the addition does not wrap.
    let index = own.header.add_argument(ir, start.ty(ir));
    let next = llvm::ADD.with([index, step]).attr("overflowFlags", Attr::i32(llvm::NUW));
    let next = Math::before(ir, own.back.0).make(next);
    own.entry.pass(ir, start);
    own.back.pass(ir, next);
    if let Some((old, _)) = own_index {
        let mut top = Math::before(ir, own.header.first(ir)?);
        let new = if narrows { top.cast(&llvm::ZEXT, index, wide) } else { index };
        old.replace_uses(ir, new);
    }
    let predicate = if control.literal.holds { "ult" } else { "uge" };
    let more = Math::before(ir, control.branch).compare(predicate, index, limit);
    control.branch.set_operand(ir, 0, more);
    Some(quotient)
}

/// `value` is `ceil(len / step)`.
#[derive(Clone, Copy)]
pub(super) struct Quotient {
    value: Value,
    len: Value,
    step: Value,
}

impl Quotient {
    /// Finds `len / step`, plus 1 if there is a remainder.
    fn of(ir: &Ir, value: Value) -> Option<Self> {
        let (floor, rounds_up) = match operands_of(ir, value, &llvm::SELECT) {
            Some(select) => {
                let gap = Linear::of(ir, select[1])?.plus(-1, &Linear::of(ir, select[2])?);
                let holds = Some(gap.as_constant()?).filter(|gap| gap.unsigned_abs() == 1)? == 1;
                (select[1 + usize::from(holds)], Literal { value: select[0], holds })
            }
            None => {
                let sum = operands_of(ir, value, &llvm::ADD)?;
                let extended = |side: usize| operands_of(ir, sum[side], &llvm::ZEXT);
                let side = (0..2).find(|&side| extended(side).is_some())?;
                (sum[1 - side], Literal::new(extended(side)?[0]))
            }
        };
        let division = operands_of(ir, floor, &llvm::UDIV)?;
        let test = rounds_up.comparison(ir).filter(|test| test.relation == Relation::Unequal)?;
        (linear::constant(ir, test.rhs) == Some(0)
            && operands_of(ir, test.lhs, &llvm::UREM)? == division)
            .then(|| Self { value, len: division[0], step: division[1] })
    }

    /// The `start` and `end` for which `len` is `end - start`, or 0 where that is negative.
    fn range(self, ir: &Ir) -> Option<(Value, Value)> {
        if let Some(operands) = operands_of(ir, self.len, &llvm::USUB_SAT) {
            return Some((operands[1], operands[0]));
        }
        let select = operands_of(ir, self.len, &llvm::SELECT)?;
        let holds = linear::constant(ir, select[2]) == Some(0);
        let (length, otherwise) =
            if holds { (select[1], select[2]) } else { (select[2], select[1]) };
        let order = Literal { value: select[0], holds }.comparison(ir)?;
        let [end, start] = operands_of(ir, length, &llvm::SUB)?[..] else { return None };
        // LLVM compares extended values as they were.
        let is = |wide: Value, own: Value| {
            wide == own || operands_of(ir, wide, &llvm::ZEXT).is_some_and(|narrow| narrow[0] == own)
        };
        let is_fit = linear::constant(ir, otherwise) == Some(0)
            && !order.signed
            && [Relation::Less, Relation::AtMost].contains(&order.relation)
            && is(start, order.lhs)
            && is(end, order.rhs);
        is_fit.then_some((start, end))
    }

    /// The quotient is 0 just when the range is empty.
    pub(super) fn replace_zero_tests(self, ir: &mut Ir) {
        let range = self.range(ir);
        for test in self.value.users(ir) {
            let is_zero_test =
                test.is(ir, &llvm::ICMP) && linear::constant(ir, test.operand(ir, 1)) == Some(0);
            let predicate = match test.case(ir, "predicate").filter(|_| is_zero_test) {
                Some("eq") => "uge",
                Some("ne") => "ult",
                _ => continue,
            };
            let (start, end) = range.unwrap_or((test.operand(ir, 1), self.len));
            let new = Math::before(ir, test).compare(predicate, start, end);
            test.replace(ir, &[new]);
        }
    }
}

/// The value `n` if the control holds `n - 1` times, and `n` is not 0.
fn trips(ir: &Ir, own: NaturalLoop, control: &Control, facts: &Facts) -> Option<Value> {
    let gap = control.limit.clone().plus(-1, &control.first(ir)?);
    let mut trips = gap.times(if control.goes_down { -1 } else { 1 });
    trips.add_constant(1);
    let comparison = control.literal.comparison(ir)?;
    let candidates = [control.counter.start, comparison.lhs, comparison.rhs];
    let value =
        candidates.into_iter().find(|&value| Linear::of(ir, value).as_ref() == Some(&trips))?;
    let is_not_zero = facts.is_not_zero(ir, own.nest.number(own.header)?, value);
    let counts_from_one = || control.first(ir).and_then(|first| first.as_constant()) == Some(1);
    let meets_limit = match control.relation {
        Relation::Unequal => true,
        Relation::Less => !control.signed && !control.goes_down && counts_from_one(),
        _ => false,
    };
    let is_fit = is_not_zero && meets_limit && control.stride().as_constant() == Some(1);
    (is_fit && !own.defines(ir, value)).then_some(value)
}

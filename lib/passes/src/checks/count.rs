//! `count-loops`: makes `step_by` and `skip` loops plain counted ones.
//!
//! On a range, `step_by` divides to count its trips, and a 64-bit division is a long subroutine on
//! a GPU. Trip `t + 1` of `ceil(len / step)` exists just when `t * step < len - step`, so the loop
//! compares its own index instead, in 32 bits where that is proved to fit. On a slice, `step_by` works out on every trip how many elements are
//! left, and the loop compares its pointer instead.

use super::conditions::{Facts, Literal, Relation};
use super::exact::Greatest;
use super::induction::{Control, Counter};
use super::linear::{self, Linear};
use super::math::Math;
use super::natural_loop::{NaturalLoop, Nest};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Ir, Op, OpDef, Type, Value};

pub(crate) static PASS: Pass = Pass::function(
    "count-loops",
    "Makes `step_by` and `skip` loops compare a counter, with no division.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let nest = Nest::new(ir, function);
    let facts = Facts::new(ir, &nest.dominators);
    let (mut counted, mut quotients) = (0, Vec::new());
    for id in 0..nest.loops.all().len() {
        let Some(own) = NaturalLoop::new(ir, &nest, id) else { continue };
        let quotient = compare_the_index(ir, own, &facts);
        counted += usize::from(quotient.is_some() || compare_the_pointer(ir, own).is_some());
        quotients.extend(quotient);
    }
    // Last, since the facts rest on these tests.
    quotients.into_iter().for_each(|quotient| quotient.replace_zero_tests(ir));
    context.count("loops counted", counted);
    Ok(Preserved::Cfg.if_changed(counted > 0))
}

/// `value` is `ceil(len / step)`.
#[derive(Clone, Copy)]
struct Quotient {
    value: Value,
    len: Value,
    step: Value,
}

fn operands_of(ir: &Ir, value: Value, def: &OpDef) -> Option<oxide_ir::Values> {
    value.op().filter(|op| op.is(ir, def)).map(|op| op.operands(ir))
}

impl Quotient {
    /// Finds `len / step`, plus 1 if there is a remainder.
    fn of(ir: &Ir, value: Value) -> Option<Self> {
        let (floor, rounds_up) = match operands_of(ir, value, &llvm::SELECT) {
            Some(select) => {
                let gap = Linear::of(ir, select[1])?.plus(-1, &Linear::of(ir, select[2])?);
                let holds = Some(gap.as_constant()?).filter(|gap| gap.abs_diff(0) == 1)? == 1;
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
    fn replace_zero_tests(self, ir: &mut Ir) {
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
    let is_not_zero = facts.at(own.nest.number(own.header)?, value).iter().any(|fact| {
        fact.literal.comparison(ir).is_some_and(|known| {
            known.relation == Relation::Unequal && linear::constant(ir, known.rhs) == Some(0)
        })
    });
    let counts_from_one = || control.first(ir).and_then(|first| first.as_constant()) == Some(1);
    let meets_limit = match control.relation {
        Relation::Unequal => true,
        Relation::Less => !control.signed && !control.goes_down && counts_from_one(),
        _ => false,
    };
    let is_fit = is_not_zero && meets_limit && control.stride().as_constant() == Some(1);
    (is_fit && !own.defines(ir, value)).then_some(value)
}

fn compare_the_index(ir: &mut Ir, own: NaturalLoop, facts: &Facts) -> Option<Quotient> {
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

/// Finds an exit unless `skipped < (end - pointer) / size`, where neither the subtraction nor the
/// division loses anything, and makes that `pointer < end - skipped * size`.
fn compare_the_pointer(ir: &mut Ir, own: NaturalLoop) -> Option<()> {
    let branch = own.header.last(ir).filter(|end| end.is(ir, &llvm::COND_BR))?;
    let exit = (0..2).find(|&side| !own.holds(branch.successor(ir, side)))?;
    let literal = *Literal::of_edge(ir, branch, 1 - exit).parts(ir).first()?;
    let more = literal.comparison(ir)?;
    let division = more.rhs.op().filter(|op| op.attr(ir, "isExact").is_some());
    let size = match division.map(|op| (op.name(ir), linear::constant(ir, op.operand(ir, 1)))) {
        None => 1,
        Some(("llvm.lshr", Some(shift @ 0..32))) => 1 << shift,
        Some(("llvm.udiv", Some(size @ 1..))) => size,
        Some(_) => return None,
    };
    let left = division.map_or(more.rhs, |op| op.operand(ir, 0)).op()?;
    let flags = left.attr(ir, "overflowFlags").and_then(Attr::as_i64)? as i32;
    let [end, pointer] = operands_of(ir, left.result(ir, 0), &llvm::SUB)?[..] else { return None };
    let is_fit = (more.relation, more.signed) == (Relation::Less, false)
        && flags & llvm::NUW != 0
        && own.defines(ir, pointer)
        && own.defines(ir, literal.value)
        && !own.defines(ir, end)
        && !own.defines(ir, more.lhs);
    let test = literal.value.op().filter(|_| is_fit)?;
    let mut ahead = Math::before(ir, own.entry.0);
    let size = ahead.like(end, size);
    let skipped = ahead.saturating_mul(more.lhs, size);
    let limit = ahead.saturating_sub(end, skipped);
    test.set_operands(ir, &[pointer, limit]);
    let predicate = if literal.holds { "ult" } else { "uge" };
    let predicate = llvm::ICMP.prop("predicate")?.kind.attr_of_case(predicate)?;
    test.set_attrs(ir, [("predicate", predicate)].into_iter().collect());
    Some(())
}

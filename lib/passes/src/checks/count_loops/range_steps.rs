//! `step_by` on a range, which divides to find its trip count.
//!
//! ```text
//!   %n = ceil((%end - %start) / %step)          %limit = usub.sat %end, %step
//! ^loop(%i, %left):                       =>  ^loop(%i):
//!   cond_br (%left - 1 != 0), ^loop(…)          cond_br (%i < %limit), ^loop(%i + %step)
//! ```
//!
//! A 64-bit division is a long subroutine on a GPU. The rewrite is sound if a branch above the loop
//! shows that `%n` is not 0: another iteration then follows exactly when `%i + %step < %end` in
//! exact arithmetic. The new counter has 32 bits if `%start`, `%end` and `%step` are proved to fit.

use crate::checks::support::conditions::{Facts, Literal, Relation};
use crate::checks::support::index_builder::IndexBuilder;
use crate::checks::support::induction::{ExitTest, InductionVar};
use crate::checks::support::linear::LinearExpr;
use crate::checks::support::natural_loop::NaturalLoop;
use crate::checks::support::ops::{constant, operands_of};
use crate::checks::support::upper_bounds::UpperBounds;
use oxide_dialects::llvm;
use oxide_ir::{Attr, Ir, Type, Value};

/// Rewrites the exit test, and returns the division that it no longer needs.
pub(super) fn rewrite(
    ir: &mut Ir,
    loop_: NaturalLoop,
    facts: &Facts,
    bounds: &UpperBounds,
) -> Option<CeilDiv> {
    let exit = loop_.exit_test(ir).filter(|exit| exit.is_whole_condition(ir))?;
    let division = CeilDiv::of(ir, trip_count(ir, loop_, &exit, facts)?)?;
    let (step, range) = (LinearExpr::of(ir, division.step)?, division.range(ir));
    // The loop's own index becomes the counter. If there is none, a new one runs from 0 to `len`.
    let arguments = loop_.header.arguments(ir);
    let mut ivs = arguments.into_iter().filter_map(|value| loop_.induction_var(ir, value));
    let old_index = range.and_then(|(start, _)| {
        Some(ivs.find(|iv: &InductionVar| iv.start == start && iv.step == step)?.value)
    });
    let range = range.filter(|_| old_index.is_some());
    let ty = division.len.ty(ir);
    let inputs = range.map_or([division.len; 2], Into::into).into_iter().chain([division.step]);
    let narrows = ty == Type::i64() && { inputs }.all(|input| bounds.fits_u32(ir, input));

    let mut b = IndexBuilder::before(ir, loop_.entry.branch);
    let (start, end) = range.unwrap_or_else(|| (b.int(ty, 0), division.len));
    let [start, end, step] = [start, end, division.step]
        .map(|input| if narrows { b.trunc(input, Type::i32()) } else { input });
    let limit = b.saturating_sub(end, step);

    // The back edge is taken only if the sum is below `end`, so it does not wrap there.
    let index = loop_.header.add_argument(ir, start.ty(ir));
    let next = llvm::ADD.with([index, step]).attr("overflowFlags", Attr::i32(llvm::NUW));
    let next = IndexBuilder::before(ir, loop_.back_edge.branch).create(next);
    loop_.entry.push_operand(ir, start);
    loop_.back_edge.push_operand(ir, next);
    if let Some(old_index) = old_index {
        let mut b = IndexBuilder::before(ir, loop_.header.first(ir)?);
        let replacement = if narrows { b.zext(index, ty) } else { index };
        old_index.replace_uses(ir, replacement);
    }
    let predicate = if exit.literal.is_positive { "ult" } else { "uge" };
    let condition = IndexBuilder::before(ir, exit.branch).icmp(predicate, index, limit);
    exit.branch.set_operand(ir, 0, condition);
    Some(division)
}

/// A `value` that is `ceil(len / step)`.
#[derive(Clone, Copy)]
pub(super) struct CeilDiv {
    value: Value,
    len: Value,
    step: Value,
}

impl CeilDiv {
    /// Matches `len / step`, plus 1 if `len % step != 0`, whether by a select or by an addition.
    fn of(ir: &Ir, value: Value) -> Option<Self> {
        let (floor, rounds_up) = match operands_of(ir, value, &llvm::SELECT) {
            Some(select) => {
                let gap = LinearExpr::difference(ir, select[1], select[2])?.as_constant();
                let is_positive = gap.filter(|gap| gap.unsigned_abs() == 1)? == 1;
                (select[1 + usize::from(is_positive)], Literal { value: select[0], is_positive })
            }
            None => {
                let sum = operands_of(ir, value, &llvm::ADD)?;
                let extended = |side: usize| operands_of(ir, sum[side], &llvm::ZEXT);
                let side = (0..2).find(|&side| extended(side).is_some())?;
                (sum[1 - side], Literal::new(extended(side)?[0]))
            }
        };
        let division = operands_of(ir, floor, &llvm::UDIV)?;
        let test = rounds_up.comparison(ir).filter(|test| test.relation == Relation::Ne)?;
        (constant(ir, test.rhs) == Some(0) && operands_of(ir, test.lhs, &llvm::UREM)? == division)
            .then(|| Self { value, len: division[0], step: division[1] })
    }

    /// The `start` and `end` for which `len` is the saturating difference `end - start`.
    fn range(self, ir: &Ir) -> Option<(Value, Value)> {
        if let Some(operands) = operands_of(ir, self.len, &llvm::USUB_SAT) {
            return Some((operands[1], operands[0]));
        }
        let select = operands_of(ir, self.len, &llvm::SELECT)?;
        let is_positive = constant(ir, select[2]) == Some(0);
        let (difference, otherwise) =
            if is_positive { (select[1], select[2]) } else { (select[2], select[1]) };
        let test = Literal { value: select[0], is_positive }.comparison(ir)?;
        let [end, start] = operands_of(ir, difference, &llvm::SUB)?[..] else { return None };
        // LLVM compares two extended values in their narrow type.
        let is_same = |wide: Value, compared: Value| {
            wide == compared
                || operands_of(ir, wide, &llvm::ZEXT).is_some_and(|it| it[0] == compared)
        };
        let matches = constant(ir, otherwise) == Some(0)
            && !test.signed
            && [Relation::Lt, Relation::Le].contains(&test.relation)
            && is_same(start, test.lhs)
            && is_same(end, test.rhs);
        matches.then_some((start, end))
    }

    /// Replaces `value == 0` with a test for an empty range, which leaves the division unused.
    pub(super) fn replace_zero_tests(self, ir: &mut Ir) {
        let range = self.range(ir);
        for test in self.value.users(ir) {
            let is_zero_test =
                test.is(ir, &llvm::ICMP) && constant(ir, test.operand(ir, 1)) == Some(0);
            let predicate = match test.case(ir, "predicate").filter(|_| is_zero_test) {
                Some("eq") => "uge",
                Some("ne") => "ult",
                _ => continue,
            };
            let (start, end) = range.unwrap_or((test.operand(ir, 1), self.len));
            let replacement = IndexBuilder::before(ir, test).icmp(predicate, start, end);
            test.replace(ir, &[replacement]);
        }
    }
}

/// The loop's trip count, if that is an existing value which is known not to be 0.
fn trip_count(ir: &Ir, loop_: NaturalLoop, exit: &ExitTest, facts: &Facts) -> Option<Value> {
    let first = exit.first_value(ir)?;
    let mut count = exit.limit.minus(&first).times(if exit.is_decreasing { -1 } else { 1 });
    count.add_constant(1);
    let comparison = exit.literal.comparison(ir)?;
    let candidates = [exit.iv.start, comparison.lhs, comparison.rhs];
    let value =
        candidates.into_iter().find(|&it| LinearExpr::of(ir, it).as_ref() == Some(&count))?;
    let reaches_limit = match exit.relation {
        Relation::Ne => true,
        Relation::Lt => !exit.signed && !exit.is_decreasing && first.as_constant() == Some(1),
        _ => false,
    };
    let matches = reaches_limit
        && exit.stride().as_constant() == Some(1)
        && !loop_.defines(ir, value)
        && facts.is_nonzero(ir, loop_.info.number(loop_.header)?, value);
    matches.then_some(value)
}

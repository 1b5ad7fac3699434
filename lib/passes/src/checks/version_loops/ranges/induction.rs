//! The range of an induction variable, from how far its loop's exit test lets it move.

use super::RangeExpander;
use super::interval::Interval;
use crate::checks::support::conditions::Relation;
use crate::checks::support::induction::ExitTest;
use crate::checks::support::natural_loop::NaturalLoop;
use crate::checks::support::ops::is_any_of;
use oxide_dialects::llvm;
use oxide_ir::Value;
use std::cmp::Ordering;

/// How far an exit test lets its tested value move from the first iteration on.
struct ExitDistance {
    /// Whether the test can hold in the first iteration.
    can_repeat: Value,
    /// The distance to the last tested value for which it holds.
    distance: Value,
    stride: Value,
    /// Whether the tested value could step over the limit and wrap, so that nothing is known.
    may_wrap: Value,
    /// Whether `distance` is measured from the far end of the start's interval, and so includes it.
    includes_start_span: bool,
}

impl RangeExpander<'_> {
    /// The range of an argument of the loop's header.
    pub(super) fn of_header_argument(
        &mut self,
        loop_: NaturalLoop,
        value: Value,
    ) -> Option<Interval> {
        let (ir, info) = (self.b.ir(), loop_.info);
        let Some(iv) = loop_.induction_var(ir, value) else {
            return self.of_quotient(loop_, value);
        };
        let exit =
            self.exit_tests.entry(loop_.id).or_insert_with(|| loop_.exit_test(ir)).clone()?;
        let exiting_block = info.number(exit.branch.block(ir)?)?;
        // Below the exit test, the variable never has the value with which the test fails.
        let is_below_test = self.block != exiting_block
            && info.dominators.dominates(exiting_block, self.block)
            && info.loops.contains(loop_.id, self.block);

        let is_decreasing = iv.step.looks_negative();
        let step_size = iv.step.times(if is_decreasing { -1 } else { 1 });
        let start = self.of(iv.start)?;
        let step = self.of_expr(&step_size)?.as_point(&self.b)?;
        let tested = self.exit_distance(&exit)?;
        let b = &mut self.b;
        // This variable moves `step` for each `stride` of the tested value.
        let distance = match exit.stride().ratio_to(&step_size) {
            Some(ratio) if ratio == 1 || step_size.as_constant().is_none() => {
                let ratio = b.int_like(step, ratio);
                let exact_stride = b.saturating_mul(step, ratio);
                // The ratio holds only modulo the type's size if the stride's product wrapped.
                let has_wrapped = b.icmp("ne", exact_stride, tested.stride);
                let distance = b.safe_udiv(tested.distance, ratio);
                b.select_int(has_wrapped, -1, distance)
            }
            _ => {
                let steps = b.safe_udiv(tested.distance, tested.stride);
                let ty = step.ty(b.ir());
                let steps = match ty.int_width().cmp(&steps.ty(b.ir()).int_width()) {
                    Ordering::Less => Interval::up_to(b, steps).truncate(b, ty).span,
                    Ordering::Equal => steps,
                    Ordering::Greater => b.zext(steps, ty),
                };
                b.saturating_mul(steps, step)
            }
        };
        let distance = if is_below_test { distance } else { b.saturating_add(distance, step) };
        let exits_at_once = b.not(tested.can_repeat);
        let distance = b.select_int(exits_at_once, 0, distance);
        let span = match tested.includes_start_span && exit.iv.value == value {
            true => b.umax(start.span, distance),
            false => b.saturating_add(start.span, distance),
        };
        let span = b.select_int(tested.may_wrap, -1, span);
        let descent = b.sub(span, start.span);
        Some(Interval {
            low: if is_decreasing { b.sub(start.low, descent) } else { start.low },
            span,
        })
    }

    /// A value that each iteration divides, such as the stride of a tree reduction, never grows.
    fn of_quotient(&mut self, loop_: NaturalLoop, value: Value) -> Option<Interval> {
        let ir = self.b.ir();
        let next = loop_.back_edge.operand_for(ir, value).op()?;
        if !is_any_of(ir, next, &[&llvm::LSHR, &llvm::UDIV]) || next.operand(ir, 0) != value {
            return None;
        }
        let max = self.of(loop_.entry.operand_for(ir, value))?.unsigned_max(&mut self.b);
        Some(Interval::up_to(&mut self.b, max))
    }

    fn exit_distance(&mut self, exit: &ExitTest) -> Option<ExitDistance> {
        let start = self.of(exit.iv.start)?;
        let offset = self.of_expr(&exit.offset)?;
        let limit = self.of_expr(&exit.limit)?;
        let stride = self.of_expr(&exit.stride())?.as_point(&self.b)?;
        let b = &mut self.b;
        let first = start.scale(b, exit.sign).add(b, offset);
        let (is_first_exact, is_limit_exact) =
            (first.as_point(b).is_some(), limit.as_point(b).is_some());
        let includes_start_span = offset.as_point(b).is_some()
            && exit.iv.step.looks_negative() == (exit.is_decreasing == (exit.sign == 1));
        // From here on the tested value rises, and comparisons are unsigned.
        let (first, limit) =
            (first.min_max(b, exit.order_mask()), limit.min_max(b, exit.order_mask()));

        let (can_repeat, last) = match exit.relation {
            Relation::Le => (b.icmp("ule", first.min, limit.max), limit.max),
            Relation::Ne if is_first_exact && is_limit_exact => {
                // The loop ends only if the stride divides the gap.
                let gap = b.sub(limit.min, first.min);
                let steps = b.safe_udiv(gap, stride);
                let rounded_gap = b.mul(steps, stride);
                return Some(ExitDistance {
                    can_repeat: b.icmp("ne", first.min, limit.min),
                    distance: b.sub(gap, stride),
                    stride,
                    may_wrap: b.icmp("ne", rounded_gap, gap),
                    includes_start_span,
                });
            }
            _ => (b.icmp("ult", first.min, limit.max), b.add_int(limit.max, -1)),
        };
        let after_last = b.add(last, stride);
        let last_step_wraps = b.icmp("ule", after_last, last);
        let mut may_wrap = b.select(can_repeat, last_step_wraps, first.wraps);
        may_wrap = b.or(may_wrap, first.wraps);
        if exit.relation == Relation::Ne {
            // `!=` acts as `<` only with a stride of 1, from a start that is not above the limit.
            let may_miss_limit = if b.is_int(stride, 1) {
                b.icmp("ugt", first.max, limit.min)
            } else {
                b.bool(true)
            };
            may_wrap = b.or(may_wrap, may_miss_limit);
        }
        let mut distance = b.sub(last, first.min);
        // Rounding down to a multiple of the stride is tighter, and cheap if that is a constant.
        if is_first_exact && exit.stride().as_constant().is_some() {
            let steps = b.safe_udiv(distance, stride);
            distance = b.mul(steps, stride);
        }
        Some(ExitDistance { can_repeat, distance, stride, may_wrap, includes_start_span })
    }
}

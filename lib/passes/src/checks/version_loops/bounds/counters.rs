//! The interval of a loop's counter, from how far the loop's control lets it travel.

use super::Bounds;
use super::interval::Interval;
use crate::checks::support::conditions::Relation;
use crate::checks::support::greatest::shrinks;
use crate::checks::support::induction::Control;
use crate::checks::support::natural_loop::NaturalLoop;
use oxide_dialects::llvm;
use oxide_ir::{Type, Value};

/// What a control allows, counted from its first comparison.
struct Travel {
    /// Whether it can hold at all.
    holds: Value,
    /// How far the compared value gets while it holds.
    reach: Value,
    stride: Value,
    /// Whether the compared value could step over its limit, so that nothing is known.
    is_unbounded: Value,
    /// Whether `reach` already counts from the first of several starts.
    covers_start: bool,
}

impl Bounds<'_> {
    pub(super) fn of_counter(&mut self, own: NaturalLoop, value: Value) -> Option<Interval> {
        let (ir, nest) = (self.math.ir(), own.nest);
        let Some(counter) = own.counter(ir, value) else { return self.of_shrinking(own, value) };
        let control = self.controls.entry(own.id).or_insert_with(|| own.control(ir)).clone()?;
        let control_block = nest.number(control.branch.block(ir)?)?;
        // After the control, the counter has not yet made the step that ends the loop.
        let is_after_control = self.place != control_block
            && nest.dominators.dominates(control_block, self.place)
            && nest.loops.contains(own.id, self.place);

        let goes_down = counter.step.looks_negative();
        let size = counter.step.times(if goes_down { -1 } else { 1 });
        let start = self.of(counter.start)?;
        let step = self.of_sum(&size)?.exact(&self.math)?;
        let travel = self.travel(&control)?;
        let math = &mut self.math;
        let reach = match control.stride().ratio_to(&size) {
            // A stride that wrapped in its making is not this multiple of the step.
            Some(ratio) if ratio == 1 || size.as_constant().is_none() => {
                let ratio = math.like(step, ratio);
                let whole = math.saturating_mul(step, ratio);
                let has_wrapped = math.compare("ne", whole, travel.stride);
                let reach = math.divide(travel.reach, ratio);
                math.select_constant(has_wrapped, -1, reach)
            }
            _ => {
                let trips = math.divide(travel.reach, travel.stride);
                let trips = Interval::up_to(math, trips);
                let ty = step.ty(math.ir());
                let trips = match ty.int_width().cmp(&travel.reach.ty(math.ir()).int_width()) {
                    std::cmp::Ordering::Less => trips.truncate(math, ty).span,
                    std::cmp::Ordering::Equal => trips.span,
                    std::cmp::Ordering::Greater => math.cast(&llvm::ZEXT, trips.span, ty),
                };
                math.saturating_mul(trips, step)
            }
        };
        let reach = if is_after_control { reach } else { math.saturating_add(reach, step) };
        let fails = math.not(travel.holds);
        let reach = math.select_constant(fails, 0, reach);
        let span = match travel.covers_start && control.counter.value == value {
            true => math.max(start.span, reach),
            false => math.saturating_add(start.span, reach),
        };
        let span = math.select_constant(travel.is_unbounded, -1, span);
        let below = math.sub(span, start.span);
        Some(Interval { low: if goes_down { math.sub(start.low, below) } else { start.low }, span })
    }

    /// A value that each trip divides, as a tree reduction does its stride.
    fn of_shrinking(&mut self, own: NaturalLoop, value: Value) -> Option<Interval> {
        let ir = self.math.ir();
        let [start, next] = [own.entry, own.back].map(|arc| arc.edge(ir).operands[value.index(ir)]);
        let start = self.of(Some(start).filter(|_| shrinks(ir, value, next))?)?;
        let greatest = start.ends(&mut self.math, 0).greatest;
        Some(Interval::up_to(&mut self.math, greatest))
    }

    fn travel(&mut self, control: &Control) -> Option<Travel> {
        let start = self.of(control.counter.start)?;
        let offset = self.of_sum(&control.offset)?;
        let limit = self.of_sum(&control.limit)?;
        let stride = self.of_sum(&control.stride())?.exact(&self.math)?;
        let math = &mut self.math;
        let first = start.scale(math, control.sign).add(math, offset);
        let is_exact = first.exact(math).is_some();
        let covers_start = offset.exact(math).is_some()
            && control.counter.step.looks_negative() == (control.goes_down == (control.sign == 1));
        let (has_one_limit, flipped) = (limit.exact(math).is_some(), control.flipped_bits());
        let (first, limit) = (first.ends(math, flipped), limit.ends(math, flipped));

        let (holds, last) = match control.relation {
            Relation::AtMost => (math.compare("ule", first.least, limit.greatest), limit.greatest),
            Relation::Unequal if is_exact && has_one_limit => {
                let distance = math.sub(limit.least, first.least);
                let trips = math.divide(distance, stride);
                let whole = math.mul(trips, stride);
                return Some(Travel {
                    holds: math.compare("ne", first.least, limit.least),
                    reach: math.sub(distance, stride),
                    stride,
                    is_unbounded: math.compare("ne", whole, distance),
                    covers_start,
                });
            }
            _ => {
                (math.compare("ult", first.least, limit.greatest), math.offset(limit.greatest, -1))
            }
        };
        let beyond = math.add(last, stride);
        let steps_over = math.compare("ule", beyond, last);
        let mut is_unbounded = math.select(holds, steps_over, first.wraps);
        is_unbounded = math.or(is_unbounded, first.wraps);
        if control.relation == Relation::Unequal {
            let starts_beyond = match math.is(stride, 1) {
                true => math.compare("ugt", first.greatest, limit.least),
                false => math.int(Type::i1(), 1),
            };
            is_unbounded = math.or(is_unbounded, starts_beyond);
        }
        let mut reach = math.sub(last, first.least);
        // With a constant stride, the last value costs no division at run time.
        if is_exact && control.stride().as_constant().is_some() {
            let trips = math.divide(reach, stride);
            reach = math.mul(trips, stride);
        }
        Some(Travel { holds, reach, stride, is_unbounded, covers_start })
    }
}

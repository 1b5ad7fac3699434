//! The test of whether a loop's counter is far enough from its limit for several more trips.

use super::MOST_COPIES;
use crate::checks::support::conditions::Relation;
use crate::checks::support::induction::Control;
use crate::checks::support::math::Math;
use oxide_ir::Value;

/// The parts of a control that are the same on every trip.
pub(super) struct Room {
    flipped: Value,
    offset: Value,
    /// Flipped, as are the compared values.
    limit: Value,
    stride: Value,
    /// Whether the stride is small enough for all its multiples here not to wrap.
    pub is_sound: Value,
}

impl Room {
    pub(super) fn new(math: &mut Math, control: &Control) -> Self {
        let limit = math.sum(&control.limit);
        let flipped = math.like(limit, control.flipped_bits());
        let (offset, stride) = (math.sum(&control.offset), math.sum(&control.stride()));
        let longest = math.like(limit, 1 << (control.limit.width - MOST_COPIES.ilog2()));
        let is_sound = math.compare("ult", stride, longest);
        Self { flipped, offset, limit: math.xor(limit, flipped), stride, is_sound }
    }

    /// What [`Room::test`] compares with, to hold `trips` times.
    pub(super) fn threshold(&self, math: &mut Math, control: &Control, trips: usize) -> Value {
        let steps = math.like(self.stride, trips as i64 - 1);
        let distance = math.mul(self.stride, steps);
        match control.relation {
            Relation::Unequal => distance,
            // For `AtMost`, this leaves one value's trips to the other loop.
            _ => math.saturating_sub(self.limit, distance),
        }
    }

    pub(super) fn test(
        &self,
        math: &mut Math,
        control: &Control,
        counter: Value,
        threshold: Value,
    ) -> Value {
        let counter = math.integer(counter);
        let compared = match control.sign {
            1 => math.add(counter, self.offset),
            _ => math.sub(self.offset, counter),
        };
        let compared = math.xor(compared, self.flipped);
        if control.relation != Relation::Unequal {
            return math.compare("ult", compared, threshold);
        }
        let left = math.sub(self.limit, compared);
        math.compare("ugt", left, threshold)
    }
}

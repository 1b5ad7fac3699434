//! Interval arithmetic whose bounds are SSA values, computed when the kernel runs.
//!
//! An interval may wrap around, so it serves signed and unsigned values alike. If its span overflows,
//! that saturates, and the interval covers every value.
//!
//! An *order mask* selects how values are compared: they are xored with it and compared as unsigned.
//! It is 0 for the unsigned order, the sign bit for the signed one, or the complement of either for
//! the reverse.

use crate::checks::support::index_builder::IndexBuilder;
use oxide_ir::{Type, Value};

/// The values from `low` to `low + span`, in wrapping arithmetic.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub low: Value,
    pub span: Value,
}

/// An interval's least and greatest value in some order, both xored with that order's mask.
#[derive(Clone, Copy)]
pub(super) struct MinMax {
    pub min: Value,
    pub max: Value,
    /// Whether the interval wraps in that order. `min` and `max` are then those of the type.
    pub wraps: Value,
}

/// A method of the builder that takes two values.
type BinaryOp<'a> = fn(&mut IndexBuilder<'a>, Value, Value) -> Value;

/// The order mask for an integer of up to 64 bits.
pub(super) fn order_mask(ty: Type, signed: bool) -> i64 {
    i64::from(signed) << (ty.int_width().unwrap_or(64) - 1)
}

impl Interval {
    pub(super) fn point(b: &mut IndexBuilder, value: Value) -> Self {
        Self { low: value, span: b.int_like(value, 0) }
    }

    pub(super) fn up_to(b: &mut IndexBuilder, max: Value) -> Self {
        Self { low: b.int_like(max, 0), span: max }
    }

    /// The inverse of [`Self::min_max`]. If `max` is below `min`, the value is never computed, and
    /// any interval is right.
    pub(super) fn between(b: &mut IndexBuilder, min: Value, max: Value, order: i64) -> Self {
        Self { low: b.xor_int(min, order), span: b.saturating_sub(max, min) }
    }

    /// The only value, if the interval is known at compile time to hold just one.
    pub(super) fn as_point(self, b: &IndexBuilder) -> Option<Value> {
        b.is_int(self.span, 0).then_some(self.low)
    }

    pub(super) fn min_max(self, b: &mut IndexBuilder, order: i64) -> MinMax {
        let is_reversed = order & 1 == 1;
        let first = if is_reversed { b.add(self.low, self.span) } else { self.low };
        let min = b.xor_int(first, order);
        let max = b.saturating_add(min, self.span);
        let sum = b.add(min, self.span);
        let wraps = if b.is_int(min, 0) { b.bool(false) } else { b.icmp("ult", sum, min) };
        MinMax { min: b.select_int(wraps, 0, min), max, wraps }
    }

    pub(super) fn unsigned_max(self, b: &mut IndexBuilder) -> Value {
        self.min_max(b, 0).max
    }

    pub(super) fn add(self, b: &mut IndexBuilder, other: Self) -> Self {
        Self { low: b.add(self.low, other.low), span: b.saturating_add(self.span, other.span) }
    }

    pub(super) fn negate(self, b: &mut IndexBuilder) -> Self {
        let (zero, high) = (b.int_like(self.low, 0), b.add(self.low, self.span));
        Self { low: b.sub(zero, high), span: self.span }
    }

    pub(super) fn scale(self, b: &mut IndexBuilder, factor: i64) -> Self {
        let this = if factor < 0 { self.negate(b) } else { self };
        let factor = b.int_like(self.low, factor.wrapping_abs());
        let factor = Self::point(b, factor);
        this.mul(b, factor)
    }

    /// With lows `x` and `y` and spans `s` and `t`, the product is `xy` plus at most `xt + ys + st`.
    pub(super) fn mul(self, b: &mut IndexBuilder, other: Self) -> Self {
        let products = [(self.low, other.span), (other.low, self.span), (self.span, other.span)];
        let [xt, ys, st] = products.map(|(lhs, rhs)| b.saturating_mul(lhs, rhs));
        let span = b.saturating_add(xt, ys);
        Self { low: b.mul(self.low, other.low), span: b.saturating_add(span, st) }
    }

    pub(super) fn extend(self, b: &mut IndexBuilder, ty: Type, signed: bool) -> Self {
        let order = order_mask(self.low.ty(b.ir()), signed);
        let ends = self.min_max(b, order);
        let low = b.xor_int(ends.min, order);
        let span = b.select_int(ends.wraps, -1, self.span);
        Self { low: b.extend(low, ty, signed), span: b.zext(span, ty) }
    }

    pub(super) fn truncate(self, b: &mut IndexBuilder, ty: Type) -> Self {
        let full = b.int_like(self.span, (u64::MAX >> (64 - ty.int_width().unwrap_or(64))) as i64);
        let span = b.umin(self.span, full);
        Self { low: b.trunc(self.low, ty), span: b.trunc(span, ty) }
    }

    /// Combines the minima of two intervals by one operation, and their maxima by another.
    pub(super) fn combine<'a>(
        self,
        b: &mut IndexBuilder<'a>,
        other: Self,
        order: i64,
        [of_minima, of_maxima]: [BinaryOp<'a>; 2],
    ) -> Self {
        let (lhs, rhs) = (self.min_max(b, order), other.min_max(b, order));
        let min = of_minima(b, lhs.min, rhs.min);
        let max = of_maxima(b, lhs.max, rhs.max);
        Self::between(b, min, max, order)
    }
}

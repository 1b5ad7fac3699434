//! Arithmetic on intervals whose ends are computed at run time.
//!
//! An interval may wrap around, so it serves signed and unsigned values alike. Whatever overflows
//! makes it cover every value, and so no result rests on an assumption.

use crate::checks::support::math::Math;
use oxide_dialects::llvm;
use oxide_ir::{Type, Value};

/// The values from `low` to `low + span`, in wrapping arithmetic.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub low: Value,
    pub span: Value,
}

/// An interval's least and greatest value, in an order that is unsigned after flipping some bits.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub least: Value,
    pub greatest: Value,
    /// Whether the interval wraps in that order, and so the ends are those of the type.
    pub wraps: Value,
}

/// The bits to flip for the signed or unsigned order.
pub(super) fn order(ty: Type, signed: bool) -> i64 {
    i64::from(signed) << (ty.int_width().unwrap_or(64) - 1)
}

impl Interval {
    pub(super) fn exactly(math: &mut Math, value: Value) -> Self {
        Self { low: value, span: math.like(value, 0) }
    }

    pub(super) fn up_to(math: &mut Math, greatest: Value) -> Self {
        Self { low: math.like(greatest, 0), span: greatest }
    }

    /// From `least` to `greatest`, which have the bits of `order` flipped. If that is empty, the
    /// code in question does not run, and any interval will do.
    pub(super) fn between(math: &mut Math, least: Value, greatest: Value, order: i64) -> Self {
        let flipped = math.like(least, order);
        Self { low: math.xor(least, flipped), span: math.saturating_sub(greatest, least) }
    }

    pub(super) fn exact(self, math: &Math) -> Option<Value> {
        math.is(self.span, 0).then_some(self.low)
    }

    /// `flipped` is none, the sign bit, or the complement of either, which reverses the order.
    pub(super) fn ends(self, math: &mut Math, flipped: i64) -> Ends {
        let first = if flipped & 1 == 1 { math.add(self.low, self.span) } else { self.low };
        let flipped = math.like(first, flipped);
        let least = math.xor(first, flipped);
        let greatest = math.saturating_add(least, self.span);
        let sum = math.add(least, self.span);
        let wraps = match math.is(least, 0) {
            true => math.int(Type::i1(), 0),
            false => math.compare("ult", sum, least),
        };
        Ends { least: math.select_constant(wraps, 0, least), greatest, wraps }
    }

    pub(super) fn add(self, math: &mut Math, other: Self) -> Self {
        Self {
            low: math.add(self.low, other.low),
            span: math.saturating_add(self.span, other.span),
        }
    }

    pub(super) fn negate(self, math: &mut Math) -> Self {
        let (zero, high) = (math.like(self.low, 0), math.add(self.low, self.span));
        Self { low: math.sub(zero, high), span: self.span }
    }

    pub(super) fn scale(self, math: &mut Math, factor: i64) -> Self {
        let this = if factor < 0 { self.negate(math) } else { self };
        let factor = math.like(self.low, factor.wrapping_abs());
        let factor = Self::exactly(math, factor);
        this.mul(math, factor)
    }

    /// `(a + s)(b + t)` is `ab`, and at most `at + bs + st` more.
    pub(super) fn mul(self, math: &mut Math, other: Self) -> Self {
        let products = [(self.low, other.span), (other.low, self.span), (self.span, other.span)];
        let [at, bs, st] = products.map(|(lhs, rhs)| math.saturating_mul(lhs, rhs));
        let span = math.saturating_add(at, bs);
        Self { low: math.mul(self.low, other.low), span: math.saturating_add(span, st) }
    }

    pub(super) fn extend(self, math: &mut Math, ty: Type, signed: bool) -> Self {
        let order = order(self.low.ty(math.ir()), signed);
        let ends = self.ends(math, order);
        let flipped = math.like(self.low, order);
        let low = math.xor(ends.least, flipped);
        let span = math.select_constant(ends.wraps, -1, self.span);
        let cast = if signed { &llvm::SEXT } else { &llvm::ZEXT };
        Self { low: math.cast(cast, low, ty), span: math.cast(&llvm::ZEXT, span, ty) }
    }

    pub(super) fn truncate(self, math: &mut Math, ty: Type) -> Self {
        let widest = math.like(self.span, (u64::MAX >> (64 - ty.int_width().unwrap_or(64))) as i64);
        let span = math.min(self.span, widest);
        Self { low: math.cast(&llvm::TRUNC, self.low, ty), span: math.cast(&llvm::TRUNC, span, ty) }
    }

    /// Joins the least ends of two intervals by one function, and the greatest by another.
    pub(super) fn combine<'a>(
        self,
        math: &mut Math<'a>,
        other: Self,
        order: i64,
        [least, greatest]: [fn(&mut Math<'a>, Value, Value) -> Value; 2],
    ) -> Self {
        let (own, other) = (self.ends(math, order), other.ends(math, order));
        let least = least(math, own.least, other.least);
        let greatest = greatest(math, own.greatest, other.greatest);
        Self::between(math, least, greatest, order)
    }
}

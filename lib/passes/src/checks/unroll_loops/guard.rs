//! The test of whether a loop's exit test will hold for several more iterations.

use super::MAX_UNROLL_FACTOR;
use crate::checks::support::conditions::Relation;
use crate::checks::support::index_builder::IndexBuilder;
use crate::checks::support::induction::ExitTest;
use oxide_ir::Value;

/// The loop-invariant operands of the exit test: limit, stride and offset.
pub(super) struct UnrollGuard<'a> {
    exit: &'a ExitTest,
    order_mask: Value,
    offset: Value,
    /// Xored with `order_mask`, as each tested value is.
    limit: Value,
    stride: Value,
    /// Whether the stride is small enough to multiply by any unroll factor without wrapping.
    pub is_stride_small: Value,
}

impl<'a> UnrollGuard<'a> {
    /// `b` builds in the preheader.
    pub(super) fn new(b: &mut IndexBuilder, exit: &'a ExitTest) -> Self {
        let limit = b.expand(&exit.limit);
        let order_mask = b.int_like(limit, exit.order_mask());
        let (offset, stride) = (b.expand(&exit.offset), b.expand(&exit.stride()));
        let stride_end = b.int_like(limit, 1 << (exit.limit.width - MAX_UNROLL_FACTOR.ilog2()));
        let is_stride_small = b.icmp("ult", stride, stride_end);
        Self { exit, order_mask, offset, limit: b.xor(limit, order_mask), stride, is_stride_small }
    }

    /// The loop-invariant operand of [`Self::test`] for this many `iterations`.
    pub(super) fn threshold(&self, b: &mut IndexBuilder, iterations: usize) -> Value {
        let steps = b.int_like(self.stride, iterations as i64 - 1);
        let distance = b.mul(self.stride, steps);
        match self.exit.relation {
            Relation::Ne => distance,
            // `<=` is treated as `<`, which only leaves a few more iterations to the remainder loop.
            _ => b.saturating_sub(self.limit, distance),
        }
    }

    /// Whether the exit test holds for the induction variable `iv`, and for as many of its next
    /// values as `threshold` was made for.
    pub(super) fn test(&self, b: &mut IndexBuilder, iv: Value, threshold: Value) -> Value {
        let iv = b.ptr_to_int(iv);
        let tested =
            if self.exit.sign == 1 { b.add(iv, self.offset) } else { b.sub(self.offset, iv) };
        let tested = b.xor(tested, self.order_mask);
        if self.exit.relation != Relation::Ne {
            return b.icmp("ult", tested, threshold);
        }
        let remaining = b.sub(self.limit, tested);
        b.icmp("ugt", remaining, threshold)
    }
}

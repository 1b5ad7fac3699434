//! Checks in 32 bits an index that was extended from 32, against a length of any size.
//!
//! ```text
//!   icmp ult (zext %i), %len    =>    or (icmp ult %i, low(%len)), (icmp ne high(%len), 0)
//! ```
//!
//! The terms that depend on the length alone are shared among checks, and hoisted out of loops.

use crate::checks::support::check::Check;
use crate::checks::support::conditions::{ExtendedIndexTest, Literal};
use crate::checks::support::index_builder::IndexBuilder;
use crate::checks::support::natural_loop::LoopInfo;
use crate::checks::support::upper_bounds::UpperBounds;
use oxide_ir::{Ir, Type, Value};
use rustc_hash::FxHashMap;

/// It takes this many checks against one length, or one in a loop, to repay splitting that length.
const MIN_CHECKS_PER_LEN: usize = 3;

/// Returns the number of comparisons narrowed.
pub(super) fn narrow(ir: &mut Ir, info: &LoopInfo, is_cold: &[bool]) -> usize {
    let (mut tests, mut weights) = (Vec::new(), FxHashMap::<Value, usize>::default());
    for (number, &block) in info.cfg().blocks().iter().enumerate() {
        let loop_ = info.loops.innermost(number);
        let check = Check::at_end_of(ir, block).filter(|_| !loop_.is_some_and(|id| is_cold[id]));
        let conjuncts = check.map(|check| check.condition.conjuncts(ir)).unwrap_or_default();
        for test in conjuncts.into_iter().filter_map(|it| ExtendedIndexTest::of(ir, it)) {
            let len_block = test.len.block(ir).and_then(|block| info.number(block));
            let is_invariant =
                loop_.zip(len_block).is_some_and(|(id, at)| !info.loops.contains(id, at));
            *weights.entry(test.len).or_default() +=
                if is_invariant { MIN_CHECKS_PER_LEN } else { 1 };
            tests.push(test);
        }
    }
    tests.retain(|test| weights[&test.len] >= MIN_CHECKS_PER_LEN);
    if tests.is_empty() {
        return 0;
    }
    let bounds = UpperBounds::new(ir, info.cfg());
    tests.retain(|test| !bounds.fits_u32(ir, test.len));
    for test in &tests {
        let Some(icmp) = test.literal.value.op() else { continue };
        let mut b = IndexBuilder::before(ir, icmp);
        let value = build_narrow_test(&mut b, test, &bounds);
        let replacement = b.literal(Literal { value, ..test.literal });
        test.literal.value.replace_uses(ir, replacement);
    }
    tests.len()
}

fn build_narrow_test(
    b: &mut IndexBuilder,
    test: &ExtendedIndexTest,
    bounds: &UpperBounds,
) -> Value {
    let is_i32 = test.index.ty(b.ir()) == Type::i32();
    let index = if is_i32 { test.index } else { b.extend(test.index, Type::i32(), test.is_sext) };
    let low_len = b.low_half(test.len);
    // Whether the length is its low half, extended in the same way as the index.
    let len_fits = if test.is_sext {
        let extended = b.extend(low_len, Type::i64(), true);
        b.icmp("eq", extended, test.len)
    } else {
        b.checked_low_half(test.len).1
    };
    if test.is_sext || bounds.of(b.ir(), test.index) <= i32::MAX as u64 {
        // A length that does not fit is above every index below 2^31, and below every negative one.
        let sign_bit = b.int_like(low_len, i32::MIN.into());
        let limit = b.select(len_fits, low_len, sign_bit);
        return b.icmp("ult", index, limit);
    }
    let (is_below, is_long) = (b.icmp("ult", index, low_len), b.not(len_fits));
    b.or(is_below, is_long)
}

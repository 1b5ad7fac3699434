//! Checks of an index that was extended from 32 bits, made in 32 whatever the length is.

use crate::checks::Check;
use crate::checks::support::conditions::ExtendedBelow;
use crate::checks::support::greatest::Greatest;
use crate::checks::support::math::Math;
use crate::checks::support::natural_loop::Nest;
use oxide_dialects::llvm;
use oxide_ir::{Ir, Type, Value};
use rustc_hash::FxHashMap;

/// Outside loops, it takes this many checks against one length to repay narrowing that length.
const FEWEST_CHECKS: usize = 3;

/// Gives the number of comparisons narrowed.
pub(super) fn narrow(ir: &mut Ir, nest: &Nest, is_cold: &[bool]) -> usize {
    let (mut found, mut against) = (Vec::new(), FxHashMap::<Value, usize>::default());
    for (number, &block) in nest.dominators.cfg().blocks().iter().enumerate() {
        let around = nest.loops.innermost(number);
        let check = Check::ending(ir, block).filter(|_| !around.is_some_and(|id| is_cold[id]));
        let parts = check.map(|check| check.passes.parts(ir)).unwrap_or_default();
        let is_wide =
            |below: &ExtendedBelow| Greatest::default().of(ir, below.len) > u32::MAX.into();
        for below in
            parts.into_iter().filter_map(|literal| ExtendedBelow::of(ir, literal)).filter(is_wide)
        {
            let home = below.len.block(ir).and_then(|home| nest.number(home));
            let repeats = around.zip(home).is_some_and(|(id, home)| !nest.loops.contains(id, home));
            *against.entry(below.len).or_default() += if repeats { FEWEST_CHECKS } else { 1 };
            found.push(below);
        }
    }
    found.retain(|below| against[&below.len] >= FEWEST_CHECKS);
    for below in &found {
        let Some(comparison) = below.literal.value.op() else { continue };
        let mut math = Math::before(ir, comparison);
        let value = narrowed(&mut math, below);
        let same = if below.literal.holds { value } else { math.not(value) };
        below.literal.value.replace_uses(ir, same);
    }
    found.len()
}

/// The same test, as one 32-bit comparison with values that depend on the length alone.
fn narrowed(math: &mut Math, below: &ExtendedBelow) -> Value {
    let (len, extend) = (below.len, if below.is_signed { &llvm::SEXT } else { &llvm::ZEXT });
    let is_whole = below.index.ty(math.ir()) == Type::i32();
    let index = if is_whole { below.index } else { math.cast(extend, below.index, Type::i32()) };
    let low = math.low_half(len);
    let fits = if below.is_signed {
        let again = math.cast(extend, low, Type::i64());
        math.compare("eq", again, len)
    } else {
        math.halves(len).1
    };
    let is_small = Greatest::default().of(math.ir(), below.index) <= i32::MAX as u128;
    if below.is_signed || is_small {
        // Any other length is above the indices that are not negative, and below the rest.
        let all = math.like(low, i32::MIN.into());
        let limit = math.select(fits, low, all);
        return math.compare("ult", index, limit);
    }
    let (is_below, is_long) = (math.compare("ult", index, low), math.not(fits));
    math.or(is_below, is_long)
}

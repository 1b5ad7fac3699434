//! Compares in 32 bits two 64-bit values that are both proved to fit.
//!
//! ```text
//!   icmp ult %i, %n : i64    =>    icmp ult (trunc %i), (trunc %n) : i32
//! ```

use crate::checks::support::check::Check;
use crate::checks::support::conditions::Literal;
use crate::checks::support::index_builder::IndexBuilder;
use crate::checks::support::natural_loop::{LoopInfo, NaturalLoop};
use crate::checks::support::ops::{constant, defined_by};
use crate::checks::support::upper_bounds::UpperBounds;
use oxide_dialects::llvm;
use oxide_ir::{Ir, Op, Type, Value};

/// Narrows the comparisons of checks outside loops, and of all branches in a function without loops or
/// a loop without an exit test. Returns their number.
pub(super) fn narrow_all(ir: &mut Ir, function: Op) -> usize {
    let info = LoopInfo::new(ir, function);
    let bounds = UpperBounds::new(ir, info.cfg());
    // LLVM must still be able to compute the trip count of a counted loop.
    let is_counted =
        |id| NaturalLoop::new(ir, &info, id).is_none_or(|it| it.exit_test(ir).is_some());
    let is_counted: Vec<bool> = (0..info.loops.all().len()).map(is_counted).collect();
    let mut narrowed = 0;
    for (number, &block) in info.cfg().blocks().iter().enumerate() {
        let check = Check::at_end_of(ir, block);
        let is_wanted = (info.loops.innermost(number))
            .map_or(check.is_some() || is_counted.is_empty(), |id| !is_counted[id]);
        let Some(branch) = block.last(ir).filter(|end| is_wanted && end.is(ir, &llvm::COND_BR))
        else {
            continue;
        };
        let side = check.map_or(0, |check| check.success);
        for literal in Literal::of_edge(ir, branch, side).conjuncts(ir) {
            narrowed += usize::from(narrow(ir, literal, &bounds).is_some());
        }
    }
    narrowed
}

fn narrow(ir: &mut Ir, literal: Literal, bounds: &UpperBounds) -> Option<()> {
    let (icmp, test) = (literal.value.op()?, literal.comparison(ir)?);
    let sides = icmp.operands(ir);
    let fits = !test.signed
        && test.lhs.ty(ir) == Type::i64()
        && sides.iter().all(|&side| bounds.fits_u32(ir, side));
    // LLVM narrows a comparison of extensions itself, and folds one that always holds.
    let is_extended =
        |&side: &Value| constant(ir, side).is_some() || defined_by(ir, side, &llvm::ZEXT).is_some();
    let always_holds =
        constant(ir, test.rhs).is_some() && bounds.of(ir, test.lhs) < bounds.of(ir, test.rhs);
    if !fits || always_holds || sides.iter().all(is_extended) {
        return None;
    }
    for (index, side) in sides.into_iter().enumerate() {
        let low = IndexBuilder::before(ir, icmp).low_half(side);
        icmp.set_operand(ir, index, low);
    }
    // `samesign` need not hold of the low halves.
    icmp.remove_attr(ir, llvm::FLAGS);
    Some(())
}

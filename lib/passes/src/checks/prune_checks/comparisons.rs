//! Comparisons of two 64-bit values that both fit in 32 bits, made in 32.

use crate::checks::Check;
use crate::checks::support::conditions::Literal;
use crate::checks::support::greatest::Greatest;
use crate::checks::support::linear;
use crate::checks::support::math::Math;
use crate::checks::support::natural_loop::{NaturalLoop, Nest};
use oxide_dialects::llvm;
use oxide_ir::{Ir, Op, Type, Value};

/// Narrows those of checks outside loops, and of any branch in a loop that is not counted. Gives
/// their number.
pub(super) fn narrow_all(ir: &mut Ir, function: Op, greatest: &mut Greatest) -> usize {
    let nest = Nest::new(ir, function);
    // LLVM must still see the comparisons that count a loop's trips.
    let is_counted =
        |id| NaturalLoop::new(ir, &nest, id).is_none_or(|own| own.control(ir).is_some());
    let is_counted: Vec<bool> = (0..nest.loops.all().len()).map(is_counted).collect();
    let mut narrowed = 0;
    for (number, &block) in nest.dominators.cfg().blocks().iter().enumerate() {
        let check = Check::ending(ir, block);
        let is_wanted = nest.loops.innermost(number).map_or(check.is_some(), |id| !is_counted[id]);
        let Some(branch) = block.last(ir).filter(|end| is_wanted && end.is(ir, &llvm::COND_BR))
        else {
            continue;
        };
        let onward = check.map_or(0, |check| check.onward);
        for literal in Literal::of_edge(ir, branch, onward).parts(ir) {
            narrowed += usize::from(narrow(ir, literal, greatest).is_some());
        }
    }
    narrowed
}

fn narrow(ir: &mut Ir, literal: Literal, greatest: &mut Greatest) -> Option<()> {
    let (op, test) = (literal.value.op()?, literal.comparison(ir)?);
    let sides = op.operands(ir);
    let is_narrow = |&side: &Value| {
        linear::constant(ir, side).is_some() || side.op().is_some_and(|op| op.is(ir, &llvm::ZEXT))
    };
    let [lhs, rhs] = [test.lhs, test.rhs].map(|side| greatest.of(ir, side));
    let is_fit = !test.signed && test.lhs.ty(ir) == Type::i64() && lhs.max(rhs) <= u32::MAX.into();
    // LLVM narrows extensions itself, and folds an index that is always below a constant.
    let will_fold = linear::constant(ir, test.rhs).is_some() && lhs < rhs;
    if !is_fit || will_fold || sides.iter().all(is_narrow) {
        return None;
    }
    for (position, side) in sides.into_iter().enumerate() {
        let low = Math::before(ir, op).low_half(side);
        op.set_operand(ir, position, low);
    }
    op.remove_attr(ir, llvm::FLAGS);
    Some(())
}

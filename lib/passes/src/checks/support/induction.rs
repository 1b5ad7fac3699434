//! A loop's induction variables, and the exit test that compares one of them with a limit.

use super::check::Check;
use super::conditions::{Literal, Relation};
use super::linear::LinearExpr;
use super::natural_loop::NaturalLoop;
use oxide_dialects::llvm;
use oxide_ir::{Block, Ir, Op, Value};

/// An argument of the header to which each iteration adds a loop-invariant `step`. It may wrap.
#[derive(Clone)]
pub(crate) struct InductionVar {
    pub value: Value,
    pub start: Value,
    pub step: LinearExpr,
}

/// A comparison that each iteration makes, and that must hold for the loop to go on.
///
/// It compares `sign * iv + offset`, the *tested value*, with `limit`. Both `offset` and `limit` are
/// loop-invariant. In `for i in 0..n`, LLVM tests `i + 1 < n`: `sign` and `offset` are 1.
#[derive(Clone)]
pub(crate) struct ExitTest {
    pub branch: Op,
    pub literal: Literal,
    pub iv: InductionVar,
    /// 1 or -1.
    pub sign: i64,
    pub offset: LinearExpr,
    pub limit: LinearExpr,
    /// Never `Eq`, and `Ne` only with a constant stride.
    pub relation: Relation,
    pub signed: bool,
    /// Whether the tested value falls towards the limit, which is then the left side of `relation`.
    pub is_decreasing: bool,
}

impl ExitTest {
    /// How far the tested value moves towards the limit in each iteration.
    pub(crate) fn stride(&self) -> LinearExpr {
        self.iv.step.times(if self.is_decreasing { -self.sign } else { self.sign })
    }

    /// The tested value in the first iteration.
    pub(crate) fn first_value(&self, ir: &Ir) -> Option<LinearExpr> {
        Some(self.offset.clone().plus(self.sign, &LinearExpr::of(ir, self.iv.start)?))
    }

    /// The mask to xor both sides with, so that the test is unsigned and the tested value rises.
    pub(crate) fn order_mask(&self) -> i64 {
        let sign_bit = if self.signed { 1 << (self.limit.width - 1) } else { 0 };
        if self.is_decreasing { !sign_bit } else { sign_bit }
    }

    /// Whether the branch depends on this test and on nothing else.
    pub(crate) fn is_whole_condition(&self, ir: &Ir) -> bool {
        self.branch.operand(ir, 0) == self.literal.value
    }

    /// The trip count, give or take one, if it is a constant. For cost models only.
    pub(crate) fn constant_trip_count(&self, ir: &Ir) -> Option<u64> {
        let distance = self.limit.minus(&self.first_value(ir)?).as_constant()?;
        let stride = self.stride().as_constant()?;
        Some(distance.unsigned_abs().checked_div(stride.unsigned_abs())? + 1)
    }
}

impl NaturalLoop<'_> {
    /// `value` as an induction variable of this loop.
    pub(crate) fn induction_var(&self, ir: &Ir, value: Value) -> Option<InductionVar> {
        value.argument_of().filter(|&block| block == self.header)?;
        let mut step = LinearExpr::of(ir, self.back_edge.operand_for(ir, value))?;
        let is_affine = step.remove(value) == 1 && self.is_invariant(ir, &step);
        is_affine.then(|| InductionVar { value, start: self.entry.operand_for(ir, value), step })
    }

    pub(crate) fn constant_trip_count(&self, ir: &Ir) -> Option<u64> {
        self.exit_test(ir)?.constant_trip_count(ir)
    }

    /// The terminator of `block` if it can leave the loop, and the condition for staying.
    pub(crate) fn exiting_branch(&self, ir: &Ir, block: Block) -> Option<(Op, Literal)> {
        let branch = block.last(ir).filter(|end| end.is(ir, &llvm::COND_BR))?;
        let exit = (0..2).find(|&side| !self.contains(branch.successor(ir, side)))?;
        Some((branch, Literal::of_edge(ir, branch, 1 - exit)))
    }

    /// The last exit test that dominates the latch. A check never counts, since it may be removed.
    pub(crate) fn exit_test(&self, ir: &Ir) -> Option<ExitTest> {
        let info = self.info;
        let latch = info.number(self.latch(ir)?);
        let dominators = std::iter::successors(latch, |&block| info.dominators.parent(block));
        let candidates = (dominators.take_while(|&block| info.loops.contains(self.id, block)))
            .filter(|&block| info.loops.innermost(block) == Some(self.id))
            .map(|block| info.block(block));
        candidates.filter(|&block| Check::at_end_of(ir, block).is_none()).find_map(|block| {
            let (branch, stays) = self.exiting_branch(ir, block)?;
            stays.conjuncts(ir).into_iter().find_map(|it| self.as_exit_test(ir, branch, it))
        })
    }

    fn as_exit_test(&self, ir: &Ir, branch: Op, literal: Literal) -> Option<ExitTest> {
        let comparison = literal.comparison(ir)?;
        let (relation, signed) = (comparison.relation, comparison.signed);
        let (lhs, rhs) = (LinearExpr::of(ir, comparison.lhs)?, LinearExpr::of(ir, comparison.rhs)?);
        let is_limit_right = self.is_invariant(ir, &rhs);
        let (mut offset, limit) = if is_limit_right { (lhs, rhs) } else { (rhs, lhs) };
        let iv = offset.terms.iter().find_map(|term| self.induction_var(ir, term.0))?;
        let sign = offset.remove(iv.value);
        let step = iv.step.times(sign);
        let is_decreasing = match relation {
            Relation::Lt | Relation::Le => !is_limit_right,
            Relation::Ne => step.as_constant()? < 0,
            Relation::Eq => return None,
        };
        let matches = [1, -1].contains(&sign)
            && limit.width > 1
            && step.as_constant() != Some(0)
            && step.looks_negative() == is_decreasing
            && self.is_invariant(ir, &offset)
            && self.is_invariant(ir, &limit);
        matches.then_some(ExitTest {
            branch,
            literal,
            iv,
            sign,
            offset,
            limit,
            relation,
            signed,
            is_decreasing,
        })
    }

    fn is_invariant(&self, ir: &Ir, expr: &LinearExpr) -> bool {
        expr.terms.iter().all(|term| !self.defines(ir, term.0))
    }
}

//! A loop's counters, and the comparison of one of them that ends it.

use super::conditions::{Literal, Relation};
use super::linear::Linear;
use super::natural_loop::NaturalLoop;
use crate::checks::Check;
use oxide_dialects::llvm;
use oxide_ir::{Block, Ir, Op, Value};

/// An argument of the header that grows by the same amount on each trip, perhaps wrapping.
#[derive(Clone)]
pub(crate) struct Counter {
    pub value: Value,
    pub start: Value,
    pub step: Linear,
}

/// A comparison that every trip makes, and that must hold for the loop to go on: of
/// `sign * counter + offset`, which moves towards `limit`, with that.
#[derive(Clone)]
pub(crate) struct Control {
    pub branch: Op,
    pub literal: Literal,
    pub counter: Counter,
    pub sign: i64,
    pub offset: Linear,
    pub limit: Linear,
    /// Never `Equal`, and `Unequal` only with a constant stride. Where the compared value goes down,
    /// the limit is the lesser side.
    pub relation: Relation,
    pub signed: bool,
    pub goes_down: bool,
}

impl Control {
    /// How far the compared value moves on each trip.
    pub(crate) fn stride(&self) -> Linear {
        self.counter.step.times(if self.goes_down { -self.sign } else { self.sign })
    }

    /// The compared value on the first trip.
    pub(crate) fn first(&self, ir: &Ir) -> Option<Linear> {
        Some(self.offset.clone().plus(self.sign, &Linear::of(ir, self.counter.start)?))
    }

    /// The bits to flip in both sides, so that the comparison is unsigned and the value goes up.
    pub(crate) fn flipped_bits(&self) -> i64 {
        let sign_bit = if self.signed { 1 << (self.limit.width - 1) } else { 0 };
        if self.goes_down { !sign_bit } else { sign_bit }
    }

    /// About how many trips there are, if constants decide that.
    pub(crate) fn constant_trips(&self, ir: &Ir) -> Option<u64> {
        let distance = self.limit.clone().plus(-1, &self.first(ir)?).as_constant()?;
        distance
            .unsigned_abs()
            .checked_div(self.stride().as_constant()?.unsigned_abs())
            .map(|n| n + 1)
    }
}

impl NaturalLoop<'_> {
    pub(crate) fn is_invariant(&self, ir: &Ir, sum: &Linear) -> bool {
        sum.terms.iter().all(|term| !self.defines(ir, term.0))
    }

    pub(crate) fn counter(&self, ir: &Ir, value: Value) -> Option<Counter> {
        value.argument_of().filter(|&block| block == self.header)?;
        let index = value.index(ir);
        let mut step = Linear::of(ir, self.back.edge(ir).operands[index])?;
        (step.take(value) == 1 && self.is_invariant(ir, &step)).then(|| Counter {
            value,
            start: self.entry.edge(ir).operands[index],
            step,
        })
    }

    pub(crate) fn constant_trips(&self, ir: &Ir) -> Option<u64> {
        self.control(ir)?.constant_trips(ir)
    }

    /// The branch that ends `block`, if it can leave the loop, and what holds when it does not.
    pub(crate) fn stays(&self, ir: &Ir, block: Block) -> Option<(Op, Literal)> {
        let branch = block.last(ir).filter(|end| end.is(ir, &llvm::COND_BR))?;
        let exit = (0..2).find(|&side| !self.holds(branch.successor(ir, side)))?;
        Some((branch, Literal::of_edge(ir, branch, 1 - exit)))
    }

    /// The last control on the way round. A check is never one.
    pub(crate) fn control(&self, ir: &Ir) -> Option<Control> {
        let nest = self.nest;
        let latch = nest.number(self.back.0.block(ir)?);
        let above = std::iter::successors(latch, |&block| nest.dominators.parent(block));
        let own = (above.take_while(|&block| nest.loops.contains(self.id, block)))
            .filter(|&block| nest.loops.innermost(block) == Some(self.id));
        own.map(|block| nest.block(block)).find_map(|block| {
            let (branch, stays) = self.stays(ir, block)?;
            let mut parts =
                stays.parts(ir).into_iter().filter(|_| Check::ending(ir, block).is_none());
            parts.find_map(|literal| self.control_by(ir, branch, literal))
        })
    }

    fn control_by(&self, ir: &Ir, branch: Op, literal: Literal) -> Option<Control> {
        let comparison = literal.comparison(ir)?;
        let (lhs, rhs) = (Linear::of(ir, comparison.lhs)?, Linear::of(ir, comparison.rhs)?);
        let is_lesser = self.is_invariant(ir, &rhs);
        let (mut offset, limit) = if is_lesser { (lhs, rhs) } else { (rhs, lhs) };
        let counter = offset.terms.iter().find_map(|term| self.counter(ir, term.0))?;
        let sign = offset.take(counter.value);
        let step = counter.step.times(sign);
        let goes_down = match comparison.relation {
            Relation::Less | Relation::AtMost => !is_lesser,
            Relation::Unequal => step.as_constant()? < 0,
            Relation::Equal => return None,
        };
        let is_fit = [1, -1].contains(&sign)
            && limit.width > 1
            && step.as_constant() != Some(0)
            && step.looks_negative() == goes_down
            && self.is_invariant(ir, &offset)
            && self.is_invariant(ir, &limit);
        let (relation, signed) = (comparison.relation, comparison.signed);
        is_fit.then_some(Control {
            branch,
            literal,
            counter,
            sign,
            offset,
            limit,
            relation,
            signed,
            goes_down,
        })
    }
}

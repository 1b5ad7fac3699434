//! Emits code, in a loop's preheader, that computes the range of a value over all iterations.
//!
//! The ends of these ranges depend on the kernel's arguments, unlike those of
//! [`UpperBounds`](crate::checks::support::upper_bounds::UpperBounds), which are constants.
//!
//! | Value | Its range |
//! |---|---|
//! | defined above the loop | that one value |
//! | an induction variable | from its start to where [the exit test](induction) stops it |
//! | the result of an op | [interval arithmetic](interval) on its operands |
//!
//! Each range is then intersected with the branch conditions that dominate its use. For a uniform
//! guard, only uniform values are used directly, and a thread index ranges over the whole block.

mod induction;
mod interval;

use crate::checks::support::conditions::{Comparison, Facts, Literal, Relation};
use crate::checks::support::convergence::is_uniform;
use crate::checks::support::index_builder::IndexBuilder;
use crate::checks::support::induction::ExitTest;
use crate::checks::support::linear::LinearExpr;
use crate::checks::support::natural_loop::NaturalLoop;
use crate::checks::support::ops::{
    THREAD_AXES, WARP_SIZE, arithmetic, constant, defined_by, incoming_values, index_width,
    is_any_of,
};
use interval::{Interval, order_mask};
use oxide_dialects::interfaces::Arithmetic;
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Block, Ir, Op, Type, Value};
use rustc_hash::FxHashMap;

/// How many values one query visits.
const MAX_VISITS: usize = 200;
/// The most edges over which a block argument's range is joined.
const MAX_PREDECESSORS: usize = 4;

pub(super) struct RangeExpander<'a> {
    /// Builds in the preheader.
    pub b: IndexBuilder<'a>,
    loop_: NaturalLoop<'a>,
    facts: &'a Facts<'a>,
    must_be_uniform: bool,
    /// The exit test of each loop, by its id.
    exit_tests: FxHashMap<usize, Option<ExitTest>>,
    /// The number of the block that the current query is about.
    block: usize,
    /// The ranges in that block. A value that is being visited has `None`, which ends cycles.
    ranges: FxHashMap<Value, Option<Interval>>,
}

impl<'a> RangeExpander<'a> {
    /// `loop_` must have a preheader.
    pub(super) fn new(
        ir: &'a mut Ir,
        loop_: NaturalLoop<'a>,
        facts: &'a Facts<'a>,
        must_be_uniform: bool,
    ) -> Self {
        let b = IndexBuilder::before(ir, loop_.entry.branch).speculative(true);
        let (exit_tests, ranges) = Default::default();
        Self { b, loop_, facts, must_be_uniform, exit_tests, block: 0, ranges }
    }

    /// An `i1` that is true only if `literal` holds whenever the loop reaches the end of `block`.
    pub(super) fn always_holds(&mut self, block: Block, literal: Literal) -> Option<Value> {
        self.start_query(block)?;
        if self.is_available(literal.value) {
            let value = self.b.input(literal.value);
            return Some(self.b.literal(Literal { value, ..literal }));
        }
        let Comparison { relation, signed, lhs, rhs } = literal.comparison(self.b.ir())?;
        let (lesser, greater) = (self.of(lhs)?, self.of(rhs)?);
        let order = order_mask(lesser.low.ty(self.b.ir()), signed);
        let predicate = match relation {
            Relation::Lt => "ult",
            Relation::Le => "ule",
            Relation::Eq => return None,
            Relation::Ne => {
                let difference = greater.negate(&mut self.b).add(&mut self.b, lesser);
                let min = difference.min_max(&mut self.b, 0).min;
                let zero = self.b.int_like(min, 0);
                return Some(self.b.icmp("ne", min, zero));
            }
        };
        if lesser.as_point(&self.b).is_none() && greater.as_point(&self.b).is_none() {
            // Two values a fixed gap apart, such as a subslice's ends, keep their order unless adding
            // the gap wraps. It is enough to test that at the lesser one's maximum.
            let gap = LinearExpr::difference(self.b.ir(), rhs, lhs)?;
            let gap = self.of_expr(&gap)?.as_point(&self.b)?;
            let max = lesser.min_max(&mut self.b, order).max;
            let sum = self.b.add(max, gap);
            return Some(self.b.icmp(predicate, max, sum));
        }
        let max = lesser.min_max(&mut self.b, order).max;
        let min = greater.min_max(&mut self.b, order).min;
        Some(self.b.icmp(predicate, max, min))
    }

    /// An `i1` that is true only if an `llvm.add`, `llvm.mul` or `llvm.shl` in the loop never wraps.
    /// The op must have at most 32 bits, so that its exact range can be computed in 64.
    pub(super) fn never_wraps(&mut self, op: Op, signed: bool) -> Option<Value> {
        self.start_query(op.block(self.b.ir())?)?;
        let ty = op.result_type(self.b.ir(), 0);
        let width = ty.int_width().filter(|&width| width <= 32)?;
        let [lhs, rhs] = [0, 1].map(|index| {
            let operand = self.of(op.operand(self.b.ir(), index))?;
            Some(operand.extend(&mut self.b, Type::i64(), signed))
        });
        let exact = self.of_ring_op(op, lhs?, rhs?)?;
        let bias = self.b.int(Type::i64(), order_mask(ty, signed));
        let bias = Interval::point(&mut self.b, bias);
        let max = exact.add(&mut self.b, bias).unsigned_max(&mut self.b);
        let end = self.b.int_like(max, 1 << width);
        Some(self.b.icmp("ult", max, end))
    }

    fn start_query(&mut self, block: Block) -> Option<()> {
        self.ranges.clear();
        self.block = self.loop_.info.number(block)?;
        Some(())
    }

    /// Whether the guard may use `value` itself.
    fn is_available(&self, value: Value) -> bool {
        let (ir, info) = (self.b.ir(), self.loop_.info);
        let definition = value.block(ir).and_then(|block| info.number(block));
        let dominates_preheader = match definition.zip(info.number(self.loop_.header)) {
            Some((block, header)) => block != header && info.dominators.dominates(block, header),
            // A block without a number is an earlier loop's new exit block. Its values are found only
            // through their uses in or above this loop, so it dominates the loop.
            None => !self.must_be_uniform,
        };
        constant(ir, value).is_some()
            || (dominates_preheader && (!self.must_be_uniform || is_uniform(ir, value)))
    }

    fn of(&mut self, value: Value) -> Option<Interval> {
        index_width(value.ty(self.b.ir()))?;
        if self.is_available(value) {
            let value = self.b.input(value);
            return Some(Interval::point(&mut self.b, value));
        }
        if let Some(&known) = self.ranges.get(&value) {
            return known;
        }
        if self.ranges.len() >= MAX_VISITS {
            return None;
        }
        self.ranges.insert(value, None);
        let range = match value.op() {
            Some(op) => self.of_result(op),
            None => self.of_argument(value),
        };
        let range = self.intersect_with_facts(value, range);
        self.ranges.insert(value, range);
        range
    }

    fn of_expr(&mut self, expr: &LinearExpr) -> Option<Interval> {
        let constant = self.b.int(Type::int(expr.width), expr.constant);
        let constant = Interval::point(&mut self.b, constant);
        expr.terms.iter().try_fold(constant, |sum, &(value, coefficient)| {
            Some(self.of(value)?.scale(&mut self.b, coefficient).add(&mut self.b, sum))
        })
    }

    fn of_result(&mut self, op: Op) -> Option<Interval> {
        let ir = self.b.ir();
        let (operands, ty) = (op.operands(ir), op.result_type(ir, 0));
        if let Some(axis) = THREAD_AXES.iter().find(|axis| op.is(ir, axis.index)) {
            let size = self.b.create(axis.size.with([]));
            let last = self.b.add_int(size, -1);
            return Some(Interval::up_to(&mut self.b, last));
        }
        if op.is(ir, &nvvm::LANEID) {
            let last = self.b.int(ty, (WARP_SIZE - 1).into());
            return Some(Interval::up_to(&mut self.b, last));
        }
        if is_any_of(ir, op, &[&llvm::GETELEMENTPTR, &llvm::PTRTOINT]) {
            let expr = LinearExpr::of(ir, op.result(ir, 0))?;
            return self.of_expr(&expr);
        }
        match (arithmetic(ir, op)?, &operands[..]) {
            (_, &[source]) if op.is(ir, &llvm::TRUNC) => {
                Some(self.of(source)?.truncate(&mut self.b, ty))
            }
            (Arithmetic::ResizeU, &[source]) => {
                Some(self.of(source)?.extend(&mut self.b, ty, false))
            }
            (Arithmetic::ResizeS, &[source]) => {
                Some(self.of(source)?.extend(&mut self.b, ty, true))
            }
            (Arithmetic::Select, [_, arms @ ..]) => self.of_union(arms),
            (Arithmetic::Compare, _) => None,
            (operation, &[lhs, rhs]) => self.of_binary(op, operation, [lhs, rhs]),
            _ => None,
        }
    }

    fn of_binary(
        &mut self,
        op: Op,
        operation: Arithmetic,
        operands: [Value; 2],
    ) -> Option<Interval> {
        use Arithmetic::{And, DivU, MaxS, MaxU, MinS, MinU, RemU, ShrU, SubSatU};
        let [lhs, rhs] = operands.map(|operand| self.of(operand));
        let b = &mut self.b;
        match operation {
            MinU | MinS | MaxU | MaxS => {
                let order = order_mask(operands[0].ty(b.ir()), matches!(operation, MinS | MaxS));
                let choose = if let MinU | MinS = operation {
                    IndexBuilder::umin
                } else {
                    IndexBuilder::umax
                };
                let (lhs, rhs) = match (lhs, rhs) {
                    (Some(lhs), Some(rhs)) => (lhs, rhs),
                    // Only an unsigned minimum bounds an index of unknown range.
                    _ if operation == MinU => {
                        let all_ones = b.int_like(operands[0], -1);
                        (lhs.or(rhs)?, Interval::up_to(b, all_ones))
                    }
                    _ => return None,
                };
                Some(lhs.combine(b, rhs, order, [choose, choose]))
            }
            And => {
                let maxima = [lhs, rhs].map(|side| Some(side?.unsigned_max(b)));
                let max = maxima.into_iter().flatten().reduce(|lhs, rhs| b.umin(lhs, rhs))?;
                Some(Interval::up_to(b, max))
            }
            RemU => {
                let max_divisor = rhs?.unsigned_max(b);
                let max = b.add_int(max_divisor, -1);
                let max_dividend = lhs.map(|lhs| lhs.unsigned_max(b));
                let max = max_dividend.map_or(max, |dividend| b.umin(dividend, max));
                Some(Interval::up_to(b, max))
            }
            DivU | ShrU => {
                let divisor = if operation == DivU {
                    rhs?.as_point(b)?
                } else {
                    power_of_two(b, operands[1])?
                };
                let dividend = lhs?.min_max(b, 0);
                let [min, max] = [dividend.min, dividend.max].map(|end| b.safe_udiv(end, divisor));
                Some(Interval::between(b, min, max, 0))
            }
            SubSatU => {
                let subtrahend = rhs.filter(|rhs| rhs.as_point(b).is_some())?;
                Some(lhs?.combine(b, subtrahend, 0, [IndexBuilder::saturating_sub; 2]))
            }
            _ => self.of_ring_op(op, lhs?, rhs?),
        }
    }

    /// Sums and products, which mean the same for signed and unsigned values.
    fn of_ring_op(&mut self, op: Op, lhs: Interval, rhs: Interval) -> Option<Interval> {
        let b = &mut self.b;
        Some(match (arithmetic(b.ir(), op)?, constant(b.ir(), op.operand(b.ir(), 1))) {
            (Arithmetic::Add, _) => lhs.add(b, rhs),
            (Arithmetic::Sub, _) => rhs.negate(b).add(b, lhs),
            (Arithmetic::Xor, Some(-1)) => lhs.negate(b).add(b, rhs),
            (Arithmetic::Mul, Some(factor)) => lhs.scale(b, factor),
            (Arithmetic::Mul, _) => lhs.mul(b, rhs),
            (Arithmetic::Shl, Some(shift @ 0..63)) => lhs.scale(b, 1 << shift),
            _ => return None,
        })
    }

    fn of_argument(&mut self, value: Value) -> Option<Interval> {
        let (ir, info, block) = (self.b.ir(), self.loop_.info, value.argument_of()?);
        if let Some(id) = info.loop_with_header(block) {
            return self.of_header_argument(NaturalLoop::new(ir, info, id)?, value);
        }
        // Each input must come from the same iteration, or the facts about it might not be about it.
        let number = info.number(block)?;
        let is_same_iteration = |&from: &usize| {
            from < number && info.loops.innermost(from) == info.loops.innermost(number)
        };
        let predecessors = info.cfg().predecessors(number);
        if predecessors.len() > MAX_PREDECESSORS || !predecessors.iter().all(is_same_iteration) {
            return None;
        }
        self.of_union(&incoming_values(ir, value)?)
    }

    /// The hull of the ranges of `values`, if each is a single value or a minimum. Any other choice,
    /// such as `if i > 0 { i - 1 } else { 0 }`, probably keeps an index in bounds, and its hull would
    /// make the guard fail for no reason.
    fn of_union(&mut self, values: &[Value]) -> Option<Interval> {
        let ranges: Vec<Interval> =
            values.iter().map(|&value| self.of(value)).collect::<Option<_>>()?;
        let b = &mut self.b;
        let is_tight = values.iter().zip(&ranges).all(|(&value, range)| {
            range.as_point(b).is_some() || defined_by(b.ir(), value, &llvm::UMIN).is_some()
        });
        let ranges = ranges.into_iter().filter(|_| is_tight);
        ranges
            .reduce(|hull, next| hull.combine(b, next, 0, [IndexBuilder::umin, IndexBuilder::umax]))
    }

    /// Narrows `range` by the comparisons of `value` that dominate the query's block. Checks do not
    /// count, since the guard is to replace them. An unsigned upper limit bounds even an unknown range.
    fn intersect_with_facts(
        &mut self,
        value: Value,
        mut range: Option<Interval>,
    ) -> Option<Interval> {
        if range.is_some_and(|range| range.as_point(&self.b).is_some()) {
            return range;
        }
        for fact in self.facts.at(self.block, value).into_iter().filter(|it| !it.is_from_check) {
            let known = fact.literal.comparison(self.b.ir());
            let Some(known) = known.filter(|it| [it.lhs, it.rhs].contains(&value)) else {
                continue;
            };
            let is_lhs = known.lhs == value;
            let other = if is_lhs { known.rhs } else { known.lhs };
            let is_unsigned_upper = is_lhs && !known.signed && known.relation != Relation::Ne;
            let Some(limit) = self.limit(other, is_unsigned_upper) else { continue };
            let b = &mut self.b;
            let order = order_mask(limit.ty(b.ir()), known.signed);
            let (is_upper, gap) = match known.relation {
                Relation::Lt => (is_lhs, 1),
                Relation::Le => (is_lhs, 0),
                Relation::Ne if b.is_int(limit, 0) => (false, 1),
                _ => continue,
            };
            let limit = b.xor_int(limit, order);
            let limit = b.add_int(limit, if is_upper { -gap } else { gap });
            let (min, max) = match (range.map(|range| range.min_max(b, order)), is_upper) {
                (Some(ends), true) => (ends.min, b.umin(ends.max, limit)),
                (Some(ends), false) => (b.umax(ends.min, limit), ends.max),
                (None, true) if !known.signed => (b.int_like(limit, 0), limit),
                (None, _) => continue,
            };
            range = Some(Interval::between(b, min, max, order));
        }
        range
    }

    /// The `other` side of a comparison, in the preheader. As an unsigned upper limit, a block
    /// argument may stand at its maximum.
    fn limit(&mut self, other: Value, is_unsigned_upper: bool) -> Option<Value> {
        if self.is_from_earlier_loop(other) {
            return None;
        }
        if self.is_available(other) {
            return Some(self.b.input(other));
        }
        let argument = Some(other).filter(|it| is_unsigned_upper && it.argument_of().is_some())?;
        Some(self.of(argument)?.unsigned_max(&mut self.b))
    }

    /// Such a loop may have been versioned since the facts were found. Then `value` no longer
    /// dominates this loop.
    fn is_from_earlier_loop(&self, value: Value) -> bool {
        let (ir, info) = (self.b.ir(), self.loop_.info);
        info.loop_defining(ir, value).is_some_and(|id| !info.loops.contains(id, self.block))
            && !self.loop_.defines(ir, value)
            && constant(ir, value).is_none()
    }
}

/// 2 to the power of `shift`, if that is a constant below its type's width.
fn power_of_two(b: &mut IndexBuilder, shift: Value) -> Option<Value> {
    let width = shift.ty(b.ir()).int_width()?;
    let exponent = constant(b.ir(), shift).filter(|n| (0..width.into()).contains(n))?;
    Some(b.int_like(shift, 1 << exponent))
}

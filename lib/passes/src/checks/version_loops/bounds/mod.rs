//! Code, ahead of a loop, that bounds the values which the loop will compute.
//!
//! A value from outside the loop is exact. A counter is bounded by its loop's control, any other
//! value by its operands, and each is restricted by the branches that lead to where it is used.
//! Where all threads of a block must agree on the result, only uniform values are exact, and a
//! thread's index stands for the whole block's.

mod counters;
mod interval;

use crate::checks::support::conditions::{Comparison, Facts, Literal, Relation};
use crate::checks::support::convergence::is_uniform;
use crate::checks::support::induction::Control;
use crate::checks::support::linear::{self, Linear};
use crate::checks::support::math::Math;
use crate::checks::support::natural_loop::NaturalLoop;
use interval::{Interval, order};
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Block, Ir, Op, Type, Value};
use rustc_hash::FxHashMap;

/// How many values are looked at for one question.
const MOST_STEPS: usize = 200;

pub(super) struct Bounds<'a> {
    pub math: Math<'a>,
    around: NaturalLoop<'a>,
    facts: &'a Facts<'a>,
    is_block_wide: bool,
    controls: FxHashMap<usize, Option<Control>>,
    /// The number of the block that the current question is about.
    place: usize,
    /// `None` also marks a value that is being bounded, which ends cycles.
    known: FxHashMap<Value, Option<Interval>>,
}

impl<'a> Bounds<'a> {
    /// Builds before the branch into `around`.
    pub(super) fn new(
        ir: &'a mut Ir,
        around: NaturalLoop<'a>,
        facts: &'a Facts<'a>,
        is_block_wide: bool,
    ) -> Self {
        let (math, controls, known) = (
            Math::before(ir, around.entry.0).speculating(),
            Default::default(),
            Default::default(),
        );
        Self { math, around, facts, is_block_wide, controls, place: 0, known }
    }

    fn ask_about(&mut self, block: Block) -> Option<()> {
        self.known.clear();
        self.place = self.around.nest.number(block)?;
        Some(())
    }

    /// An `i1` that is true only if `literal` holds whenever the loop reaches the end of `block`.
    pub(super) fn always(&mut self, block: Block, literal: Literal) -> Option<Value> {
        self.ask_about(block)?;
        if self.is_exact(literal.value) {
            let value = self.math.settled(literal.value);
            return self.math.all(&[Literal { value, ..literal }]);
        }
        let Comparison { relation, signed, lhs, rhs } = literal.comparison(self.math.ir())?;
        let (lesser, greater) = (self.of(lhs)?, self.of(rhs)?);
        let order = order(lesser.low.ty(self.math.ir()), signed);
        let predicate = match relation {
            Relation::Less => "ult",
            Relation::AtMost => "ule",
            Relation::Equal => return None,
            Relation::Unequal => {
                let difference = greater.negate(&mut self.math).add(&mut self.math, lesser);
                let least = difference.ends(&mut self.math, 0).least;
                let zero = self.math.like(least, 0);
                return Some(self.math.compare("ne", least, zero));
            }
        };
        if lesser.exact(&self.math).is_none() && greater.exact(&self.math).is_none() {
            // Two values that move together, as a subslice's ends do, keep their order unless the
            // greater wraps. That is so if it does not at their greatest.
            let ir = self.math.ir();
            let gap = Linear::of(ir, rhs)?.plus(-1, &Linear::of(ir, lhs)?);
            let gap = self.of_sum(&gap)?.exact(&self.math)?;
            let greatest = lesser.ends(&mut self.math, order).greatest;
            let sum = self.math.add(greatest, gap);
            return Some(self.math.compare(predicate, greatest, sum));
        }
        let greatest = lesser.ends(&mut self.math, order).greatest;
        let least = greater.ends(&mut self.math, order).least;
        Some(self.math.compare(predicate, greatest, least))
    }

    /// An `i1` that is true only if an `llvm.add`, `llvm.mul` or `llvm.shl` in the loop never wraps.
    pub(super) fn never_wraps(&mut self, op: Op, signed: bool) -> Option<Value> {
        self.ask_about(op.block(self.math.ir())?)?;
        let ty = op.result_type(self.math.ir(), 0);
        let width = ty.int_width().filter(|&width| width <= 32)?;
        let [lhs, rhs] = [0, 1].map(|index| {
            let operand = self.of(op.operand(self.math.ir(), index))?;
            Some(operand.extend(&mut self.math, Type::i64(), signed))
        });
        let wide = self.arithmetic(op, lhs?, rhs?)?;
        let bias = self.math.int(Type::i64(), order(ty, signed));
        let bias = Interval::exactly(&mut self.math, bias);
        let greatest = wide.add(&mut self.math, bias).ends(&mut self.math, 0).greatest;
        let end = self.math.like(greatest, 1 << width);
        Some(self.math.compare("ult", greatest, end))
    }

    /// Whether the code ahead of the loop may use `value` itself.
    fn is_exact(&self, value: Value) -> bool {
        let (ir, nest) = (self.math.ir(), self.around.nest);
        let is_ready = || {
            let (own, header) =
                (value.block(ir).map(|block| nest.number(block)), nest.number(self.around.header));
            match (own.flatten(), header) {
                (Some(own), Some(header)) => {
                    own != header && nest.dominators.dominates(own, header)
                }
                // A block that is newer than the dominators has values that only uses lead to.
                _ => !self.is_block_wide,
            }
        };
        linear::constant(ir, value).is_some()
            || (is_ready() && (!self.is_block_wide || is_uniform(ir, value)))
    }

    fn of(&mut self, value: Value) -> Option<Interval> {
        linear::width(value.ty(self.math.ir()))?;
        if self.is_exact(value) {
            let value = self.math.settled(value);
            return Some(Interval::exactly(&mut self.math, value));
        }
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        if self.known.len() >= MOST_STEPS {
            return None;
        }
        self.known.insert(value, None);
        let computed = match value.op() {
            Some(op) => self.of_result(op),
            None => self.of_argument(value),
        };
        let restricted = self.restrict(value, computed);
        self.known.insert(value, restricted);
        restricted
    }

    fn of_sum(&mut self, sum: &Linear) -> Option<Interval> {
        let constant = self.math.int(Type::int(sum.width), sum.constant);
        let constant = Interval::exactly(&mut self.math, constant);
        sum.terms.iter().try_fold(constant, |total, &(value, factor)| {
            Some(self.of(value)?.scale(&mut self.math, factor).add(&mut self.math, total))
        })
    }

    fn of_result(&mut self, op: Op) -> Option<Interval> {
        let ir = self.math.ir();
        let (name, operands, ty) = (op.name(ir), op.operands(ir), op.result_type(ir, 0));
        let block_size = match name {
            "nvvm.read.ptx.sreg.tid.x" => &nvvm::NTID_X,
            "nvvm.read.ptx.sreg.tid.y" => &nvvm::NTID_Y,
            "nvvm.read.ptx.sreg.tid.z" => &nvvm::NTID_Z,
            "nvvm.read.ptx.sreg.laneid" => {
                let last = self.math.int(ty, 31);
                return Some(Interval::up_to(&mut self.math, last));
            }
            "llvm.getelementptr" | "llvm.ptrtoint" => {
                let sum = Linear::of(ir, op.result(ir, 0))?;
                return self.of_sum(&sum);
            }
            "llvm.trunc" => return Some(self.of(operands[0])?.truncate(&mut self.math, ty)),
            "llvm.zext" | "llvm.sext" => {
                return Some(self.of(operands[0])?.extend(&mut self.math, ty, name == "llvm.sext"));
            }
            "llvm.select" => return self.of_any(&operands[1..]),
            _ if op.def(ir).dialect() == "llvm" && operands.len() == 2 => {
                return self.of_binary(op, [operands[0], operands[1]]);
            }
            _ => return None,
        };
        let size = self.math.make(block_size.with([]));
        let last = self.math.offset(size, -1);
        Some(Interval::up_to(&mut self.math, last))
    }

    fn of_binary(&mut self, op: Op, operands: [Value; 2]) -> Option<Interval> {
        let name = op.name(self.math.ir());
        let [lhs, rhs] = operands.map(|operand| self.of(operand));
        let math = &mut self.math;
        let order = order(operands[0].ty(math.ir()), name.starts_with("llvm.intr.s"));
        let any = |math: &mut Math| {
            let (ones, flipped) = (math.like(operands[0], -1), math.like(operands[0], order));
            Interval { low: flipped, span: ones }
        };
        match name {
            "llvm.intr.umin" | "llvm.intr.smin" | "llvm.intr.umax" | "llvm.intr.smax" => {
                let choose = if name.ends_with("min") { Math::min } else { Math::max };
                // A maximum alone leaves an unknown value unbounded.
                let (lhs, rhs) = match (lhs, rhs) {
                    (Some(lhs), Some(rhs)) => (lhs, rhs),
                    _ if name == "llvm.intr.umin" => (lhs.or(rhs)?, any(math)),
                    _ => return None,
                };
                Some(lhs.combine(math, rhs, order, [choose, choose]))
            }
            "llvm.and" => {
                let greatest = [lhs, rhs].map(|side| Some(side?.ends(math, 0).greatest));
                let greatest = greatest.into_iter().flatten().reduce(|a, b| math.min(a, b))?;
                Some(Interval::up_to(math, greatest))
            }
            "llvm.urem" => {
                let divisor = rhs?.ends(math, 0).greatest;
                let last = math.offset(divisor, -1);
                let dividend = lhs.map(|lhs| lhs.ends(math, 0).greatest);
                let greatest = dividend.map_or(last, |dividend| math.min(dividend, last));
                Some(Interval::up_to(math, greatest))
            }
            "llvm.udiv" | "llvm.lshr" => {
                let divisor = match name {
                    "llvm.udiv" => rhs?.exact(math)?,
                    _ => power_of_two(math, operands[1])?,
                };
                let ends = lhs?.ends(math, 0);
                let [least, greatest] =
                    [ends.least, ends.greatest].map(|end| math.divide(end, divisor));
                Some(Interval::between(math, least, greatest, 0))
            }
            "llvm.intr.usub.sat" => {
                let amount = rhs?.exact(math).map(|amount| Interval::exactly(math, amount))?;
                Some(lhs?.combine(math, amount, 0, [Math::saturating_sub; 2]))
            }
            _ => self.arithmetic(op, lhs?, rhs?),
        }
    }

    fn arithmetic(&mut self, op: Op, lhs: Interval, rhs: Interval) -> Option<Interval> {
        let math = &mut self.math;
        let factor = linear::constant(math.ir(), op.operand(math.ir(), 1));
        Some(match (op.name(math.ir()), factor) {
            ("llvm.add", _) => lhs.add(math, rhs),
            ("llvm.or", _) if op.attr(math.ir(), "isDisjoint").is_some() => lhs.add(math, rhs),
            ("llvm.sub", _) => rhs.negate(math).add(math, lhs),
            ("llvm.xor", Some(-1)) => lhs.negate(math).add(math, rhs),
            ("llvm.mul", Some(factor)) => lhs.scale(math, factor),
            ("llvm.mul", _) => lhs.mul(math, rhs),
            ("llvm.shl", Some(shift @ 0..63)) => lhs.scale(math, 1 << shift),
            _ => return None,
        })
    }

    fn of_argument(&mut self, value: Value) -> Option<Interval> {
        let (ir, block) = (self.math.ir(), value.argument_of()?);
        if let Some(id) = self.around.nest.headed_by(block) {
            return self.of_counter(NaturalLoop::new(ir, self.around.nest, id)?, value);
        }
        // Facts about an input could be about a later trip's, unless it arrives on this trip.
        let (nest, own) = (self.around.nest, self.around.nest.number(block)?);
        let is_forward =
            |&from: &usize| from < own && nest.loops.innermost(from) == nest.loops.innermost(own);
        let sources = nest.dominators.cfg().predecessors(own);
        if sources.len() > 4 || !sources.iter().all(is_forward) {
            return None;
        }
        let input = |(branch, side): (Op, usize)| {
            branch.edges(ir).get(side).map(|edge| edge.operands[value.index(ir)])
        };
        let inputs: Vec<Value> =
            block.incoming(ir).into_iter().map(input).collect::<Option<_>>()?;
        self.of_any(&inputs)
    }

    /// One of `values`, if each is exact or a minimum. Otherwise the choice is likely to keep an index in bounds,
    /// as in `if i > 0 { i - 1 } else { 0 }`, and an interval of all would fail for no reason.
    fn of_any(&mut self, values: &[Value]) -> Option<Interval> {
        let all: Vec<Interval> =
            values.iter().map(|&value| self.of(value)).collect::<Option<_>>()?;
        let math = &mut self.math;
        let is_minimum = |value: &Value| value.op().is_some_and(|op| op.is(math.ir(), &llvm::UMIN));
        let is_tight = (values.iter().zip(&all))
            .all(|(value, interval)| interval.exact(math).is_some() || is_minimum(value));
        let all = all.into_iter().filter(|_| is_tight);
        all.reduce(|all, next| all.combine(math, next, 0, [Math::min, Math::max]))
    }

    /// The other side of a comparison. As an unsigned upper limit, a counter is taken at its greatest.
    fn limit(&mut self, other: Value, is_upper: bool) -> Option<Value> {
        if self.is_in_earlier_loop(other) {
            return None;
        }
        if self.is_exact(other) {
            return Some(self.math.settled(other));
        }
        let interval = self.of(Some(other).filter(|it| is_upper && it.argument_of().is_some())?)?;
        Some(interval.ends(&mut self.math, 0).greatest)
    }

    /// Such a loop may have got a copy since the facts were found, and the copy goes around `value`.
    fn is_in_earlier_loop(&self, value: Value) -> bool {
        let (ir, nest) = (self.math.ir(), self.around.nest);
        let home = value.block(ir).and_then(|block| nest.loops.innermost(nest.number(block)?));
        home.is_some_and(|id| !nest.loops.contains(id, self.place))
            && !self.around.defines(ir, value)
            && linear::constant(ir, value).is_none()
    }

    /// Applies what the branches on the way say of `value`. An upper limit alone bounds it too.
    fn restrict(&mut self, value: Value, mut interval: Option<Interval>) -> Option<Interval> {
        if interval.is_some_and(|interval| interval.exact(&self.math).is_some()) {
            return interval;
        }
        for fact in self.facts.at(self.place, value).into_iter().filter(|fact| !fact.is_check) {
            let Some(known) = fact.literal.comparison(self.math.ir()) else { continue };
            let is_lesser = known.lhs == value;
            let other = if is_lesser { known.rhs } else { known.lhs };
            if ![known.lhs, known.rhs].contains(&value) {
                continue;
            }
            let Some(limit) = self
                .limit(other, is_lesser && !known.signed && known.relation != Relation::Unequal)
            else {
                continue;
            };
            let math = &mut self.math;
            let order = order(limit.ty(math.ir()), known.signed);
            let (is_upper, gap) = match known.relation {
                Relation::Less => (is_lesser, 1),
                Relation::AtMost => (is_lesser, 0),
                Relation::Unequal if math.is(limit, 0) => (false, 1),
                _ => continue,
            };
            let flipped = math.like(limit, order);
            let limit = math.xor(limit, flipped);
            let limit = math.offset(limit, if is_upper { -gap } else { gap });
            let (least, greatest) = match (interval.map(|own| own.ends(math, order)), is_upper) {
                (Some(ends), true) => (ends.least, math.min(ends.greatest, limit)),
                (Some(ends), false) => (math.max(ends.least, limit), ends.greatest),
                (None, true) if !known.signed => (math.like(limit, 0), limit),
                (None, _) => continue,
            };
            interval = Some(Interval::between(math, least, greatest, order));
        }
        interval
    }
}

/// 2 to the power of a constant that is less than its width.
fn power_of_two(math: &mut Math, shift: Value) -> Option<Value> {
    let width = shift.ty(math.ir()).int_width()?;
    let exponent =
        linear::constant(math.ir(), shift).filter(|&n| (0..width.into()).contains(&n))?;
    Some(math.like(shift, 1 << exponent))
}

//! `prove-checks`: drops the checks that follow from what is known of a length, such as a launch contract.
//!
//! ```text
//!   assume %m * %k <= %len
//!   cond_br (%row < %m && %col < %k), …
//!   check %row * %k + %col < %len          =>    // no check
//! ```
//!
//! Each variable of the index is replaced by an upper bound, here `(m - 1) * k + (k - 1)`, and that
//! polynomial is compared with a lower bound of the length. This is sound even if the index wraps, since
//! a sum or product of unsigned values that wraps only gets smaller.

use super::support::check::Check;
use super::support::conditions::{Comparison, Fact, Facts, Literal, Relation};
use super::support::natural_loop::{LoopInfo, NaturalLoop};
use super::support::ops::{arithmetic, constant, operands_of};
use super::support::polynomial::{Polynomial, Reading};
use super::support::upper_bounds::UpperBounds;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::interfaces::Arithmetic;
use oxide_dialects::llvm;
use oxide_ir::{Ir, Op, Value};
use rustc_hash::FxHashMap;
use std::cell::LazyCell;

pub(crate) static PASS: Pass = Pass::function(
    "prove-checks",
    "Drops the checks that follow from a launch contract, or from an assertion about a length.",
    &run,
);

/// How many ops deep an index is bounded.
const MAX_DEPTH: usize = 6;
/// The most bounds that are kept for one value.
const MAX_BOUNDS: usize = 12;

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let info = LoopInfo::new(ir, function);
    let facts = Facts::with_assumptions(ir, &info.dominators);
    let (mut least_lengths, mut edits) = (FxHashMap::default(), Vec::new());
    let bounds = LazyCell::new(|| UpperBounds::new(ir, info.cfg()));
    for (block, &source) in info.cfg().blocks().iter().enumerate() {
        let Some(check) = Check::at_end_of(ir, source) else { continue };
        let mut remaining = check.condition.conjuncts(ir);
        let before = remaining.len();
        remaining.retain(|literal| {
            let Some(test) = unsigned_order(ir, *literal) else { return true };
            let known =
                least_lengths.entry(test.rhs).or_insert_with(|| least(ir, &facts, test.rhs));
            let mut known = known.iter().filter(|it| facts.holds_in(it.0, block));
            !known.any(|&(_, least, gap)| {
                Prover { ir, info: &info, facts: &facts, bounds: &bounds, block }
                    .proves(test, least, gap)
            })
        });
        edits.extend((remaining.len() < before).then_some((check, remaining)));
    }
    drop(bounds);
    edits.iter().for_each(|(check, remaining)| check.replace_condition(ir, remaining));
    context.count("checks proved", edits.len());
    Ok(Preserved::Nothing.if_changed(!edits.is_empty()))
}

fn unsigned_order(ir: &Ir, literal: Literal) -> Option<Comparison> {
    let is_order = |it: &Comparison| matches!(it.relation, Relation::Lt | Relation::Le);
    literal.comparison(ir).filter(|it| is_order(it) && !it.signed && !it.lhs.ty(ir).is_pointer())
}

/// The facts that `len` is at least some value plus a gap. Bounds checks are left to `prune-checks`.
fn least(ir: &Ir, facts: &Facts, len: Value) -> Vec<(Fact, Value, i128)> {
    let bound = |fact: &Fact| {
        let known = fact.literal.comparison(ir).filter(|it| !it.signed)?;
        match known.relation {
            Relation::Eq if known.lhs == len => Some((*fact, known.rhs, 0)),
            _ if known.rhs != len => None,
            Relation::Eq | Relation::Le => Some((*fact, known.lhs, 0)),
            Relation::Lt => constant(ir, known.lhs).map(|_| (*fact, known.lhs, 1)),
            Relation::Ne => None,
        }
    };
    let about_len = if constant(ir, len).is_some() { &[] } else { facts.anywhere(len) };
    about_len.iter().filter_map(bound).take(MAX_BOUNDS).collect()
}

/// Bounds values at the end of one block.
struct Prover<'a> {
    ir: &'a Ir,
    info: &'a LoopInfo,
    facts: &'a Facts<'a>,
    bounds: &'a UpperBounds,
    block: usize,
}

impl Prover<'_> {
    /// Whether `test` holds if its right side is at least `least + gap`.
    fn proves(&self, test: Comparison, least: Value, gap: i128) -> bool {
        let slack = Polynomial::constant(gap - i128::from(test.relation == Relation::Lt));
        self.exact(least).plus(slack).is_some_and(|limit| {
            self.upper_bounds(test.lhs, MAX_DEPTH).iter().any(|bound| bound.is_at_most(&limit))
        })
    }

    /// For a side of a fact, which a branch or an assumption has shown not to be poison.
    fn exact(&self, value: Value) -> Polynomial {
        Polynomial::of(self.ir, value, Reading::ExactByFlags(self.bounds))
    }

    /// Polynomials that are each at least `value`, the likeliest to help first.
    fn upper_bounds(&self, value: Value, depth: usize) -> Vec<Polynomial> {
        let ir = self.ir;
        if let Some(number) = llvm::integer_constant(ir, value).and_then(|it| it.as_u64()) {
            return vec![Polynomial::constant(number)];
        }
        let facts = self.facts.at(self.block, value).into_iter();
        let tests = facts.filter_map(|fact| unsigned_order(ir, fact.literal));
        let limits =
            tests.filter(|it| it.lhs == value).map(|it| (it.rhs, it.relation == Relation::Lt));
        let limits = limits.chain(self.counter_limit(value).map(|limit| (limit, true)));
        let below = |(limit, is_strict): (Value, bool)| {
            self.exact(limit).minus(&Polynomial::constant(is_strict))
        };
        let mut found: Vec<Polynomial> = limits.filter_map(below).collect();
        let op = value.op().filter(|_| depth > 0);
        found.extend(op.and_then(|op| self.of_result(op, depth - 1)).unwrap_or_default());
        found.truncate(MAX_BOUNDS - 2);
        found.push(Polynomial::of(ir, value, Reading::Exact(self.bounds)));
        found.push(Polynomial::constant(self.bounds.of(ir, value)));
        found
    }

    fn of_result(&self, op: Op, depth: usize) -> Option<Vec<Polynomial>> {
        let ir = self.ir;
        let operand = |index| self.upper_bounds(op.operand(ir, index), depth);
        let each_pair = |rhs: Vec<Polynomial>, combine: fn(Polynomial, Polynomial) -> Option<_>| {
            let lhs = operand(0);
            let mut pairs =
                Vec::from_iter((0..lhs.len()).flat_map(|l| (0..rhs.len()).map(move |r| (l, r))));
            pairs.sort_by_key(|&(l, r)| l + r);
            let combined =
                pairs.into_iter().filter_map(|(l, r)| combine(lhs[l].clone(), rhs[r].clone()));
            combined.take(MAX_BOUNDS).collect()
        };
        Some(match arithmetic(ir, op)? {
            _ if op.operand(ir, 0).ty(ir).int_width().is_none_or(|width| width > 64) => {
                return None;
            }
            Arithmetic::ResizeU | Arithmetic::ShrU | Arithmetic::DivU => operand(0),
            Arithmetic::MinU | Arithmetic::And => [operand(0), operand(1)].concat(),
            Arithmetic::Add => each_pair(operand(1), Polynomial::plus),
            Arithmetic::Mul => each_pair(operand(1), |lhs, rhs| lhs.times(&rhs)),
            Arithmetic::Shl => {
                let shift = constant(ir, op.operand(ir, 1)).filter(|it| (0..64).contains(it))?;
                each_pair(vec![Polynomial::constant(1u64 << shift)], |lhs, rhs| lhs.times(&rhs))
            }
            _ => return None,
        })
    }

    /// What the counter of a rotated loop is below: it starts below that, and goes round only if it
    /// stays so.
    fn counter_limit(&self, value: Value) -> Option<Value> {
        let (ir, info) = (self.ir, self.info);
        let loop_ = NaturalLoop::new(ir, info, info.loop_with_header(value.argument_of()?)?)?;
        let (start, next) =
            (loop_.entry.operand_for(ir, value), loop_.back_edge.operand_for(ir, value));
        let (_, stays) = loop_.exiting_branch(ir, loop_.latch(ir)?)?;
        let test = stays.comparison(ir).filter(|it| it.lhs == next && !it.signed)?;
        let is_increment = operands_of(ir, next, &llvm::ADD)
            .is_some_and(|addends| addends[0] == value && constant(ir, addends[1]) == Some(1));
        let stays_below =
            test.relation == Relation::Lt || test.relation == Relation::Ne && is_increment;

        let (limit, header) = (test.rhs, info.number(loop_.header)?);
        let narrow_limit = operands_of(ir, limit, &llvm::ZEXT).map_or(limit, |source| source[0]);
        let is_nonzero = |it| self.facts.is_nonzero(ir, header, it);
        let is_tested = self.facts.at(header, start).iter().any(|fact| {
            unsigned_order(ir, fact.literal)
                .is_some_and(|it| (it.lhs, it.relation, it.rhs) == (start, Relation::Lt, limit))
        });
        let starts_below = is_tested
            || constant(ir, start) == Some(0) && (is_nonzero(limit) || is_nonzero(narrow_limit));
        (stays_below && starts_below && !loop_.defines(ir, limit)).then_some(limit)
    }
}

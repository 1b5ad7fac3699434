//! `prune-checks`: makes checks fewer and narrower where that is proved, with no test and no copy.
//!
//! Of neighbouring checks against one length, only that of the greatest index is needed, and it is
//! made in the place of the first. Only plain loads and stores lie between, which nobody can observe
//! once the kernel has trapped. A comparison of two values that fit in 32 bits is made in 32.

mod comparisons;
mod polynomial;

use crate::checks::Check;
use crate::checks::support::conditions::{Literal, Relation};
use crate::checks::support::greatest::Greatest;
use crate::checks::support::linear;
use crate::checks::support::math::Math;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{Block, Cfg, Effects, Ir, Op, Type, Value};
use polynomial::{Polynomial, Product};
use rustc_hash::FxHashSet;

pub(crate) static PASS: Pass = Pass::function(
    "prune-checks",
    "Drops the checks that a neighbour implies, and compares in 32 bits what fits.",
    &run,
);

/// The most checks that are compared with each other.
const LONGEST_RUN: usize = 64;
/// A constant length is raised to this, with its index, so that all such checks can be compared.
const COMMON_LEN: u64 = 1 << 32;

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let (mut greatest, mut seen) = (Greatest::default(), FxHashSet::default());
    let mut pruned = 0;
    for &block in Cfg::new(ir, function.region(ir, 0)).blocks() {
        if !seen.contains(&block) {
            let blocks = neighbours(ir, block);
            seen.extend(blocks.iter().copied());
            pruned += prune(ir, &blocks, &mut greatest);
        }
    }
    let narrowed = comparisons::narrow_all(ir, function, &mut greatest);
    context.count("checks dropped", pruned);
    context.count("comparisons narrowed", narrowed);
    Ok(Preserved::Nothing.if_changed(pruned + narrowed > 0))
}

/// The blocks from `first` on that end in checks, for as long as nothing between can be observed.
fn neighbours(ir: &Ir, first: Block) -> Vec<Block> {
    let is_quiet = |op: Op| !op.effects(ir).has(Effects::OTHER.and(Effects::CONVERGENT));
    let next = |&block: &Block| {
        let check = Check::ending(ir, block)?;
        let next = check.branch.successor(ir, check.onward);
        (next.num_incoming(ir) == 1 && next.ops(ir).all(is_quiet)).then_some(next)
    };
    let blocks = std::iter::successors(Some(first), next).take(LONGEST_RUN);
    blocks.take_while(|&block| Check::ending(ir, block).is_some()).collect()
}

/// One part of a check: `index < len`.
struct Bound {
    /// The position of its check in the run.
    place: usize,
    literal: Literal,
    index: Polynomial,
    /// `None` stands for [`COMMON_LEN`].
    len: Option<Value>,
    is_raised: bool,
}

/// The index and length in a comparison of the two.
fn bound_of(
    ir: &Ir,
    literal: Literal,
    greatest: &mut Greatest,
) -> Option<(Polynomial, Option<Value>)> {
    let test =
        literal.comparison(ir).filter(|test| !test.signed && test.lhs.ty(ir) == Type::i64())?;
    let index = Polynomial::of(ir, test.lhs, greatest);
    let limit = linear::constant(ir, test.rhs)
        .map(|limit| limit as u64)
        .filter(|&limit| limit < COMMON_LEN);
    let len = match (test.relation, limit) {
        (Relation::Less, None) => return Some((index, Some(test.rhs))),
        (Relation::Less, Some(limit)) => limit,
        (Relation::AtMost, Some(limit)) => limit + 1,
        _ => return None,
    };
    Some((index.plus(vec![(Product::new(), COMMON_LEN - len)])?, None))
}

/// Gives the number of comparisons dropped.
fn prune(ir: &mut Ir, blocks: &[Block], greatest: &mut Greatest) -> usize {
    let checks: Vec<Check> = blocks.iter().filter_map(|&block| Check::ending(ir, block)).collect();
    let mut remaining: Vec<Vec<Literal>> = Vec::new();
    let mut bounds: Vec<Bound> = Vec::new();
    let mut changed = vec![false; checks.len()];
    let mut dropped = 0;
    for (place, check) in checks.iter().enumerate() {
        let mut parts = check.passes.parts(ir).into_vec();
        parts.retain(|&literal| {
            let Some((index, len)) = bound_of(ir, literal, greatest) else { return true };
            let is_ready = |own: &Bound| {
                let is_late = |value: &Value| {
                    value.block(ir).is_some_and(|b| blocks[own.place + 1..].contains(&b))
                };
                !index.0.iter().flat_map(|term| &term.0).any(is_late)
            };
            let same = |own: &&mut Bound| own.len == len;
            if !bounds.iter_mut().filter(same).any(|own| index.is_at_most(&own.index)) {
                let lesser = |own: &&mut Bound| own.index.is_at_most(&index) && is_ready(own);
                let Some(own) = bounds.iter_mut().filter(same).find(lesser) else {
                    bounds.push(Bound { place, literal, index, len, is_raised: false });
                    return true;
                };
                (own.index, own.is_raised, changed[own.place]) = (index, true, true);
            }
            (dropped, changed[place]) = (dropped + 1, true);
            false
        });
        remaining.push(parts);
    }
    for bound in bounds.iter().filter(|bound| bound.is_raised) {
        let mut math = Math::before(ir, checks[bound.place].branch).speculating();
        let mut index = bound.index.clone();
        let len = bound.len.unwrap_or_else(|| {
            let constant =
                index.0.extract_if(.., |term| term.0.is_empty()).map(|term| term.1).sum();
            math.int(Type::i64(), COMMON_LEN.saturating_sub(constant) as i64)
        });
        let index = evaluate(&mut math, &index, greatest);
        let raised = Literal::new(math.compare("ult", index, len));
        remaining[bound.place]
            .iter_mut()
            .filter(|own| **own == bound.literal)
            .for_each(|own| *own = raised);
    }
    for place in (0..checks.len()).filter(|&place| changed[place]) {
        checks[place].require(ir, &remaining[place]);
    }
    dropped
}

fn evaluate(math: &mut Math, polynomial: &Polynomial, greatest: &mut Greatest) -> Value {
    let zero = math.int(Type::i64(), 0);
    polynomial.0.iter().fold(zero, |sum, (product, factor)| {
        let factor = math.int(Type::i64(), *factor as i64);
        let term = product.iter().fold(factor, |term, &value| {
            let value = within_its_bound(math, value, greatest);
            let is_wide = value.ty(math.ir()) == Type::i64();
            let value = if is_wide { value } else { math.cast(&llvm::ZEXT, value, Type::i64()) };
            math.mul(value, term)
        });
        math.add(sum, term)
    })
}

/// A later index's term may be poison just where the first check fails, as `len - index` is. Frozen,
/// it could be anything, and then wrap the sum to one that passes.
fn within_its_bound(math: &mut Math, value: Value, greatest: &mut Greatest) -> Value {
    let settled = math.settled(value);
    if settled == value {
        return value;
    }
    let bound = greatest.of(math.ir(), value);
    let bound = math.like(value, bound as i64);
    math.min(settled, bound)
}

//! `prune-checks`: drops the checks that a neighbouring check implies.
//!
//! ```text
//!   check %i < %len                check %i + 1 < %len
//!   load %a[%i]              =>    load %a[%i]
//!   check %i + 1 < %len            load %a[%i + 1]
//!   load %a[%i + 1]
//! ```
//!
//! Of a chain of checks against one length, only that of the largest index stays, in the place of the
//! first. This is sound if no index can wrap, and if only plain loads and stores lie
//! between the checks: the thread may now trap before those, but a trap discards them anyway.
//!
//! The pass also [narrows comparisons](comparisons) whose sides fit in 32 bits.

mod comparisons;

use super::support::check::{Check, chains};
use super::support::conditions::{Literal, Relation};
use super::support::index_builder::IndexBuilder;
use super::support::ops::constant;
use super::support::polynomial::{Polynomial, Reading};
use super::support::upper_bounds::UpperBounds;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Block, Cfg, Ir, Op, Type, Value};

pub(crate) static PASS: Pass = Pass::function(
    "prune-checks",
    "Drops the checks that a neighbour implies, and compares in 32 bits what fits.",
    &run,
);

/// `i < c` is read as `i + (2^32 - c) < 2^32`, so that checks against any constants can be compared.
const COMMON_LEN: u64 = 1 << 32;

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let cfg = Cfg::new(ir, function.region(ir, 0));
    // The bounds must not rest on checks, which are about to move.
    let bounds = UpperBounds::new(ir, &cfg);
    let dropped = chains(ir, &cfg).iter().map(|chain| prune_chain(ir, chain, &bounds)).sum();
    let narrowed = comparisons::narrow_all(ir, function);
    context.count("checks dropped", dropped);
    context.count("comparisons narrowed", narrowed);
    Ok(Preserved::Nothing.if_changed(dropped + narrowed > 0))
}

/// One conjunct of a check that stays: `index < len`.
struct IndexTest {
    /// The position of its check in the chain.
    position: usize,
    literal: Literal,
    index: Polynomial,
    /// `None` stands for [`COMMON_LEN`].
    len: Option<Value>,
    /// Whether `index` is now that of a later check, so that `literal` must be built again.
    is_strengthened: bool,
}

impl IndexTest {
    fn of(ir: &Ir, position: usize, literal: Literal, bounds: &UpperBounds) -> Option<Self> {
        let test =
            literal.comparison(ir).filter(|it| !it.signed && it.lhs.ty(ir) == Type::i64())?;
        let index = Polynomial::of(ir, test.lhs, Reading::Exact(bounds));
        let limit = constant(ir, test.rhs).map(|it| it as u64).filter(|&it| it < COMMON_LEN);
        let shifted = |index: Polynomial, len| index.plus(Polynomial::constant(COMMON_LEN - len));
        let (index, len) = match (test.relation, limit) {
            (Relation::Lt, None) => (index, Some(test.rhs)),
            (Relation::Lt, Some(limit)) => (shifted(index, limit)?, None),
            (Relation::Le, Some(limit)) => (shifted(index, limit + 1)?, None),
            _ => return None,
        };
        Some(Self { position, literal, index, len, is_strengthened: false })
    }

    fn implies(&self, other: &Self) -> bool {
        self.len == other.len && other.index.is_at_most(&self.index)
    }

    fn build(&self, b: &mut IndexBuilder, bounds: &UpperBounds) -> Literal {
        let mut index = self.index.clone();
        let len = self.len.unwrap_or_else(|| {
            b.int(Type::i64(), (i128::from(COMMON_LEN) - index.take_constant()).max(0) as i64)
        });
        let index = index.expand(b, |b, value| bounded_input(b, value, bounds));
        Literal::new(b.icmp("ult", index, len))
    }
}

/// Returns the number of conjuncts dropped.
fn prune_chain(ir: &mut Ir, chain: &[Block], bounds: &UpperBounds) -> usize {
    let checks: Vec<Check> =
        chain.iter().filter_map(|&block| Check::at_end_of(ir, block)).collect();
    let mut conditions: Vec<Vec<Literal>> = Vec::new();
    let mut kept: Vec<IndexTest> = Vec::new();
    let mut changed = vec![false; checks.len()];
    let mut dropped = 0;
    for (position, check) in checks.iter().enumerate() {
        let mut conjuncts = check.condition.conjuncts(ir).into_vec();
        conjuncts.retain(|&literal| {
            let Some(test) = IndexTest::of(ir, position, literal, bounds) else { return true };
            let is_available_at = |earlier: &IndexTest| {
                let later_blocks = &chain[earlier.position + 1..];
                !test
                    .index
                    .values()
                    .filter_map(|it| it.block(ir))
                    .any(|it| later_blocks.contains(&it))
            };
            if !kept.iter().any(|earlier| earlier.implies(&test)) {
                let weaker = kept.iter_mut().find(|it| test.implies(it) && is_available_at(it));
                let Some(weaker) = weaker else {
                    kept.push(test);
                    return true;
                };
                (weaker.index, weaker.is_strengthened) = (test.index, true);
                changed[weaker.position] = true;
            }
            changed[position] = true;
            dropped += 1;
            false
        });
        conditions.push(conjuncts);
    }
    for test in kept.iter().filter(|test| test.is_strengthened) {
        let mut b = IndexBuilder::before(ir, checks[test.position].branch).speculative(true);
        let stronger = test.build(&mut b, bounds);
        let conjuncts = conditions[test.position].iter_mut();
        conjuncts.filter(|it| **it == test.literal).for_each(|it| *it = stronger);
    }
    for position in (0..checks.len()).filter(|&position| changed[position]) {
        checks[position].replace_condition(ir, &conditions[position]);
    }
    dropped
}

/// A variable of a later index may be poison exactly when the first check fails, as `len - i` is.
/// Once frozen it could be anything and wrap the sum, so it is clamped to its upper bound.
fn bounded_input(b: &mut IndexBuilder, value: Value, bounds: &UpperBounds) -> Value {
    let input = b.input(value);
    if input == value {
        return value;
    }
    let bound = bounds.of(b.ir(), value);
    let bound = b.int_like(value, bound as i64);
    b.umin(input, bound)
}

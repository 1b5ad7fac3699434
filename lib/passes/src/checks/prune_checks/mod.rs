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
//! first. This is sound if [no index can wrap](polynomial), and if only plain loads and stores lie
//! between the checks: the thread may now trap before those, but a trap discards them anyway.
//!
//! The pass also [narrows comparisons](comparisons) whose sides fit in 32 bits.

mod comparisons;
mod polynomial;

use super::support::check::Check;
use super::support::conditions::{Literal, Relation};
use super::support::index_builder::IndexBuilder;
use super::support::ops::constant;
use super::support::upper_bounds::UpperBounds;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Block, Cfg, Effects, Ir, Op, Type, Value};
use polynomial::Polynomial;
use rustc_hash::FxHashSet;

pub(crate) static PASS: Pass = Pass::function(
    "prune-checks",
    "Drops the checks that a neighbour implies, and compares in 32 bits what fits.",
    &run,
);

/// The most checks that are compared with each other.
const MAX_CHAIN_LENGTH: usize = 64;
/// `i < c` is read as `i + (2^32 - c) < 2^32`, so that checks against any constants can be compared.
const COMMON_LEN: u64 = 1 << 32;

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let cfg = Cfg::new(ir, function.region(ir, 0));
    // The bounds must not rest on checks, which are about to move.
    let bounds = UpperBounds::new(ir, &cfg);
    let (mut visited, mut dropped) = (FxHashSet::default(), 0);
    for &block in cfg.blocks() {
        if !visited.contains(&block) {
            let chain = chain_from(ir, block);
            visited.extend(chain.iter().copied());
            dropped += prune_chain(ir, &chain, &bounds);
        }
    }
    let narrowed = comparisons::narrow_all(ir, function);
    context.count("checks dropped", dropped);
    context.count("comparisons narrowed", narrowed);
    Ok(Preserved::Nothing.if_changed(dropped + narrowed > 0))
}

/// The blocks from `first` on that end in checks, as long as a trap may move above all their ops.
fn chain_from(ir: &Ir, first: Block) -> Vec<Block> {
    let may_be_skipped = |op: Op| !op.effects(ir).has(Effects::OTHER.and(Effects::CONVERGENT));
    let next = |&block: &Block| {
        let check = Check::at_end_of(ir, block)?;
        let next = check.branch.successor(ir, check.success);
        (next.num_incoming(ir) == 1 && next.ops(ir).all(may_be_skipped)).then_some(next)
    };
    let blocks = std::iter::successors(Some(first), next).take(MAX_CHAIN_LENGTH);
    blocks.take_while(|&block| Check::at_end_of(ir, block).is_some()).collect()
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
        let index = Polynomial::of(ir, test.lhs, bounds);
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
            b.int(Type::i64(), COMMON_LEN.saturating_sub(index.take_constant()) as i64)
        });
        let index = index.expand(b, bounds);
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

//! `join-checks`: replaces a chain of checks in a function without loops by one 32-bit test.
//!
//! ```text
//!   check %i < %len                cond_br (high(%i) == 0 && low(%i) + 1 < low(%len)), ^fast, ^checked
//!   load %a[%i]                  ^fast:
//!   check %i + 1 < %len    =>      load %a[zext low(%i)]
//!   load %a[%i + 1]                load %a[zext low(%i) + 1]
//!                                ^checked:
//!                                  // the rest of the function, as it was
//! ```
//!
//! A 64-bit comparison takes two instructions on a GPU, and an address from a 32-bit index takes one
//! and not two. Indices that differ by constants share one test. An early return counts as a check.
//!
//! This is sound because the test, or *guard*, implies every check that the fast copy leaves out. If
//! it fails, as it may for a buffer of over 2^32 elements, the original code runs. A function with a
//! convergent op is left alone, since threads may take different copies.

use super::support::check::{Check, only_traps};
use super::support::conditions::{Comparison, Literal, Relation};
use super::support::convergence::is_convergent;
use super::support::index_builder::IndexBuilder;
use super::support::linear::LinearExpr;
use super::support::ops::{constant, functions};
use super::support::polynomial::{Polynomial, Reading};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Block, Builder, Cfg, Effects, Ir, Mapping, Op, SymbolTable, Type, Value};
use rustc_hash::FxHashSet;

pub(crate) static PASS: Pass = Pass::module(
    "join-checks",
    "Replaces a chain of checks outside loops with one test in 32 bits.",
    &run,
);

/// A larger function is not copied.
const MAX_FUNCTION_OPS: usize = 1500;
/// Nor is one in which the few instructions saved on each test would be lost.
const MAX_OPS_PER_TEST: usize = 24;
/// An index shares its group's test if its constant offset is below this.
const MAX_OFFSET: u64 = 1 << 20;

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let symbols = SymbolTable::new(ir, module);
    let joined =
        functions(ir, module).into_iter().filter_map(|function| join(ir, function, &symbols));
    let joined = joined.sum();
    context.count("checks joined", joined);
    Ok(Preserved::Nothing.if_changed(joined > 0))
}

/// Indices that are `base` plus constants, and that must be below `len`.
struct IndexGroup {
    base: LinearExpr,
    /// The same, with its products multiplied out.
    expanded: Polynomial,
    len: Value,
    /// Each index, with its constant.
    members: Vec<(Value, i64)>,
}

/// One term of the guard.
enum Requirement {
    Group(IndexGroup),
    /// An index that is a variable `distance` above or below the base of an earlier `group`, and has
    /// the same length, as `i + width` or `(y + 1) * width + x` in a stencil.
    Neighbour {
        group: usize,
        index: Value,
        distance: Polynomial,
        is_above: bool,
    },
    /// A condition that is tested as it is.
    Other(Literal),
}

/// Returns the number of checks that the fast copy leaves out.
fn join(ir: &mut Ir, function: Op, symbols: &SymbolTable) -> Option<usize> {
    let cfg = Cfg::new(ir, function.region(ir, 0));
    let ops = function.descendants(ir);
    let has_loop =
        (0..cfg.blocks().len()).any(|from| cfg.successors(from).iter().any(|&to| to <= from));
    if has_loop
        || ops.len() > MAX_FUNCTION_OPS
        || ops.iter().any(|&op| is_convergent(ir, symbols, op))
    {
        return None;
    }
    let head = cfg.blocks().iter().copied().find(|&block| check_or_return(ir, block).is_some())?;
    let (chain, to_hoist) = find_chain(ir, head);
    let requirements = requirements(ir, &chain);
    let size = ops.iter().filter(|op| !op.is(ir, &llvm::CONSTANT)).count();
    let has_index = requirements.iter().any(|it| matches!(it, Requirement::Group(_)));
    let can_trap = chain.iter().any(|it| only_traps(ir, it.branch.successor(ir, 1 - it.success)));
    if !has_index || !can_trap || size > MAX_OPS_PER_TEST * requirements.len() {
        return None;
    }
    let first_branch = chain[0].branch;
    to_hoist.into_iter().for_each(|op| op.move_before(ir, first_branch));

    let (mut b, mut mapping) = (IndexBuilder::before(ir, first_branch), Mapping::default());
    let (mut low_halves, mut terms) = (Vec::new(), Vec::new());
    for requirement in &requirements {
        let (halves, term) = build_term(&mut b, requirement, &low_halves, &mut mapping)?;
        low_halves.push(halves);
        terms.push(term);
    }
    let guard = b.conjunction(&terms)?;

    let checked = head.split_before(ir, first_branch);
    sink_addresses(ir, head, checked);
    let (rest, region) = (reachable_from(ir, checked), head.region(ir)?);
    mapping.clone_blocks(ir, &rest).into_iter().for_each(|copy| copy.move_before(ir, checked));
    rest.iter().for_each(|block| block.move_to_end(ir, region));
    let mut builder = Builder::at_end(ir, head, first_branch.loc(ir));
    build::cond_br(guard, mapping.block(checked), checked).build(&mut builder);
    for check in &chain {
        let branch = mapping.block(check.branch.block(ir)?).last(ir)?;
        Check { branch, ..*check }.replace_condition(ir, &[]);
    }
    prevent_tail_merging(ir, &rest);
    Some(chain.len())
}

/// The terminator of `block`, if it is a check or an early return.
fn check_or_return(ir: &Ir, block: Block) -> Option<Check> {
    Check::at_end_of(ir, block).or_else(|| {
        let branch = block.last(ir).filter(|end| end.is(ir, &llvm::COND_BR))?;
        let returns =
            |side| branch.successor(ir, side).first(ir).is_some_and(|op| op.is(ir, &llvm::RETURN));
        let success = (0..2)
            .find(|&side| returns(1 - side) && !only_traps(ir, branch.successor(ir, side)))?;
        Some(Check { branch, condition: Literal::of_edge(ir, branch, success), success })
    })
}

/// The checks that follow each other from `head`, as long as their conditions can be computed there.
/// Also returns the ops to hoist into `head` for that, in order.
fn find_chain(ir: &Ir, head: Block) -> (Vec<Check>, Vec<Op>) {
    let (mut chain, mut later_blocks) = (Vec::new(), Vec::new());
    let (mut to_hoist, mut next) = (FxHashSet::default(), Some(head));
    while let Some(check) = next.and_then(|block| check_or_return(ir, block)) {
        let Some(ops) = pure_dependencies(ir, check.condition.value, &later_blocks) else { break };
        to_hoist.extend(ops);
        chain.push(check);
        next =
            Some(check.branch.successor(ir, check.success)).filter(|it| it.num_incoming(ir) == 1);
        later_blocks.extend(next);
    }
    let later_ops = later_blocks.into_iter().flat_map(|block| block.ops(ir));
    (chain, later_ops.filter(|op| to_hoist.contains(op)).collect())
}

/// The ops in `blocks` that `value` is computed from. `None` if any of them cannot be speculated.
fn pure_dependencies(ir: &Ir, value: Value, blocks: &[Block]) -> Option<FxHashSet<Op>> {
    let (mut ops, mut worklist) = (FxHashSet::default(), vec![value]);
    while let Some(value) = worklist.pop() {
        if value.block(ir).is_some_and(|block| blocks.contains(&block)) {
            let op = value.op().filter(|op| op.effects(ir) == Effects::NONE)?;
            if ops.insert(op) {
                worklist.extend(op.operands(ir));
            }
        }
    }
    Some(ops)
}

/// What must hold for the whole chain to pass, in its order.
fn requirements(ir: &Ir, chain: &[Check]) -> Vec<Requirement> {
    let mut all = Vec::new();
    for literal in chain.iter().flat_map(|check| check.condition.conjuncts(ir)) {
        let test = literal.comparison(ir).filter(|it| !it.signed && it.lhs.ty(ir) == Type::i64());
        let test = test.and_then(|test| match (test.relation, constant(ir, test.rhs)) {
            (Relation::Lt, _) => Some(test),
            // LLVM turns `c < len` into `len != c` once it knows `c <= len`. The first implies both.
            (Relation::Ne, Some(0..)) => Some(Comparison { lhs: test.rhs, rhs: test.lhs, ..test }),
            _ => None,
        });
        let index = test.and_then(|test| LinearExpr::of(ir, test.lhs));
        match test.zip(index.filter(|index| index.constant.unsigned_abs() < MAX_OFFSET)) {
            Some((test, index)) => add_index(ir, &mut all, literal, test, index),
            None => all.push(Requirement::Other(literal)),
        }
    }
    all
}

/// Requires `test.lhs < test.rhs`, relative to the first group that is close enough, or in a new one.
/// `base` is `test.lhs` as an expression.
fn add_index(
    ir: &Ir,
    all: &mut Vec<Requirement>,
    literal: Literal,
    test: Comparison,
    mut base: LinearExpr,
) {
    let (index, len, offset) = (test.lhs, test.rhs, std::mem::take(&mut base.constant));
    let whole = Polynomial::of(ir, index, Reading::Wrapping);
    for (position, earlier) in all.iter_mut().enumerate() {
        let group = match earlier {
            Requirement::Group(group) if group.len == len => group,
            _ => continue,
        };
        if base == group.base {
            return group.members.push((index, offset));
        }
        let [above, below] = [(&whole, &group.expanded), (&group.expanded, &whole)]
            .map(|(high, low)| high.clone().minus(low).filter(Polynomial::is_one_product));
        let is_above = above.is_some();
        if let Some(distance) = above.or(below).filter(|_| offset == 0) {
            return all.push(Requirement::Neighbour { group: position, index, distance, is_above });
        }
    }
    let Some(expanded) = whole.minus(&Polynomial::constant(offset)) else {
        return all.push(Requirement::Other(literal));
    };
    all.push(Requirement::Group(IndexGroup {
        base,
        expanded,
        len,
        members: vec![(index, offset)],
    }));
}

/// The low halves of a group's base and length. The group's term implies `base < len`.
#[derive(Clone, Copy)]
struct LowHalves {
    base: Value,
    len: Value,
}

/// Builds one term of the guard, and maps each of its indices to the value to use in the fast copy.
/// `earlier` has an entry for each earlier requirement.
fn build_term(
    b: &mut IndexBuilder,
    requirement: &Requirement,
    earlier: &[Option<LowHalves>],
    mapping: &mut Mapping,
) -> Option<(Option<LowHalves>, Literal)> {
    Some(match *requirement {
        Requirement::Group(ref group) => {
            let (halves, holds) = build_group_term(b, group, earlier.len(), mapping);
            (Some(halves), Literal::new(holds))
        }
        Requirement::Neighbour { group, index, ref distance, is_above } => {
            let LowHalves { base, len } = earlier[group]?;
            let distance = distance.expand(b, |b, value| b.input(value));
            let (distance, fits) = b.checked_low_half(distance);
            let (low, limit, predicate) = match is_above {
                true => (b.add(base, distance), b.sub(len, base), "ult"),
                false => (b.sub(base, distance), base, "ule"),
            };
            mapping.insert(index, b.zext(low, Type::i64()));
            let is_in_range = b.icmp(predicate, distance, limit);
            (None, Literal::new(b.and(fits, is_in_range)))
        }
        Requirement::Other(literal) => (None, literal),
    })
}

fn build_group_term(
    b: &mut IndexBuilder,
    group: &IndexGroup,
    position: usize,
    mapping: &mut Mapping,
) -> (LowHalves, Value) {
    let offsets = group.members.iter().map(|member| member.1);
    let (min, max) = offsets.fold((0, 0), |(min, max), it| (it.min(min), it.max(max)));
    let base = b.expand(&group.base);
    let (base, fits) = b.checked_low_half(base);
    let extended = b.zext(base, Type::i64());
    for &(index, offset) in group.members.iter().filter(|_| !group.base.terms.is_empty()) {
        mapping.insert(index, b.add_int(extended, offset));
    }
    // If the least index is negative, it wraps to so near 2^32 that the span does not fit above it.
    let least = b.add_int(base, min);
    let len = b.trunc(group.len, Type::i32());
    // NVPTX would compare one index with the least of several lengths, which takes longer to find.
    let compared = (0..position)
        .filter(|_| !group.base.terms.is_empty())
        .fold(least, |it, _| b.opaque_copy(it));
    let is_below = b.icmp("ult", compared, len);
    let mut holds = b.and(fits, is_below);
    if min < max {
        let (remaining, span) = (b.sub(len, least), b.int_like(len, max - min));
        let span_fits = b.icmp("ugt", remaining, span);
        holds = b.and(holds, span_fits);
    }
    (LowHalves { base, len }, holds)
}

/// Moves the addresses that only later blocks use from `head` into `rest`, so that the fast copy
/// computes its own from the narrow indices.
fn sink_addresses(ir: &mut Ir, head: Block, rest: Block) {
    for op in head.ops(ir).collect::<Vec<_>>().into_iter().rev() {
        let is_later = |user: &Op| user.block(ir) != Some(head);
        if op.is(ir, &llvm::GETELEMENTPTR) && op.result(ir, 0).users(ir).iter().all(is_later) {
            op.move_to_start(ir, rest);
        }
    }
}

/// Ends the checked copy with an `llvm.sideeffect`, which LLVM must keep but emits no code for.
///
/// Otherwise LLVM merges the two copies' common tail, in which the indices have 64 bits again. The
/// fast path of bench/kernels/stencil.rs then has 65 instructions, not 54.
fn prevent_tail_merging(ir: &mut Ir, checked_blocks: &[Block]) {
    let terminators = checked_blocks.iter().filter_map(|block| block.last(ir));
    for end in terminators.filter(|end| end.is(ir, &llvm::RETURN)).collect::<Vec<_>>() {
        build::call_intrinsic("llvm.sideeffect", &[], None).build(&mut Builder::before(ir, end));
    }
}

fn reachable_from(ir: &Ir, start: Block) -> Vec<Block> {
    let (mut blocks, mut visited) = (vec![start], FxHashSet::from_iter([start]));
    for position in 0.. {
        let Some(block) = blocks.get(position) else { break };
        blocks.extend(block.successors(ir).into_iter().filter(|&next| visited.insert(next)));
    }
    blocks
}

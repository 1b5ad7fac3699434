//! `join-checks`: one 32-bit test stands for a run of checks in code without loops.
//!
//! An index is below a length if its high half is 0 and its low half is below the length's low half.
//! Indices that differ by constants share one such test. Where it holds, a copy of the rest of the
//! function runs, without those checks and with addresses from 32-bit indices. Anywhere else, as in
//! a buffer of over 2^32 elements, the code runs as it was. An early return counts as a check.

use super::support::conditions::{Comparison, Literal, Relation};
use super::support::convergence::is_convergent;
use super::support::linear::{self, Linear};
use super::support::math::Math;
use super::{Check, functions, only_traps};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Block, Builder, Cfg, Effects, Ir, Mapping, Op, SymbolTable, Type, Value};
use rustc_hash::FxHashSet;

pub(crate) static PASS: Pass = Pass::module(
    "join-checks",
    "Replaces a run of checks outside loops with one test in 32 bits.",
    &run,
);

/// The most ops in a function that is copied.
const LARGEST: usize = 1500;
/// The furthest that an index may be from its group's.
const FURTHEST: u64 = 1 << 20;

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let symbols = SymbolTable::new(ir, module);
    let joined =
        functions(ir, module).into_iter().filter_map(|function| join(ir, function, &symbols));
    let joined = joined.sum();
    context.count("checks joined", joined);
    Ok(Preserved::Nothing.if_changed(joined > 0))
}

/// Indices that are `base` plus constants, and that must be below `len`.
struct Group {
    base: Linear,
    len: Value,
    members: Vec<(Value, i64)>,
}

enum Requirement {
    Below(Group),
    /// An index that is `distance` above or below the base of an earlier group, with its length.
    Beside {
        group: usize,
        index: Value,
        distance: Value,
        is_above: bool,
    },
    Other(Literal),
}

fn join(ir: &mut Ir, function: Op, symbols: &SymbolTable) -> Option<usize> {
    let cfg = Cfg::new(ir, function.region(ir, 0));
    let ops = function.descendants(ir);
    let has_loop =
        (0..cfg.blocks().len()).any(|from| cfg.successors(from).iter().any(|&to| to <= from));
    if has_loop || ops.len() > LARGEST || ops.iter().any(|&op| is_convergent(ir, symbols, op)) {
        return None;
    }
    let start = cfg.blocks().iter().position(|&block| exit_test(ir, block).is_some())?;
    let (run, early) = longest_run(ir, cfg.blocks()[start]);
    let requirements = requirements(ir, &run);
    if !requirements.iter().any(|requirement| matches!(requirement, Requirement::Below(_))) {
        return None;
    }
    let (first, head) = (run[0].branch, cfg.blocks()[start]);
    early.into_iter().for_each(|op| op.move_before(ir, first));

    let (mut math, mut mapping) = (Math::before(ir, first), Mapping::default());
    let mut bases = Vec::new();
    let mut literals = Vec::new();
    for requirement in &requirements {
        let (base, literal) = test_of(&mut math, requirement, &bases, &mut mapping)?;
        bases.push(base);
        literals.push(literal);
    }
    let test = math.all(&literals)?;

    let slow = head.split_before(ir, first);
    // What only the rest uses, such as an address, is narrowed with it.
    for op in head.ops(ir).collect::<Vec<_>>().into_iter().rev() {
        let is_later = |user: &Op| user.block(ir) != Some(head);
        let is_only_later = |value: &Value| *value != test && value.users(ir).iter().all(is_later);
        if op.is(ir, &llvm::GETELEMENTPTR) && op.results(ir).iter().all(is_only_later) {
            op.move_to_start(ir, slow);
        }
    }
    let rest = reachable(ir, slow);
    let region = head.region(ir)?;
    mapping.clone_blocks(ir, &rest).into_iter().for_each(|copy| copy.move_before(ir, slow));
    rest.iter().for_each(|block| block.move_to_end(ir, region));
    let mut builder = Builder::at_end(ir, head, first.loc(ir));
    build::cond_br(test, mapping.block(slow), slow).build(&mut builder);
    for check in &run {
        let branch = mapping.block(check.branch.block(ir)?).last(ir)?;
        Check { branch, ..*check }.require(ir, &[]);
    }
    // LLVM would sink the two copies' equal ends into one, and with that widen the indices again.
    let ends = rest.iter().filter_map(|block| block.last(ir));
    for end in ends.filter(|end| end.is(ir, &llvm::RETURN)).collect::<Vec<_>>() {
        build::call_intrinsic("llvm.sideeffect", &[], None).build(&mut Builder::before(ir, end));
    }
    Some(run.len())
}

/// The check or early return that ends `block`.
fn exit_test(ir: &Ir, block: Block) -> Option<Check> {
    Check::ending(ir, block).or_else(|| {
        let branch = block.last(ir).filter(|end| end.is(ir, &llvm::COND_BR))?;
        let returns =
            |side| branch.successor(ir, side).first(ir).is_some_and(|op| op.is(ir, &llvm::RETURN));
        let onward = (0..2)
            .find(|&side| returns(1 - side) && !only_traps(ir, branch.successor(ir, side)))?;
        Some(Check { branch, passes: Literal::of_edge(ir, branch, onward), onward })
    })
}

/// The tests that follow each other from `start`, for as long as their conditions can be computed
/// there, and the ops that must move there for that.
fn longest_run(ir: &Ir, start: Block) -> (Vec<Check>, Vec<Op>) {
    let (mut run, mut late, mut needed) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
    let (mut later_ops, mut next) = (Vec::new(), Some(start));
    while let Some(check) = next.and_then(|block| exit_test(ir, block)) {
        let (mut pending, mut own) = (vec![check.passes.value], FxHashSet::default());
        while let Some(value) = pending.pop() {
            if !value.block(ir).is_some_and(|block| late.contains(&block)) {
                continue;
            }
            match value.op().filter(|op| op.effects(ir) == Effects::NONE) {
                Some(op) if own.insert(op) => pending.extend(op.operands(ir)),
                Some(_) => {}
                None => {
                    return (run, later_ops.into_iter().filter(|op| needed.contains(op)).collect());
                }
            }
        }
        needed.extend(own);
        run.push(check);
        next = Some(check.branch.successor(ir, check.onward))
            .filter(|next| next.num_incoming(ir) == 1);
        late.extend(next);
        later_ops.extend(next.into_iter().flat_map(|next| next.ops(ir)));
    }
    (run, later_ops.into_iter().filter(|op| needed.contains(op)).collect())
}

/// What the run needs to hold, in its order.
fn requirements(ir: &Ir, run: &[Check]) -> Vec<Requirement> {
    let mut all = Vec::new();
    for literal in run.iter().flat_map(|check| check.passes.parts(ir)) {
        let below =
            literal.comparison(ir).filter(|test| !test.signed && test.lhs.ty(ir) == Type::i64());
        let below = below.and_then(|test| match (test.relation, linear::constant(ir, test.rhs)) {
            (Relation::Less, _) => Some(test),
            // LLVM checks a constant index so, once it knows that the length is not less.
            (Relation::Unequal, Some(0..)) => {
                Some(Comparison { lhs: test.rhs, rhs: test.lhs, ..test })
            }
            _ => None,
        });
        let sum = below.and_then(|below| Linear::of(ir, below.lhs));
        let sum = sum.filter(|sum| sum.constant.unsigned_abs() < FURTHEST);
        let Some((below, mut base)) = below.zip(sum) else {
            all.push(Requirement::Other(literal));
            continue;
        };
        let offset = std::mem::take(&mut base.constant);
        place(ir, &mut all, below, base, offset);
    }
    all
}

/// Requires that `base + offset` is `below` its length, with the first group that is near enough.
fn place(ir: &Ir, all: &mut Vec<Requirement>, below: Comparison, base: Linear, offset: i64) {
    let (index, len) = (below.lhs, below.rhs);
    for (position, earlier) in all.iter_mut().enumerate() {
        let group = match earlier {
            Requirement::Below(group) if group.len == len => group,
            _ => continue,
        };
        match base.clone().plus(-1, &group.base).terms[..] {
            [] => return group.members.push((index, offset)),
            [(distance, sign @ (1 | -1))] if offset == 0 && distance.ty(ir) == Type::i64() => {
                let is_above = sign == 1;
                return all.push(Requirement::Beside {
                    group: position,
                    index,
                    distance,
                    is_above,
                });
            }
            _ => {}
        }
    }
    all.push(Requirement::Below(Group { base, len, members: vec![(index, offset)] }));
}

/// The low halves of a group's base and length. Its test puts the one below the other.
type Base = (Value, Value);

/// Builds a requirement's test, and maps each of its indices to its value where that holds.
fn test_of(
    math: &mut Math,
    requirement: &Requirement,
    earlier: &[Option<Base>],
    mapping: &mut Mapping,
) -> Option<(Option<Base>, Literal)> {
    // Each test gets a value of its own, or LLVM would join them with slower minimums.
    let own = math.int(Type::i32(), earlier.len() as i64 + 1);
    let group = match *requirement {
        Requirement::Below(ref group) => group,
        Requirement::Other(literal) => return Some((None, literal)),
        Requirement::Beside { group, index, distance, is_above } => {
            let ((low, len), (distance, fits)) = (earlier[group]?, math.halves(distance));
            let (moved, room, predicate) = match is_above {
                true => (math.add(low, distance), math.sub(len, low), "ult"),
                false => (math.sub(low, distance), low, "ule"),
            };
            mapping.insert(index, math.cast(&llvm::ZEXT, moved, Type::i64()));
            let distance = math.opaque(distance, own);
            let has_room = math.compare(predicate, distance, room);
            return Some((None, Literal::new(math.and(fits, has_room))));
        }
    };
    let offsets = || group.members.iter().map(|member| member.1).chain([0]);
    let (least, greatest) = (offsets().min()?, offsets().max()?);
    let base = math.sum(&group.base);
    let (low, fits) = math.halves(base);
    let wide = math.cast(&llvm::ZEXT, low, Type::i64());
    for &(index, offset) in group.members.iter().filter(|_| !group.base.terms.is_empty()) {
        mapping.insert(index, math.offset(wide, offset));
    }
    // If the first index is negative, it wraps to one with no room for the span above it.
    let first = math.offset(low, least);
    let first = math.opaque(first, own);
    let len = math.cast(&llvm::TRUNC, group.len, Type::i32());
    let is_below = math.compare("ult", first, len);
    let mut holds = math.and(fits, is_below);
    if least < greatest {
        let (room, span) = (math.sub(len, first), math.like(len, greatest - least));
        let has_room = math.compare("ugt", room, span);
        holds = math.and(holds, has_room);
    }
    Some((Some((low, len)), Literal::new(holds)))
}

/// `start` and the blocks that it leads to.
fn reachable(ir: &Ir, start: Block) -> Vec<Block> {
    let (mut blocks, mut seen) = (vec![start], FxHashSet::from_iter([start]));
    for position in 0.. {
        let Some(block) = blocks.get(position) else { break };
        blocks.extend(block.successors(ir).into_iter().filter(|&next| seen.insert(next)));
    }
    blocks
}

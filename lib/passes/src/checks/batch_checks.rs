//! `batch-checks`: loads neighbouring indices together, and checks them with one branch.
//!
//! ```text
//!   %i = load %p[0]                %i = load %p[0]
//!   check %i < %len                %j = load %p[1]
//!   %j = load %p[1]        =>      check %i < %len && %j < %len
//!   check %j < %len
//! ```
//!
//! In an unrolled gather each load would otherwise wait for the one before it. The later loads may move
//! up because no check of theirs lies on the way: each is of a loaded index, which says nothing of `%p`.

use super::support::check::{Check, chains};
use super::support::conditions::Relation;
use super::support::linear::LinearExpr;
use super::support::ops::{defined_by, is_kernel_parameter};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Block, Builder, Cfg, Effects, Ir, Op, Value};

pub(crate) static PASS: Pass = Pass::function(
    "batch-checks",
    "Loads neighbouring indices together, and checks them with one branch.",
    &run,
);

/// Each index of a batch holds a register.
const MAX_BATCH: usize = 16;

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let mut batched = 0;
    for chain in chains(ir, &Cfg::new(ir, function.region(ir, 0))) {
        let mut rest = &chain[..];
        while !rest.is_empty() {
            let taken = batch(ir, &rest[..rest.len().min(MAX_BATCH)]).unwrap_or(1);
            batched += taken - 1;
            rest = &rest[taken..];
        }
    }
    context.count("checks batched", batched);
    Ok(Preserved::Nothing.if_changed(batched > 0))
}

/// A check of an index that its own block loads.
struct LoadedIndex {
    check: Check,
    len: Value,
    address: LinearExpr,
    /// The load, any extension, and the comparison.
    ops: Vec<Op>,
}

impl LoadedIndex {
    fn at_end_of(ir: &Ir, block: Block) -> Option<Self> {
        let check = Check::at_end_of(ir, block)?;
        let test = check
            .condition
            .comparison(ir)
            .filter(|it| it.relation == Relation::Lt && !it.signed)?;
        let extension = defined_by(ir, test.lhs, &llvm::ZEXT);
        let load = defined_by(ir, extension.map_or(test.lhs, |it| it.operand(ir, 0)), &llvm::LOAD)?;
        let address = LinearExpr::of(ir, load.operand(ir, 0))?;
        let ops = Vec::from_iter(
            [Some(load), extension, check.condition.value.op()].into_iter().flatten(),
        );
        let varies = address.terms.iter().any(|term| !is_kernel_parameter(ir, term.0));
        (varies && load.block(ir) == Some(block) && llvm::is_plain_access(ir, load))
            .then_some(Self { check, len: test.rhs, address, ops })
    }
}

/// Joins the first check to as many of the next as it can. Returns how many it took, with that one.
fn batch(ir: &mut Ir, blocks: &[Block]) -> Option<usize> {
    let first = LoadedIndex::at_end_of(ir, blocks[0])?;
    let (mut conditions, mut has_write) = (vec![first.check.condition], false);
    for &block in &blocks[1..] {
        let next = LoadedIndex::at_end_of(ir, block).filter(|it| it.len == first.len);
        let Some(next) = next else { break };
        let Some(offset) = next.address.minus(&first.address).as_constant() else { break };
        has_write |= block.ops(ir).any(|op| op.effects(ir).has(Effects::WRITE));
        if has_write && next.ops[0].attr(ir, "invariant").is_none() {
            break;
        }
        let base = first.ops[0].operand(ir, 0);
        let address =
            build::byte_offset(&mut Builder::before(ir, first.check.branch), base, offset, 0);
        next.ops[0].set_operand(ir, 0, address);
        next.ops.iter().for_each(|op| op.move_before(ir, first.check.branch));
        conditions.push(next.check.condition);
        next.check.replace_condition(ir, &[]);
    }
    if conditions.len() > 1 {
        first.check.replace_condition(ir, &conditions);
    }
    Some(conditions.len())
}

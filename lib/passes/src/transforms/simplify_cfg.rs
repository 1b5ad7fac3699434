//! Simplifies control flow between blocks, in rounds of linear sweeps:
//!
//! 1. Edges skip blocks that only jump, and a branch that can go only one way becomes a jump.
//! 2. Unreachable blocks go.
//! 3. An argument that always receives one value gives way to it.
//! 4. A block is joined to its only predecessor, if that jumps to it.
//!
//! No op is cloned or made to run under other conditions, as convergent ops require. An edge stays
//! even if its target is `unreachable`, so that no failed check can be lost.

use super::support::blocks::{
    DoomedArguments, Incoming, bind_arguments, erase_unreachable_in, has_branches, stop_passing,
};
use super::support::{definers, erase_dead};
use crate::analysis::regions_in;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::interfaces::{Jump, SelectsEdge, constant_of};
use oxide_ir::{Block, Builder, Cfg, Edge, Effects, Ir, Op, Region, Registry, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) static PASS: Pass = Pass::function(
    "simplify-cfg",
    "Folds branches, and removes or joins the blocks that need not be there.",
    &run,
);

/// Real code settles in two or three rounds. The bound keeps any input linear.
const MAX_ROUNDS: usize = 16;

pub(super) fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let (mut changed, mut conditions) = (false, Vec::new());
    for region in regions_in(ir, function).into_iter().rev() {
        for _ in 0..MAX_ROUNDS {
            if !has_branches(ir, region) {
                break;
            }
            let counts = [
                (
                    "branches simplified",
                    simplify_branches(ir, region, context.registry, &mut conditions),
                ),
                ("blocks erased", erase_unreachable_in(ir, region)),
                ("arguments erased", erase_redundant_arguments(ir, region)),
                ("blocks joined", join_blocks(ir, region)),
            ];
            counts.iter().for_each(|&(what, count)| context.count(what, count));
            if counts.iter().all(|count| count.1 == 0) {
                break;
            }
            changed = true;
        }
    }
    erase_dead(ir, conditions);
    if changed {
        context.analyses.clear();
    }
    Ok(Preserved::Nothing.if_changed(changed))
}

/// Makes `branch` a jump if its selector is constant or all its edges are the same.
pub(super) fn fold_branch(ir: &mut Ir, branch: Op, registry: &Registry) -> bool {
    let jump = || Some(registry.dialect(branch.name(ir))?.interface::<Jump>()?.0);
    let taken = || {
        let selects = branch.def(ir).interface::<SelectsEdge>()?;
        let mut edges = branch.edges(ir);
        let is_moot =
            branch.effects(ir) == Effects::NONE && edges.iter().all(|edge| *edge == edges[0]);
        let index = if is_moot {
            0
        } else {
            selects.0(ir, branch, constant_of(ir, branch.operand(ir, 0))?)?
        };
        (index < edges.len()).then(|| edges.swap_remove(index))
    };
    let Some((edge, jump)) = taken().and_then(|edge| Some((edge, jump()?))) else { return false };
    jump.with_edges(&[], &[edge]).build(&mut Builder::before(ir, branch));
    branch.erase(ir);
    true
}

/// The edge of a block's last op, if that is a plain jump.
fn jump_from(ir: &Ir, block: Block) -> Option<Edge> {
    let last = block.last(ir).filter(|last| last.num_successors(ir) == 1)?;
    let edge = last.edges(ir).pop().filter(|edge| edge.operands.len() == last.num_operands(ir))?;
    (last.effects(ir) == Effects::NONE && edge.block != block).then_some(edge)
}

/// Works from the last block to the first, so that a chain of jumps or a nest of empty diamonds
/// collapses in one sweep. Adds to `conditions` what the folded branches used.
fn simplify_branches(
    ir: &mut Ir,
    region: Region,
    registry: &Registry,
    conditions: &mut Vec<Op>,
) -> usize {
    let mut count = 0;
    for &block in Cfg::new(ir, region).blocks().iter().rev() {
        let Some(branch) = block.last(ir).filter(|last| last.num_successors(ir) > 0) else {
            continue;
        };
        let mut edges = branch.edges(ir);
        let mut targets: FxHashMap<Block, Edge> =
            edges.iter().map(|edge| (edge.block, edge.clone())).collect();
        let before = count;
        for edge in &mut edges {
            // Two edges to one block with different operands would need a block between them again.
            // Nor can a call that ends a block pass its own result.
            if let Some(direct) = shortcut(ir, edge)
                && direct.operands.iter().all(|value| value.op() != Some(branch))
                && *targets.entry(direct.block).or_insert_with(|| direct.clone()) == direct
            {
                *edge = direct;
                count += 1;
            }
        }
        if count > before {
            branch.set_edges(ir, &edges);
        }
        let known = conditions.len();
        definers(ir, branch, conditions);
        match fold_branch(ir, branch, registry) {
            true => count += 1,
            false => conditions.truncate(known),
        }
    }
    count
}

/// Where `edge` ends up, if its block only jumps on and no other block uses that one's arguments.
fn shortcut(ir: &Ir, edge: &Edge) -> Option<Edge> {
    let jump =
        edge.block.first(ir).filter(|op| op.next(ir).is_none() && op.attrs(ir).is_empty())?;
    let mut onward = jump_from(ir, edge.block)?;
    let is_local = |argument: &Value| {
        argument.num_uses(ir) <= onward.operands.len()
            && argument.users(ir).iter().all(|&user| user == jump)
    };
    if !edge.block.arguments(ir).iter().all(is_local) {
        return None;
    }
    for value in onward.operands.iter_mut().filter(|value| value.argument_of() == Some(edge.block))
    {
        *value = edge.operands[value.index(ir)];
    }
    Some(onward)
}

/// Every block must be reachable: that is why the one value dominates the argument.
fn erase_redundant_arguments(ir: &mut Ir, region: Region) -> usize {
    let mut incoming = Incoming::default();
    incoming.add(ir, region);
    let blocks = Cfg::new(ir, region).blocks().to_vec();
    let mut doomed = DoomedArguments::default();
    for &block in blocks.iter().filter(|&&block| incoming.knows(block)) {
        for (index, argument) in block.arguments(ir).into_iter().enumerate() {
            let mut others = incoming.values(ir, block, index).filter(|&value| value != argument);
            let only = others.next().filter(|&first| others.all(|value| value == first));
            drop(others);
            if let Some(only) = only {
                argument.replace_uses(ir, only);
                doomed.entry(block).or_default().push(index);
            }
        }
    }
    for block in &blocks {
        block.last(ir).into_iter().for_each(|last| stop_passing(ir, last, &doomed));
    }
    for (block, positions) in blocks.iter().filter_map(|block| doomed.get_key_value(block)) {
        positions.iter().rev().for_each(|&index| block.remove_argument(ir, index));
    }
    doomed.values().map(Vec::len).sum()
}

/// The first block of a chain takes in all the others, so each op moves once.
fn join_blocks(ir: &mut Ir, region: Region) -> usize {
    let mut joined = FxHashSet::default();
    for &block in Cfg::new(ir, region).blocks() {
        while !joined.contains(&block)
            && let Some(edge) = jump_from(ir, block).filter(|edge| edge.block.num_incoming(ir) == 1)
        {
            block.last(ir).into_iter().for_each(|jump| jump.erase(ir));
            bind_arguments(ir, edge.block, &edge.operands);
            while let Some(op) = edge.block.first(ir) {
                op.move_to_end(ir, block);
            }
            Block::erase_all(ir, &[edge.block]);
            joined.insert(edge.block);
        }
    }
    joined.len()
}

//! Walking and editing a region's blocks, whatever the dialect of its branches.

use crate::analysis::{Analyses, regions_in};
use oxide_ir::{Block, Builder, Cfg, HandleMap, HandleSet, Ir, Op, Region, Value, Values};
use rustc_hash::FxHashMap;

pub(crate) fn has_branches(ir: &Ir, region: Region) -> bool {
    region.entry(ir).is_some_and(|entry| entry.next(ir).is_some())
}

pub(crate) fn has_cycle(ir: &Ir, region: Region) -> bool {
    has_branches(ir, region) && {
        let cfg = Cfg::new(ir, region);
        (0..cfg.blocks().len()).any(|from| cfg.successors(from).iter().any(|&to| to <= from))
    }
}

/// Erases the blocks in `op` that no entry reaches, and returns their number.
///
/// Only there may a value use itself, so a pass that calls this first need not think of that.
pub(crate) fn erase_unreachable(ir: &mut Ir, op: Op, analyses: &mut Analyses) -> usize {
    let mut erased = 0;
    for region in regions_in(ir, op).into_iter().rev() {
        if has_branches(ir, region) {
            erased += erase_unreachable_in(ir, region);
        }
    }
    if erased > 0 {
        analyses.clear();
    }
    erased
}

pub(crate) fn erase_unreachable_in(ir: &mut Ir, region: Region) -> usize {
    let (mut reached, mut pending) = (HandleSet::default(), Vec::from_iter(region.entry(ir)));
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            pending.extend(block.successors(ir));
        }
    }
    let unreachable: Vec<Block> =
        region.blocks(ir).filter(|block| !reached.contains(block)).collect();
    Block::erase_all(ir, &unreachable);
    unreachable.len()
}

/// A step of a depth-first walk of the dominator tree.
#[derive(Clone, Copy)]
pub(crate) enum Visit {
    Enter(Block),
    Leave,
}

pub(crate) fn dominator_walk(ir: &Ir, region: Region, analyses: &mut Analyses) -> Vec<Visit> {
    if !has_branches(ir, region) {
        return region
            .entry(ir)
            .map_or_else(Vec::new, |entry| vec![Visit::Enter(entry), Visit::Leave]);
    }
    let tree = analyses.dominators(ir, region);
    let (mut visits, mut pending) = (Vec::new(), vec![Some(0)]);
    while let Some(next) = pending.pop() {
        visits.push(next.map_or(Visit::Leave, |block| Visit::Enter(tree.cfg().blocks()[block])));
        if let Some(block) = next {
            pending.push(None);
            pending.extend(tree.children(block).iter().rev().copied().map(Some));
        }
    }
    visits
}

/// Where the arguments of a region's blocks come from.
#[derive(Default)]
pub(crate) struct Incoming {
    /// For each edge, its branch and the position of the first operand that it passes.
    edges: HandleMap<Block, Vec<(Op, usize)>>,
    /// Blocks that an op other than a known branch leads to.
    opaque: HandleSet<Block>,
}

impl Incoming {
    pub(crate) fn add(&mut self, ir: &Ir, region: Region) {
        for last in region.blocks(ir).filter_map(|block| block.last(ir)) {
            let Some(ranges) = last.edge_ranges(ir) else {
                self.opaque.extend(last.successors(ir));
                continue;
            };
            for (target, range) in last.successors(ir).into_iter().zip(ranges) {
                if !range.is_empty() {
                    self.edges.entry(target).or_default().push((last, range.start));
                }
            }
        }
    }

    /// Whether `block` has arguments, all of whose sources are known.
    pub(crate) fn knows(&self, block: Block) -> bool {
        self.edges.contains_key(&block) && !self.opaque.contains(&block)
    }

    /// What each edge passes for one argument of a block that this [knows](Self::knows).
    pub(crate) fn values(
        &self,
        ir: &Ir,
        block: Block,
        index: usize,
    ) -> impl Iterator<Item = Value> {
        self.edges[&block].iter().map(move |&(branch, start)| branch.operand(ir, start + index))
    }
}

/// The arguments to take from some blocks, each block's positions in rising order.
pub(crate) type DoomedArguments = FxHashMap<Block, Vec<usize>>;

/// Takes from `branch` the operands that it passes for doomed arguments.
pub(crate) fn stop_passing(ir: &mut Ir, branch: Op, doomed: &DoomedArguments) {
    if branch.successors(ir).iter().any(|target| doomed.contains_key(target)) {
        let mut edges = branch.edges(ir);
        for edge in &mut edges {
            let positions = doomed.get(&edge.block).map_or(&[][..], Vec::as_slice);
            edge.operands = without(&edge.operands, positions).collect();
        }
        branch.set_edges(ir, &edges);
    }
}

/// `values` less those at `positions`, which rise.
pub(crate) fn without(values: &[Value], positions: &[usize]) -> impl Iterator<Item = Value> {
    let kept =
        values.iter().enumerate().filter(|(index, _)| positions.binary_search(index).is_err());
    kept.map(|(_, &value)| value)
}

/// Puts all of a block's ops but its last before `op`, with `arguments` for its own, and erases it.
/// Returns what the last one's operands were.
pub(crate) fn splice_before(ir: &mut Ir, block: Block, arguments: &[Value], op: Op) -> Values {
    bind_arguments(ir, block, arguments);
    let mut ops: Vec<Op> = block.ops(ir).collect();
    let passed = ops.pop().map(|last| last.operands(ir)).unwrap_or_default();
    let mut builder = Builder::before(ir, op);
    ops.into_iter().for_each(|inner| builder.insert(inner));
    Block::erase_all(ir, &[block]);
    passed
}

/// Replaces the uses of a block's arguments.
pub(crate) fn bind_arguments(ir: &mut Ir, block: Block, values: &[Value]) {
    for (argument, &value) in block.arguments(ir).into_iter().zip(values) {
        argument.replace_uses(ir, value);
    }
}

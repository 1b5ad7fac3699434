//! A region's control-flow graph and dominator tree, over numbered blocks.
//!
//! Dominators come from the Semi-NCA algorithm (Georgiadis, 2005). Nothing here recurses, since a
//! function may have any number of blocks.

use crate::{Block, HandleMap, Ir, Region};
use smallvec::SmallVec;

type Numbers = SmallVec<[usize; 2]>;

/// The blocks that a region's entry reaches, numbered in reverse post-order. The entry is 0.
#[derive(Clone, PartialEq, Eq)]
pub struct Cfg {
    blocks: Vec<Block>,
    numbers: HandleMap<Block, usize>,
    successors: Vec<Numbers>,
    predecessors: Vec<Numbers>,
}

impl Cfg {
    pub fn new(ir: &Ir, region: Region) -> Self {
        let mut numbers = HandleMap::default();
        let mut blocks = Vec::new();
        let mut stack = Vec::new();
        let mut next = region.entry(ir);
        loop {
            if let Some(block) = next.filter(|&block| numbers.insert(block, 0).is_none()) {
                stack.push((block, block.successors(ir)));
            }
            let Some((block, unvisited)) = stack.last_mut() else { break };
            next = unvisited.pop();
            if next.is_none() {
                blocks.push(*block);
                stack.pop();
            }
        }
        blocks.reverse();
        numbers.extend(blocks.iter().copied().zip(0..));
        let successors: Vec<Numbers> = (blocks.iter())
            .map(|block| block.successors(ir).iter().map(|next| numbers[next]).collect())
            .collect();
        let mut predecessors = vec![Numbers::new(); blocks.len()];
        for (from, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&to| predecessors[to].push(from));
        }
        Self { blocks, numbers, successors, predecessors }
    }

    /// The reachable blocks, each at its number.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// `None` for a block that the entry does not reach.
    pub fn number(&self, block: Block) -> Option<usize> {
        self.numbers.get(&block).copied()
    }

    /// One for each edge, in the terminator's order.
    pub fn successors(&self, block: usize) -> &[usize] {
        &self.successors[block]
    }

    /// One for each edge from a reachable block.
    pub fn predecessors(&self, block: usize) -> &[usize] {
        &self.predecessors[block]
    }
}

/// Dominators, over the numbers of its [`Cfg`]. A block's dominators have smaller numbers.
#[derive(Clone, PartialEq, Eq)]
pub struct DomTree {
    cfg: Cfg,
    parents: Vec<usize>,
    children: Vec<Numbers>,
    /// Each block's subtree, as a range of pre-order positions.
    spans: Vec<std::ops::Range<usize>>,
}

impl DomTree {
    pub fn new(ir: &Ir, region: Region) -> Self {
        let cfg = Cfg::new(ir, region);
        let parents = immediate_dominators(&cfg);
        let count = parents.len();
        let mut sizes = vec![1; count];
        (1..count).rev().for_each(|block| sizes[parents[block]] += sizes[block]);
        let mut children = vec![Numbers::new(); count];
        let mut spans = vec![0..count; count];
        for block in 1..count {
            let parent = parents[block];
            let start =
                children[parent].last().map_or(spans[parent].start + 1, |&last| spans[last].end);
            spans[block] = start..start + sizes[block];
            children[parent].push(block);
        }
        Self { cfg, parents, children, spans }
    }

    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    /// The immediate dominator; `None` for the entry.
    pub fn parent(&self, block: usize) -> Option<usize> {
        (block != 0).then(|| self.parents[block])
    }

    pub fn children(&self, block: usize) -> &[usize] {
        &self.children[block]
    }

    /// Whether every path to `lower` passes `upper`, in constant time. A block dominates itself.
    pub fn dominates(&self, upper: usize, lower: usize) -> bool {
        self.spans[upper].contains(&self.spans[lower].start)
    }
}

fn immediate_dominators(cfg: &Cfg) -> Vec<usize> {
    const UNSEEN: usize = usize::MAX;
    let count = cfg.blocks.len();
    // The algorithm works on depth-first pre-order positions.
    let mut position = vec![UNSEEN; count];
    let (mut block_at, mut tree_parent) = (Vec::new(), Vec::new());
    let mut stack = if count == 0 { Vec::new() } else { vec![(0, 0)] };
    while let Some((block, parent)) = stack.pop() {
        if position[block] == UNSEEN {
            position[block] = block_at.len();
            stack.extend(cfg.successors(block).iter().map(|&next| (next, block_at.len())));
            block_at.push(block);
            tree_parent.push(parent);
        }
    }

    let mut semi: Vec<usize> = (0..count).collect();
    let mut least_semi = semi.clone();
    let mut ancestor = tree_parent.clone();
    let mut path = Vec::new();
    for node in (1..count).rev() {
        for &from in cfg.predecessors(block_at[node]) {
            let from = position[from];
            let mut top = from;
            while top > node && ancestor[top] > node {
                path.push(top);
                top = ancestor[top];
            }
            while let Some(below) = path.pop() {
                least_semi[below] = least_semi[below].min(least_semi[ancestor[below]]);
                ancestor[below] = ancestor[ancestor[below]];
            }
            semi[node] = semi[node].min(least_semi[from]);
        }
        least_semi[node] = semi[node];
    }

    let mut dominator = tree_parent;
    let mut parents = vec![0; count];
    for node in 1..count {
        while dominator[node] > semi[node] {
            dominator[node] = dominator[dominator[node]];
        }
        parents[block_at[node]] = block_at[dominator[node]];
    }
    parents
}

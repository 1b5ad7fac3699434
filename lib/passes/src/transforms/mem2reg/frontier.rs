//! Iterated dominance frontiers, at a cost that follows the size of the answer.
//!
//! The frontiers themselves can be quadratic in size, so they are not stored. The frontier of `x` is the
//! targets of those edges that start in its subtree and end no deeper than `x`. With the edges in the
//! dominator tree's pre-order, a subtree is a range, and a tree of minima finds the shallow ends in it.
//! An edge also counts as deeper than the common dominator of its source and that of the previous edge to
//! the same target. So a block with many predecessors is found once, not once for each.

use oxide_ir::DomTree;
use std::ops::Range;

const TAKEN: u32 = u32::MAX;

pub(super) struct Frontiers {
    depths: Vec<u32>,
    /// For each block, the edges that start in its subtree.
    spans: Vec<Range<usize>>,
    targets: Vec<usize>,
    /// A binary heap whose second half is the edges' depths, and each other entry its children's least.
    minima: Vec<u32>,
}

impl Frontiers {
    pub(crate) fn new(tree: &DomTree) -> Self {
        let (cfg, count) = (tree.cfg(), tree.cfg().blocks().len());
        let mut depths = vec![0; count];
        (1..count)
            .for_each(|block| depths[block] = tree.parent(block).map_or(0, |up| depths[up] + 1));
        let (mut spans, mut targets, mut keys) = (vec![0..0; count], Vec::new(), Vec::new());
        let mut previous_source: Vec<Option<usize>> = vec![None; count];
        let (mut path, mut pending): (Vec<usize>, _) = (Vec::new(), vec![Some(0)]);
        while let Some(next) = pending.pop() {
            let Some(block) = next else {
                path.pop().into_iter().for_each(|left| spans[left].end = targets.len());
                continue;
            };
            path.push(block);
            spans[block].start = targets.len();
            for &target in
                cfg.successors(block).iter().filter(|&&to| tree.parent(to) != Some(block))
            {
                let shared =
                    |other| path.partition_point(|&above| tree.dominates(above, other)) as u32;
                keys.push(
                    depths[target].max(previous_source[target].replace(block).map_or(0, shared)),
                );
                targets.push(target);
            }
            pending.push(None);
            pending.extend(tree.children(block).iter().copied().map(Some));
        }
        let leaves = keys.len().next_power_of_two();
        let mut minima = vec![TAKEN; 2 * leaves];
        minima[leaves..leaves + keys.len()].copy_from_slice(&keys);
        (1..leaves)
            .rev()
            .for_each(|node| minima[node] = minima[2 * node].min(minima[2 * node + 1]));
        Self { depths, spans, targets, minima }
    }

    /// The iterated frontier of `blocks`, in order, among those that `wanted` accepts.
    /// `None` if that takes more than `budget` steps.
    pub(crate) fn iterated(
        &mut self,
        blocks: &[usize],
        wanted: impl Fn(usize) -> bool,
        budget: usize,
    ) -> Option<Vec<usize>> {
        let (mut pending, mut found, mut taken) = (blocks.to_vec(), Vec::new(), Vec::new());
        while let Some(&block) = pending.last().filter(|_| taken.len() <= budget) {
            let Some(edge) = self.shallow_edge(1, 0..self.minima.len() / 2, block) else {
                pending.pop();
                continue;
            };
            taken.push((edge, self.set(edge, TAKEN)));
            let target = self.targets[edge];
            if wanted(target) {
                found.push(target);
                pending.push(target);
            }
        }
        for (edge, key) in taken {
            self.set(edge, key);
        }
        found.sort_unstable();
        found.dedup();
        pending.is_empty().then_some(found)
    }

    /// An edge to the frontier of `block`, among the `edges` that `node` covers.
    fn shallow_edge(&self, node: usize, edges: Range<usize>, block: usize) -> Option<usize> {
        let span = &self.spans[block];
        if self.minima[node] > self.depths[block]
            || edges.end <= span.start
            || span.end <= edges.start
        {
            return None;
        }
        if edges.len() == 1 {
            return Some(edges.start);
        }
        let middle = edges.start.midpoint(edges.end);
        let left = self.shallow_edge(2 * node, edges.start..middle, block);
        left.or_else(|| self.shallow_edge(2 * node + 1, middle..edges.end, block))
    }

    /// Returns the old key.
    fn set(&mut self, edge: usize, key: u32) -> u32 {
        let mut node = self.minima.len() / 2 + edge;
        let old = std::mem::replace(&mut self.minima[node], key);
        while node > 1 {
            node /= 2;
            self.minima[node] = self.minima[2 * node].min(self.minima[2 * node + 1]);
        }
        old
    }
}

//! Natural loops, over the block numbers of a [`Cfg`].
//!
//! Headers are visited from the last to the first, so inner loops are found first. A walk back from
//! each latch claims the blocks that have no loop yet, and steps over whole loops through a
//! union-find. A cycle with two entries has no header, and so is not a loop.

use oxide_ir::{Cfg, DomTree};
use std::ops::Range;

/// The loops of one region. A loop is named by its position in [`Loops::all`].
#[derive(Debug, PartialEq, Eq)]
pub struct Loops {
    loops: Vec<Loop>,
    innermost: Vec<Option<usize>>,
    /// The blocks in loops, ordered so that each loop's are together.
    members: Vec<usize>,
    positions: Vec<usize>,
}

#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loop {
    pub header: usize,
    /// The sources of the edges back to the header.
    pub latches: Vec<usize>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// 1 for an outermost loop.
    pub depth: usize,
    members: Range<usize>,
}

impl Loops {
    pub fn new(dominators: &DomTree) -> Self {
        let cfg = dominators.cfg();
        let count = cfg.blocks().len();
        let mut loops: Vec<Loop> = Vec::new();
        let mut innermost = vec![None; count];
        let mut outermost_header: Vec<usize> = (0..count).collect();
        for header in (0..count).rev() {
            let mut latches = cfg.predecessors(header).to_vec();
            latches.retain(|&from| dominators.dominates(header, from));
            latches.dedup();
            if latches.is_empty() {
                continue;
            }
            let (id, mut children) = (loops.len(), Vec::new());
            innermost[header] = Some(id);
            let mut pending = latches.clone();
            while let Some(block) = pending.pop() {
                let block = find(&mut outermost_header, block);
                if block == header {
                    continue;
                }
                outermost_header[block] = header;
                match innermost[block] {
                    Some(inner) => children.push(inner),
                    None => innermost[block] = Some(id),
                }
                pending.extend(cfg.predecessors(block));
            }
            children.iter().for_each(|&child| loops[child].parent = Some(id));
            loops.push(Loop { header, latches, parent: None, children, depth: 1, members: 0..0 });
        }
        let mut this = Self { loops, innermost, members: Vec::new(), positions: Vec::new() };
        this.order_members();
        this
    }

    fn order_members(&mut self) {
        let mut own = vec![Vec::new(); self.loops.len()];
        for (block, id) in self.innermost.iter().enumerate() {
            id.iter().for_each(|&id| own[id].push(block));
        }
        let mut sizes: Vec<usize> = own.iter().map(Vec::len).collect();
        self.members = vec![0; sizes.iter().sum()];
        self.positions = vec![usize::MAX; self.innermost.len()];
        for (id, inner) in self.loops.iter().enumerate() {
            inner.parent.iter().for_each(|&parent| sizes[parent] += sizes[id]);
        }
        let (mut free, mut free_at_top) = (vec![0; sizes.len()], 0);
        for id in (0..sizes.len()).rev() {
            let parent = self.loops[id].parent;
            let cursor = parent.map_or(&mut free_at_top, |parent| &mut free[parent]);
            let start = std::mem::replace(cursor, *cursor + sizes[id]);
            free[id] = start + own[id].len();
            self.loops[id].members = start..start + sizes[id];
            self.loops[id].depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
            for (position, &block) in (start..).zip(&own[id]) {
                (self.members[position], self.positions[block]) = (block, position);
            }
        }
    }

    /// Every loop, each before the one around it.
    pub fn all(&self) -> &[Loop] {
        &self.loops
    }

    pub fn innermost(&self, block: usize) -> Option<usize> {
        self.innermost[block]
    }

    /// The header, the loop's other blocks, and then those of the loops inside it.
    pub fn blocks(&self, id: usize) -> &[usize] {
        &self.members[self.loops[id].members.clone()]
    }

    /// In constant time.
    pub fn contains(&self, id: usize, block: usize) -> bool {
        self.loops[id].members.contains(&self.positions[block])
    }

    /// The edges that leave the loop, each as its source and target.
    pub fn exits(&self, id: usize, cfg: &Cfg) -> Vec<(usize, usize)> {
        let edges_from = |&from: &usize| cfg.successors(from).iter().map(move |&to| (from, to));
        self.blocks(id)
            .iter()
            .flat_map(edges_from)
            .filter(|edge| !self.contains(id, edge.1))
            .collect()
    }
}

fn find(parents: &mut [usize], mut node: usize) -> usize {
    while parents[node] != node {
        parents[node] = parents[parents[node]];
        node = parents[node];
    }
    node
}

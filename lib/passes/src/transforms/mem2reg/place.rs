//! Where different stores of a slot may meet.
//!
//! Between blocks, that is the iterated dominance frontier of the stores. An op with regions counts,
//! in its own block, as a load, and as a store too if it holds one; it then merges on each channel.

use super::frontier::Frontiers;
use super::{Role, Roles, Survey};
use crate::analysis::Analyses;
use crate::transforms::support::blocks::has_branches;
use crate::transforms::support::slots::Slot;
use oxide_ir::{Block, Cfg, DomTree, Ir, Op, Region};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// Where a merge is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Site {
    Block(Block),
    /// One of an op's channels.
    Channel(Op, usize),
}

/// The places where a slot may need an argument. A merge is named by its position in `all`.
#[derive(Default)]
pub(super) struct Merges {
    /// Each one's slot and site, in the order of the slots.
    pub all: Vec<(usize, Site)>,
    at: FxHashMap<Site, Vec<usize>>,
}

impl Merges {
    pub(crate) fn at(&self, site: Site) -> &[usize] {
        self.at.get(&site).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, slot: usize, site: Site) {
        self.at.entry(site).or_default().push(self.all.len());
        self.all.push((slot, site));
    }
}

pub(super) fn merges(
    ir: &Ir,
    slots: &[Slot],
    roles: &Roles,
    survey: &Survey,
    analyses: &mut Analyses,
) -> Merges {
    let mut merges = Merges::default();
    if survey.blocks.len() == 1 {
        return merges;
    }
    // For each slot: its accesses in text order, as their block and whether they store.
    let mut accesses = vec![Vec::new(); slots.len()];
    for op in &survey.ops {
        if let Some((&(slot, role), block)) =
            roles.get(op).and_then(|role| Some((role, op.block(ir)?)))
        {
            accesses[slot].push((block, !matches!(role, Role::Load)));
        }
    }
    let mut graphs: FxHashMap<Region, Graph> = FxHashMap::default();
    for (index, (slot, accesses)) in slots.iter().zip(accesses).enumerate() {
        let Some(home) =
            slot.op.block(ir).filter(|&home| accesses.iter().any(|access| access.0 != home))
        else {
            continue;
        };
        let footprint = Footprint::new(ir, home.region(ir), &accesses);
        for &op in &footprint.storing_ops {
            (0..survey.channels[&op].len())
                .for_each(|channel| merges.add(index, Site::Channel(op, channel)));
        }
        for (region, blocks) in
            footprint.regions.iter().filter(|(region, _)| has_branches(ir, *region))
        {
            let graph = graphs
                .entry(*region)
                .or_insert_with(|| Graph::new(analyses.dominators(ir, *region)));
            let (tree, is_home) = (graph.tree.clone(), home.region(ir) == Some(*region));
            let numbers = |wanted: fn(&Touch) -> bool| -> Vec<usize> {
                let chosen = blocks.iter().filter(|block| wanted(&footprint.touches[block]));
                chosen.filter_map(|&block| tree.cfg().number(block)).collect()
            };
            let loads = is_home.then(|| numbers(|touch| touch.loads_first));
            for block in graph.merge_points(&numbers(|touch| touch.stores), loads) {
                merges.add(index, Site::Block(tree.cfg().blocks()[block]));
            }
        }
    }
    merges
}

/// What one block does to one slot.
struct Touch {
    loads_first: bool,
    stores: bool,
}

/// The blocks that touch one slot, themselves or through the regions of their ops.
#[derive(Default)]
struct Footprint {
    touches: FxHashMap<Block, Touch>,
    regions: Vec<(Region, Vec<Block>)>,
    storing_ops: Vec<Op>,
}

impl Footprint {
    fn new(ir: &Ir, home: Option<Region>, accesses: &[(Block, bool)]) -> Self {
        let mut this = Self::default();
        let (mut positions, mut storing) = (FxHashMap::default(), FxHashSet::default());
        for &(block, stores) in accesses {
            let (mut next, mut loads_first) = (Some(block), !stores);
            while let Some((block, region)) =
                next.and_then(|block| Some((block, block.region(ir)?)))
            {
                let is_new = !this.touches.contains_key(&block);
                let touch =
                    this.touches.entry(block).or_insert(Touch { loads_first, stores: false });
                if is_new {
                    let position = *positions.entry(region).or_insert(this.regions.len());
                    this.regions
                        .extend((position == this.regions.len()).then(|| (region, Vec::new())));
                    this.regions[position].1.push(block);
                }
                let is_first_store = stores && !std::mem::replace(&mut touch.stores, true);
                if Some(region) == home || !(is_new || is_first_store) {
                    break;
                }
                let owner = region.parent(ir);
                this.storing_ops.extend((stores && storing.insert(owner)).then_some(owner));
                (next, loads_first) = (owner.block(ir), true);
            }
        }
        this
    }
}

struct Graph {
    tree: Rc<DomTree>,
    frontiers: Frontiers,
}

impl Graph {
    fn new(tree: Rc<DomTree>) -> Self {
        Self { frontiers: Frontiers::new(&tree), tree }
    }

    /// `loads` is the blocks that load before they store, unless the content also leaves the region.
    ///
    /// Either the whole frontier or the slot's live range can be as large as the function, but seldom
    /// both. Trying each under a growing budget costs no more than the smaller.
    fn merge_points(&mut self, stores: &[usize], loads: Option<Vec<usize>>) -> Vec<usize> {
        let mut budget = 16;
        loop {
            if let Some(points) = self.frontiers.iterated(stores, |_| true, budget) {
                return points;
            }
            if let Some(live) =
                loads.as_ref().and_then(|loads| live_in(self.tree.cfg(), stores, loads, budget))
            {
                let points =
                    self.frontiers.iterated(stores, |block| live.contains(&block), 16 * budget);
                // Deep in a nest of loops even one block's frontier is large. Every join will do.
                return points.unwrap_or_else(|| {
                    let is_join = |&block: &usize| self.tree.cfg().predecessors(block).len() > 1;
                    let mut joins: Vec<usize> = live.into_iter().filter(is_join).collect();
                    joins.sort_unstable();
                    joins
                });
            }
            budget *= 4;
        }
    }
}

/// The blocks whose entry a load can follow with no store between; `None` past `budget` steps.
fn live_in(
    cfg: &Cfg,
    stores: &[usize],
    loads: &[usize],
    mut budget: usize,
) -> Option<FxHashSet<usize>> {
    let stores: FxHashSet<usize> = stores.iter().copied().collect();
    let (mut live, mut pending): (FxHashSet<usize>, _) =
        (loads.iter().copied().collect(), loads.to_vec());
    while let Some(block) = pending.pop() {
        budget = budget.checked_sub(cfg.predecessors(block).len())?;
        pending.extend(
            cfg.predecessors(block)
                .iter()
                .filter(|&from| !stores.contains(from) && live.insert(*from)),
        );
    }
    Some(live)
}

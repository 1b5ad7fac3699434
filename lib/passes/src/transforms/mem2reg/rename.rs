//! What each load sees, from one walk of the dominator trees.
//!
//! The walk keeps each slot's whole history, so what a branch would pass to a merge is looked up
//! later, and only for the merges that turn out to be needed.

use super::place::{Merges, Site};
use super::{Role, Roles, Survey};
use crate::analysis::Analyses;
use crate::transforms::support::blocks::{Visit, dominator_walk};
use crate::transforms::support::slots::Slot;
use oxide_dialects::interfaces::Target;
use oxide_ir::{Block, Ir, Op, Region, Value};
use rustc_hash::FxHashMap;

/// What a slot holds.
#[derive(Clone, Copy)]
pub(super) enum Content {
    /// Nothing was stored to the slot at this position.
    Undefined(usize),
    /// Never the result of a load that is about to go.
    Value(Value),
    /// A merge, as seen at one of its channel's targets, or at the first for a block's.
    Merged(usize, usize),
}

#[derive(Default)]
pub(super) struct Renamed {
    pub loads: FxHashMap<Op, Content>,
    /// For each slot, when it came to hold what.
    histories: Vec<Vec<(usize, Content)>>,
    /// When the walk passed each terminator and each op with regions.
    times: FxHashMap<Op, usize>,
}

impl Renamed {
    /// What `slot` holds just before a terminator or an op with regions.
    pub(crate) fn before(&self, op: Op, slot: usize) -> Content {
        let (history, time) = (&self.histories[slot], self.times[&op]);
        history[history.partition_point(|change| change.0 <= time) - 1].1
    }
}

pub(super) fn rename(
    ir: &Ir,
    function: Op,
    slots: &[Slot],
    roles: &Roles,
    merges: &Merges,
    survey: &Survey,
    analyses: &mut Analyses,
) -> Renamed {
    let histories = (0..slots.len()).map(|slot| vec![(0, Content::Undefined(slot))]).collect();
    let renamed = Renamed { histories, ..Renamed::default() };
    let mut walk =
        Walk { ir, roles, merges, survey, analyses, renamed, undo: Vec::new(), clock: 0 };
    walk.region(function.region(ir, 0));
    walk.renamed
}

struct Walk<'a> {
    ir: &'a Ir,
    roles: &'a Roles,
    merges: &'a Merges,
    survey: &'a Survey,
    analyses: &'a mut Analyses,
    renamed: Renamed,
    /// What the slots held before each change on the path from the function's entry.
    undo: Vec<(usize, Content)>,
    clock: usize,
}

impl Walk<'_> {
    fn current(&self, slot: usize) -> Content {
        self.renamed.histories[slot].last().map_or(Content::Undefined(slot), |change| change.1)
    }

    fn record(&mut self, slot: usize, content: Content) {
        self.clock += 1;
        self.renamed.histories[slot].push((self.clock, content));
    }

    fn set(&mut self, slot: usize, content: Content) {
        self.undo.push((slot, self.current(slot)));
        self.record(slot, content);
    }

    fn roll_back(&mut self, length: usize) {
        while self.undo.len() > length
            && let Some((slot, content)) = self.undo.pop()
        {
            self.record(slot, content);
        }
    }

    fn merge(&mut self, site: Site, target: usize) {
        for &merge in self.merges.at(site) {
            self.set(self.merges.all[merge].0, Content::Merged(merge, target));
        }
    }

    fn region(&mut self, region: Region) {
        let mut lengths = Vec::new();
        for visit in dominator_walk(self.ir, region, self.analyses) {
            match visit {
                Visit::Enter(block) => {
                    lengths.push(self.undo.len());
                    self.block(block);
                }
                Visit::Leave => self.roll_back(lengths.pop().unwrap_or(0)),
            }
        }
    }

    fn block(&mut self, block: Block) {
        let ir = self.ir;
        self.merge(Site::Block(block), 0);
        for op in block.ops(ir) {
            match self.roles.get(&op) {
                Some(&(slot, Role::Load)) => {
                    self.renamed.loads.insert(op, self.current(slot));
                }
                Some(&(slot, Role::Store(value))) => {
                    let loaded = value.op().and_then(|load| self.renamed.loads.get(&load));
                    self.set(slot, loaded.copied().unwrap_or(Content::Value(value)));
                }
                Some(&(slot, Role::Reset)) => self.set(slot, Content::Undefined(slot)),
                None if self.survey.channels.contains_key(&op) => self.op_with_regions(op),
                None => {}
            }
        }
        self.renamed.times.extend(block.last(ir).map(|last| (last, self.clock)));
    }

    fn op_with_regions(&mut self, op: Op) {
        self.renamed.times.insert(op, self.clock);
        for (index, region) in op.regions(self.ir).into_iter().enumerate() {
            let length = self.undo.len();
            self.arrive(op, Target::Region(index));
            self.region(region);
            self.roll_back(length);
        }
        self.arrive(op, Target::Results);
    }

    fn arrive(&mut self, op: Op, target: Target) {
        for (index, channel) in self.survey.channels[&op].iter().enumerate() {
            if let Some(position) = channel.targets.iter().position(|&own| own == target) {
                self.merge(Site::Channel(op, index), position);
            }
        }
    }
}

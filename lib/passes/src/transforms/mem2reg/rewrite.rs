//! Makes arguments of the merges that are needed, and replaces the loads.

use super::Survey;
use super::place::{Merges, Site};
use super::rename::{Content, Renamed};
use crate::transforms::support::constants::home;
use crate::transforms::support::slots::{Slot, SlotUse};
use oxide_dialects::interfaces::{Access, Target};
use oxide_ir::{Block, Builder, Ir, Op, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

#[derive(Default)]
pub(super) struct Made {
    pub arguments: usize,
    pub blocks: usize,
}

pub(super) fn rewrite(
    ir: &mut Ir,
    slots: &[Slot],
    merges: &Merges,
    renamed: &Renamed,
    survey: &Survey,
) -> Made {
    let uses = || slots.iter().flat_map(|slot| &slot.uses);
    let (loads, others): (Vec<&SlotUse>, Vec<_>) =
        uses().partition(|used| matches!(used.access, Access::Load(_)));
    others.iter().for_each(|used| used.op.erase(ir));

    let mut rewrite = Rewrite {
        slots,
        merges,
        renamed,
        survey,
        inputs: FxHashMap::default(),
        undefined: FxHashMap::default(),
    };
    let wanted =
        loads.iter().filter(|load| load.op.is_used(ir)).map(|load| renamed.loads[&load.op]);
    let needed = rewrite.needed(ir, wanted.collect());
    needed.iter().for_each(|&merge| rewrite.add_inputs(ir, merge));
    let blocks = rewrite.pass_operands(ir, &needed);
    for load in loads {
        if load.op.is_used(ir) {
            let value = rewrite.value(ir, renamed.loads[&load.op]);
            load.op.replace(ir, &[value]);
        } else {
            load.op.erase(ir);
        }
    }
    slots.iter().for_each(|slot| slot.erase_unused(ir));
    Made { arguments: needed.len(), blocks }
}

struct Rewrite<'a> {
    slots: &'a [Slot],
    merges: &'a Merges,
    renamed: &'a Renamed,
    survey: &'a Survey,
    /// For each needed merge: its argument or result at each target.
    inputs: FxHashMap<usize, SmallVec<[Value; 2]>>,
    undefined: FxHashMap<(Block, &'static str, Type), Value>,
}

impl Rewrite<'_> {
    /// The ops from which control reaches `site`. One with an empty region stands for that region.
    fn sources(&self, ir: &Ir, site: Site) -> Vec<Op> {
        match site {
            Site::Block(block) => {
                block.predecessors(ir).iter().filter_map(|from| from.last(ir)).collect()
            }
            Site::Channel(op, index) => {
                let channel = &self.survey.channels[&op][index];
                channel.sources.iter().copied().chain(channel.empty.first().map(|_| op)).collect()
            }
        }
    }

    /// The merges that `wanted` depends on, in order.
    fn needed(&self, ir: &Ir, mut wanted: Vec<Content>) -> Vec<usize> {
        let mut is_needed = vec![false; self.merges.all.len()];
        while let Some(content) = wanted.pop() {
            if let Content::Merged(merge, _) = content
                && !std::mem::replace(&mut is_needed[merge], true)
            {
                let (slot, site) = self.merges.all[merge];
                wanted.extend(
                    self.sources(ir, site).into_iter().map(|from| self.renamed.before(from, slot)),
                );
            }
        }
        (0..is_needed.len()).filter(|&merge| is_needed[merge]).collect()
    }

    fn add_inputs(&mut self, ir: &mut Ir, merge: usize) {
        let (slot, site) = self.merges.all[merge];
        let ty = self.slots[slot].content;
        let inputs = match site {
            Site::Block(block) => smallvec![block.add_argument(ir, ty)],
            Site::Channel(op, index) => {
                let add = |target: &Target| match *target {
                    Target::Results => op.add_result(ir, ty),
                    Target::Region(index) => op
                        .region(ir, index)
                        .entry(ir)
                        .expect("a region that receives has a block")
                        .add_argument(ir, ty),
                };
                self.survey.channels[&op][index].targets.iter().map(add).collect()
            }
        };
        self.inputs.insert(merge, inputs);
    }

    /// Edits each branch and each source once. Returns the number of blocks made for empty regions.
    fn pass_operands(&mut self, ir: &mut Ir, needed: &[usize]) -> usize {
        let mut slots_at: FxHashMap<Site, Vec<usize>> = FxHashMap::default();
        let mut sites = Vec::new();
        for &(slot, site) in needed.iter().map(|&merge| &self.merges.all[merge]) {
            sites.extend((!slots_at.contains_key(&site)).then_some(site));
            slots_at.entry(site).or_default().push(slot);
        }
        let (mut edited, mut blocks) = (FxHashSet::default(), 0);
        for site in sites {
            let Site::Channel(op, index) = site else {
                for branch in
                    self.sources(ir, site).into_iter().filter(|&branch| edited.insert(branch))
                {
                    let mut edges = branch.edges(ir);
                    for edge in &mut edges {
                        let slots =
                            slots_at.get(&Site::Block(edge.block)).map_or(&[][..], Vec::as_slice);
                        edge.operands.extend(self.values_before(ir, branch, slots));
                    }
                    branch.set_edges(ir, &edges);
                }
                continue;
            };
            let channel = &self.survey.channels[&op][index];
            for &source in &channel.sources {
                let mut operands = source.operands(ir);
                operands.extend(self.values_before(ir, source, &slots_at[&site]));
                source.set_operands(ir, &operands);
            }
            for (region, terminator) in
                channel.empty.iter().zip(op.def(ir).implicit_terminator.into_iter().cycle())
            {
                let (values, block, loc) = (
                    self.values_before(ir, op, &slots_at[&site]),
                    region.add_block(ir, &[]),
                    op.loc(ir),
                );
                terminator.with(values).build(&mut Builder::at_end(ir, block, loc));
                blocks += 1;
            }
        }
        blocks
    }

    fn values_before(&mut self, ir: &mut Ir, op: Op, slots: &[usize]) -> Values {
        slots.iter().map(|&slot| self.value(ir, self.renamed.before(op, slot))).collect()
    }

    fn value(&mut self, ir: &mut Ir, content: Content) -> Value {
        let slot = match content {
            Content::Value(value) => return value,
            Content::Merged(merge, target) => return self.inputs[&merge][target],
            Content::Undefined(slot) => &self.slots[slot],
        };
        let (block, loc) =
            (home(ir, slot.op.block(ir).expect("the slot is in a block")), slot.op.loc(ir));
        *self.undefined.entry((block, slot.op.name(ir), slot.content)).or_insert_with(|| {
            let new = (slot.dialect.undefined)(slot.content).expect("a promotable slot has this");
            new.value(&mut Builder::at_start(ir, block, loc))
        })
    }
}

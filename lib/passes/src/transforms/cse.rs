//! Common-subexpression elimination, in one walk of the dominator tree.
//!
//! An op gives way to an equal one that dominates it. An op that reads memory must also be in the same
//! epoch: a stretch of straight-line code in which nothing writes, synchronises or is observed.

use super::support::blocks::{Visit, dominator_walk};
use super::support::channels::has_flow;
use crate::analysis::Analyses;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Block, Effects, Ir, Op, Region, Traits};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

pub(crate) static PASS: Pass =
    Pass::function("cse", "Replaces each op that repeats an earlier one.", &run);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let mut walk = Walk::default();
    walk.region(ir, function.region(ir, 0), 0, context.analyses);
    context.count("ops replaced", walk.replaced);
    Ok(Preserved::Cfg.if_changed(walk.replaced > 0))
}

#[derive(Default)]
struct Walk {
    /// The latest op with each hash.
    seen: FxHashMap<u64, Seen>,
    /// For each block entered so far: whether it dominates the present one.
    is_open: Vec<bool>,
    /// Numbers the epochs and the scopes.
    clock: usize,
    /// How many ops that end an epoch have been passed.
    barriers: usize,
    replaced: usize,
}

#[derive(Clone, Copy)]
struct Seen {
    op: Op,
    place: Place,
}

#[derive(Clone, Copy)]
struct Place {
    block: usize,
    /// Values are not shared into the regions of an op that may be isolated.
    scope: usize,
    epoch: usize,
}

impl Walk {
    fn tick(&mut self) -> usize {
        self.clock += 1;
        self.clock
    }

    fn region(&mut self, ir: &mut Ir, region: Region, scope: usize, analyses: &mut Analyses) {
        let mut dominators: Vec<Place> = Vec::new();
        for visit in dominator_walk(ir, region, analyses) {
            let Visit::Enter(block) = visit else {
                dominators.pop().into_iter().for_each(|left| self.is_open[left.block] = false);
                continue;
            };
            let straight_from = dominators.last().filter(|_| block.num_incoming(ir) == 1);
            let epoch = straight_from.map_or_else(|| self.tick(), |from| from.epoch);
            let start = Place { block: self.is_open.len(), scope, epoch };
            self.is_open.push(true);
            dominators.push(self.block(ir, block, start, analyses));
        }
    }

    /// Returns the place at the block's end.
    fn block(
        &mut self,
        ir: &mut Ir,
        block: Block,
        mut place: Place,
        analyses: &mut Analyses,
    ) -> Place {
        let mut next = block.first(ir);
        while let Some(op) = next {
            next = op.next(ir);
            let (regions, barriers) = (op.regions(ir), self.barriers);
            for &region in &regions {
                let scope = if has_flow(ir, op) { place.scope } else { self.tick() };
                self.region(ir, region, scope, analyses);
            }
            // The walk has just counted the barriers inside it, so its own effects are enough.
            let effects = op.def(ir).fixed_effects().unwrap_or_else(|| op.effects(ir));
            self.barriers += usize::from(!effects.is_removable());
            if self.barriers > barriers {
                place.epoch = self.tick();
            } else if regions.is_empty()
                && op.num_results(ir) > 0
                && next.is_some()
                && !effects.has(Effects::ALLOCATE)
            {
                self.op(
                    ir,
                    op,
                    Place {
                        epoch: if effects.has(Effects::READ) { place.epoch } else { 0 },
                        ..place
                    },
                );
            }
        }
        place
    }

    fn op(&mut self, ir: &mut Ir, op: Op, place: Place) {
        let commutes = op.has(ir, Traits::COMMUTATIVE) && op.num_operands(ir) == 2;
        let operands = op.operands(ir);
        let of_operands = match commutes {
            true => FxBuildHasher
                .hash_one(operands[0])
                .wrapping_add(FxBuildHasher.hash_one(operands[1])),
            false => FxBuildHasher.hash_one(&operands),
        };
        let kind = |op: Op, place: Place| {
            (op.def(ir), op.attrs(ir), op.result_types(ir), place.scope, place.epoch)
        };
        let own = kind(op, place);
        let seen = self
            .seen
            .entry(FxBuildHasher.hash_one((&own, of_operands)))
            .or_insert(Seen { op, place });
        let is_equal = || {
            let others = seen.op.operands(ir);
            kind(seen.op, seen.place) == own
                && (others == operands || commutes && others.iter().rev().eq(&operands))
        };
        if seen.op != op && self.is_open[seen.place.block] && is_equal() {
            op.replace(ir, &seen.op.results(ir));
            self.replaced += 1;
        } else {
            *seen = Seen { op, place };
        }
    }
}

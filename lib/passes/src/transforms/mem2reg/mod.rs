//! Turns stack slots into SSA values: block arguments, and values that loops and conditionals carry.
//!
//! A slot is promoted if it is only loaded and stored whole, as the type that it holds. All of a
//! function's slots go together, in three steps:
//!
//! 1. `place` finds where different stores of a slot may meet, and notes a merge there.
//! 2. `rename` walks the dominator tree once, and finds what each load sees.
//! 3. `rewrite` makes arguments of only those merges that a load depends on, so the form is pruned.

mod frontier;
mod place;
mod rename;
mod rewrite;

use super::support::blocks::erase_unreachable;
use super::support::channels::{Channel, channels};
use super::support::slots::{Slot, SlotUse, allocates, origin};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::interfaces::Access;
use oxide_ir::{Block, Ir, Op, Region};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) static PASS: Pass =
    Pass::function("mem2reg", "Turns stack slots into SSA values.", &run);

/// A slot that holds another's address frees that one for the next round. This bounds the depth.
const MAX_ROUNDS: usize = 16;

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let mut survey = Survey::of(ir, function);
    if survey.allocations.is_empty() {
        return Ok(Preserved::All);
    }
    let mut preserved = Preserved::All;
    if survey.has_branches && erase_unreachable(ir, function, context.analyses) > 0 {
        (survey, preserved) = (Survey::of(ir, function), Preserved::Nothing);
    }
    for _ in 0..MAX_ROUNDS {
        let slots: Vec<Slot> =
            survey.allocations.iter().filter_map(|&op| promotable(ir, op, &survey)).collect();
        if slots.is_empty() {
            break;
        }
        let stores_an_address = |used: &SlotUse| matches!(used.access, Access::Store(_, value) if origin(ir, value).is_some());
        let may_free_others = slots.len() < survey.allocations.len()
            && slots.iter().flat_map(|slot| &slot.uses).any(stores_an_address);
        let roles = roles(&slots);
        let merges = place::merges(ir, &slots, &roles, &survey, context.analyses);
        let renamed =
            rename::rename(ir, function, &slots, &roles, &merges, &survey, context.analyses);
        let made = rewrite::rewrite(ir, &slots, &merges, &renamed, &survey);
        context.count("slots promoted", slots.len());
        context.count("arguments added", made.arguments);
        if made.blocks > 0 {
            context.analyses.clear();
        }
        preserved = if made.blocks > 0 || preserved == Preserved::Nothing {
            Preserved::Nothing
        } else {
            Preserved::Cfg
        };
        if !may_free_others {
            break;
        }
        survey = Survey::of(ir, function);
    }
    Ok(preserved)
}

/// The part of a function whose control flow is wholly known.
#[derive(Default)]
struct Survey {
    /// In text order.
    ops: Vec<Op>,
    allocations: Vec<Op>,
    blocks: FxHashSet<Block>,
    channels: FxHashMap<Op, Vec<Channel>>,
    has_branches: bool,
}

impl Survey {
    fn of(ir: &Ir, function: Op) -> Self {
        let mut survey = Self::default();
        survey.add(ir, function.region(ir, 0));
        survey
    }

    fn add(&mut self, ir: &Ir, region: Region) {
        let is_opaque = |last: Op| last.num_successors(ir) > 0 && last.edge_ranges(ir).is_none();
        if region.blocks(ir).filter_map(|block| block.last(ir)).any(is_opaque) {
            return;
        }
        for block in region.blocks(ir) {
            self.blocks.insert(block);
            self.has_branches |= !block.is_entry(ir);
            for op in block.ops(ir) {
                self.ops.push(op);
                if allocates(ir, op) {
                    self.allocations.push(op);
                } else if let Some(channels) = channels(ir, op) {
                    self.channels.insert(op, channels);
                    op.regions(ir).into_iter().for_each(|inner| self.add(ir, inner));
                }
            }
        }
    }
}

fn promotable(ir: &Ir, op: Op, survey: &Survey) -> Option<Slot> {
    let slot = Slot::trace(ir, op)?;
    let is_plain = |used: &SlotUse| {
        let is_whole = used.offset == 0 && used.ty(ir) == Some(slot.content);
        (is_whole || matches!(used.access, Access::Lifetime(_)))
            && used.op.block(ir).is_some_and(|block| survey.blocks.contains(&block))
    };
    (slot.uses.iter().all(is_plain) && (slot.dialect.undefined)(slot.content).is_some())
        .then_some(slot)
}

/// What an op does to a promoted slot, which is named by its position.
type Roles = FxHashMap<Op, (usize, Role)>;

#[derive(Clone, Copy)]
enum Role {
    Load,
    Store(oxide_ir::Value),
    /// Makes the content undefined, as the allocation itself and a lifetime marker do.
    Reset,
}

fn roles(slots: &[Slot]) -> Roles {
    let mut roles = Roles::default();
    roles.reserve(slots.iter().map(|slot| slot.uses.len() + 1).sum());
    for (index, slot) in slots.iter().enumerate() {
        roles.insert(slot.op, (index, Role::Reset));
        roles.extend(slot.uses.iter().map(|used| match used.access {
            Access::Load(_) => (used.op, (index, Role::Load)),
            Access::Store(_, value) => (used.op, (index, Role::Store(value))),
            _ => (used.op, (index, Role::Reset)),
        }));
    }
    roles
}

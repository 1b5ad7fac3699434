//! How values travel through an op with a [`RegionFlow`].
//!
//! A channel joins the places that must agree on a list of values. `scf.for` has one: its initial
//! values and its yield are the sources, and its body's arguments and its results the targets.
//! `scf.while` has two. One position in a channel is a lane, and is added or removed everywhere at once.

use oxide_dialects::interfaces::{RegionFlow, Target};
use oxide_ir::{Arity, Ir, Op, Region, Traits, Value, Values};

pub(crate) struct Channel {
    /// The op itself, or terminators in its regions. Each passes its last operands.
    pub sources: Vec<Op>,
    /// Empty regions, which pass control on and would need a block to pass a value.
    pub empty: Vec<Region>,
    pub targets: Vec<Target>,
    pub width: usize,
}

pub(crate) fn has_flow(ir: &Ir, op: Op) -> bool {
    op.def(ir).interface::<RegionFlow>().is_some()
}

/// The operands that a source passes on; `None` if it has no slot for any.
pub(crate) fn passed(ir: &Ir, source: Op) -> Option<Values> {
    let slot = source.def(ir).operands.last().filter(|slot| slot.arity == Arity::Many)?;
    Some(source.slot(ir, slot.name))
}

/// The arguments or results at a target.
pub(crate) fn inputs(ir: &Ir, op: Op, target: Target) -> Values {
    match target {
        Target::Region(index) => {
            op.region(ir, index).entry(ir).map(|entry| entry.arguments(ir)).unwrap_or_default()
        }
        Target::Results => op.results(ir),
    }
}

/// The channels of `op`, or `None` if there is flow in it that they cannot describe.
pub(crate) fn channels(ir: &Ir, op: Op) -> Option<Vec<Channel>> {
    let flow = op.def(ir).interface::<RegionFlow>()?;
    let mut channels: Vec<Channel> = Vec::new();
    let mut channel_to = |targets: Vec<Target>, sources: Vec<Op>, empty: Option<Region>| {
        let shares = |channel: &Channel| channel.targets.iter().any(|own| targets.contains(own));
        let index = channels.iter().position(shares).unwrap_or_else(|| {
            let width =
                sources.first().and_then(|&first| passed(ir, first)).map_or(0, |all| all.len());
            channels.push(Channel {
                sources: Vec::new(),
                empty: Vec::new(),
                targets: targets.clone(),
                width,
            });
            channels.len() - 1
        });
        let channel = &mut channels[index];
        channel.sources.extend(sources);
        channel.empty.extend(empty);
        // An entry may skip targets, as a loop of no trips does.
        let unseen: Vec<Target> =
            targets.into_iter().filter(|own| !channel.targets.contains(own)).collect();
        channel.targets.extend(unseen);
    };
    for (index, region) in op.regions(ir).into_iter().enumerate() {
        match region.entry(ir) {
            Some(_) => channel_to(flow.0(ir, op, Some(index), None), exits(ir, region)?, None),
            None => op
                .def(ir)
                .implicit_terminator
                .map(|_| channel_to(vec![Target::Results], Vec::new(), Some(region)))?,
        }
    }
    let entered = flow.0(ir, op, None, None);
    if passed(ir, op).is_some() {
        channel_to(entered, vec![op], None);
    } else if channels.iter().any(|channel| channel.targets.iter().any(|own| entered.contains(own)))
    {
        return None;
    }
    Some(channels)
}

/// The terminators that hand control back to the region's op.
fn exits(ir: &Ir, region: Region) -> Option<Vec<Op>> {
    let mut exits: Vec<Op> = region.blocks(ir).filter_map(|block| block.last(ir)).collect();
    let is_known = exits.iter().all(|last| last.has(ir, Traits::TERMINATOR));
    exits.retain(|&last| is_exit(ir, last));
    is_known.then_some(exits)
}

/// For a terminator in an op with a [`RegionFlow`].
pub(crate) fn is_exit(ir: &Ir, last: Op) -> bool {
    last.num_successors(ir) == 0 && !last.has(ir, Traits::RETURN) && passed(ir, last).is_some()
}

impl Channel {
    /// A lane's argument or result at each target.
    pub(crate) fn lane_inputs(&self, ir: &Ir, op: Op, lane: usize) -> impl Iterator<Item = Value> {
        let back = self.width - lane;
        self.targets.iter().filter_map(move |&target| match target {
            Target::Results => Some(op.result(ir, op.num_results(ir) - back)),
            Target::Region(index) => {
                let entry = op.region(ir, index).entry(ir)?;
                Some(entry.argument(ir, entry.num_arguments(ir) - back))
            }
        })
    }

    /// A lane's operand at each source.
    pub(crate) fn lane_operands(&self, ir: &Ir, lane: usize) -> impl Iterator<Item = Value> {
        self.sources
            .iter()
            .map(move |source| source.operand(ir, source.num_operands(ir) - self.width + lane))
    }
}

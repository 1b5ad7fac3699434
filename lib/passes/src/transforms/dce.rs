//! Dead-code elimination by marking and sweeping.
//!
//! Ops with effects and terminators are live, and so is whatever a live op uses. What a branch passes
//! is live only if the argument that receives it is, and likewise for the values that loops and
//! conditionals carry. So a cycle that feeds only itself is never marked.

use super::support::blocks::{
    DoomedArguments, Incoming, erase_unreachable, has_branches, stop_passing, without,
};
use super::support::channels::{Channel, channels, inputs};
use super::support::is_removable;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::interfaces::Target;
use oxide_ir::{Block, HandleMap, HandleSet, Ir, Op, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) static PASS: Pass = Pass::function(
    "dce",
    "Removes unreachable blocks, and the ops and arguments that no effect depends on.",
    &run,
)
.idempotent();

pub(super) fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let blocks = erase_unreachable(ir, function, context.analyses);
    let (ops, arguments) = Marks::of(ir, function).sweep(ir);
    context.count("blocks erased", blocks);
    context.count("ops erased", ops);
    context.count("arguments erased", arguments);
    Ok(if blocks > 0 { Preserved::Nothing } else { Preserved::Cfg.if_changed(ops + arguments > 0) })
}

#[derive(Default)]
struct Marks {
    ops: HandleSet<Op>,
    /// The live block arguments and lane inputs.
    inputs: FxHashSet<Value>,
    pending: Vec<Value>,
    /// The blocks of live ops.
    blocks: Vec<Block>,
    /// The ops in those blocks that are live only if they are used.
    candidates: Vec<Op>,
    incoming: Incoming,
    /// The channels of live ops.
    channels: Vec<(Op, Channel)>,
    /// For each input of a channel: the channel and the lane.
    lanes: FxHashMap<Value, (usize, usize)>,
    /// How many of an op's last operands go into a channel.
    passed: HandleMap<Op, usize>,
}

impl Marks {
    fn of(ir: &Ir, function: Op) -> Self {
        let (mut marks, mut scanned) = (Self::default(), 0);
        marks.mark_op(ir, function);
        while let Some(&block) = marks.blocks.get(scanned) {
            marks.scan(ir, block);
            scanned += 1;
        }
        marks
    }

    /// Follows each op's operands at once, while the ops just before it are in the processor's cache.
    fn scan(&mut self, ir: &Ir, block: Block) {
        for op in block.ops(ir) {
            if is_removable(ir, op) {
                self.candidates.push(op);
                continue;
            }
            self.mark_op(ir, op);
            while let Some(value) = self.pending.pop() {
                self.mark_value(ir, value);
            }
        }
    }

    fn mark_op(&mut self, ir: &Ir, op: Op) {
        if self.ops.insert(op) {
            if op.num_regions(ir) > 0 {
                self.open_regions(ir, op);
            }
            self.mark_operands(ir, op);
        }
    }

    /// Notes how values flow through the regions of a live op, and queues their blocks.
    fn open_regions(&mut self, ir: &Ir, op: Op) {
        for channel in channels(ir, op).into_iter().flatten() {
            self.passed.extend(channel.sources.iter().map(|&source| (source, channel.width)));
            for &target in &channel.targets {
                let lanes = (0..channel.width).rev().map(|lane| (self.channels.len(), lane));
                self.lanes.extend(inputs(ir, op, target).into_iter().rev().zip(lanes));
            }
            self.channels.push((op, channel));
        }
        for region in op.regions(ir) {
            if has_branches(ir, region) {
                self.incoming.add(ir, region);
            }
            self.blocks.extend(region.blocks(ir));
        }
    }

    fn mark_operands(&mut self, ir: &Ir, op: Op) {
        let operands = op.operands(ir);
        let ranges = if op.num_successors(ir) > 0 {
            op.edge_ranges(ir).unwrap_or_default()
        } else {
            Default::default()
        };
        let unpassed = operands.len() - self.passed.get(&op).unwrap_or(&0);
        self.pending.extend(&operands[..ranges.first().map_or(unpassed, |first| first.start)]);
        self.pending.extend(ranges.last().map_or(&[][..], |last| &operands[last.end..]));
        for (target, range) in op.successors(ir).into_iter().zip(ranges) {
            if !self.incoming.knows(target) {
                self.pending.extend(&operands[range]);
            }
        }
    }

    fn mark_value(&mut self, ir: &Ir, value: Value) {
        if let Some(op) = value.op() {
            self.mark_op(ir, op);
        }
        if let Some(&(channel, lane)) = self.lanes.get(&value) {
            if self.inputs.insert(value) {
                let (op, channel) = &self.channels[channel];
                self.inputs.extend(channel.lane_inputs(ir, *op, lane));
                self.pending.extend(channel.lane_operands(ir, lane));
            }
        } else if let Some(block) = value.argument_of()
            && self.incoming.knows(block)
            && self.inputs.insert(value)
        {
            self.pending.extend(self.incoming.values(ir, block, value.index(ir)));
        }
    }

    /// Returns the numbers of ops and of arguments erased.
    fn sweep(&self, ir: &mut Ir) -> (usize, usize) {
        let dead_positions = |values: Values, first: usize| -> Vec<usize> {
            (first..values.len()).filter(|&index| !self.inputs.contains(&values[index])).collect()
        };
        let mut arguments = DoomedArguments::default();
        let mut results = Vec::new();
        for &block in self.blocks.iter().filter(|&&block| self.incoming.knows(block)) {
            let positions = dead_positions(block.arguments(ir), 0);
            arguments.extend((!positions.is_empty()).then_some((block, positions)));
        }
        for &block in self.blocks.iter().filter(|_| !arguments.is_empty()) {
            block.last(ir).into_iter().for_each(|last| stop_passing(ir, last, &arguments));
        }
        for (op, channel) in self.channels.iter().filter(|(_, channel)| channel.width > 0) {
            let mut lanes = Vec::new();
            for &target in &channel.targets {
                let all = inputs(ir, *op, target);
                let first = all.len() - channel.width;
                let positions = dead_positions(all, first);
                lanes = positions.iter().map(|position| position - first).collect();
                match target {
                    Target::Results => results.push((*op, positions)),
                    Target::Region(index) => arguments
                        .extend(op.region(ir, index).entry(ir).map(|entry| (entry, positions))),
                }
            }
            for source in channel.sources.iter().filter(|_| !lanes.is_empty()) {
                let operands = source.operands(ir);
                let (own, passed) = operands.split_at(operands.len() - channel.width);
                source.set_operands(
                    ir,
                    &own.iter().copied().chain(without(passed, &lanes)).collect::<Values>(),
                );
            }
        }
        let dead =
            Vec::from_iter(self.candidates.iter().copied().filter(|op| !self.ops.contains(op)));
        Op::erase_all(ir, &dead);
        let mut inputs = 0;
        for (block, positions) in
            self.blocks.iter().filter_map(|block| arguments.get_key_value(block))
        {
            positions.iter().rev().for_each(|&index| block.remove_argument(ir, index));
            inputs += positions.len();
        }
        for (op, positions) in results {
            positions.iter().rev().for_each(|&index| op.remove_result(ir, index));
            inputs += positions.len();
        }
        (dead.len(), inputs)
    }
}

//! The ways to make IR smaller. They know an op only by its declaration and interfaces, so they
//! serve any dialect. An edit may leave invalid IR, which the search drops unseen.

mod blocks;
mod functions;
mod ops;
mod stand_ins;

use oxide_ir::{Attr, Ir, Module, Op, Registry, Traits, Values};
use stand_ins::StandIn;

pub(crate) struct Edit {
    /// Completes "after …".
    pub name: &'static str,
    /// In how many places of an op the edit can be made.
    count: fn(&Ir, Op) -> usize,
    /// Makes it in one of those, or does nothing. Later places come first.
    pub apply: fn(&mut Editor, Op, usize),
}

/// Coarse edits come first, and those that keep a program runnable ahead of those that do not.
#[rustfmt::skip]
pub(crate) static EDITS: &[Edit] = &[
    Edit { name: "dropping symbols", count: functions::is_symbol, apply: functions::drop_symbol },
    Edit { name: "dropping bodies", count: functions::has_body, apply: functions::drop_body },
    Edit { name: "dropping branches", count: blocks::edges, apply: blocks::take_edge },
    Edit { name: "dropping ops", count: ops::is_plain, apply: |it, op, _| ops::replace(it, op, StandIn::Zero) },
    Edit { name: "bypassing ops", count: ops::is_plain, apply: |it, op, _| ops::replace(it, op, StandIn::Earlier) },
    Edit { name: "dropping returned values", count: functions::results, apply: functions::drop_result },
    Edit { name: "returning earlier values", count: functions::is_returnable, apply: functions::return_results },
    Edit { name: "turning ops into parameters", count: ops::is_plain, apply: |it, op, _| ops::replace(it, op, StandIn::Parameter) },
    Edit { name: "unwrapping regions", count: ops::regions, apply: ops::unwrap },
    Edit { name: "returning early", count: blocks::is_branch, apply: blocks::return_instead },
    Edit { name: "joining blocks", count: blocks::is_jump, apply: blocks::join },
    Edit { name: "dropping block arguments", count: blocks::arguments, apply: blocks::drop_argument },
    Edit { name: "dropping results", count: |ir, op| op.num_results(ir), apply: ops::drop_result },
    Edit { name: "dropping operands", count: |ir, op| op.num_operands(ir), apply: ops::drop_operand },
    Edit { name: "dropping parameters", count: functions::parameters, apply: functions::drop_parameter },
    Edit { name: "dropping attributes", count: |ir, op| op.attrs(ir).entries().len(), apply: ops::drop_attribute },
];

impl Edit {
    /// Each op, in the order of the text, with each place in it.
    pub(crate) fn sites(&self, Module { ir, root }: &Module) -> Vec<(Op, usize)> {
        let ops = std::iter::once(*root).chain(root.descendants(ir));
        ops.flat_map(|op| (0..(self.count)(ir, op)).map(move |index| (op, index))).collect()
    }
}

pub(crate) struct Editor<'a> {
    pub ir: &'a mut Ir,
    registry: &'a Registry,
    users: functions::SymbolUsers,
}

impl<'a> Editor<'a> {
    pub(crate) fn new(Module { ir, root }: &'a mut Module, registry: &'a Registry) -> Self {
        Self { users: functions::SymbolUsers::new(ir, *root), ir, registry }
    }

    /// An interface of the dialect of `op`, or of the nearest op around it whose dialect has one.
    fn interface<T: 'static>(&self, op: Op) -> Option<&'static T> {
        let mut ops = std::iter::once(op).chain(op.ancestors(self.ir));
        ops.find_map(|op| self.registry.dialect(op.name(self.ir))?.interface())
    }
}

/// The terminators of the blocks directly in `op` that leave their region.
fn exits(ir: &Ir, op: Op) -> Vec<Op> {
    let is_exit = |last: &Op| last.has(ir, Traits::TERMINATOR) && last.num_successors(ir) == 0;
    op.children(ir).into_iter().filter(is_exit).collect()
}

fn remove_operand(ir: &mut Ir, op: Op, index: usize) {
    let (Some(ranges), operands) = (op.operand_ranges(ir), op.operands(ir)) else { return };
    let kept = |range: std::ops::Range<usize>| -> Values {
        range.filter(|&at| at != index).map(|at| operands[at]).collect()
    };
    let slots: Vec<Values> = ranges.into_iter().map(kept).collect();
    op.set_slots(ir, &slots.iter().map(Values::as_slice).collect::<Vec<_>>());
}

/// Takes one item out of the array attribute `name`, if `op` has it.
fn remove_item(ir: &mut Ir, op: Op, name: &'static str, index: usize) {
    if let Some(items) = op.attr(ir, name).and_then(Attr::as_array) {
        op.set_attr(ir, name, Attr::array(without(items, index)));
    }
}

fn without<T: Copy>(items: &[T], index: usize) -> Vec<T> {
    items.iter().enumerate().filter(|item| item.0 != index).map(|item| *item.1).collect()
}

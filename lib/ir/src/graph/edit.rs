//! Changing, moving and erasing an op.

use super::builder::{segment_sizes, without_defaults};
use super::tables::{OpData, Target};
use super::{Event, Ir};
use crate::{Attr, Block, Dict, Loc, Op, OpDef, SEGMENTS, Type, Value};
use pliron::operation::Operation;

impl Op {
    fn edit_data(self, ir: &mut Ir, edit: impl FnOnce(&mut OpData)) {
        edit(ir.ops.get_mut(self));
        ir.notify(Event::Modified(self));
    }

    /// Makes this another kind of op in place, keeping its operands, results, successors and regions.
    pub fn morph(self, ir: &mut Ir, def: &'static OpDef, attrs: Dict) {
        let attrs = without_defaults(def, attrs);
        self.edit_data(ir, |data| (data.def, data.attrs) = (def, attrs));
    }

    pub fn set_loc(self, ir: &mut Ir, loc: Loc) {
        ir.ops.get_mut(self).loc = loc;
    }

    pub fn set_attrs(self, ir: &mut Ir, attrs: Dict) {
        self.morph(ir, self.def(ir), attrs);
    }

    pub fn set_attr(self, ir: &mut Ir, name: &'static str, value: impl Into<Attr>) {
        self.set_attrs(ir, self.attrs(ir).with(name, value));
    }

    pub fn remove_attr(self, ir: &mut Ir, name: &str) {
        self.set_attrs(ir, self.attrs(ir).without(name));
    }

    pub fn set_operand(self, ir: &mut Ir, index: usize, value: Value) {
        value.relink(ir, self, index);
        ir.notify(Event::Modified(self));
    }

    /// Replaces all operands. For an op with `operandSegmentSizes`, use [`Op::set_slots`].
    pub fn set_operands(self, ir: &mut Ir, values: &[Value]) {
        let old = self.operands(ir);
        let kept = old.iter().zip(values).take_while(|(old, new)| old == new).count();
        (kept..old.len()).rev().for_each(|index| Value::unlink(ir, self, index));
        ir.ops.get_mut(self).operands.truncate(kept);
        for (index, value) in values.iter().enumerate().skip(kept) {
            let link = value.link(ir, self, index);
            ir.ops.get_mut(self).operands.push(link);
        }
        ir.notify(Event::Modified(self));
    }

    /// Replaces all operands, given one list for each slot.
    pub fn set_slots(self, ir: &mut Ir, slots: &[&[Value]]) {
        self.set_operands(ir, &slots.concat());
        if self.def(ir).has_segments() {
            self.set_attr(ir, SEGMENTS, segment_sizes(slots.iter().map(|slot| slot.len())));
        }
    }

    pub fn set_successor(self, ir: &mut Ir, index: usize, block: Block) {
        block.relink(ir, self, index);
        ir.notify(Event::Modified(self));
    }

    pub fn add_result(self, ir: &mut Ir, ty: Type) -> Value {
        let index = self.num_results(ir);
        let id = ir.new_value(ty, index);
        ir.ops.get_mut(self).results.push(id);
        self.result(ir, index)
    }

    /// Removes a result that nothing uses.
    pub fn remove_result(self, ir: &mut Ir, index: usize) {
        let results = &mut ir.ops.get_mut(self).results;
        let id = results.remove(index);
        Ir::renumber(&mut ir.values, results, index);
        ir.erase_value(id);
    }

    /// Takes the op out of its block, if it is in one, without erasing it.
    pub fn detach(self, ir: &mut Ir) {
        if self.0.is_linked(&ir.context) {
            self.0.unlink(&ir.context);
        }
    }

    pub fn move_before(self, ir: &mut Ir, other: Op) {
        self.detach(ir);
        self.0.insert_before(&ir.context, other.0);
    }

    pub fn move_to_start(self, ir: &mut Ir, block: Block) {
        self.detach(ir);
        self.0.insert_at_front(block.0, &ir.context);
    }

    pub fn move_to_end(self, ir: &mut Ir, block: Block) {
        self.detach(ir);
        self.0.insert_at_back(block.0, &ir.context);
    }

    /// Replaces the uses of its results with `values`, and erases it.
    pub fn replace(self, ir: &mut Ir, values: &[Value]) {
        ir.notify(Event::Replaced(self, values));
        let results = self.results(ir);
        assert_eq!(results.len(), values.len(), "replacing '{}'", self.name(ir));
        for (result, &value) in results.into_iter().zip(values) {
            result.replace_uses(ir, value);
        }
        self.erase(ir);
    }

    /// Erases an op whose results nothing else uses, with all that it holds.
    pub fn erase(self, ir: &mut Ir) {
        ir.notify(Event::Erased(self));
        self.drop_uses(ir);
        self.free(ir);
    }

    /// Takes away its operands and successors, and those of all that it holds.
    fn drop_uses(self, ir: &mut Ir) {
        for op in std::iter::once(self).chain(self.descendants(ir)) {
            (0..op.num_operands(ir)).for_each(|index| Value::unlink(ir, op, index));
            (0..op.num_successors(ir)).for_each(|index| Block::unlink(ir, op, index));
            let data = ir.ops.get_mut(op);
            (data.operands, data.successors) = Default::default();
        }
    }

    fn free(self, ir: &mut Ir) {
        for op in std::iter::once(self).chain(self.descendants(ir)) {
            for region in op.regions(ir) {
                Vec::from_iter(region.blocks(ir)).into_iter().for_each(|block| block.forget(ir));
            }
            ir.ops.remove(op).results.into_iter().for_each(|id| ir.erase_value(id));
        }
        Operation::erase(self.0, &mut ir.context);
    }

    /// Erases ops that only each other use, even in a cycle. None may hold another.
    pub fn erase_all(ir: &mut Ir, ops: &[Op]) {
        ops.iter().for_each(|&op| ir.notify(Event::Erased(op)));
        ops.iter().for_each(|op| op.drop_uses(ir));
        ops.iter().for_each(|op| op.free(ir));
    }
}

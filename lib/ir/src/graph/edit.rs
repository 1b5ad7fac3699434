//! Changing, moving and erasing an op.

use super::builder::{segment_sizes, without_defaults};
use super::carrier::OpData;
use super::{Event, Ir};
use crate::{Attr, Block, Dict, Loc, Op, OpDef, SEGMENTS, Type, Value};
use pliron::operation::Operation;

impl Op {
    fn edit_data(self, ir: &mut Ir, edit: impl FnOnce(&mut OpData)) {
        edit(OpData::of_mut(&mut self.0.deref_mut(&ir.context)));
        ir.notify(Event::Modified(self));
    }

    /// Makes this another kind of op in place, keeping its operands, results, successors and regions.
    pub fn morph(self, ir: &mut Ir, def: &'static OpDef, attrs: Dict) {
        let attrs = without_defaults(def, attrs);
        self.edit_data(ir, |data| (data.def, data.attrs) = (def, attrs));
    }

    pub fn set_loc(self, ir: &mut Ir, loc: Loc) {
        OpData::of_mut(&mut self.0.deref_mut(&ir.context)).loc = loc;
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
        Operation::replace_operand(self.0, &ir.context, index, value.0);
        ir.notify(Event::Modified(self));
    }

    /// Replaces all operands. For an op with `operandSegmentSizes`, use [`Op::set_slots`].
    pub fn set_operands(self, ir: &mut Ir, values: &[Value]) {
        let old = self.operands(ir);
        let kept = old.iter().zip(values).take_while(|(old, new)| old == new).count();
        for _ in kept..old.len() {
            Operation::pop_operand(self.0, &ir.context);
        }
        for value in &values[kept..] {
            Operation::push_operand(self.0, &ir.context, value.0);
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
        Operation::replace_successor(self.0, &ir.context, index, block.0);
        ir.notify(Event::Modified(self));
    }

    pub fn add_result(self, ir: &mut Ir, ty: Type) -> Value {
        let handle = ir.handle_of(ty);
        let index = Operation::push_result(self.0, &ir.context, handle);
        self.result(ir, index)
    }

    /// Removes a result that nothing uses.
    pub fn remove_result(self, ir: &mut Ir, index: usize) {
        Operation::remove_result(self.0, &ir.context, index);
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
        self.free(ir);
    }

    fn free(self, ir: &mut Ir) {
        for op in std::iter::once(self).chain(self.descendants(ir)) {
            ir.erased_ops.insert(op);
            for index in 0..op.num_regions(ir) {
                let blocks: Vec<Block> = op.region(ir, index).blocks(ir).collect();
                ir.erased_blocks.extend(blocks);
            }
        }
        Operation::erase(self.0, &mut ir.context);
    }

    /// Erases ops that only each other use, even in a cycle. None may hold another.
    pub fn erase_all(ir: &mut Ir, ops: &[Op]) {
        ops.iter().for_each(|&op| ir.notify(Event::Erased(op)));
        ops.iter().for_each(|op| Operation::drop_all_uses(op.0, &ir.context));
        ops.iter().for_each(|op| op.free(ir));
    }
}

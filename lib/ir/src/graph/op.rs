//! Reading an op.

use super::tables::OpData;
use super::value::Owner;
use super::{Ir, gather};
use crate::{
    Arity, Attr, Block, Diagnostic, Dict, Effects, Loc, OpDef, Region, Slot, Traits, Type, Types,
    Value, Values,
};
use pliron::context::Ptr;
use pliron::linked_list::LinkedList;
use pliron::operation::Operation;
use smallvec::{Array, SmallVec};
use std::cell::Ref;
use std::ops::Range;

/// The attribute that says how many operands each slot holds, where counting cannot tell.
pub const SEGMENTS: &str = "operandSegmentSizes";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Op(pub(crate) Ptr<Operation>);

pub(crate) type Ranges = SmallVec<[Range<usize>; 4]>;

/// What it is.
impl Op {
    #[inline]
    fn raw(self, ir: &Ir) -> Ref<'_, Operation> {
        self.0.deref(&ir.context)
    }

    #[inline]
    fn data(self, ir: &Ir) -> &OpData {
        ir.ops.get(self)
    }

    /// Whether the op has not been erased. This alone may be asked of an erased op.
    pub fn is_live(self, ir: &Ir) -> bool {
        ir.ops.find(self).is_some()
    }

    #[inline]
    pub fn def(self, ir: &Ir) -> &'static OpDef {
        self.data(ir).def
    }

    #[inline]
    pub fn is(self, ir: &Ir, def: &OpDef) -> bool {
        self.def(ir) == def
    }

    #[inline]
    pub fn name(self, ir: &Ir) -> &'static str {
        self.def(ir).name
    }

    #[inline]
    pub fn has(self, ir: &Ir, traits: Traits) -> bool {
        self.def(ir).has(traits)
    }

    #[inline]
    pub fn loc(self, ir: &Ir) -> Loc {
        self.data(ir).loc
    }

    /// An error at this op, which reads "'dialect.name' op `message`".
    pub fn error(self, ir: &Ir, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(self.loc(ir), format!("'{}' op {message}", self.name(ir)))
    }

    /// Properties and discardable attributes alike. A property at its default is absent.
    #[inline]
    pub fn attrs(self, ir: &Ir) -> Dict {
        self.data(ir).attrs
    }

    #[inline]
    pub fn attr(self, ir: &Ir, name: &str) -> Option<Attr> {
        self.attrs(ir).get(name)
    }

    /// The case that an enum property holds, or its default's.
    pub fn case(self, ir: &Ir, name: &str) -> Option<&'static str> {
        let prop = self.def(ir).prop(name)?;
        prop.kind.case(self.attr(ir, name).or_else(|| prop.default.map(|default| default()))?)
    }

    pub fn symbol_name(self, ir: &Ir) -> Option<&'static str> {
        self.attr(ir, "sym_name")?.as_str()
    }

    /// A function's input and result types.
    pub fn signature(self, ir: &Ir) -> Option<(&'static [Type], &'static [Type])> {
        self.attr(ir, "function_type")?.as_type()?.signature()
    }

    /// The op's effects, with those of nested ops where it is [`Effects::NESTED`].
    pub fn effects(self, ir: &Ir) -> Effects {
        let def = self.def(ir);
        let own = def.effects_by.map_or(def.effects, |effects| effects(ir, self));
        if !own.has(Effects::NESTED) {
            return own;
        }
        let nested = self.children(ir).into_iter().map(|child| child.effects(ir));
        nested.fold(own.without(Effects::NESTED), Effects::and)
    }
}

/// Operands and results.
impl Op {
    #[inline]
    pub fn num_operands(self, ir: &Ir) -> usize {
        self.data(ir).operands.len()
    }

    #[inline]
    pub fn operand(self, ir: &Ir, index: usize) -> Value {
        self.data(ir).operands[index].target
    }

    #[inline]
    pub fn operands(self, ir: &Ir) -> Values {
        gather(self.data(ir).operands.iter().map(|link| link.target))
    }

    #[inline]
    pub fn operand_types(self, ir: &Ir) -> Types {
        gather(self.data(ir).operands.iter().map(|link| link.target.ty(ir)))
    }

    /// The operands or block arguments in the slot called `name`, of a verified op.
    pub fn slot(self, ir: &Ir, name: &str) -> Values {
        let def = self.def(ir);
        let slot = def.slots().position(|slot| slot.name == name);
        let slot = slot.filter(|&slot| !def.is_result_slot(slot));
        let slot = slot.expect("the op declares this operand or block argument");
        if slot < def.operands.len() {
            let ranges = self.operand_ranges(ir).expect("the op is verified");
            return gather(ranges[slot].clone().map(|index| self.operand(ir, index)));
        }
        let found = self.slot_ranges(ir, def).zip(self.region(ir, 0).entry(ir));
        let (ranges, entry) = found.expect("the op is verified");
        gather(ranges[slot].clone().map(|index| entry.argument(ir, index)))
    }

    /// The positions of the operands, results or block arguments in each of the slots of `def`.
    #[doc(hidden)]
    pub fn slot_ranges(self, ir: &Ir, def: &OpDef) -> Option<SmallVec<[Range<usize>; 8]>> {
        let mut ranges = SmallVec::new();
        self.split_operands(ir, def, &mut ranges)?;
        split_into(def.results, self.num_results(ir), &mut ranges)?;
        if !def.arguments.is_empty() {
            self.split_arguments(ir, def, &mut ranges)?;
        }
        Some(ranges)
    }

    /// Adds to `ranges`, which has those of the operand and result slots.
    fn split_arguments(
        self,
        ir: &Ir,
        def: &OpDef,
        ranges: &mut SmallVec<[Range<usize>; 8]>,
    ) -> Option<()> {
        let entry = (self.num_regions(ir) > 0).then(|| self.region(ir, 0))?.entry(ir)?;
        let (count, mut end, mut takes_rest) = (entry.num_arguments(ir), 0usize, None);
        for slot in def.arguments {
            let len = match slot.per {
                Some(other) => match def.slots().position(|slot| slot.name == other) {
                    Some(other) => ranges.get(other)?.len(),
                    None => self.attr(ir, other).map_or(Some(0), Attr::as_u64)?.try_into().ok()?,
                },
                None if slot.arity == Arity::One => 1,
                None => {
                    takes_rest.get_or_insert((ranges.len(), slot.arity));
                    0
                }
            };
            ranges.push(end..end.checked_add(len).filter(|_| slot.arity.allows(len))?);
            end += len;
        }
        let spare = count.checked_sub(end)?;
        let Some((position, arity)) = takes_rest else { return (spare == 0).then_some(()) };
        ranges[position].end += spare;
        for later in &mut ranges[position + 1..] {
            *later = later.start + spare..later.end + spare;
        }
        arity.allows(spare).then_some(())
    }

    /// The operands' positions, for each slot; `None` if they do not fit the declaration.
    pub fn operand_ranges(self, ir: &Ir) -> Option<SmallVec<[Range<usize>; 4]>> {
        let mut ranges = Ranges::new();
        self.split_operands(ir, self.def(ir), &mut ranges).map(|()| ranges)
    }

    fn split_operands(
        self,
        ir: &Ir,
        def: &OpDef,
        ranges: &mut SmallVec<impl Array<Item = Range<usize>>>,
    ) -> Option<()> {
        let count = self.num_operands(ir);
        if !def.has_segments() {
            if let [first, second] = def.operands
                && (first.arity, second.arity) == (Arity::Many, Arity::Many)
            {
                ranges.extend([0..count / 2, count / 2..count]);
                return count.is_multiple_of(2).then_some(());
            }
            return split_into(def.operands, count, ranges);
        }
        let sizes = self.attr(ir, SEGMENTS)?.as_ints()?;
        let mut end = 0usize;
        for (slot, &size) in def.operands.iter().zip(sizes) {
            let len = usize::try_from(size).ok().filter(|&len| slot.arity.allows(len))?;
            ranges.push(end..end.checked_add(len)?);
            end += len;
        }
        (sizes.len() == def.operands.len() && end == count).then_some(())
    }

    /// The results' positions, for each slot; `None` if they do not fit the declaration.
    pub fn result_ranges(self, ir: &Ir) -> Option<SmallVec<[Range<usize>; 4]>> {
        split(self.def(ir).results, self.num_results(ir))
    }

    #[inline]
    pub fn num_results(self, ir: &Ir) -> usize {
        self.data(ir).results.len()
    }

    #[inline]
    pub fn result(self, ir: &Ir, index: usize) -> Value {
        Value { id: self.data(ir).results[index], owner: Owner::Op(self) }
    }

    #[inline]
    pub fn results(self, ir: &Ir) -> Values {
        gather(self.data(ir).results.iter().map(|&id| Value { id, owner: Owner::Op(self) }))
    }

    #[inline]
    pub fn result_type(self, ir: &Ir, index: usize) -> Type {
        ir.values[self.data(ir).results[index] as usize].ty
    }

    #[inline]
    pub fn result_types(self, ir: &Ir) -> Types {
        gather(self.data(ir).results.iter().map(|&id| ir.values[id as usize].ty))
    }

    /// Whether any result is used.
    #[inline]
    pub fn is_used(self, ir: &Ir) -> bool {
        self.data(ir).results.iter().any(|&id| !ir.values[id as usize].uses.is_empty())
    }
}

/// Its place in the graph.
impl Op {
    #[inline]
    pub fn block(self, ir: &Ir) -> Option<Block> {
        self.raw(ir).get_parent_block().map(Block)
    }

    pub fn parent(self, ir: &Ir) -> Option<Op> {
        self.block(ir)?.parent(ir)
    }

    /// The parent, its parent, and so on.
    pub fn ancestors(self, ir: &Ir) -> impl Iterator<Item = Op> {
        std::iter::successors(self.parent(ir), |op| op.parent(ir))
    }

    #[inline]
    pub fn next(self, ir: &Ir) -> Option<Op> {
        self.raw(ir).get_next().map(Op)
    }

    pub fn previous(self, ir: &Ir) -> Option<Op> {
        self.raw(ir).get_prev().map(Op)
    }

    #[inline]
    pub fn num_successors(self, ir: &Ir) -> usize {
        self.data(ir).successors.len()
    }

    #[inline]
    pub fn successor(self, ir: &Ir, index: usize) -> Block {
        self.data(ir).successors[index].target
    }

    #[inline]
    pub fn successors(self, ir: &Ir) -> SmallVec<[Block; 2]> {
        gather(self.data(ir).successors.iter().map(|link| link.target))
    }

    #[inline]
    pub fn num_regions(self, ir: &Ir) -> usize {
        self.data(ir).num_regions as usize
    }

    #[inline]
    pub fn region(self, ir: &Ir, index: usize) -> Region {
        Region(self.raw(ir).get_region(index))
    }

    #[inline]
    pub fn regions(self, ir: &Ir) -> SmallVec<[Region; 2]> {
        gather((0..self.num_regions(ir)).map(|index| self.region(ir, index)))
    }

    /// The ops directly in its regions.
    pub fn children(self, ir: &Ir) -> Vec<Op> {
        let blocks = self.regions(ir).into_iter().flat_map(|region| region.blocks(ir));
        blocks.flat_map(|block| block.ops(ir)).collect()
    }

    /// Visits every op nested in this one, in text order, each before those that it holds.
    pub fn walk(self, ir: &Ir, visit: &mut impl FnMut(Op)) {
        for region in (0..self.num_regions(ir)).map(|index| self.region(ir, index)) {
            for op in region.blocks(ir).flat_map(|block| block.ops(ir)) {
                visit(op);
                op.walk(ir, visit);
            }
        }
    }

    /// The ops that [`Op::walk`] visits, as a list that outlives edits.
    pub fn descendants(self, ir: &Ir) -> Vec<Op> {
        let mut ops = Vec::new();
        self.walk(ir, &mut |op| ops.push(op));
        ops
    }
}

impl Arity {
    pub fn allows(self, count: usize) -> bool {
        match self {
            Self::One => count == 1,
            Self::Optional => count <= 1,
            Self::Many => true,
        }
    }
}

/// Shares `count` values among `slots`, giving the first of varying length all that are spare.
pub(crate) fn split(slots: &[Slot], count: usize) -> Option<Ranges> {
    let mut ranges = Ranges::new();
    split_into(slots, count, &mut ranges).map(|()| ranges)
}

fn split_into(
    slots: &[Slot],
    count: usize,
    ranges: &mut SmallVec<impl Array<Item = Range<usize>>>,
) -> Option<()> {
    let singles = slots.iter().filter(|slot| slot.arity == Arity::One).count();
    let mut spare = count.checked_sub(singles)?;
    let mut start = 0;
    for slot in slots {
        let len = if slot.arity == Arity::One { 1 } else { std::mem::take(&mut spare) };
        if !slot.arity.allows(len) {
            return None;
        }
        ranges.push(start..start + len);
        start += len;
    }
    (spare == 0).then_some(())
}

/// Consecutive ranges of the given sizes, from 0.
pub(crate) fn ranges_of(sizes: &[i64]) -> Option<Ranges> {
    let mut ranges = Ranges::new();
    let mut start = 0usize;
    for &size in sizes {
        let end = start.checked_add(usize::try_from(size).ok()?)?;
        ranges.push(start..end);
        start = end;
    }
    Some(ranges)
}

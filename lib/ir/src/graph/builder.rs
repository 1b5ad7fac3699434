//! Making ops: `arith::ADDI.with([a, b]).value(builder)`.

use super::carrier::CarrierOp;
use super::op::split;
use super::tables::{OpData, Target};
use super::{Event, Ir, gather};
use crate::{
    Arity, Attr, Block, Count, Dict, Edge, Known, Loc, Op, OpDef, SEGMENTS, Type, Types, Value,
    Values,
};
use pliron::op::Op as _;
use pliron::operation::Operation;
use smallvec::SmallVec;

/// A place to put new ops, and the location that they get.
pub struct Builder<'a> {
    pub ir: &'a mut Ir,
    pub loc: Loc,
    point: Point,
}

#[derive(Clone, Copy)]
enum Point {
    Before(Op),
    End(Block),
}

impl<'a> Builder<'a> {
    /// Inserts before `op`, with its location.
    pub fn before(ir: &'a mut Ir, op: Op) -> Self {
        Self { loc: op.loc(ir), ir, point: Point::Before(op) }
    }

    /// Inserts after `op`, with its location.
    pub fn after(ir: &'a mut Ir, op: Op) -> Self {
        let end = || Point::End(op.block(ir).expect("the op is in a block"));
        Self { loc: op.loc(ir), point: op.next(ir).map_or_else(end, Point::Before), ir }
    }

    pub fn at_start(ir: &'a mut Ir, block: Block, loc: Loc) -> Self {
        Self { loc, point: block.first(ir).map_or(Point::End(block), Point::Before), ir }
    }

    pub fn at_end(ir: &'a mut Ir, block: Block, loc: Loc) -> Self {
        Self { loc, ir, point: Point::End(block) }
    }

    pub fn set_before(&mut self, op: Op) {
        self.point = Point::Before(op);
    }

    pub fn set_at_end(&mut self, block: Block) {
        self.point = Point::End(block);
    }

    /// The block that new ops go in.
    pub fn block(&self) -> Block {
        match self.point {
            Point::Before(op) => op.block(self.ir).expect("the op is in a block"),
            Point::End(block) => block,
        }
    }

    /// The op that new ops go before, unless they go at the block's end.
    pub fn next_op(&self) -> Option<Op> {
        match self.point {
            Point::Before(op) => Some(op),
            Point::End(_) => None,
        }
    }

    /// Puts `op` here, from wherever it was.
    pub fn insert(&mut self, op: Op) {
        match self.point {
            Point::Before(next) => op.move_before(self.ir, next),
            Point::End(block) => op.move_to_end(self.ir, block),
        }
        self.ir.notify(Event::Inserted(op));
    }
}

/// The parts of an op that is about to be made.
#[must_use]
pub struct NewOp {
    def: &'static OpDef,
    operands: Values,
    results: Option<Types>,
    base_attrs: Dict,
    attrs: SmallVec<[(&'static str, Attr); 4]>,
    successors: SmallVec<[Block; 2]>,
    regions: usize,
    loc: Option<Loc>,
}

impl OpDef {
    /// Starts an op. Where several slots vary in length, the first takes all spare operands.
    pub fn with(&'static self, operands: impl IntoIterator<Item = Value>) -> NewOp {
        let mut new = NewOp::new(self, operands);
        if let Some(ranges) = self.has_segments().then(|| split(self.operands, new.operands.len()))
        {
            let sizes = ranges.iter().flatten().map(ExactSizeIterator::len);
            new.attrs.push((SEGMENTS, segment_sizes(sizes)));
        }
        new
    }

    /// Starts an op, given one list of operands for each slot.
    pub fn with_slots(&'static self, slots: &[&[Value]]) -> NewOp {
        let mut new = NewOp::new(self, slots.iter().flat_map(|slot| slot.iter().copied()));
        if self.has_segments() {
            new.attrs.push((SEGMENTS, segment_sizes(slots.iter().map(|slot| slot.len()))));
        }
        new
    }

    /// Starts a branch, given one operand for each slot that comes before the edges'.
    pub fn with_edges(&'static self, leading: &[Value], edges: &[Edge]) -> NewOp {
        let (Count::Exactly(fixed) | Count::AtLeast(fixed)) = self.successors;
        let (fixed, cases) = edges.split_at(fixed);
        let case_operands: Values = cases.iter().flat_map(|edge| edge.operands.clone()).collect();
        let mut slots: SmallVec<[&[Value]; 4]> = leading.chunks(1).collect();
        slots.extend(fixed.iter().map(|edge| edge.operands.as_slice()));
        let new = if let Count::AtLeast(_) = self.successors {
            slots.push(&case_operands);
            let sizes = cases.iter().map(|edge| edge.operands.len());
            self.with_slots(&slots).attr(self.edge_segments(), segment_sizes(sizes))
        } else {
            self.with_slots(&slots)
        };
        new.successors(edges.iter().map(|edge| edge.block))
    }
}

impl NewOp {
    /// Starts an op without working out `operandSegmentSizes`, for a caller that has that attribute.
    pub fn new(def: &'static OpDef, operands: impl IntoIterator<Item = Value>) -> Self {
        let (Count::Exactly(regions) | Count::AtLeast(regions)) = def.regions;
        Self {
            def,
            operands: gather(operands),
            results: None,
            base_attrs: Dict::default(),
            attrs: SmallVec::new(),
            successors: SmallVec::new(),
            regions,
            loc: None,
        }
    }

    /// Adds a result. Without any, the declaration's rules give the single results' types.
    #[inline]
    pub fn result(self, ty: Type) -> Self {
        self.results([ty])
    }

    pub fn results(mut self, types: impl IntoIterator<Item = Type>) -> Self {
        let results = self.results.get_or_insert_default();
        types.into_iter().for_each(|ty| results.push(ty));
        self
    }

    #[inline]
    pub fn attr(mut self, name: &'static str, value: impl Into<Attr>) -> Self {
        self.attrs.push((name, value.into()));
        self
    }

    /// Sets the attributes that [`NewOp::attr`] adds to or overrides.
    #[inline]
    pub fn attrs(self, base_attrs: Dict) -> Self {
        Self { base_attrs, ..self }
    }

    /// Sets an enum property by the name of its case.
    pub fn case(self, name: &'static str, case: &str) -> Self {
        let value = self.def.prop(name).and_then(|prop| prop.kind.attr_of_case(case));
        self.attr(name, value.expect("the op declares this property and case"))
    }

    pub fn successors(mut self, blocks: impl IntoIterator<Item = Block>) -> Self {
        blocks.into_iter().for_each(|block| self.successors.push(block));
        self
    }

    /// Sets the number of regions, where the declaration leaves it open. They start empty.
    #[inline]
    pub fn regions(self, regions: usize) -> Self {
        Self { regions, ..self }
    }

    /// Sets a location other than the builder's.
    #[inline]
    pub fn at(self, loc: Loc) -> Self {
        Self { loc: Some(loc), ..self }
    }

    pub fn build(mut self, builder: &mut Builder) -> Op {
        self.loc.get_or_insert(builder.loc);
        let op = self.create(builder.ir);
        builder.insert(op);
        op
    }

    /// Builds the op, and returns its first result.
    pub fn value(self, builder: &mut Builder) -> Value {
        self.build(builder).result(builder.ir, 0)
    }

    /// Makes the op outside any block.
    pub fn create(self, ir: &mut Ir) -> Op {
        let attrs = match self.attrs.is_empty() {
            true => self.base_attrs,
            false => self.base_attrs.iter().chain(self.attrs.iter().copied()).collect(),
        };
        let (def, loc) = (self.def, self.loc.unwrap_or_default());
        let results = self.results.as_deref().unwrap_or_default();
        let op =
            Op::new(ir, (def, attrs, loc), &self.operands, results, &self.successors, self.regions);
        if self.results.is_none() && !def.results.is_empty() {
            add_inferred_results(ir, op);
        }
        op
    }
}

impl Op {
    /// Makes an op of all its parts, for the reader, to which a [`NewOp`] costs too many moves.
    #[doc(hidden)]
    pub fn new(
        ir: &mut Ir,
        (def, attrs, loc): (&'static OpDef, Dict, Loc),
        operands: &[Value],
        results: &[Type],
        successors: &[Block],
        regions: usize,
    ) -> Self {
        let info = CarrierOp::get_concrete_op_info();
        let op = Op(Operation::new(&mut ir.context, info, vec![], vec![], vec![], regions));
        let (operands, successors) = (operands.iter().enumerate(), successors.iter().enumerate());
        let data = OpData {
            def,
            attrs: without_defaults(def, attrs),
            loc,
            operands: gather(operands.map(|(index, value)| value.link(ir, op, index))),
            results: gather(results.iter().enumerate().map(|(index, &ty)| ir.new_value(ty, index))),
            successors: successors.map(|(index, block)| block.link(ir, op, index)).collect(),
            num_regions: regions as u32,
        };
        ir.ops.insert(op, data);
        op
    }
}

fn add_inferred_results(ir: &mut Ir, op: Op) {
    let (def, types) = (op.def(ir), op.operand_types(ir));
    let ranges = op.operand_ranges(ir).unwrap_or_default();
    let slots: SmallVec<[&[Type]; 4]> = ranges.into_iter().map(|range| &types[range]).collect();
    let known = Known::new(def, op.attrs(ir), &slots);
    for slot in def.results.iter().filter(|slot| slot.arity == Arity::One) {
        let Some(ty) = known.infer(slot) else {
            panic!("the type of '{}' of '{}' must be given", slot.name, def.name)
        };
        op.add_result(ir, ty);
    }
}

pub(super) fn segment_sizes(sizes: impl Iterator<Item = usize>) -> Attr {
    Attr::int_array(Type::i32(), sizes.map(|size| size as i64))
}

pub(super) fn without_defaults(def: &OpDef, attrs: Dict) -> Dict {
    let is_default = |&(name, value): &(&str, Attr)| {
        def.prop(name).and_then(|prop| prop.default).is_some_and(|default| default() == value)
    };
    match attrs.entries().iter().any(is_default) {
        true => attrs.iter().filter(|entry| !is_default(entry)).collect(),
        false => attrs,
    }
}

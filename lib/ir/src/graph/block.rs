//! Blocks and regions.

use super::tables::BlockData;
use super::value::Owner;
use super::{Ir, gather};
use crate::{Op, Traits, Type, Types, Value, Values};
use pliron::basic_block::BasicBlock;
use pliron::common_traits::Named;
use pliron::context::Ptr;
use pliron::linked_list::{ContainsLinkedList, LinkedList};
use smallvec::SmallVec;
use std::cell::Ref;
use std::iter::successors;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub(crate) Ptr<BasicBlock>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region(pub(crate) Ptr<pliron::region::Region>);

/// Reading.
impl Block {
    #[inline]
    fn raw(self, ir: &Ir) -> Ref<'_, BasicBlock> {
        self.0.deref(&ir.context)
    }

    /// Whether the block has not been erased. This alone may be asked of an erased block.
    pub fn is_live(self, ir: &Ir) -> bool {
        ir.blocks.find(self).is_some()
    }

    /// A name that no edit changes and no other block has, for traces.
    pub fn id(self, ir: &Ir) -> String {
        self.0.id(&ir.context).to_string()
    }

    #[inline]
    pub fn region(self, ir: &Ir) -> Option<Region> {
        self.raw(ir).get_parent_region().map(Region)
    }

    pub fn parent(self, ir: &Ir) -> Option<Op> {
        Some(self.region(ir)?.parent(ir))
    }

    pub fn is_entry(self, ir: &Ir) -> bool {
        self.raw(ir).get_prev().is_none()
    }

    #[inline]
    pub fn next(self, ir: &Ir) -> Option<Block> {
        self.raw(ir).get_next().map(Block)
    }

    #[inline]
    pub fn num_arguments(self, ir: &Ir) -> usize {
        ir.blocks.get(self).arguments.len()
    }

    #[inline]
    pub fn argument(self, ir: &Ir, index: usize) -> Value {
        Value { id: ir.blocks.get(self).arguments[index], owner: Owner::Block(self) }
    }

    pub fn arguments(self, ir: &Ir) -> Values {
        gather(
            ir.blocks.get(self).arguments.iter().map(|&id| Value { id, owner: Owner::Block(self) }),
        )
    }

    pub fn argument_types(self, ir: &Ir) -> Types {
        gather(ir.blocks.get(self).arguments.iter().map(|&id| ir.values[id as usize].ty))
    }

    #[inline]
    pub fn first(self, ir: &Ir) -> Option<Op> {
        self.raw(ir).get_head().map(Op)
    }

    #[inline]
    pub fn last(self, ir: &Ir) -> Option<Op> {
        self.raw(ir).get_tail().map(Op)
    }

    /// The last op, if it is a terminator or, being unregistered, may be one.
    pub fn terminator(self, ir: &Ir) -> Option<Op> {
        self.last(ir).filter(|op| op.has(ir, Traits::TERMINATOR.and(Traits::UNREGISTERED)))
    }

    pub fn ops(self, ir: &Ir) -> impl Iterator<Item = Op> {
        successors(self.first(ir), |op| op.next(ir))
    }

    pub fn successors(self, ir: &Ir) -> SmallVec<[Block; 2]> {
        self.last(ir).map(|op| op.successors(ir)).unwrap_or_default()
    }

    #[inline]
    pub fn num_incoming(self, ir: &Ir) -> usize {
        ir.blocks.get(self).uses.len()
    }

    /// Each edge that leads here, as a terminator and the position among its successors.
    pub fn incoming(self, ir: &Ir) -> Vec<(Op, usize)> {
        ir.blocks.get(self).uses.iter().map(|edge| (edge.op, edge.index as usize)).collect()
    }

    /// The source of each edge that leads here, so possibly one block twice.
    pub fn predecessors(self, ir: &Ir) -> Vec<Block> {
        let branches = ir.blocks.get(self).uses.iter().map(|edge| edge.op);
        branches.map(|branch| branch.block(ir).expect("a branch is in a block")).collect()
    }
}

/// Editing.
impl Block {
    /// A block that is in no region yet.
    pub fn new(ir: &mut Ir, arguments: &[Type]) -> Self {
        let block = Self(BasicBlock::new(&mut ir.context, None, Vec::new()));
        let arguments =
            gather(arguments.iter().enumerate().map(|(index, &ty)| ir.new_value(ty, index)));
        ir.blocks.insert(block, BlockData { arguments, ..BlockData::default() });
        block
    }

    pub fn add_argument(self, ir: &mut Ir, ty: Type) -> Value {
        self.insert_argument(ir, self.num_arguments(ir), ty)
    }

    pub fn insert_argument(self, ir: &mut Ir, index: usize, ty: Type) -> Value {
        let id = ir.new_value(ty, index);
        let arguments = &mut ir.blocks.get_mut(self).arguments;
        arguments.insert(index, id);
        Ir::renumber(&mut ir.values, arguments, index);
        self.argument(ir, index)
    }

    /// Removes an argument that nothing uses. The caller mends the branches.
    pub fn remove_argument(self, ir: &mut Ir, index: usize) {
        let arguments = &mut ir.blocks.get_mut(self).arguments;
        let id = arguments.remove(index);
        Ir::renumber(&mut ir.values, arguments, index);
        ir.erase_value(id);
    }

    fn detach(self, ir: &mut Ir) {
        if self.0.is_linked(&ir.context) {
            self.0.unlink(&ir.context);
        }
    }

    pub fn move_before(self, ir: &mut Ir, other: Block) {
        self.detach(ir);
        self.0.insert_before(&ir.context, other.0);
    }

    pub fn move_after(self, ir: &mut Ir, other: Block) {
        self.detach(ir);
        self.0.insert_after(&ir.context, other.0);
    }

    pub fn move_to_end(self, ir: &mut Ir, region: Region) {
        self.detach(ir);
        self.0.insert_at_back(region.0, &ir.context);
    }

    /// Moves `first` and the ops after it to a new block that follows this one.
    ///
    /// It costs the ops moved, so split a block many times from its end backwards.
    pub fn split_before(self, ir: &mut Ir, first: Op) -> Block {
        let rest = Block::new(ir, &[]);
        rest.move_after(ir, self);
        let mut next = Some(first);
        while let Some(op) = next {
            next = op.next(ir);
            op.move_to_end(ir, rest);
        }
        rest
    }

    /// Erases blocks, with their ops, that only each other use or branch to.
    pub fn erase_all(ir: &mut Ir, blocks: &[Block]) {
        let ops: Vec<Op> = blocks.iter().flat_map(|block| block.ops(ir)).collect();
        Op::erase_all(ir, &ops);
        for block in blocks {
            block.forget(ir);
            BasicBlock::erase(block.0, &mut ir.context);
        }
    }

    /// Removes it from the tables.
    pub(super) fn forget(self, ir: &mut Ir) {
        let data = ir.blocks.remove(self);
        assert!(data.uses.is_empty(), "a block that a branch still leads to was erased");
        data.arguments.into_iter().for_each(|id| ir.erase_value(id));
    }
}

impl Region {
    pub fn parent(self, ir: &Ir) -> Op {
        Op(self.0.deref(&ir.context).get_parent_op())
    }

    #[inline]
    pub fn entry(self, ir: &Ir) -> Option<Block> {
        self.0.deref(&ir.context).get_head().map(Block)
    }

    pub fn blocks(self, ir: &Ir) -> impl Iterator<Item = Block> {
        successors(self.entry(ir), |block| block.next(ir))
    }

    pub fn add_block(self, ir: &mut Ir, arguments: &[Type]) -> Block {
        let block = Block::new(ir, arguments);
        block.move_to_end(ir, self);
        block
    }

    /// Moves every block of `source` to this region's end.
    pub fn take_blocks(self, ir: &mut Ir, source: Region) {
        while let Some(block) = source.entry(ir) {
            block.move_to_end(ir, self);
        }
    }
}

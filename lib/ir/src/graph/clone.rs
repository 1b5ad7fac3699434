//! Copying ops and blocks.

use super::Ir;
use crate::{Block, Builder, NewOp, Op, Value};
use rustc_hash::FxHashMap;

/// What stands for what in a copy. Anything without an entry stands for itself.
#[derive(Default)]
pub struct Mapping {
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl Mapping {
    pub fn insert(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    pub fn value(&self, old: Value) -> Value {
        self.values.get(&old).copied().unwrap_or(old)
    }

    pub fn block(&self, old: Block) -> Block {
        self.blocks.get(&old).copied().unwrap_or(old)
    }

    /// Copies `op`, with its regions and location, to the builder's place.
    pub fn clone_op(&mut self, builder: &mut Builder, op: Op) -> Op {
        let mut copies = Vec::new();
        let copy = self.copy_op(builder.ir, op, &mut copies);
        self.mend_forward_uses(builder.ir, &copies);
        builder.insert(copy);
        copy
    }

    /// Copies `blocks`, which may use and branch to each other. The copies are in no region yet.
    pub fn clone_blocks(&mut self, ir: &mut Ir, blocks: &[Block]) -> Vec<Block> {
        let mut copies = Vec::new();
        let blocks = self.copy_blocks(ir, blocks, &mut copies);
        self.mend_forward_uses(ir, &copies);
        blocks
    }

    fn copy_op(&mut self, ir: &mut Ir, op: Op, copies: &mut Vec<(Op, Op)>) -> Op {
        let copy = NewOp::new(op.def(ir), op.operands(ir).into_iter().map(|old| self.value(old)))
            .results(op.result_types(ir))
            .attrs(op.attrs(ir))
            .successors(op.successors(ir).into_iter().map(|old| self.block(old)))
            .regions(op.num_regions(ir))
            .at(op.loc(ir))
            .create(ir);
        self.values.extend(op.results(ir).into_iter().zip(copy.results(ir)));
        copies.push((op, copy));
        for (old, new) in op.regions(ir).into_iter().zip(copy.regions(ir)) {
            let blocks: Vec<Block> = old.blocks(ir).collect();
            for block in self.copy_blocks(ir, &blocks, copies) {
                block.move_to_end(ir, new);
            }
        }
        copy
    }

    fn copy_blocks(
        &mut self,
        ir: &mut Ir,
        blocks: &[Block],
        copies: &mut Vec<(Op, Op)>,
    ) -> Vec<Block> {
        for &old in blocks {
            let new = Block::new(ir, &old.argument_types(ir));
            self.values.extend(old.arguments(ir).into_iter().zip(new.arguments(ir)));
            self.blocks.insert(old, new);
        }
        for &old in blocks {
            for op in old.ops(ir).collect::<Vec<Op>>() {
                self.copy_op(ir, op, copies).move_to_end(ir, self.block(old));
            }
        }
        blocks.iter().map(|&old| self.block(old)).collect()
    }

    /// Text order need not be dominance order, so an op can be copied before its operand is.
    fn mend_forward_uses(&self, ir: &mut Ir, copies: &[(Op, Op)]) {
        for &(op, copy) in copies {
            for (index, old) in op.operands(ir).into_iter().enumerate() {
                if copy.operand(ir, index) != self.value(old) {
                    copy.set_operand(ir, index, self.value(old));
                }
            }
        }
    }
}

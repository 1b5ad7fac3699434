//! Transforms of `affine` and `scf` loops, and the analyses that say when they are safe.

pub(crate) mod alias;
pub(crate) mod build;
pub(crate) mod combiner;
mod constraints;
pub(crate) mod dependence;
pub(crate) mod fuse;
pub(crate) mod hoist;
pub(crate) mod parallelize;
pub(crate) mod tile;

use oxide_ir::{Block, Ir, Op, Value};

/// The entry block of the first region of a verified op that must have one.
pub(crate) fn body_of(ir: &Ir, op: Op) -> Block {
    op.region(ir, 0).entry(ir).expect("the op is verified")
}

/// The last op of a verified block.
pub(crate) fn end_of(ir: &Ir, block: Block) -> Op {
    block.last(ir).expect("the block has a terminator")
}

/// A block's ops, but for its terminator.
pub(crate) fn statements(ir: &Ir, block: Block) -> Vec<Op> {
    block.ops(ir).filter(|op| op.next(ir).is_some()).collect()
}

/// Whether `value` is defined in one of the regions of `op`.
pub(crate) fn is_inside(ir: &Ir, value: Value, op: Op) -> bool {
    let parent = value.block(ir).and_then(|block| block.parent(ir));
    parent.is_some_and(|parent| parent == op || parent.ancestors(ir).any(|outer| outer == op))
}

/// The op of `block` that is `op` or holds it.
pub(crate) fn holder_in(ir: &Ir, op: Op, block: Block) -> Option<Op> {
    std::iter::once(op).chain(op.ancestors(ir)).find(|it| it.block(ir) == Some(block))
}

/// The operands of `op` and of all that it holds.
pub(crate) fn values_used(ir: &Ir, op: Op) -> Vec<Value> {
    let mut values = op.operands(ir).to_vec();
    op.walk(ir, &mut |inner| values.extend(inner.operands(ir)));
    values
}

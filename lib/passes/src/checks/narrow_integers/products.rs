//! Multiplies in one instruction, outside loops, two 64-bit values that are known to fit in 32 bits.
//!
//! ```text
//!   cond_br (%row < zext %rows), …
//!   mul %row, (zext %cols)             =>    mul (zext low(%row)), (zext %cols)
//! ```

use crate::checks::support::conditions::Facts;
use crate::checks::support::index_builder::IndexBuilder;
use crate::checks::support::natural_loop::LoopInfo;
use crate::checks::support::ops::{constant, defined_by};
use crate::checks::support::upper_bounds::UpperBounds;
use oxide_dialects::llvm;
use oxide_ir::{Ir, Op, Type, Value};

/// Returns the number of products narrowed.
pub(super) fn narrow(ir: &mut Ir, info: &LoopInfo) -> usize {
    // LLVM could not step through a loop by a product that it cannot see into.
    if !info.loops.all().is_empty() {
        return 0;
    }
    let is_extended = |value: &Value| defined_by(ir, *value, &llvm::ZEXT).is_some();
    let is_wide_product = |op: &Op| {
        op.is(ir, &llvm::MUL)
            && op.result_type(ir, 0) == Type::i64()
            && constant(ir, op.operand(ir, 1)).is_none()
            && !op.operands(ir).iter().all(is_extended)
    };
    let blocks = info.cfg().blocks().iter().enumerate();
    let ops = blocks.flat_map(|(number, block)| block.ops(ir).map(move |op| (number, op)));
    let mut products: Vec<(usize, Op)> = ops.filter(|it| is_wide_product(&it.1)).collect();
    if products.is_empty() {
        return 0;
    }
    let facts = Facts::new(ir, &info.dominators);
    let bounds = UpperBounds::with_facts(ir, info.cfg(), &facts);
    products.retain(|&(block, op)| {
        op.operands(ir).iter().all(|&it| bounds.in_block(ir, &facts, block, it) <= u32::MAX.into())
    });
    for &(_, op) in &products {
        for (index, factor) in op.operands(ir).into_iter().enumerate() {
            let mut b = IndexBuilder::before(ir, op);
            let low = b.low_half(factor);
            let factor = b.zext(low, Type::i64());
            op.set_operand(ir, index, factor);
        }
    }
    products.len()
}

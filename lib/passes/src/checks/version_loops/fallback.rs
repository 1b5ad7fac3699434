//! The copy of a loop that keeps its checks, and runs when the test ahead of it fails.

use crate::checks::support::hints::{keep_rolled, mark_fallback};
use crate::checks::support::math::Math;
use crate::checks::support::natural_loop::{Arc, NaturalLoop};
use oxide_dialects::llvm::build;
use oxide_ir::{Block, Ir, Mapping, Type};

/// Copies the loop as it is, and gives the copy's header.
pub(super) fn copy(ir: &mut Ir, own: NaturalLoop, blocks: &[Block]) -> Block {
    // The copy seldom runs, so it is kept small. A constant loop must still unroll, or the arrays
    // that it indexes would stay in memory.
    let inside = blocks.iter().filter_map(|&block| own.nest.headed_by(block));
    let rolled: Vec<(Block, usize, Vec<usize>)> = inside
        .filter_map(|id| NaturalLoop::new(ir, own.nest, id))
        .filter(|inner| inner.constant_trips(ir).is_none())
        .filter_map(|inner| {
            let arguments = inner.header.arguments(ir).into_iter().enumerate();
            let counters = arguments.filter(|&(_, value)| inner.counter(ir, value).is_some());
            Some((inner.back.0.block(ir)?, inner.back.1, counters.map(|(at, _)| at).collect()))
        })
        .collect();
    let mut mapping = Mapping::default();
    let copies = mapping.clone_blocks(ir, blocks);
    if let Some(region) = own.header.region(ir) {
        copies.iter().for_each(|copy| copy.move_to_end(ir, region));
    }
    for (latch, side, counters) in rolled {
        if let Some(back) = mapping.block(latch).last(ir) {
            keep_rolled(ir, back);
            hide_counters(ir, Arc(back, side), &counters);
        }
    }
    if let Some(back) = own.back.0.block(ir).and_then(|latch| mapping.block(latch).last(ir)) {
        mark_fallback(ir, back);
    }
    copies[0]
}

/// Keeps LLVM from giving each index and address of a loop a counter of its own. The registers for
/// those would be taken from the whole kernel.
fn hide_counters(ir: &mut Ir, back: Arc, positions: &[usize]) {
    let mut edge = back.edge(ir);
    let mut math = Math::before(ir, back.0);
    for &position in positions {
        let (next, zero) = (edge.operands[position], math.int(Type::i32(), 0));
        let ty = next.ty(math.ir());
        if ty == Type::i32() || ty == Type::i64() {
            let low = build::resize(&mut math.builder, next, Type::i32(), false);
            let zero = math.opaque(zero, low);
            let zero = build::resize(&mut math.builder, zero, ty, false);
            edge.operands[position] = math.xor(next, zero);
        }
    }
    back.redirect(ir, edge);
}

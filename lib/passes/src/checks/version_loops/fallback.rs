//! The checked copy of a loop, which runs if the guard fails.

use crate::checks::support::hints::{disable_unrolling, mark_fallback};
use crate::checks::support::natural_loop::NaturalLoop;
use oxide_ir::{Block, Ir, Mapping};

/// Clones the loop, whose `blocks` these are, to the end of its function. Returns the new header.
pub(super) fn clone_loop(ir: &mut Ir, loop_: NaturalLoop, blocks: &[Block]) -> Block {
    // The copy rarely runs, so its loops are not unrolled. Those with a constant trip count must be,
    // or the local arrays that they index would stay in memory.
    let ids = blocks.iter().filter_map(|&block| loop_.info.loop_with_header(block));
    let rolled_latches: Vec<Block> = (ids.filter_map(|id| NaturalLoop::new(ir, loop_.info, id)))
        .filter(|inner| inner.constant_trip_count(ir).is_none())
        .filter_map(|inner| inner.latch(ir))
        .collect();
    let mut mapping = Mapping::default();
    let copies = mapping.clone_blocks(ir, blocks);
    if let Some(region) = loop_.header.region(ir) {
        copies.iter().for_each(|copy| copy.move_to_end(ir, region));
    }
    for latch in rolled_latches {
        if let Some(branch) = mapping.block(latch).last(ir) {
            disable_unrolling(ir, branch);
        }
    }
    if let Some(branch) = loop_.latch(ir).and_then(|latch| mapping.block(latch).last(ir)) {
        mark_fallback(ir, branch);
    }
    copies[0]
}

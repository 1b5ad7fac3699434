//! The order in which lowerings visit ops: by dominance, which text order need not follow.

use oxide_ir::{Block, Cfg, Ir, Op, Region, Traits};

/// A region's blocks, each after those that dominate it, and apart from them the unreachable ones.
pub(super) fn blocks(ir: &Ir, region: Region) -> (Vec<Block>, Vec<Block>) {
    if region.blocks(ir).nth(1).is_none() {
        return (region.blocks(ir).collect(), Vec::new());
    }
    let cfg = Cfg::new(ir, region);
    let unreachable = region.blocks(ir).filter(|&block| cfg.number(block).is_none()).collect();
    (cfg.blocks().to_vec(), unreachable)
}

/// Lists the `wanted` ops inside `root`, each after the ops that define its operands and after those
/// that it holds. So popping from the list gives users first. What isolated ops hold is left out.
///
/// With `unreachable`, the blocks that cannot run go there instead, and their ops are left out.
pub(super) fn collect(
    ir: &Ir,
    root: Op,
    wanted: &impl Fn(Op) -> bool,
    ops: &mut Vec<Op>,
    mut unreachable: Option<&mut Vec<Block>>,
) {
    for region in root.regions(ir) {
        let (mut blocks, others) = blocks(ir, region);
        unreachable.as_deref_mut().unwrap_or(&mut blocks).extend(others);
        for op in blocks.into_iter().flat_map(|block| block.ops(ir)) {
            if op.num_regions(ir) > 0 && !op.has(ir, Traits::ISOLATED) {
                collect(ir, op, wanted, ops, unreachable.as_deref_mut());
            }
            ops.extend(wanted(op).then_some(op));
        }
    }
}

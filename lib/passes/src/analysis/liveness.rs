//! Which of a region's values may still be used on entering or leaving a block.
//!
//! Sets for every block would take blocks × values of space. So only each value's defining and using
//! blocks are kept, and a question walks back from its uses to its definition.

use oxide_ir::{Cfg, Ir, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// Liveness over the block numbers of a [`Cfg`]. A use in a nested region counts in the block that holds it.
#[derive(PartialEq, Eq)]
pub struct Liveness {
    /// For each value that is used outside its block: that block, and the others.
    spans: FxHashMap<Value, (usize, Vec<usize>)>,
    predecessors: Vec<Vec<usize>>,
}

impl Liveness {
    pub fn new(ir: &Ir, cfg: &Cfg) -> Self {
        let mut spans: FxHashMap<Value, (usize, Vec<usize>)> = FxHashMap::default();
        // The entry block sees no value of another block.
        for (number, block) in cfg.blocks().iter().enumerate().skip(1) {
            let mut note_uses = |op: Op| {
                for operand in op.operands(ir) {
                    let home = operand.block(ir).and_then(|home| cfg.number(home));
                    let Some(home) = home.filter(|&home| home != number) else { continue };
                    let users = &mut spans.entry(operand).or_insert((home, Vec::new())).1;
                    if users.last() != Some(&number) {
                        users.push(number);
                    }
                }
            };
            for op in block.ops(ir) {
                note_uses(op);
                op.walk(ir, &mut note_uses);
            }
        }
        let blocks = 0..cfg.blocks().len();
        Self { spans, predecessors: blocks.map(|block| cfg.predecessors(block).to_vec()).collect() }
    }

    /// The blocks on whose entry `value` is live, in order. It costs their number.
    pub fn live_in(&self, value: Value) -> Vec<usize> {
        let Some((home, users)) = self.spans.get(&value) else { return Vec::new() };
        let (mut live, mut pending) = (FxHashSet::default(), users.clone());
        while let Some(block) = pending.pop() {
            if block != *home && live.insert(block) {
                pending.extend(&self.predecessors[block]);
            }
        }
        sorted(live)
    }

    /// The blocks on whose exit `value` is live, in order.
    pub fn live_out(&self, value: Value) -> Vec<usize> {
        let live_in = self.live_in(value);
        sorted(live_in.iter().flat_map(|&block| &self.predecessors[block]).copied().collect())
    }
}

fn sorted(blocks: FxHashSet<usize>) -> Vec<usize> {
    let mut blocks: Vec<usize> = blocks.into_iter().collect();
    blocks.sort_unstable();
    blocks
}

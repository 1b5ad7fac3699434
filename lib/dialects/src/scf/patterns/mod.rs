//! Rewrites that need what a condition or a loop's bounds tell, which `canonicalize` tries after an op's own.

mod conditionals;
mod loops;

use super::{EXECUTE_REGION, FOR, IF, WHILE, YIELD};
use crate::declare::patterns;
use crate::interfaces::Rewrites;
use crate::{cf, func};
use oxide_ir::{Block, Builder, Ir, Op, Value};

pub(super) const PATTERNS: Rewrites = patterns! {
    conditionals::swap_arms => IF;
    conditionals::propagate_condition => IF;
    conditionals::yield_condition => IF;
    conditionals::join_neighbours => IF;
    conditionals::join_nested => IF;
    loops::count_trips => FOR;
    loops::share_carried => FOR;
    loops::forward_known_values => WHILE;
    loops::repeat_comparison => WHILE;
    inline_blocks => EXECUTE_REGION;
};

/// Replaces the uses of each value with its partner. `None` if there were none.
fn forward(ir: &mut Ir, pairs: impl IntoIterator<Item = (Value, Value)>) -> Option<()> {
    let changed = pairs.into_iter().filter(|&(old, new)| {
        (old != new && old.is_used(ir)).then(|| old.replace_uses(ir, new)).is_some()
    });
    (changed.count() > 0).then_some(())
}

/// For a value that a block directly in `op` uses.
fn is_from_outside(ir: &Ir, value: Value, op: Op) -> bool {
    value.block(ir).and_then(|block| block.parent(ir)) != Some(op)
}

/// Puts the blocks of an `scf.execute_region` among those around it, where there may be several.
fn inline_blocks(b: &mut Builder, op: Op) -> Option<()> {
    let has_room = [&func::FUNC, &EXECUTE_REGION].contains(&op.parent(b.ir)?.def(b.ir));
    let blocks: Vec<Block> = op.region(b.ir, 0).blocks(b.ir).collect();
    let mut exits: Vec<Op> = blocks.iter().filter_map(|block| block.last(b.ir)).collect();
    exits.retain(|end| end.is(b.ir, &YIELD));
    (has_room && !exits.is_empty() && op.attr(b.ir, "no_inline").is_none()).then_some(())?;
    let head = op.block(b.ir)?;
    let rest = head.split_before(b.ir, op);
    blocks.iter().for_each(|block| block.move_before(b.ir, rest));
    b.set_at_end(head);
    cf::branch(b, blocks[0], &[]);
    for exit in exits {
        b.set_before(exit);
        cf::branch(b, rest, &exit.operands(b.ir));
        exit.erase(b.ir);
    }
    let results: Vec<Value> =
        op.result_types(b.ir).into_iter().map(|ty| rest.add_argument(b.ir, ty)).collect();
    op.replace(b.ir, &results);
    Some(())
}

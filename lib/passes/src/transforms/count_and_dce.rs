//! The plainest dead-code elimination, which reports what it did. Unlike `dce`, it leaves dead
//! cycles, block arguments and unreachable blocks.

use super::support::erase_dead;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Attr, Ir, Op};

pub(crate) static PASS: Pass = Pass::function(
    "count-and-dce",
    "Removes ops with no effect and no user, and reports each function's op count.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let ops = function.descendants(ir);
    let before = ops.len();
    erase_dead(ir, ops);
    let after = function.descendants(ir).len();
    let name = Attr::symbol(function.symbol_name(ir).unwrap_or_default());
    context.say(format!("count-and-dce: {name}: {before} ops before, {after} after"));
    context.count("ops erased", before - after);
    Ok(Preserved::Cfg.if_changed(after < before))
}

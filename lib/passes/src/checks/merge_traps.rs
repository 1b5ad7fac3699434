//! `merge-traps`: sends the checks outside loops to one trap block at the end of the function.
//!
//! ```text
//!   cond_br %a, ^next, ^trap1           cond_br %a, ^next, ^trap
//! ^next:                          =>  ^next:
//!   cond_br %b, ^done, ^trap2           cond_br %b, ^done, ^trap
//! ```
//!
//! A check in a loop gets a trap block to itself. The pass is not part of `cheap-checks`, since the
//! benchmarks' machine code is no shorter for it.
//!
//! This is sound because the blocks that it bypasses have no side effect before their traps, and one
//! trap cannot be told from another.

use super::support::check::Check;
use super::support::natural_loop::{CfgEdge, LoopInfo};
use crate::transforms::support::blocks::erase_unreachable_in;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{Block, Builder, Edge, Ir, Loc, Op};

pub(crate) static PASS: Pass =
    Pass::function("merge-traps", "Sends the failed checks outside loops to one trap block.", &run);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let info = LoopInfo::new(ir, function);
    let blocks = info.cfg().blocks().iter().enumerate();
    let checks = blocks.filter_map(|(number, &block)| Some((number, Check::at_end_of(ir, block)?)));
    let is_in_loop = |&(number, _): &(usize, Check)| info.loops.innermost(number).is_some();
    let (inside, outside): (Vec<_>, Vec<_>) = checks.partition(is_in_loop);
    if inside.len() + outside.len() < 2 {
        return Ok(Preserved::All);
    }
    for &(_, check) in &inside {
        let trap = add_trap_block(ir, function, check.branch.loc(ir));
        redirect_failure(ir, check, trap);
    }
    if let Some(&(_, first)) = outside.first() {
        let blamed = if outside.len() == 1 { first.branch } else { function };
        let trap = add_trap_block(ir, function, blamed.loc(ir));
        outside.iter().for_each(|&(_, check)| redirect_failure(ir, check, trap));
    }
    erase_unreachable_in(ir, function.region(ir, 0));
    context.count("checks that share a trap", outside.len());
    Ok(Preserved::Nothing)
}

fn add_trap_block(ir: &mut Ir, function: Op, loc: Loc) -> Block {
    let block = function.region(ir, 0).add_block(ir, &[]);
    let builder = &mut Builder::at_end(ir, block, loc);
    llvm::TRAP.with([]).build(builder);
    llvm::UNREACHABLE.with([]).build(builder);
    block
}

fn redirect_failure(ir: &mut Ir, check: Check, block: Block) {
    let failure = CfgEdge::new(check.branch, 1 - check.success);
    failure.set(ir, Edge { block, operands: Default::default() });
}

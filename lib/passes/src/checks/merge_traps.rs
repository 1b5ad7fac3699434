//! `merge-traps`: gives the checks outside a function's loops one trap block, at its end.
//!
//! A trap in the midst of straight code keeps `ptxas` from using its uniform registers afterwards,
//! and with one target LLVM joins neighbouring checks. A check in a loop gets a trap of its own: a
//! jump out to a shared one costs an instruction for each level that it leaves.

use super::Check;
use super::support::natural_loop::{Arc, Nest};
use crate::transforms::support::blocks::erase_unreachable_in;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{Block, Builder, Edge, Ir, Loc, Op};

pub(crate) static PASS: Pass =
    Pass::function("merge-traps", "Sends the failed checks outside loops to one trap block.", &run);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let nest = Nest::new(ir, function);
    let blocks = nest.dominators.cfg().blocks().iter().enumerate();
    let checks = blocks.filter_map(|(number, &block)| Some((number, Check::ending(ir, block)?)));
    let is_in_loop = |&(number, _): &(usize, Check)| nest.loops.innermost(number).is_some();
    let (inside, outside): (Vec<_>, Vec<_>) = checks.partition(is_in_loop);
    if inside.len() + outside.len() < 2 {
        return Ok(Preserved::All);
    }
    for &(_, check) in &inside {
        let own = trap_block(ir, function, check.branch.loc(ir));
        redirect(ir, check, own);
    }
    if let Some(&(_, first)) = outside.first() {
        let place = if outside.len() == 1 { first.branch } else { function };
        let shared = trap_block(ir, function, place.loc(ir));
        outside.iter().for_each(|&(_, check)| redirect(ir, check, shared));
    }
    erase_unreachable_in(ir, function.region(ir, 0));
    context.count("checks that share a trap", outside.len());
    Ok(Preserved::Nothing)
}

fn trap_block(ir: &mut Ir, function: Op, loc: Loc) -> Block {
    let block = function.region(ir, 0).add_block(ir, &[]);
    let builder = &mut Builder::at_end(ir, block, loc);
    llvm::TRAP.with([]).build(builder);
    llvm::UNREACHABLE.with([]).build(builder);
    block
}

fn redirect(ir: &mut Ir, check: Check, block: Block) {
    Arc(check.branch, 1 - check.onward).redirect(ir, Edge { block, operands: Default::default() });
}

//! `version-loops`: one test ahead of a loop picks a copy without checks.
//!
//! The test bounds each index over all trips, and fails if anything could wrap. The loop as it was
//! stays for the other case, so a kernel that goes out of range traps where it always did. Outer
//! loops go first, and the checks that they cannot bound are tried again in the loops inside. For
//! a loop with a barrier or a warp op, the test is the same in every thread of the block. It may
//! also ask that the loop's [inputs are small](small_inputs).

mod bounds;
mod fallback;
mod plan;
mod small_inputs;

use crate::checks::support::conditions::Facts;
use crate::checks::support::convergence::is_convergent;
use crate::checks::support::natural_loop::{Arc, NaturalLoop, Nest};
use crate::checks::{Check, functions};
use crate::transforms::support::blocks::erase_unreachable_in;
use crate::{Context, Pass, PassResult, Preserved};
use bounds::Bounds;
use oxide_dialects::llvm;
use oxide_ir::{Block, Edge, Ir, Op, SymbolTable};
use plan::Plan;
use small_inputs::SmallInputs;

pub(crate) static PASS: Pass = Pass::module(
    "version-loops",
    "Tests a loop's bounds once ahead of it, to choose a copy without checks.",
    &run,
);

/// How deep in a nest loops are tried.
const DEEPEST: usize = 6;

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let symbols = SymbolTable::new(ir, module);
    let mut changed = false;
    for function in functions(ir, module) {
        // What an unreachable block passes into a loop could not be used ahead of it.
        changed |= erase_unreachable_in(ir, function.region(ir, 0)) > 0;
        let mut nest = Nest::new(ir, function);
        let all = nest.loops.all();
        let mut ids: Vec<usize> =
            (0..all.len()).rev().filter(|&id| all[id].parent.is_none()).collect();
        changed |= !ids.is_empty();
        for _ in 0..DEEPEST {
            version_all(ir, &nest, &ids, &symbols, context);
            let all = nest.loops.all();
            let inner = ids.iter().flat_map(|&id| &all[id].children);
            let headers: Vec<Block> = inner.map(|&id| nest.block(all[id].header)).collect();
            if headers.is_empty() {
                break;
            }
            nest = Nest::new(ir, function);
            ids = headers.into_iter().filter_map(|header| nest.headed_by(header)).collect();
        }
    }
    Ok(Preserved::Nothing.if_changed(changed))
}

/// Tries loops of which none is inside another.
fn version_all(
    ir: &mut Ir,
    nest: &Nest,
    ids: &[usize],
    symbols: &SymbolTable,
    context: &mut Context,
) {
    let facts = Facts::new(ir, &nest.dominators);
    let try_one = |&id: &usize| {
        let own = NaturalLoop::new(ir, nest, id)?;
        version(ir, own, &facts, symbols)
    };
    let copies: Vec<FastCopy> = ids.iter().filter_map(try_one).collect();
    // Last, since the facts rest on these loops' comparisons as they were.
    for copy in &copies {
        copy.small.iter().for_each(|small| small.apply(ir, copy.entry, &copy.blocks));
    }
    context.count("loops versioned", copies.len());
    context.count("checks removed", copies.iter().map(|copy| copy.checks_removed).sum());
}

/// A loop without its checks, and the edge into it.
struct FastCopy {
    entry: Arc,
    blocks: Vec<Block>,
    checks_removed: usize,
    small: Option<SmallInputs>,
}

fn version(
    ir: &mut Ir,
    mut own: NaturalLoop,
    facts: &Facts,
    symbols: &SymbolTable,
) -> Option<FastCopy> {
    let (ops, blocks) = (own.ops(ir)?, own.blocks());
    let checks: Vec<Check> = blocks.iter().filter_map(|&block| Check::ending(ir, block)).collect();
    let has_costly_counter = small_inputs::has_costly_counter(ir, own, &ops, symbols);
    if (checks.is_empty() && !has_costly_counter) || !own.close(ir, &ops) {
        return None;
    }
    let is_block_wide = ops.iter().any(|&op| is_convergent(ir, symbols, op));
    let entry = own.split_entry(ir);
    let mut bounds = Bounds::new(ir, own, facts, is_block_wide);
    let plan = Plan::new(&mut bounds, own, &checks);
    let small = (has_costly_counter || plan.keeps_computed_index)
        .then(|| SmallInputs::plan(&mut bounds.math, own, &ops, &plan.removed, is_block_wide))
        .flatten();
    let test = small.as_ref().map_or(plan.test, |small| bounds.math.and(plan.test, small.test));
    if (plan.removed.is_empty() && small.is_none()) || bounds.math.is(test, 0) {
        bounds.math.finish();
        return None;
    }
    let mut fast_entry = own.entry;
    if !bounds.math.is(test, -1) {
        let checked = fallback::copy(bounds.math.builder.ir, own, &blocks);
        let fast = own.entry.edge(bounds.math.ir());
        let slow = Edge { block: checked, operands: fast.operands.clone() };
        let choice = llvm::COND_BR.with_edges(&[test], &[fast, slow]);
        fast_entry = Arc(choice.build(&mut bounds.math.builder), 0);
        entry.erase(bounds.math.builder.ir);
    }
    bounds.math.finish();
    plan.apply(ir);
    Some(FastCopy { entry: fast_entry, blocks, checks_removed: plan.removed.len(), small })
}

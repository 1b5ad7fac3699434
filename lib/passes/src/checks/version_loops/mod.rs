//! `version-loops`: replaces the checks in a loop with one test ahead of it.
//!
//! ```text
//!                                     cond_br (3 * (%n - 1) < %len), ^fast(0), ^checked(0)
//! ^loop(%i):                        ^fast(%i):
//!   check 3 * %i < %len       =>      load %a[3 * %i]
//!   load %a[3 * %i]                   cond_br (%i + 1 < %n), ^fast(%i + 1), ^done
//!   cond_br (%i + 1 < %n), …        ^checked(%i):
//!                                     // the loop as it was
//! ```
//!
//! The test, called the *guard*, computes the [range](ranges) of each index over all iterations. It is
//! sound because it fails unless every removed check would pass, and also if anything could wrap. The
//! checked copy then traps where the loop always did. If the loop has a barrier or a warp op, the
//! guard uses only uniform values, so that all threads of a block take the same copy.
//!
//! Outer loops go first, and checks that remain are tried again in the loops inside. The guard may
//! also require that the loop's [inputs are small](small_inputs).

mod fallback;
mod plan;
mod ranges;
mod small_inputs;

use super::support::check::Check;
use super::support::conditions::Facts;
use super::support::convergence::is_convergent;
use super::support::natural_loop::{CfgEdge, LoopInfo, NaturalLoop};
use super::support::ops::functions;
use super::support::upper_bounds::UpperBounds;
use crate::transforms::support::blocks::erase_unreachable_in;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{Block, Edge, Ir, Op, SymbolTable};
use plan::Plan;
use ranges::RangeExpander;
use small_inputs::SmallInputs;

pub(crate) static PASS: Pass = Pass::module(
    "version-loops",
    "Tests a loop's bounds once ahead of it, to choose a copy without checks.",
    &run,
);

/// Loops nested deeper than this are left alone.
const MAX_LOOP_DEPTH: usize = 6;

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let symbols = SymbolTable::new(ir, module);
    let mut changed = false;
    for function in functions(ir, module) {
        // A value that an unreachable block passes into a loop would not dominate the guard.
        changed |= erase_unreachable_in(ir, function.region(ir, 0)) > 0;
        let mut info = LoopInfo::new(ir, function);
        let all = info.loops.all();
        let mut ids: Vec<usize> =
            (0..all.len()).rev().filter(|&id| all[id].parent.is_none()).collect();
        if ids.is_empty() {
            continue;
        }
        changed = true;
        for _ in 0..MAX_LOOP_DEPTH {
            version_disjoint_loops(ir, &info, &ids, &symbols, context);
            let all = info.loops.all();
            let inner = ids.iter().flat_map(|&id| &all[id].children);
            let headers: Vec<Block> = inner.map(|&id| info.block(all[id].header)).collect();
            if headers.is_empty() {
                break;
            }
            info = LoopInfo::new(ir, function);
            ids = headers.into_iter().filter_map(|header| info.loop_with_header(header)).collect();
        }
    }
    Ok(Preserved::Nothing.if_changed(changed))
}

fn version_disjoint_loops(
    ir: &mut Ir,
    info: &LoopInfo,
    ids: &[usize],
    symbols: &SymbolTable,
    context: &mut Context,
) {
    let (facts, bounds) = (Facts::new(ir, &info.dominators), UpperBounds::new(ir, info.cfg()));
    let try_one = |&id: &usize| {
        let loop_ = NaturalLoop::new(ir, info, id)?;
        version(ir, loop_, &facts, &bounds, symbols)
    };
    let fast_loops: Vec<FastLoop> = ids.iter().filter_map(try_one).collect();
    // This comes last because `facts` refers to the comparisons that it edits.
    for fast in &fast_loops {
        fast.small_inputs.iter().for_each(|inputs| inputs.apply(ir, fast.entry, &fast.blocks));
    }
    context.count("loops versioned", fast_loops.len());
    context.count("checks removed", fast_loops.iter().map(|fast| fast.checks_removed).sum());
}

/// The copy of a loop that runs if the guard holds.
struct FastLoop {
    entry: CfgEdge,
    blocks: Vec<Block>,
    checks_removed: usize,
    small_inputs: Option<SmallInputs>,
}

fn version(
    ir: &mut Ir,
    mut loop_: NaturalLoop,
    facts: &Facts,
    bounds: &UpperBounds,
    symbols: &SymbolTable,
) -> Option<FastLoop> {
    let (ops, blocks) = (loop_.ops(ir)?, loop_.blocks());
    let checks: Vec<Check> = blocks.iter().filter_map(|&it| Check::at_end_of(ir, it)).collect();
    let has_wide_counter = small_inputs::has_wide_counter(ir, loop_, &ops, bounds, symbols);
    if (checks.is_empty() && !has_wide_counter) || !loop_.form_lcssa(ir, &ops) {
        return None;
    }
    let must_be_uniform = ops.iter().any(|&op| is_convergent(ir, symbols, op));
    let preheader_end = loop_.ensure_preheader(ir);
    let mut ranges = RangeExpander::new(ir, loop_, facts, must_be_uniform);
    let plan = Plan::new(&mut ranges, loop_, &checks);
    let mut b = ranges.b;
    let small_inputs = (has_wide_counter || plan.keeps_wide_index)
        .then(|| SmallInputs::plan(&mut b, loop_, &ops, &plan.removed, bounds, must_be_uniform))
        .flatten();
    let guard = small_inputs.as_ref().map_or(plan.guard, |inputs| b.and(plan.guard, inputs.guard));
    if (plan.removed.is_empty() && small_inputs.is_none()) || b.is_bool(guard, false) {
        b.erase_unused();
        return None;
    }
    let mut entry = loop_.entry;
    if !b.is_bool(guard, true) {
        let checked_header = fallback::clone_loop(b.inner.ir, loop_, &blocks);
        let fast = loop_.entry.get(b.ir());
        let checked = Edge { block: checked_header, operands: fast.operands.clone() };
        let branch = llvm::COND_BR.with_edges(&[guard], &[fast, checked]).build(&mut b.inner);
        entry = CfgEdge::new(branch, 0);
        preheader_end.erase(b.inner.ir);
    }
    b.erase_unused();
    plan.apply(ir);
    Some(FastLoop { entry, blocks, checks_removed: plan.removed.len(), small_inputs })
}

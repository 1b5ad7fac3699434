//! `unroll-loops`: unrolls small counted loops, even those that still have checks.
//!
//! ```text
//!                                   cond_br (1 < %n), ^unrolled(0), ^remainder(0)
//! ^loop(%i):                      ^unrolled(%i):
//!   body(%i)                        body(%i)
//!   cond_br (%i + 1 < %n), …  =>    body(%i + 1)
//!                                   cond_br (%i + 3 < %n), ^unrolled(%i + 2), ^last_test
//!                                 ^last_test:
//!                                   cond_br (%i + 2 < %n), ^remainder(%i + 2), ^done
//!                                 ^remainder(%i):
//!                                   // the loop as it was
//! ```
//!
//! LLVM does not unroll a loop with a second exit, such as a check, and it divides to find the trip
//! count of one with a variable step. This is sound because each copy of the body keeps its checks and
//! other exits, and the [guard] proves, without wrapping, the exit tests that are left out.
//!
//! The unrolled loop also does [some of its work in 32 bits](narrow_operands). `#[unroll(N)]` sets the
//! number of copies, and is honoured for [loops of any other kind](replicate) too.

mod guard;
mod narrow_operands;
mod pointers;
mod replicate;

use super::support::check::Check;
use super::support::convergence::is_convergent;
use super::support::hints::{
    Unroll, disable_unrolling, has_unroll_hint, set_unroll_request, unroll_request,
};
use super::support::index_builder::IndexBuilder;
use super::support::induction::ExitTest;
use super::support::natural_loop::{CfgEdge, LoopInfo, NaturalLoop};
use super::support::ops::{THREAD_AXES, functions, is_any_of};
use super::support::upper_bounds::UpperBounds;
use crate::{Context, Pass, PassOption, PassResult, Preserved};
use guard::UnrollGuard;
use narrow_operands::NarrowOperands;
use oxide_dialects::llvm;
use oxide_ir::{Attr, Block, Builder, Edge, Ir, Mapping, Op, OpDef, SymbolTable, Value};

pub(crate) static PASS: Pass = Pass::module(
    "unroll-loops",
    "Unrolls small counted loops, even those that keep a check.",
    &run,
)
.options(&[
    PassOption::number("budget", "320", "The largest cost of an unrolled loop, in simple ops."),
    PassOption::number("copies", "16", "The most copies of a body."),
    PassOption::number(
        "strided-copies",
        "4",
        "The most copies if the step is not constant, as in a grid-stride loop.",
    ),
]);

const MAX_UNROLL_FACTOR: usize = 64;
/// LLVM sinks the accesses below all the checks, so each copy with a check holds an index register.
const MAX_FACTOR_WITH_CHECKS: usize = 8;
/// A loop with a constant trip count up to this is left for LLVM to unroll fully.
const MAX_FULL_UNROLL_TRIPS: u64 = 64;

/// Rough costs, in instructions or in registers held. Any other op costs 1.
#[rustfmt::skip]
static COSTS: &[(usize, &[&OpDef])] = &[
    (0, &[&llvm::CONSTANT, &llvm::ZEXT, &llvm::TRUNC, &llvm::BITCAST, &llvm::PTRTOINT, &llvm::BR, &llvm::ASSUME]),
    (3, &[&llvm::LOAD, &llvm::STORE, &llvm::COND_BR]),
    (10, &[&llvm::FDIV, &llvm::SQRT, &llvm::EXP, &llvm::EXP2]),
    (30, &[&llvm::UDIV, &llvm::SDIV, &llvm::UREM, &llvm::SREM, &llvm::FREM]),
    (30, &[&llvm::LOG, &llvm::LOG2, &llvm::LOG10]),
    (100, &[&llvm::SIN, &llvm::COS, &llvm::POW, &llvm::CALL]),
];

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let symbols = SymbolTable::new(ir, module);
    let mut unrolled = 0;
    for function in functions(ir, module) {
        let info = LoopInfo::new(ir, function);
        if info.loops.all().is_empty() {
            continue;
        }
        let (bounds, is_cold) = (UpperBounds::new(ir, info.cfg()), info.cold_loops(ir));
        let has_requests = (0..is_cold.len()).any(|id| info.unroll_request(ir, id).is_some());
        for id in (0..is_cold.len()).filter(|&id| !is_cold[id]) {
            let loop_ = NaturalLoop::new(ir, &info, id).filter(NaturalLoop::is_innermost);
            let Some((loop_, ops)) = loop_.and_then(|it| Some((it, it.ops(ir)?))) else { continue };
            let Some(exit) = exit_test_if_unrollable(ir, loop_, &ops, &bounds, &symbols) else {
                continue;
            };
            let factor = requested_factor(ir, loop_)
                .unwrap_or_else(|| unroll_factor(ir, loop_, &exit, &ops, context));
            if factor > 1 && loop_.form_lcssa(ir, &ops) {
                unrolled += usize::from(unroll(ir, loop_, &ops, factor).is_some());
            }
        }
        if has_requests {
            unrolled += replicate::requested_loops(ir, function, context);
        }
    }
    context.count("loops unrolled", unrolled);
    Ok(Preserved::Nothing.if_changed(unrolled > 0))
}

/// The exit test of an innermost loop, if the loop is of a kind that this pass unrolls.
pub(super) fn exit_test_if_unrollable(
    ir: &Ir,
    loop_: NaturalLoop,
    ops: &[Op],
    bounds: &UpperBounds,
    symbols: &SymbolTable,
) -> Option<ExitTest> {
    let exit = loop_.exit_test(ir)?;
    let has_any = |defs: &[&OpDef]| ops.iter().any(|&op| is_any_of(ir, op, defs));
    // Unrolling pays by overlapping the memory accesses of several iterations, which atomics forbid.
    let is_profitable = has_any(&[&llvm::LOAD, &llvm::STORE])
        && !has_any(&[&llvm::ATOMICRMW, &llvm::CMPXCHG])
        && !is_block_stride_loop(ir, &exit, bounds)
        && exit.constant_trip_count(ir).is_none_or(|trips| trips > MAX_FULL_UNROLL_TRIPS);
    let is_wanted = requested_factor(ir, loop_).is_some()
        || is_profitable && !has_unroll_hint(ir, loop_.back_edge.branch);
    let is_legal = exit.limit.width >= 16 && !ops.iter().any(|&op| is_convergent(ir, symbols, op));
    (is_wanted && is_legal).then_some(exit)
}

fn requested_factor(ir: &Ir, loop_: NaturalLoop) -> Option<usize> {
    let Unroll::By(copies) = unroll_request(ir, loop_.back_edge.branch)? else { return None };
    usize::try_from(copies).ok().filter(|copies| (2..=MAX_UNROLL_FACTOR).contains(copies))
}

/// A loop that steps by the block's size shares one row among the block's threads. Each is likely to
/// make too few iterations to repay the registers.
fn is_block_stride_loop(ir: &Ir, exit: &ExitTest, bounds: &UpperBounds) -> bool {
    let (terms, max_block_size) = (exit.stride().terms, THREAD_AXES[0].max_size);
    !terms.is_empty() && terms.iter().all(|term| bounds.of(ir, term.0) <= max_block_size.into())
}

/// The number of copies of the body, which is a power of two.
fn unroll_factor(
    ir: &Ir,
    loop_: NaturalLoop,
    exit: &ExitTest,
    ops: &[Op],
    context: &Context,
) -> usize {
    let cost_of = |&op: &Op| COSTS.iter().find(|it| is_any_of(ir, op, it.1)).map_or(1, |it| it.0);
    let cost: usize = ops.iter().map(cost_of).sum();
    let mut factor =
        context.number("copies").min(MAX_UNROLL_FACTOR).min(context.number("budget") / cost.max(1));
    if exit.stride().as_constant().is_none() {
        factor = factor.min(context.number("strided-copies"));
    }
    if loop_.blocks().into_iter().any(|block| Check::at_end_of(ir, block).is_some()) {
        factor = factor.min(MAX_FACTOR_WITH_CHECKS);
    }
    1 << factor.max(1).ilog2()
}

fn unroll(ir: &mut Ir, mut loop_: NaturalLoop, ops: &[Op], factor: usize) -> Option<()> {
    let exit = &loop_.exit_test(ir).filter(|exit| loop_.defines(ir, exit.literal.value))?;
    let (blocks, latch) = (loop_.blocks(), loop_.latch(ir)?);
    // If an iteration can leave without making the exit test, that test's operands may be poison.
    let is_exiting =
        |op: Op| (0..op.num_successors(ir)).any(|side| !loop_.contains(op.successor(ir, side)));
    let is_speculative =
        !exit.is_whole_condition(ir) || ops.iter().any(|&op| op != exit.branch && is_exiting(op));
    // If the exit test is in the latch, the last copy keeps it, so the remainder loop can be skipped.
    let keeps_last_test = exit.branch == loop_.back_edge.branch && exit.is_whole_condition(ir);
    let proved_tests = factor - usize::from(keeps_last_test);

    let preheader_end = loop_.ensure_preheader(ir);
    let mut b = IndexBuilder::before(ir, preheader_end).speculative(is_speculative);
    let guard = UnrollGuard::new(&mut b, exit);
    let [entry_threshold, repeat_threshold] =
        [proved_tests, factor].map(|iterations| guard.threshold(&mut b, iterations));
    let start = b.input(exit.iv.start);
    let mut enters = guard.test(&mut b, start, entry_threshold);
    let stays = b.bool(exit.literal.is_positive);
    let narrow = NarrowOperands::plan(&mut b, loop_, exit, ops);
    enters = b.and(enters, guard.is_stride_small);
    enters = b.and(enters, narrow.all_fit);

    let copies: Vec<Mapping> = (0..factor).map(|_| clone_body(ir, &blocks, loop_.header)).collect();
    let next_pointers = narrow.apply(ir, loop_, &copies)?;
    let back_edge_of = |ir: &Ir, copy: &Mapping| {
        Some(CfgEdge::new(copy.block(latch).last(ir)?, loop_.back_edge.side))
    };
    // Each copy goes on to the next, and the last to the remainder loop.
    for (position, copy) in copies.iter().enumerate() {
        if position < proved_tests {
            copy.value(exit.literal.value).replace_uses(ir, stays);
        }
        let next = copies.get(position + 1).map_or(loop_.header, |next| next.block(loop_.header));
        let edge = back_edge_of(ir, copy)?;
        edge.branch.set_successor(ir, edge.side, next);
        edge.branch.remove_attr(ir, llvm::METADATA);
    }

    let last_copy = copies.last()?;
    let last_edge = back_edge_of(ir, last_copy)?;
    let (mut entry, mut back_edge) = (loop_.entry.get(ir), last_edge.get(ir));
    let (last_branch, iv) = if keeps_last_test {
        (last_edge.branch, last_copy.value(exit.iv.value))
    } else {
        let (next, branch) = (back_edge.operands[exit.iv.value.index(ir)], last_edge.split(ir));
        (branch, IndexBuilder::before(ir, branch).speculative(is_speculative).input(next))
    };
    let header = copies[0].block(loop_.header);
    (entry.block, back_edge.block) = (header, header);
    entry.operands.extend(narrow.first_pointers());
    back_edge.operands.extend(next_pointers);
    let repeats = guard.test(&mut IndexBuilder::before(ir, last_branch), iv, repeat_threshold);
    let new_latch = branch_before(ir, last_branch, repeats, back_edge)?;
    branch_before(ir, preheader_end, enters, entry)?;
    set_unroll_request(ir, loop_.back_edge.branch, None);
    [new_latch, loop_.back_edge.branch].into_iter().for_each(|latch| disable_unrolling(ir, latch));
    Some(())
}

/// Clones `blocks` to just before `header`, without their alias scopes, which may hold only within one
/// iteration.
pub(crate) fn clone_body(ir: &mut Ir, blocks: &[Block], header: Block) -> Mapping {
    let mut mapping = Mapping::default();
    for block in mapping.clone_blocks(ir, blocks) {
        block.move_before(ir, header);
        for op in block.ops(ir).collect::<Vec<_>>() {
            if let Some(metadata) = op.attr(ir, llvm::METADATA).and_then(Attr::as_dict) {
                op.set_attr(ir, llvm::METADATA, metadata.without("alias.scope").without("noalias"));
            }
        }
    }
    mapping
}

/// Inserts a branch that takes `edge` if `condition` holds, and otherwise goes on to `terminator`.
fn branch_before(ir: &mut Ir, terminator: Op, condition: Value, edge: Edge) -> Option<Op> {
    let (block, loc) = (terminator.block(ir)?, terminator.loc(ir));
    let rest = Edge { block: block.split_before(ir, terminator), operands: Default::default() };
    let branch = llvm::COND_BR.with_edges(&[condition], &[edge, rest]);
    Some(branch.build(&mut Builder::at_end(ir, block, loc)))
}

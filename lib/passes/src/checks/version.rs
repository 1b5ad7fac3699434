//! `version-loops`: one test ahead of a loop picks a copy without checks.
//!
//! The test bounds each index over all trips, and fails if anything could wrap. The loop as it was
//! stays for the other case, so a kernel that goes out of range traps where it always did. Outer
//! loops go first, and the checks that they cannot bound are tried again in the loops inside. For
//! a loop with a barrier or a warp op, the test is the same in every thread of the block. It may
//! also ask that the loop's [inputs are small](small_inputs).

use super::bounds::Bounds;
use super::conditions::{Facts, Literal};
use super::convergence::is_convergent;
use super::math::Math;
use super::natural_loop::{Arc, NaturalLoop, Nest, keep_rolled, mark_fallback};
use super::small_inputs::{self, SmallInputs};
use super::{Check, functions, linear, overflow_flags};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Block, Edge, Ir, Mapping, Op, SymbolTable, Type, Value};
use rustc_hash::FxHashSet;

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
        // The headers to try; at first, those of the outermost loops.
        let mut headers: Option<Vec<Block>> = None;
        for _ in 0..DEEPEST {
            let nest = Nest::new(ir, function);
            let all = nest.loops.all();
            let ids: Vec<usize> = match &headers {
                Some(headers) => headers.iter().filter_map(|&h| nest.headed_by(h)).collect(),
                None => (0..all.len()).rev().filter(|&id| all[id].parent.is_none()).collect(),
            };
            let facts = Facts::new(ir, &nest.dominators);
            let try_one = |&id: &usize| {
                let own = NaturalLoop::new(ir, &nest, id)?;
                version(ir, own, &facts, &symbols)
            };
            let copies: Vec<FastCopy> = ids.iter().filter_map(try_one).collect();
            // Last, since the facts rest on these loops' comparisons as they were.
            for copy in &copies {
                copy.small.iter().for_each(|small| small.apply(ir, copy.entry, &copy.blocks));
            }
            context.count("loops versioned", copies.len());
            context.count("checks removed", copies.iter().map(|copy| copy.checks_removed).sum());
            changed |= !ids.is_empty();
            let inner = ids.iter().flat_map(|&id| &all[id].children);
            if headers.insert(inner.map(|&id| nest.block(all[id].header)).collect()).is_empty() {
                break;
            }
        }
    }
    Ok(Preserved::Nothing.if_changed(changed))
}

/// What the copy without checks may leave out or assume.
#[derive(Default)]
struct Plan {
    /// Each check, with what it must still test.
    checks: Vec<(Check, Vec<Literal>)>,
    /// The conditions that it need not test.
    removed: Vec<Value>,
    /// Whether a check stays on an index that takes 64-bit arithmetic.
    keeps_computed_index: bool,
    /// Ops that do not wrap, with the flag that says so.
    flags: Vec<(Op, i32)>,
}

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
    if checks.is_empty() && !has_costly_counter || !own.close(ir, &ops) {
        return None;
    }
    let is_block_wide = ops.iter().any(|&op| is_convergent(ir, symbols, op));
    let entry = own.split_entry(ir);
    let mut bounds = Bounds::new(ir, own, facts, is_block_wide);
    let (test, plan) = plan(&mut bounds, own, &checks);
    let small = (has_costly_counter || plan.keeps_computed_index)
        .then(|| SmallInputs::plan(&mut bounds.math, own, &ops, &plan.removed, is_block_wide))
        .flatten();
    let test = small.as_ref().map_or(test, |small| bounds.math.and(test, small.test));
    if plan.removed.is_empty() && small.is_none() || bounds.math.is(test, 0) {
        bounds.math.finish();
        return None;
    }
    let mut fast_entry = own.entry;
    if !bounds.math.is(test, -1) {
        let checked = copy_as_fallback(bounds.math.builder.ir, own, &blocks);
        let fast = own.entry.edge(bounds.math.ir());
        let slow = Edge { block: checked, operands: fast.operands.clone() };
        let choice = llvm::COND_BR.with_edges(&[test], &[fast, slow]);
        fast_entry = Arc(choice.build(&mut bounds.math.builder), 0);
        entry.erase(bounds.math.builder.ir);
    }
    bounds.math.finish();
    for (check, remaining) in plan.checks {
        check.require(ir, &remaining);
    }
    for (op, flag) in plan.flags {
        op.set_attr(ir, "overflowFlags", Attr::i32(overflow_flags(ir, op) | flag));
    }
    Some(FastCopy { entry: fast_entry, blocks, checks_removed: plan.removed.len(), small })
}

fn plan(bounds: &mut Bounds, own: NaturalLoop, checks: &[Check]) -> (Value, Plan) {
    let (mut test, mut plan) = (bounds.math.int(Type::i1(), 1), Plan::default());
    let mut require = |bounds: &mut Bounds, condition: Option<Value>| {
        let condition = condition.filter(|&condition| !bounds.math.is(condition, 0));
        condition.map(|condition| test = bounds.math.and(test, condition)).is_some()
    };
    let mut seen = FxHashSet::default();
    for &check in checks {
        let ir = bounds.math.ir();
        let (Some(block), parts) = (check.branch.block(ir), check.passes.parts(ir)) else {
            continue;
        };
        let mut remaining = Vec::new();
        for &literal in &parts {
            let always = bounds.always(block, literal);
            if !require(bounds, always) {
                remaining.push(literal);
                plan.keeps_computed_index |= small_inputs::is_computed(bounds.math.ir(), literal);
                continue;
            }
            plan.removed.push(literal.value);
            for (op, signed) in narrow_arithmetic(bounds.math.ir(), own, literal) {
                let never_wraps = seen.insert(op).then(|| bounds.never_wraps(op, signed)).flatten();
                if require(bounds, never_wraps) {
                    plan.flags.push((op, if signed { llvm::NSW } else { llvm::NUW }));
                }
            }
        }
        if remaining.len() < parts.len() {
            plan.checks.push((check, remaining));
        }
    }
    (test, plan)
}

/// The ops in the loop that compute a checked index in 32 bits, and whether it is signed. Once they
/// are known not to wrap, LLVM can step a pointer instead.
fn narrow_arithmetic(ir: &Ir, own: NaturalLoop, check: Literal) -> Vec<(Op, bool)> {
    const MOST: usize = 8;
    let extension = check.comparison(ir).and_then(|comparison| comparison.lhs.op());
    let extension = extension.filter(|op| op.is(ir, &llvm::ZEXT) || op.is(ir, &llvm::SEXT));
    let Some(extension) = extension else { return Vec::new() };
    // In a loop over signed numbers an addend may be negative, which wraps as an unsigned one.
    let innermost =
        extension.block(ir).and_then(|block| own.nest.loops.innermost(own.nest.number(block)?));
    let control = innermost.and_then(|id| NaturalLoop::new(ir, own.nest, id)?.control(ir));
    let signed = extension.is(ir, &llvm::SEXT) || control.is_some_and(|control| control.signed);
    let (mut found, mut pending) = (Vec::new(), vec![extension.operand(ir, 0)]);
    while let Some(value) = pending.pop().filter(|_| found.len() < MOST) {
        let is_fit = |op: &Op| {
            // Adding a negative constant to an unsigned value always wraps.
            [&llvm::ADD, &llvm::MUL, &llvm::SHL].contains(&op.def(ir))
                && (signed || linear::constant(ir, op.operand(ir, 1)).is_none_or(|n| n >= 0))
        };
        if let Some(op) = value.op().filter(is_fit).filter(|_| own.defines(ir, value)) {
            found.push((op, signed));
            pending.extend(op.operands(ir));
        }
    }
    found
}

/// Copies the loop as it is, and gives the copy's header.
fn copy_as_fallback(ir: &mut Ir, own: NaturalLoop, blocks: &[Block]) -> Block {
    // The copy seldom runs, so it is kept small. A constant loop must still unroll, or the arrays
    // that it indexes would stay in memory.
    let inside = blocks.iter().filter_map(|&block| own.nest.headed_by(block));
    let rolled: Vec<(Block, usize, Vec<usize>)> = inside
        .filter_map(|id| NaturalLoop::new(ir, own.nest, id))
        .filter(|inner| inner.constant_trips(ir).is_none())
        .filter_map(|inner| {
            let arguments = inner.header.arguments(ir).into_iter().enumerate();
            let counters = arguments.filter(|&(_, value)| inner.counter(ir, value).is_some());
            Some((inner.back.0.block(ir)?, inner.back.1, counters.map(|(at, _)| at).collect()))
        })
        .collect();
    let mut mapping = Mapping::default();
    let copies = mapping.clone_blocks(ir, blocks);
    if let Some(region) = own.header.region(ir) {
        copies.iter().for_each(|copy| copy.move_to_end(ir, region));
    }
    for (latch, side, counters) in rolled {
        if let Some(back) = mapping.block(latch).last(ir) {
            keep_rolled(ir, back);
            hide_counters(ir, Arc(back, side), &counters);
        }
    }
    if let Some(back) = own.back.0.block(ir).and_then(|latch| mapping.block(latch).last(ir)) {
        mark_fallback(ir, back);
    }
    copies[0]
}

/// Keeps LLVM from giving each index and address of a loop a counter of its own. The registers for
/// those would be taken from the whole kernel.
fn hide_counters(ir: &mut Ir, back: Arc, positions: &[usize]) {
    let mut edge = back.edge(ir);
    let mut math = Math::before(ir, back.0);
    for &position in positions {
        let (next, zero) = (edge.operands[position], math.int(Type::i32(), 0));
        let ty = next.ty(math.ir());
        if ty == Type::i32() || ty == Type::i64() {
            let low = build::resize(&mut math.builder, next, Type::i32(), false);
            let zero = math.opaque(zero, low);
            let zero = build::resize(&mut math.builder, zero, ty, false);
            edge.operands[position] = math.xor(next, zero);
        }
    }
    back.redirect(ir, edge);
}

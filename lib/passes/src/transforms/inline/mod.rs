//! Inlining, in two linear sweeps over each module:
//!
//! 1. From the leaves of the call graph up, small functions and those that ask for it are copied into
//!    their callers. A function that closes a cycle of calls is not.
//! 2. From the roots down, a private function with a single use moves into its caller, whatever its size.
//!
//! Private functions that nothing names any more are erased. A call may stand for a barrier, since
//! each thread still meets the same ones in the same order.

mod splice;
pub(super) mod symbols;

use super::support::channels::has_flow;
use crate::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_dialects::interfaces::{Inline, Inlining};
use oxide_ir::{Ir, Op, Registry, SymbolTable, Traits};
use rustc_hash::{FxHashMap, FxHashSet};
use splice::{Body, Take};
use symbols::{callee, erase_unused, is_private};

pub(crate) static PASS: Pass =
    Pass::module("inline", "Replaces calls with the bodies of their functions.", &run).options(&[
        PassOption::number(
            "threshold",
            "100",
            "The most ops in a function that is copied unasked.",
        ),
        PassOption::choice(
            "default-pipeline",
            &[""],
            "MLIR's passes for each callee; none is run.",
        ),
    ]);

/// The most ops in a function that is copied because it asks to be. Copies of copies grow exponentially.
const MAX_ALWAYS: usize = 10_000;

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let mut changed = false;
    for inner in module.children(ir) {
        if inner.has(ir, Traits::SYMBOL_TABLE) {
            changed |= run(ir, inner, context)? != Preserved::All;
        }
    }
    let mut inliner =
        Inliner { symbols: SymbolTable::new(ir, module), registry: context.registry, inlined: 0 };
    inliner.copy_small(ir, module, context.number("threshold"));
    let (mut erased, uses) = erase_unused(ir, module, &inliner.symbols, is_private);
    inliner.symbols = SymbolTable::new(ir, module);
    erased += inliner.move_single_use(ir, module, &uses);
    context.count("calls inlined", inliner.inlined);
    context.count("functions erased", erased);
    Ok(Preserved::Nothing.if_changed(changed || inliner.inlined + erased > 0))
}

struct Inliner<'a> {
    symbols: SymbolTable,
    registry: &'a Registry,
    inlined: usize,
}

/// A direct call of a function with a body.
#[derive(Clone, Copy)]
struct Call {
    op: Op,
    callee: Op,
    policy: Inline,
}

impl Inliner<'_> {
    /// The calls in `op`, a function or a part of one, in text order. Only a function with the same op
    /// as `caller` counts, and only where control flow is known.
    fn calls(&self, ir: &Ir, caller: Op, op: Op, calls: &mut Vec<Call>) {
        for inner in op.children(ir) {
            if has_flow(ir, inner) {
                self.calls(ir, caller, inner, calls);
            } else if let Some(callee) = callee(ir, inner, &self.symbols)
                && callee.is(ir, caller.def(ir))
                && callee.region(ir, 0).entry(ir).is_some()
                && let Some(inlining) = callee.def(ir).interface::<Inlining>()
            {
                calls.push(Call {
                    op: inner,
                    callee,
                    policy: (inlining.policy)(ir, callee, inner),
                });
            }
        }
    }

    fn calls_of(&self, ir: &Ir, function: Op) -> Vec<Call> {
        let mut calls = Vec::new();
        self.calls(ir, function, function, &mut calls);
        calls
    }

    fn copy_small(&mut self, ir: &mut Ir, module: Op, threshold: usize) {
        let mut entered = FxHashSet::default();
        // For each finished function: its body, if it may be copied.
        let mut finished: FxHashMap<Op, Option<Body>> = FxHashMap::default();
        let mut pending: Vec<(Op, Option<Vec<Call>>)> =
            functions(ir, module).into_iter().rev().map(|op| (op, None)).collect();
        while let Some((function, calls)) = pending.pop() {
            let Some(calls) = calls else {
                if entered.insert(function) {
                    let calls = self.calls_of(ir, function);
                    pending.push((function, Some(calls.clone())));
                    pending.extend(calls.iter().map(|call| (call.callee, None)));
                }
                continue;
            };
            // Splitting a block costs the ops after the call, so the last call goes first.
            for call in calls.iter().rev() {
                let Some(Some(body)) = finished.get(&call.callee) else { continue };
                let is_wanted = match call.policy {
                    Inline::Always => body.size <= MAX_ALWAYS.max(threshold),
                    Inline::IfCheap => body.size <= threshold,
                    _ => false,
                };
                self.inlined += usize::from(
                    is_wanted && body.splice(ir, function, call.op, Take::Copy, self.registry),
                );
            }
            let closes_cycle = calls.iter().any(|call| !finished.contains_key(&call.callee));
            finished
                .insert(function, Body::of(ir, function, &self.symbols).filter(|_| !closes_cycle));
        }
    }

    /// Returns the number of functions that went into their callers.
    fn move_single_use(&mut self, ir: &mut Ir, module: Op, uses: &FxHashMap<Op, usize>) -> usize {
        let is_movable =
            |ir: &Ir, function: Op| uses.get(&function) == Some(&1) && is_private(ir, function);
        let (mut roots, mut moved) = (functions(ir, module), 0);
        roots.retain(|&function| !is_movable(ir, function));
        while let Some(root) = roots.pop() {
            let mut calls = self.calls_of(ir, root);
            while let Some(call) = calls.pop() {
                if !is_movable(ir, call.callee) {
                    continue;
                }
                let inner = self.calls_of(ir, call.callee);
                let body = Body::of(ir, call.callee, &self.symbols)
                    .filter(|_| call.policy != Inline::Never);
                if body
                    .is_some_and(|body| body.splice(ir, root, call.op, Take::Move, self.registry))
                {
                    call.callee.erase(ir);
                    calls.extend(inner);
                    moved += 1;
                } else {
                    roots.push(call.callee);
                }
            }
        }
        self.inlined += moved;
        moved
    }
}

fn functions(ir: &Ir, module: Op) -> Vec<Op> {
    let mut ops = module.children(ir);
    ops.retain(|op| op.has(ir, Traits::FUNCTION) && op.region(ir, 0).entry(ir).is_some());
    ops
}

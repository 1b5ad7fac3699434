//! Which loops must be fully unrolled for a value to become a constant.
//!
//! This only steers a choice, so it may be wrong either way without harm to a result.

use crate::checks::support::check::Check;
use crate::checks::support::natural_loop::{LoopInfo, NaturalLoop};
use crate::checks::support::ops::{incoming_values, is_any_of, is_llvm};
use oxide_dialects::llvm;
use oxide_ir::{Effects, Ir, Op, SymbolTable, Value};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// How many values one query visits.
const MAX_VISITS: usize = 256;

/// The loops whose unrolling folds all the `values`, an address to a constant offset from its object.
/// `None` if one depends on anything but constants, constant tables and such loops' counters.
pub(super) fn loops_that_fold(
    ir: &Ir,
    info: &LoopInfo,
    symbols: &SymbolTable,
    values: impl IntoIterator<Item = Value>,
) -> Option<BTreeSet<usize>> {
    let (mut worklist, mut visited) = (Vec::from_iter(values), FxHashSet::default());
    let mut loops = BTreeSet::new();
    while let Some(value) = worklist.pop() {
        if !visited.insert(value) {
            continue;
        }
        if visited.len() > MAX_VISITS {
            return None;
        }
        match (value.op(), value.argument_of()) {
            (Some(op), _) if is_any_of(ir, op, &[&llvm::ALLOCA, &llvm::ADDRESSOF]) => {}
            (Some(op), _) if is_pure(ir, op) || reads_constant_table(ir, symbols, op) => {
                worklist.extend(op.operands(ir));
            }
            (None, Some(block)) if !block.is_entry(ir) => {
                worklist.extend(incoming_values(ir, value)?);
                if let Some(id) = info.loop_with_header(block).filter(|&id| loops.insert(id)) {
                    worklist.extend(exit_conditions(ir, NaturalLoop::new(ir, info, id)?)?);
                }
            }
            _ => return None,
        }
    }
    Some(loops)
}

/// The `i1`s that end the loop. It may have no counter that adds, as when a stride halves.
pub(super) fn exit_conditions(ir: &Ir, loop_: NaturalLoop) -> Option<Vec<Value>> {
    if let Some(exit) = loop_.exit_test(ir) {
        return Some(vec![exit.literal.value]);
    }
    let blocks = loop_.blocks().into_iter().filter(|&block| Check::at_end_of(ir, block).is_none());
    let exits = Vec::from_iter(blocks.filter_map(|it| Some(loop_.exiting_branch(ir, it)?.1.value)));
    (!exits.is_empty()).then_some(exits)
}

fn is_pure(ir: &Ir, op: Op) -> bool {
    is_llvm(ir, op) && op.effects(ir).without(Effects::PARTIAL) == Effects::NONE
}

fn reads_constant_table(ir: &Ir, symbols: &SymbolTable, op: Op) -> bool {
    let base = |op: &Op| match op.operands(ir).first()?.op() {
        // A pointer that a loop steps is taken at its start.
        None => incoming_values(ir, op.operand(ir, 0))?
            .iter()
            .filter_map(|it| it.op())
            .find(|it| it.is(ir, &llvm::ADDRESSOF)),
        source => source,
    };
    let is_step = |op: &Op| is_any_of(ir, *op, &[&llvm::GETELEMENTPTR, &llvm::ADDRSPACECAST]);
    let table = || {
        let mut chain = std::iter::successors(base(&op), base).take(MAX_VISITS);
        symbols.get(chain.find(|it| !is_step(it))?.attr(ir, "global_name")?.as_symbol()?)
    };
    op.is(ir, &llvm::LOAD) && table().is_some_and(|global| global.attr(ir, "constant").is_some())
}

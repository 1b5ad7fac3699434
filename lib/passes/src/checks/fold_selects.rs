//! `fold-selects`: removes the selects and null tests that an iterator's `Option` leaves in a loop.
//!
//! ```text
//!   %next = select %more, %after, %p
//!   %item = select %more, %p, null
//!   %some = icmp ne %item, null
//!   cond_br %some, ^body, ^done           cond_br %more, ^body, ^done
//! ^body:                            =>  ^body:
//!   load %item                            load %p
//!   br ^loop(%next)                       br ^loop(%after)
//! ```
//!
//! Only then is `%p` an induction variable that the loop passes can see. A null test is folded if
//! each arm of its select is null or provably not. A use of a select takes one arm if a branch that
//! dominates the use has decided the select's condition.

use super::support::conditions::{Facts, Literal};
use super::support::index_builder::IndexBuilder;
use super::support::ops::{defined_by, has_gep_flags, incoming_values};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{DomTree, Ir, Op, Type, Value};
use rustc_hash::FxHashSet;

pub(crate) static PASS: Pass = Pass::function(
    "fold-selects",
    "Removes the selects and null tests that an iterator's `Option` leaves.",
    &run,
);

/// How many values are visited to show that a pointer is not null, or to resolve one operand.
const MAX_VISITS: usize = 32;
/// How many nested selects a null test is folded through.
const MAX_SELECT_DEPTH: usize = 3;

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let dominators = DomTree::new(ir, function.region(ir, 0));
    let blocks = dominators.cfg().blocks();
    let mut folded = 0;
    for op in blocks.iter().flat_map(|block| block.ops(ir)).collect::<Vec<_>>() {
        folded += usize::from(fold_null_test(ir, op).is_some());
    }
    let facts = Facts::new(ir, &dominators);
    for (number, block) in blocks.iter().enumerate() {
        for op in block.ops(ir).collect::<Vec<_>>() {
            folded += bypass_selects(ir, op, number, &facts);
        }
    }
    context.count("selects folded", folded);
    Ok(Preserved::Cfg.if_changed(folded > 0))
}

/// Replaces each operand of `op` that is a decided select with its arm. Returns how often it did.
fn bypass_selects(ir: &mut Ir, op: Op, block: usize, facts: &Facts) -> usize {
    let edges = op.is(ir, &llvm::COND_BR).then(|| op.edge_ranges(ir)).flatten();
    let mut bypassed = 0;
    for index in 0..op.num_operands(ir) {
        // An operand that is passed along an edge may also rely on that edge's condition.
        let side = edges.iter().flatten().position(|range| range.contains(&index));
        for _ in 0..MAX_VISITS {
            let Some(select) = defined_by(ir, op.operand(ir, index), &llvm::SELECT) else { break };
            let on_edge = side.map(|side| Literal::of_edge(ir, op, side).conjuncts(ir));
            let holds = |literal: &Literal| {
                on_edge.iter().flatten().any(|known| known == literal)
                    || facts.at(block, literal.value).iter().any(|fact| fact.literal == *literal)
            };
            let is_chosen =
                |&arm: &usize| Literal::of_edge(ir, select, arm).conjuncts(ir).iter().all(holds);
            let Some(arm) = (0..2).find(is_chosen) else { break };
            op.set_operand(ir, index, select.operand(ir, 1 + arm));
            bypassed += 1;
        }
    }
    bypassed
}

fn fold_null_test(ir: &mut Ir, op: Op) -> Option<()> {
    let predicate = op.case(ir, "predicate").filter(|_| op.is(ir, &llvm::ICMP))?;
    let (pointer, result) = (op.operand(ir, 0), op.result(ir, 0));
    defined_by(ir, pointer, &llvm::SELECT)?;
    if !["eq", "ne"].contains(&predicate) || !is_null(ir, op.operand(ir, 1)) {
        return None;
    }
    let mut b = IndexBuilder::before(ir, op);
    let folded = build_null_test(&mut b, pointer, predicate == "eq", MAX_SELECT_DEPTH);
    if let Some(folded) = folded {
        result.replace_uses(b.inner.ir, folded);
    }
    b.erase_unused();
    folded.map(|_| op.erase(ir))
}

/// Builds `(pointer == null) == wanted` from the conditions of selects alone.
fn build_null_test(
    b: &mut IndexBuilder,
    pointer: Value,
    wanted: bool,
    depth: usize,
) -> Option<Value> {
    let ir = b.ir();
    if is_null(ir, pointer) || is_never_null(ir, pointer) {
        return Some(b.bool(is_null(b.ir(), pointer) == wanted));
    }
    let operands = defined_by(ir, pointer, &llvm::SELECT).filter(|_| depth > 0)?.operands(ir);
    let [if_true, if_false] =
        [1, 2].map(|arm| build_null_test(b, operands[arm], wanted, depth - 1));
    Some(match (if_true?, if_false?) {
        (yes, no) if b.is_bool(yes, true) && b.is_bool(no, false) => operands[0],
        (yes, no) if b.is_bool(yes, false) && b.is_bool(no, true) => b.not(operands[0]),
        (yes, no) => b.select(operands[0], yes, no),
    })
}

fn is_null(ir: &Ir, value: Value) -> bool {
    value.ty(ir) == Type::ptr() && defined_by(ir, value, &llvm::ZERO).is_some()
}

/// Whether `pointer` derives only from non-null pointers, by steps that cannot reach null.
fn is_never_null(ir: &Ir, pointer: Value) -> bool {
    let (mut visited, mut worklist) = (FxHashSet::default(), vec![pointer]);
    while let Some(value) = worklist.pop() {
        if visited.insert(value)
            && (visited.len() > MAX_VISITS || push_sources(ir, value, &mut worklist).is_none())
        {
            return false;
        }
    }
    true
}

/// Pushes the pointers that must be non-null for `value` to be. `None` if it may be null anyway.
fn push_sources(ir: &Ir, value: Value, sources: &mut Vec<Value>) -> Option<()> {
    let Some(op) = value.op() else {
        let block = value.argument_of().filter(|block| block.num_incoming(ir) <= MAX_VISITS)?;
        if block.is_entry(ir) {
            let all = block.parent(ir)?.attr(ir, "arg_attrs")?.as_array()?;
            return all.get(value.index(ir))?.as_dict()?.get("llvm.nonnull").map(drop);
        }
        sources.extend(incoming_values(ir, value)?);
        return Some(());
    };
    let cannot_wrap =
        || [llvm::INBOUNDS, llvm::POINTER_NUW].iter().any(|&it| has_gep_flags(ir, op, it));
    match op.def(ir) {
        def if def == &llvm::ALLOCA => {}
        def if def == &llvm::SELECT => sources.extend(&op.operands(ir)[1..]),
        def if def == &llvm::GETELEMENTPTR && cannot_wrap() => sources.push(op.operand(ir, 0)),
        def if def == &llvm::LOAD => drop(op.attr(ir, llvm::METADATA)?.as_dict()?.get("nonnull")?),
        _ => return None,
    }
    Some(())
}

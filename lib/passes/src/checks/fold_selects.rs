//! `fold-selects`: takes apart the `Option`s that iterators leave in loops.
//!
//! An iterator's `next` becomes `select(more, element, null)`, a test of that for null, and selects
//! that leave the iterator as it was at its end. They hide the loop's counters. The test is just
//! `more` when the element is never null, and past the branch on it each select has one answer.

use super::support::conditions::{Facts, Literal};
use super::support::math::Math;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{Attr, DomTree, Ir, Op, Type, Value};
use rustc_hash::FxHashSet;

pub(crate) static PASS: Pass =
    Pass::function("fold-selects", "Resolves selects that a branch above has decided.", &run);

/// How many values are looked at for one pointer, or selects for one operand.
const MOST_STEPS: usize = 32;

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
            folded += resolve_operands(ir, op, number, &facts);
        }
    }
    context.count("selects folded", folded);
    Ok(Preserved::Cfg.if_changed(folded > 0))
}

/// Makes `op`, in the block with this number, use the answers of selects. Gives how many it skips.
fn resolve_operands(ir: &mut Ir, op: Op, block: usize, facts: &Facts) -> usize {
    let edges = op.is(ir, &llvm::COND_BR).then(|| op.edge_ranges(ir)).flatten();
    let mut skipped = 0;
    for index in 0..op.num_operands(ir) {
        let side = edges.iter().flatten().position(|range| range.contains(&index));
        for _ in 0..MOST_STEPS {
            let Some(select) = op.operand(ir, index).op().filter(|op| op.is(ir, &llvm::SELECT))
            else {
                break;
            };
            let on_edge = side.map(|side| Literal::of_edge(ir, op, side).parts(ir));
            let holds = |literal: &Literal| {
                on_edge.iter().flatten().any(|known| known == literal)
                    || facts.at(block, literal.value).iter().any(|fact| fact.literal == *literal)
            };
            let chooses =
                |&arm: &usize| Literal::of_edge(ir, select, arm).parts(ir).iter().all(holds);
            let Some(arm) = (0..2).find(chooses) else { break };
            op.set_operand(ir, index, select.operand(ir, 1 + arm));
            skipped += 1;
        }
    }
    skipped
}

fn fold_null_test(ir: &mut Ir, op: Op) -> Option<()> {
    let predicate = op.case(ir, "predicate").filter(|_| op.is(ir, &llvm::ICMP))?;
    let is_select = op.operand(ir, 0).op()?.is(ir, &llvm::SELECT);
    if !is_select || !["eq", "ne"].contains(&predicate) || !is_null(ir, op.operand(ir, 1)) {
        return None;
    }
    let (pointer, result) = (op.operand(ir, 0), op.result(ir, 0));
    let mut math = Math::before(ir, op);
    let answer = null_test(&mut math, pointer, predicate == "eq", 3);
    if let Some(answer) = answer {
        result.replace_uses(math.builder.ir, answer);
    }
    math.finish();
    answer.map(|_| op.erase(ir))
}

/// Whether `pointer` being null is `wanted`, from the conditions of selects.
fn null_test(math: &mut Math, pointer: Value, wanted: bool, depth: usize) -> Option<Value> {
    let ir = math.ir();
    if is_null(ir, pointer) || is_never_null(ir, pointer) {
        return Some(math.int(Type::i1(), (is_null(math.ir(), pointer) == wanted).into()));
    }
    let operands = pointer.op().filter(|op| op.is(ir, &llvm::SELECT) && depth > 0)?.operands(ir);
    let [yes, no] = [1, 2].map(|arm| null_test(math, operands[arm], wanted, depth - 1));
    Some(match (yes?, no?) {
        (yes, no) if math.is(yes, -1) && math.is(no, 0) => operands[0],
        (yes, no) if math.is(yes, 0) && math.is(no, -1) => math.not(operands[0]),
        (yes, no) => math.select(operands[0], yes, no),
    })
}

fn is_null(ir: &Ir, value: Value) -> bool {
    value.ty(ir) == Type::ptr() && value.op().is_some_and(|op| op.is(ir, &llvm::ZERO))
}

/// Whether the pointer comes, by steps that cannot reach null, only from pointers that are not.
fn is_never_null(ir: &Ir, pointer: Value) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![pointer]);
    while let Some(value) = pending.pop() {
        if seen.insert(value)
            && (seen.len() > MOST_STEPS || push_sources(ir, value, &mut pending).is_none())
        {
            return false;
        }
    }
    true
}

/// Adds the pointers that must not be null for `value` not to be; `None` if it may be anyway.
fn push_sources(ir: &Ir, value: Value, sources: &mut Vec<Value>) -> Option<()> {
    let Some(op) = value.op() else {
        let (block, index) = (value.argument_of()?, value.index(ir));
        if block.is_entry(ir) {
            let attrs =
                block.parent(ir)?.attr(ir, "arg_attrs")?.as_array()?.get(index)?.as_dict()?;
            return attrs.get("llvm.nonnull").map(drop);
        }
        for (branch, side) in Some(block).filter(|b| b.num_incoming(ir) <= MOST_STEPS)?.incoming(ir)
        {
            sources.push(*branch.edges(ir).get(side)?.operands.get(index)?);
        }
        return Some(());
    };
    let flags = op.attr(ir, "noWrapFlags").and_then(Attr::as_i64).unwrap_or(0) as i32;
    let stays_off_null = flags & llvm::INBOUNDS == llvm::INBOUNDS || flags & llvm::POINTER_NUW != 0;
    match op.name(ir) {
        "llvm.alloca" => {}
        "llvm.select" => sources.extend(&op.operands(ir)[1..]),
        "llvm.getelementptr" if stays_off_null => sources.push(op.operand(ir, 0)),
        "llvm.load" => drop(op.attr(ir, llvm::METADATA)?.as_dict()?.get("nonnull")?),
        _ => return None,
    }
    Some(())
}

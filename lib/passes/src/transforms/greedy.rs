//! The greedy pattern driver: folds and rewrites ops until none changes.
//!
//! A worklist starts with all the ops, and takes in each one that an edit inserts, changes or may leave
//! dead. Constants gather at the function's start, one of each, and go to the right of commutative ops.

use super::support::blocks::erase_unreachable;
use super::support::constants::Constants;
use super::support::{Worklist, definers, is_dead, is_removable};
use crate::{Context, PassResult, Preserved};
use oxide_dialects::interfaces::{Folded, RewritePattern, constant_of, fold};
use oxide_ir::{Attr, Builder, Diagnostic, Event, Ir, Op, Traits, Values};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::sync::mpsc;

/// Rewrites that undo each other are their author's fault, and must not hang the tool.
const MAX_REWRITES_PER_OP: usize = 200;

/// Applies `patterns` to the ops in `function` until none applies, as the whole of a pass or a step of one.
///
/// Between them it folds ops, and erases those that are dead or unreachable. An op's patterns are tried
/// in order. Patterns that never stop applying are an error.
///
/// ```
/// use oxide_dialects::arith;
/// use oxide_ir::{Builder, Op};
/// use oxide_passes::{Pass, apply_patterns};
///
/// static PASS: Pass = Pass::function("undouble", "Rewrites x + x as x << 1.", &|ir, function, context| {
///     apply_patterns(ir, function, context, &[(&arith::ADDI, undouble)])
/// });
///
/// fn undouble(b: &mut Builder, op: Op) -> bool {
///     let [lhs, rhs] = [0, 1].map(|at| op.operand(b.ir, at));
///     let applies = lhs == rhs && lhs.ty(b.ir).is_index();
///     if applies {
///         let shifted = arith::SHLI.with([lhs, arith::index(b, 1)]).value(b);
///         op.replace(b.ir, &[shifted]);
///     }
///     applies
/// }
/// ```
pub fn apply_patterns(
    ir: &mut Ir,
    function: Op,
    context: &mut Context,
    patterns: &[RewritePattern],
) -> PassResult {
    let mut changes = erase_unreachable(ir, function, context.analyses);
    if !has_forward_use(ir, function) {
        let walk = Walk { rules: "these patterns", top_down: true, most_rewrites: usize::MAX };
        changes +=
            rewrite_all(ir, function, context, walk, |ir, op| try_patterns(ir, op, patterns))?;
    }
    Ok(Preserved::Nothing.if_changed(changes > 0))
}

/// Whether one of `patterns` rewrote `op`.
pub(super) fn try_patterns(ir: &mut Ir, op: Op, patterns: &[RewritePattern]) -> bool {
    let own = op.def(ir);
    patterns.iter().any(|&(def, rewrite)| def == own && rewrite(&mut Builder::before(ir, op), op))
}

/// Whether a region without order, which an unknown op may have, uses a value before its definition.
/// Folds and rewrites count on there being no such cycle.
pub(super) fn has_forward_use(ir: &Ir, function: Op) -> bool {
    let mut found = false;
    function.walk(ir, &mut |owner| {
        if !found && owner.has(ir, Traits::GRAPH.and(Traits::UNREGISTERED)) {
            let mut used = FxHashSet::default();
            found = owner.children(ir).into_iter().any(|op| {
                definers(ir, op, &mut used);
                used.contains(&op) && op.block(ir).is_some_and(|block| block.is_entry(ir))
            });
        }
    });
    found
}

#[derive(Clone, Copy)]
pub(super) struct Walk {
    /// What an error calls the rewrites.
    pub rules: &'static str,
    pub top_down: bool,
    pub most_rewrites: usize,
}

/// Returns the number of ops rewritten. `function` must have no unreachable block or forward use.
pub(super) fn rewrite_all(
    ir: &mut Ir,
    function: Op,
    context: &mut Context,
    Walk { rules, top_down, most_rewrites }: Walk,
    rewrite: impl Fn(&mut Ir, Op) -> bool,
) -> Result<usize, Diagnostic> {
    let (sender, touched) = mpsc::channel();
    ir.push_observer(move |ir, event| {
        let mut ops = SmallVec::<[Op; 4]>::new();
        match event {
            Event::Inserted(op) | Event::Modified(op) => ops.push(op),
            Event::Erased(op) => definers(ir, op, &mut ops),
            _ => {}
        }
        ops.into_iter().for_each(|op| sender.send(op).unwrap_or_default());
    });
    let mut ops = function.descendants(ir);
    if !top_down {
        ops.reverse();
    }
    let limit = MAX_REWRITES_PER_OP * ops.len();
    let (mut worklist, mut constants, mut rewrites) =
        (Worklist::default(), Constants::new(context.registry), 0);
    worklist.extend(ops);
    while let Some(op) = worklist.pop(ir).filter(|_| rewrites <= limit && rewrites < most_rewrites)
    {
        if op == function || op.block(ir).is_none() {
            continue;
        }
        let is_simpler = simplify(ir, op, &mut constants);
        if is_simpler || rewrite(ir, op) {
            rewrites += 1;
            if op.is_live(ir) {
                // Moving a constant tells its users nothing new.
                if !(is_simpler && op.has(ir, Traits::CONSTANT)) {
                    worklist.extend(op.results(ir).into_iter().flat_map(|result| result.users(ir)));
                }
                worklist.extend([op]);
            }
        }
        worklist.extend(touched.try_iter());
    }
    ir.pop_observer();
    if rewrites > limit {
        let message = format!("does not settle under {rules}: some rewrites undo each other");
        return Err(function.error(ir, message));
    }
    if rewrites > 0 {
        context.count("ops rewritten", rewrites);
        context.analyses.clear();
    }
    Ok(rewrites)
}

/// What holds for every op, whatever the patterns.
fn simplify(ir: &mut Ir, op: Op, constants: &mut Constants) -> bool {
    if is_dead(ir, op) {
        op.erase(ir);
        return true;
    }
    if op.has(ir, Traits::CONSTANT) {
        return constants.adopt(ir, op);
    }
    let operands = op.operands(ir);
    let known: SmallVec<[Option<Attr>; 4]> =
        operands.iter().map(|&value| constant_of(ir, value)).collect();
    if op.is_used(ir) && apply_fold(ir, op, &known, constants).is_some() {
        return true;
    }
    if op.has(ir, Traits::COMMUTATIVE) && matches!(known[..], [Some(_), None]) {
        op.set_operands(ir, &[operands[1], operands[0]]);
        return true;
    }
    false
}

fn apply_fold(
    ir: &mut Ir,
    op: Op,
    known: &[Option<Attr>],
    constants: &mut Constants,
) -> Option<()> {
    let each = match fold(ir, op, known)? {
        Folded::Results(each) => each,
        one => vec![one],
    };
    let (results, block) = (op.results(ir), op.block(ir)?);
    let mut values = Values::new();
    for (folded, result) in each.into_iter().zip(&results) {
        values.push(match folded {
            Folded::Constant(constant) => constants.get(ir, op, constant, result.ty(ir), block)?,
            Folded::Value(value) if value.op() != Some(op) => value,
            _ => return None,
        });
    }
    if is_removable(ir, op) {
        op.replace(ir, &values);
    } else {
        results.into_iter().zip(values).for_each(|(result, value)| result.replace_uses(ir, value));
    }
    Some(())
}

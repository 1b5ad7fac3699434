//! Applies every op's folds and rewrites until none applies.
//!
//! A worklist starts with all the ops, and takes in each one that an edit inserts, changes or may leave
//! dead. Constants gather at the function's start, one of each, and go to the right of commutative ops.
//! When the list is empty, `simplify-cfg` and `dce` tidy up, which may call for another round.

use super::simplify_cfg::fold_branch;
use super::support::blocks::erase_unreachable;
use super::support::constants::Constants;
use super::support::{Worklist, definers, is_dead, is_removable};
use super::{dce, sccp, simplify_cfg};
use crate::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_dialects::interfaces::{Folded, Rewrite, constant_of, fold};
use oxide_ir::{Attr, Builder, Diagnostic, Event, Ir, Op, Registry, Traits, Values};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::sync::mpsc;

pub(crate) static PASS: Pass = Pass::function(
    "canonicalize",
    "Folds and rewrites ops until none changes, and tidies what that leaves.",
    &run,
)
.options(&[PassOption::number("max-iterations", "10", "The most rounds on one function.")]);

/// Rewrites that undo each other are a dialect's fault, and must not hang the tool.
const MAX_REWRITES_PER_OP: usize = 200;

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let mut changed = erase_unreachable(ir, function, context.analyses) > 0;
    if has_forward_use(ir, function) {
        return Ok(Preserved::Nothing.if_changed(changed));
    }
    for round in 0..context.number("max-iterations") {
        // A chain of branches that decide each other would otherwise take a round for each.
        if round == 2 {
            sccp::run(ir, function, context)?;
        }
        let rewrites = rewrite_all(ir, function, context.registry)?;
        context.count("ops rewritten", rewrites);
        let tidied = [simplify_cfg::run(ir, function, context)?, dce::run(ir, function, context)?];
        let is_settled = tidied == [Preserved::All; 2];
        changed |= rewrites > 0 || !is_settled;
        if is_settled {
            break;
        }
    }
    Ok(Preserved::Nothing.if_changed(changed))
}

/// Whether a region without order, which an unknown op may have, uses a value before its definition.
/// Folds and rewrites count on there being no such cycle.
fn has_forward_use(ir: &Ir, function: Op) -> bool {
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

/// Returns the number of ops rewritten.
fn rewrite_all(ir: &mut Ir, function: Op, registry: &Registry) -> Result<usize, Diagnostic> {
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
    let ops = function.descendants(ir);
    let limit = MAX_REWRITES_PER_OP * ops.len();
    let (mut worklist, mut constants, mut rewrites) =
        (Worklist::default(), Constants::new(registry), 0);
    worklist.extend(ops);
    while let Some(op) = worklist.pop(ir).filter(|_| rewrites <= limit) {
        if op != function && op.block(ir).is_some() && simplify(ir, op, &mut constants, registry) {
            rewrites += 1;
            if op.is_live(ir) && !op.has(ir, Traits::CONSTANT) {
                worklist.extend(
                    op.results(ir).into_iter().flat_map(|result| result.users(ir)).chain([op]),
                );
            }
        }
        worklist.extend(touched.try_iter());
    }
    ir.pop_observer();
    match rewrites <= limit {
        true => Ok(rewrites),
        false => Err(function
            .error(ir, "does not settle under 'canonicalize': some rewrites undo each other")),
    }
}

fn simplify(ir: &mut Ir, op: Op, constants: &mut Constants, registry: &Registry) -> bool {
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
    fold_branch(ir, op, registry)
        || op
            .def(ir)
            .interface::<Rewrite>()
            .is_some_and(|rewrite| rewrite.0(&mut Builder::before(ir, op), op))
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

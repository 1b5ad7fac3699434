//! Applies every op's folds and rewrites until none applies.
//!
//! The greedy driver gets each op's own rewrite, and those that the registry's dialects add to it. When it
//! stops, `simplify-cfg` and `dce` tidy up, which may call for another round.

use super::greedy::{Walk, has_forward_use, rewrite_all, try_patterns};
use super::simplify_cfg::fold_branch;
use super::support::blocks::erase_unreachable;
use super::{dce, sccp, simplify_cfg};
use crate::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_dialects::interfaces::{Rewrite, RewritePattern, Rewrites};
use oxide_ir::{Builder, Ir, Op};

pub(crate) static PASS: Pass = Pass::function(
    "canonicalize",
    "Folds and rewrites ops until none changes, and tidies what that leaves.",
    &run,
)
.options(&[
    PassOption::limit(
        "max-iterations",
        "10",
        "The most rounds on one function, or -1 for any number.",
    ),
    PassOption::limit("max-num-rewrites", "-1", "The most rewrites in one round."),
    PassOption::choice(
        "region-simplify",
        &["normal", "aggressive", "disabled"],
        "Unless disabled, simplify-cfg and dce end each round.",
    ),
    PassOption::flag("test-convergence", "Fail if the last round still left work to do."),
    PassOption::flag("top-down", "Start from a function's first op, and if false from its last.")
        .on_by_default(),
]);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let mut changed = erase_unreachable(ir, function, context.analyses) > 0;
    if has_forward_use(ir, function) {
        return Ok(Preserved::Nothing.if_changed(changed));
    }
    let registry = context.registry;
    let added = registry.dialects().iter().filter_map(|dialect| dialect.interface::<Rewrites>());
    let added: Vec<RewritePattern> = added.flat_map(|rewrites| rewrites.0).copied().collect();
    let rewrite = |ir: &mut Ir, op: Op| {
        let own = op.def(ir).interface::<Rewrite>();
        fold_branch(ir, op, registry)
            || own.is_some_and(|own| own.0(&mut Builder::before(ir, op), op))
            || try_patterns(ir, op, &added)
    };
    let tidies = context.text("region-simplify") != "disabled";
    let (top_down, most_rewrites) = (context.flag("top-down"), context.number("max-num-rewrites"));
    let (walk, mut is_settled) = (Walk { rules: "'canonicalize'", top_down, most_rewrites }, false);
    for round in 0..context.number("max-iterations") {
        // A chain of branches that decide each other would otherwise take a round for each.
        if round == 2 && tidies {
            sccp::run(ir, function, context)?;
        }
        let rewrites = rewrite_all(ir, function, context, walk, rewrite)?;
        let is_tidy = match tidies {
            true => {
                [simplify_cfg::run(ir, function, context)?, dce::run(ir, function, context)?]
                    == [Preserved::All; 2]
            }
            // Folds and rewrites count on there being no unreachable block.
            false => erase_unreachable(ir, function, context.analyses) == 0,
        };
        is_settled = is_tidy && (rewrites == 0 || rewrites < most_rewrites);
        changed |= rewrites > 0 || !is_settled;
        if is_settled {
            break;
        }
    }
    if !is_settled && context.flag("test-convergence") {
        return Err(function.error(ir, "did not converge under 'canonicalize'"));
    }
    Ok(Preserved::Nothing.if_changed(changed))
}

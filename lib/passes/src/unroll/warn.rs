//! `warn-unrolling`: warns of each loop with `#[unroll]` that is still there.
//!
//! It also takes away the requests to unroll fully, which would keep later passes from unrolling in part.

use crate::checks::support::hints::{Unroll, awaits_full_unrolling, set_unroll_request};
use crate::checks::support::natural_loop::LoopInfo;
use crate::llvm_ir::{functions_of, user_location};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Diagnostic, Ir, Op, Severity};

pub(crate) static PASS: Pass = Pass::module(
    "warn-unrolling",
    "Warns of each `#[unroll]` that could not be carried out.",
    &run,
);

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let mut warnings = Vec::new();
    for function in functions_of(ir, module) {
        let info = LoopInfo::new(ir, function);
        for id in 0..info.loops.all().len() {
            let (branches, request) = (info.back_branches(ir, id), info.unroll_request(ir, id));
            let was_tried = branches.iter().any(|&branch| awaits_full_unrolling(ir, branch));
            let loc = user_location(branches[0].loc(ir));
            if request == Some(Unroll::Fully) {
                let why = match was_tried {
                    true => "its number of trips is not known here; try `#[unroll(4)]`",
                    false => "it would be too long",
                };
                let message = format!("this loop is not fully unrolled: {why}");
                warnings.push((loc, message));
            }
            if was_tried || request == Some(Unroll::Fully) {
                let rest = request.filter(|&request| request != Unroll::Fully);
                branches.into_iter().for_each(|branch| set_unroll_request(ir, branch, rest));
            }
        }
    }
    warnings.sort_by_key(|(loc, _)| loc.position());
    warnings.dedup();
    for (loc, message) in warnings {
        context.emit(Diagnostic::new(Severity::Warning, loc, message));
    }
    Ok(Preserved::Cfg)
}

//! `remark-costs`: reports the checks that remain in loops, and the locals that remain in memory.
//!
//! It changes nothing. The checked copies that `version-loops` makes are not reported.

use super::support::check::Check;
use super::support::natural_loop::LoopInfo;
use super::support::ops::is_any_of;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, layout};
use oxide_ir::{Diagnostic, Ir, Loc, Op, Severity, Value};
use rustc_hash::FxHashSet;

pub(crate) static PASS: Pass = Pass::function(
    "remark-costs",
    "Remarks on each check that is left in a loop, and each local that is left in memory.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let info = LoopInfo::new(ir, function);
    let mut reported = FxHashSet::default();
    let mut remark = |loc: Loc, message: String| {
        let plain_loc = crate::llvm_ir::user_location(loc);
        if reported.insert((plain_loc, message.clone())) {
            context.emit(Diagnostic::new(Severity::Remark, plain_loc, message));
        }
    };
    let is_cold = info.cold_loops(ir);
    for (number, &block) in info.cfg().blocks().iter().enumerate() {
        let is_hot = info.loops.innermost(number).is_some_and(|id| !is_cold[id]);
        if let Some(check) = Check::at_end_of(ir, block).filter(|_| is_hot) {
            remark(check.branch.loc(ir), "this check is made on every trip of a loop".into());
        }
        for slot in block.ops(ir).filter(|op| op.is(ir, &llvm::ALLOCA)) {
            let bytes = llvm::element_type(ir, slot).and_then(layout::size_of).unwrap_or(0);
            let message =
                format!("a local of {bytes} bytes that is used here stays in `.local` memory");
            remark(blamed_use(ir, slot.result(ir, 0)).unwrap_or(function.loc(ir)), message);
        }
    }
    Ok(Preserved::All)
}

/// The use that most likely keeps a slot in memory: one with a computed index, or else the first.
fn blamed_use(ir: &Ir, slot: Value) -> Option<Loc> {
    let users = slot.users(ir).into_iter().filter(|user| user.loc(ir).position().is_some());
    let is_marker = |user| is_any_of(ir, user, &[&llvm::LIFETIME_START, &llvm::LIFETIME_END]);
    let is_computed = |user: Op| user.is(ir, &llvm::GETELEMENTPTR) && user.num_operands(ir) > 1;
    let best =
        users.min_by_key(|&user| (!is_computed(user), is_marker(user), user.loc(ir).position()));
    best.map(|user| user.loc(ir))
}

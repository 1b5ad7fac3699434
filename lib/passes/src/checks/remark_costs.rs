//! `remark-costs`: says which checks remain in loops, and which locals remain in memory.

use super::Check;
use super::support::natural_loop::Nest;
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
    let nest = Nest::new(ir, function);
    let mut said = FxHashSet::default();
    let mut remark = |loc: Loc, message: String| {
        let place = loc.position().map(|at| Loc::file(at.file, at.line, at.column));
        if said.insert((loc.position(), message.clone())) {
            context.emit(Diagnostic::new(Severity::Remark, place.unwrap_or(loc), message));
        }
    };
    let is_cold = nest.cold_loops(ir);
    for (number, &block) in nest.dominators.cfg().blocks().iter().enumerate() {
        let is_hot = nest.loops.innermost(number).is_some_and(|id| !is_cold[id]);
        if let Some(check) = Check::ending(ir, block).filter(|_| is_hot) {
            remark(check.branch.loc(ir), "this check is made on every trip of a loop".into());
        }
        for slot in block.ops(ir).filter(|op| op.is(ir, &llvm::ALLOCA)) {
            let bytes = llvm::element_type(ir, slot).and_then(layout::size_of).unwrap_or(0);
            let message =
                format!("a local of {bytes} bytes that is used here stays in `.local` memory");
            remark(place_of(ir, slot.result(ir, 0)).unwrap_or(function.loc(ir)), message);
        }
    }
    Ok(Preserved::All)
}

/// Where a slot is used in the way that keeps it in memory: with a computed index, or else at all.
fn place_of(ir: &Ir, slot: Value) -> Option<Loc> {
    let users = slot.users(ir).into_iter().filter(|user| user.loc(ir).position().is_some());
    let is_marker = |user: &Op| user.name(ir).starts_with("llvm.intr.lifetime");
    let is_computed = |user: &Op| user.is(ir, &llvm::GETELEMENTPTR) && user.num_operands(ir) > 1;
    let best =
        users.min_by_key(|user| (!is_computed(user), is_marker(user), user.loc(ir).position()));
    best.map(|user| user.loc(ir))
}

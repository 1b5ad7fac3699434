//! `inline-early-traps`: writes the checks ahead of a kernel's first access as CUDA C++ writes a `__trap()`.
//!
//! ```text
//!   cond_br %ok, ^next, ^trap          cond_br %ok, ^next, ^trap
//! ^trap:                       =>    ^trap:
//!   trap                               inline_asm "trap;"
//!   unreachable                        br ^next
//! ```
//!
//! After a branch that leaves the kernel through a trap, `ptxas` no longer trusts the warp to be whole.
//! If it has not yet loaded its memory descriptor, it keeps that in plain registers, and copies it before
//! each access: two more instructions for every load of every loop. This form it folds into one instruction.
//!
//! The branch back is never taken. It must come after LLVM's optimiser, which learns from `unreachable`.

use super::support::check::Check;
use super::support::natural_loop::{CfgEdge, LoopInfo};
use super::support::ops::is_any_of;
use crate::transforms::support::blocks::erase_unreachable_in;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_dialects::nvvm;
use oxide_ir::{Attr, Block, Builder, Edge, Ir, Op};

pub(crate) static PASS: Pass = Pass::function(
    "inline-early-traps",
    "Writes the checks ahead of a kernel's first access in the form that costs ptxas least.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    if !nvvm::is_kernel(ir, function) {
        return Ok(Preserved::All);
    }
    let info = LoopInfo::new(ir, function);
    let (mut is_early, mut checks) = (Vec::new(), Vec::new());
    for (number, &block) in info.cfg().blocks().iter().enumerate() {
        is_early.push(
            info.dominators.parent(number).is_none_or(|parent| is_early[parent])
                && info.loops.innermost(number).is_none()
                && !block.ops(ir).any(|op| is_any_of(ir, op, &[&llvm::LOAD, &llvm::STORE])),
        );
        checks.extend(Check::at_end_of(ir, block).filter(|_| is_early[number]));
    }
    if checks.is_empty() || info.loops.all().is_empty() {
        return Ok(Preserved::All);
    }
    for check in &checks {
        let (next, trap) = (CfgEdge::new(check.branch, check.success).get(ir), Block::new(ir, &[]));
        trap.move_before(ir, next.block);
        let b = &mut Builder::at_end(ir, trap, check.branch.loc(ir));
        (llvm::INLINE_ASM.with([]).attr("asm_string", Attr::string("trap;")))
            .attr("constraints", Attr::string("~{memory}"))
            .attr("has_side_effects", Attr::unit())
            .build(b);
        build::br(next.block, &next.operands).build(b);
        let failure = CfgEdge::new(check.branch, 1 - check.success);
        failure.set(ir, Edge { block: trap, operands: Default::default() });
        check.branch.remove_attr(ir, "branch_weights");
    }
    erase_unreachable_in(ir, function.region(ir, 0));
    context.count("traps inlined", checks.len());
    Ok(Preserved::Nothing)
}

//! Exceptions: calls that may unwind, and the blocks that they unwind to.

use super::attrs::{ARG_ATTRS, BUNDLE_SIZES, BUNDLE_TAGS, CONVENTION, RES_ATTRS, flag};
use super::call::{BUNDLES, CALLEE, CALLEE_TYPE, RESULT, verify_call, verify_callee};
use super::types::VALUE;
use super::{FUNC, Verdict};
use oxide_ir::{Count, Effects, Ir, Op, OpDef, Slot, Traits, ensure};

pub static INVOKE: OpDef = OpDef::new(
    "llvm.invoke",
    "Calls a function, and goes to the first block if it returns and to the second if it unwinds.",
)
.operands(&[
    Slot::of("callee_operands", VALUE).many(),
    Slot::of("normalDestOperands", VALUE).many(),
    Slot::of("unwindDestOperands", VALUE).many(),
    BUNDLES,
])
.results(RESULT)
.props(&[CALLEE, CALLEE_TYPE, CONVENTION, BUNDLE_SIZES, BUNDLE_TAGS, ARG_ATTRS, RES_ATTRS])
.branch(Count::Exactly(2))
.slots_after_edges(1)
.effects(Effects::UNKNOWN)
.format(
    "$CConv callee(%callee_operands) to ^(%normalDestOperands) unwind ^(%unwindDestOperands) \
     ?{vararg($var_callee_type)} bundles(%op_bundle_operands) {} : call_signature(%callee_operands)",
)
.verify(|ir, op| {
    let first = op.successor(ir, 1).first(ir);
    ensure!(
        first.is_some_and(|first| first.is(ir, &LANDINGPAD)),
        "must unwind to a block that starts with 'llvm.landingpad'"
    );
    verify_call(ir, op)
})
.verify_symbols(verify_callee);

pub static LANDINGPAD: OpDef = OpDef::new(
    "llvm.landingpad",
    "Gives the exception that unwound to here. A pointer catches a type, and an array is a filter.",
)
.operands(&[Slot::of("clauses", VALUE).many()])
.results(&[Slot::of("res", VALUE)])
.props(&[flag("cleanup", "cleanup")])
.format("$cleanup clauses(%clauses) {} : type(%res)")
.verify(|ir, op| {
    ensure!(
        op.num_operands(ir) > 0 || op.attr(ir, "cleanup").is_some(),
        "needs a clause or 'cleanup'"
    );
    verify_personality(ir, op)
});

pub static RESUME: OpDef = OpDef::new("llvm.resume", "Goes on unwinding, into the caller.")
    .operands(&[Slot::of("value", VALUE)])
    .traits(Traits::TERMINATOR)
    .format("%value {} : type(%value)")
    .verify(verify_personality);

fn verify_personality(ir: &Ir, op: Op) -> Verdict {
    let function = op.parent(ir).filter(|parent| parent.is(ir, &FUNC));
    ensure!(
        function.is_none_or(|function| function.attr(ir, "personality").is_some()),
        "needs to be in a function with a 'personality'"
    );
    Ok(())
}

//! `lower-invoke`: nothing unwinds in a kernel, so each call returns or ends the thread.
//!
//! ```text
//! %r = llvm.invoke @f() to ^next unwind ^pad    ──▶    %r = llvm.call @f()
//!                                                      llvm.br ^next
//! ```

use crate::transforms::support::blocks::erase_unreachable_in;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Builder, Ir, Op};

pub(super) static PASS: Pass = Pass::function(
    "lower-invoke",
    "Makes each invoke a plain call, and erases the landing pads.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    if function.attr(ir, "personality").is_none() {
        return Ok(Preserved::All);
    }
    for invoke in function.children(ir) {
        if invoke.is(ir, &llvm::INVOKE) {
            let slots = ["callee_operands", "op_bundle_operands"].map(|name| invoke.slot(ir, name));
            let (attrs, next) = (invoke.attrs(ir), invoke.edges(ir).remove(0));
            let call = llvm::CALL.with_slots(&[&slots[0], &slots[1]]).attrs(attrs);
            let call = call.results(invoke.result_types(ir));
            let builder = &mut Builder::before(ir, invoke);
            let call = call.build(builder);
            build::br(next.block, &next.operands).build(builder);
            invoke.replace(ir, &call.results(ir));
            context.count("invokes replaced", 1);
        }
    }
    erase_unreachable_in(ir, function.region(ir, 0));
    if !function.children(ir).iter().any(|op| op.is(ir, &llvm::RESUME)) {
        function.remove_attr(ir, "personality");
    }
    Ok(Preserved::Nothing)
}

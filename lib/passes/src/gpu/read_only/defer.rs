//! `defer-read-only`: takes `readonly`, and the `noalias` beside it, from every parameter.
//!
//! ```text
//! %in: !llvm.ptr {llvm.noalias, llvm.readonly}    ──▶    {llvm.passthrough = ["oxide-read-only"]}
//! ```
//!
//! Only a kernel's parameters keep that note, for `prove-read-only`. LLVM infers `readonly` again
//! for other functions where it holds.

use super::{STRING_ATTRIBUTES, deferred_claim};
use crate::llvm_ir::change_params;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Ir, Op};

pub(in crate::gpu) static PASS: Pass = Pass::function(
    "defer-read-only",
    "Puts aside the claim that a parameter is read-only, until it can be proved.",
    &run,
);

fn run(ir: &mut Ir, function: Op, _: &mut Context) -> PassResult {
    let mut ops = function.descendants(ir);
    ops.retain(|op| op.is(ir, &llvm::CALL));
    for op in ops.into_iter().chain([function]) {
        let is_kernel = nvvm::is_kernel(ir, op);
        change_params(ir, op, |_, attrs| {
            if attrs.get("llvm.readonly").is_none() || attrs.get("llvm.byval").is_some() {
                return attrs;
            }
            let plain = attrs.without("llvm.readonly").without("llvm.noalias");
            match attrs
                .get("llvm.noalias")
                .filter(|_| is_kernel && attrs.get(STRING_ATTRIBUTES).is_none())
            {
                Some(_) => plain.with(STRING_ATTRIBUTES, deferred_claim()),
                None => plain,
            }
        });
    }
    Ok(Preserved::Cfg)
}

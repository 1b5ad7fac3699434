//! `mark-invariant-loads`: sends each load from a kernel's read-only parameters through the
//! read-only cache, as `ld.global.nc`.
//!
//! LLVM does so too, but looks back only a few steps from a load to its parameter, which an
//! unrolled loop exceeds.

use crate::llvm_ir::{
    change_params, derived_from, is_atomic, param_has, pointer_space, sources, space,
};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Attr, Ir, Op, Value};

pub(in crate::gpu) static PASS: Pass = Pass::function(
    "mark-invariant-loads",
    "Marks the loads that can only read a kernel's read-only parameters.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    if !nvvm::is_kernel(ir, function) {
        return Ok(Preserved::All);
    }
    drop_claims_on_atomics(ir, function);
    let is_read_only = |param: &Value| {
        let has = |name| param_has(ir, function, param.index(ir), name);
        let is_global = matches!(pointer_space(param.ty(ir)), Some(space::GENERIC | space::GLOBAL));
        is_global && has("llvm.noalias") && has("llvm.readonly") && !has("llvm.byval")
    };
    let entry = function.region(ir, 0).entry(ir).expect("it has a body");
    let derived = derived_from(ir, entry.arguments(ir).into_iter().filter(is_read_only));
    let is_mixed = |&pointer: &Value| sources(ir, pointer).iter().any(|it| !derived.contains(it));
    let mixed = derived_from(ir, derived.iter().copied().filter(is_mixed));

    let mut loads = function.descendants(ir);
    loads.retain(|&op| op.is(ir, &llvm::LOAD) && llvm::is_plain_access(ir, op));
    loads.retain(|load| {
        derived.contains(&load.operand(ir, 0)) && !mixed.contains(&load.operand(ir, 0))
    });
    loads.iter().for_each(|load| load.set_attr(ir, "invariant", Attr::unit()));
    context.count("loads marked", loads.len());
    Ok(Preserved::Cfg)
}

/// LLVM infers `readonly` for a parameter that is loaded atomically. If that is `noalias` too, NVPTX
/// sends the load through the read-only cache, and LLVM 22 crashes on it.
fn drop_claims_on_atomics(ir: &mut Ir, kernel: Op) {
    let mut loads = kernel.descendants(ir);
    loads.retain(|&op| op.is(ir, &llvm::LOAD) && is_atomic(ir, op));
    let Some(entry) = kernel.region(ir, 0).entry(ir).filter(|_| !loads.is_empty()) else { return };
    let is_loaded_atomically = |param| {
        let derived = derived_from(ir, [param]);
        loads.iter().any(|load| derived.contains(&load.operand(ir, 0)))
    };
    let verdicts: Vec<bool> = entry.arguments(ir).into_iter().map(is_loaded_atomically).collect();
    change_params(
        ir,
        kernel,
        |at, attrs| if verdicts[at] { attrs.without("llvm.noalias") } else { attrs },
    );
}

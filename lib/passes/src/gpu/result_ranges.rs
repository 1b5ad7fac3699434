//! Two passes that keep a `range` off each minimum and maximum.
//!
//! ```text
//! %m = call range(i64 1, 256) i64 @llvm.smax.i64(i64 %n, i64 1)
//! %r = select (%n < 256), %m, 256                                    LLVM 22 makes %r just %m
//! ```
//!
//! LLVM's inliner writes such a range: it moves the range of a function's result to the call that
//! gave the result. So Oxide drops the ranges that the input has, inlines before LLVM infers new
//! ones, and then lets LLVM inline no more functions that give an integer.

use crate::llvm_ir::{callee_name, functions_of, inline_never};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Attr, Ir, Op};

pub(super) static DROP: Pass = Pass::function(
    "drop-result-ranges",
    "Drops the ranges that functions, their calls, minima and maxima claim for their results.",
    &drop_ranges,
);

pub(super) static FORBID_INLINING: Pass = Pass::module(
    "forbid-integer-inlining",
    "Keeps LLVM from inlining the functions that give an integer, once it may infer their ranges.",
    &forbid_inlining,
);

fn drop_ranges(ir: &mut Ir, function: Op, _: &mut Context) -> PassResult {
    let mut changed = false;
    for op in function.descendants(ir).into_iter().chain([function]) {
        let Some([result]) = op.attr(ir, "res_attrs").and_then(Attr::as_array) else { continue };
        let attrs = result.as_dict().unwrap_or_default();
        if attrs.get("llvm.range").is_some() && !is_harmless_intrinsic(ir, op) {
            op.set_attr(ir, "res_attrs", Attr::array([attrs.without("llvm.range").into()]));
            changed = true;
        }
    }
    Ok(Preserved::Cfg.if_changed(changed))
}

fn is_harmless_intrinsic(ir: &Ir, op: Op) -> bool {
    let name = callee_name(ir, op).unwrap_or_default();
    let stem = name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next());
    stem.is_some_and(|stem| !matches!(stem, "smax" | "smin" | "umax" | "umin"))
}

fn forbid_inlining(ir: &mut Ir, module: Op, _: &mut Context) -> PassResult {
    let mut functions = functions_of(ir, module);
    functions.retain(|&function| gives_integer(ir, function));
    functions.iter().for_each(|&function| inline_never(ir, function));
    Ok(Preserved::Cfg.if_changed(!functions.is_empty()))
}

/// Or a vector of them. A range says nothing of one bit.
fn gives_integer(ir: &Ir, function: Op) -> bool {
    let (_, results) = function.signature(ir).unwrap_or_default();
    results.iter().any(|&ty| ty.scalar().int_width() > Some(1))
}

//! `bound-thread-indices`: gives thread indices and block sizes the ranges of the launch bounds.
//!
//! ```text
//! func @k() attributes {nvvm.kernel, nvvm.maxntid = array<i32: 128>}
//!   %tid = nvvm.read.ptx.sreg.tid.x    =>    %tid = nvvm.read.ptx.sreg.tid.x range<i32, 0, 128>
//! ```
//!
//! LLVM then folds the check on `shared[tid]` for an array of 128. This is sound because a launch
//! outside the kernel's bounds is refused.

use super::support::ops::THREAD_AXES;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_dialects::nvvm;
use oxide_ir::{Attr, Ir, Op, Type};

pub(crate) static PASS: Pass = Pass::function(
    "bound-thread-indices",
    "Gives thread indices the ranges that a kernel's launch bounds promise.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let sizes = |name| {
        function.attr(ir, name).and_then(Attr::as_ints).filter(|all| all.iter().all(|&n| n > 0))
    };
    let (max_sizes, exact_sizes) = (sizes(nvvm::MAX_THREADS), sizes(nvvm::REQUIRED_THREADS));
    if !nvvm::is_kernel(ir, function) || max_sizes.or(exact_sizes).is_none() {
        return Ok(Preserved::All);
    }
    // Only the product of `maxntid` binds, so it is the bound on each axis.
    let max_threads =
        max_sizes.map_or(i64::MAX, |sizes| sizes.iter().copied().fold(1, i64::saturating_mul));
    let mut bounded = 0;
    for op in function.descendants(ir) {
        let mut axes = THREAD_AXES.iter().enumerate();
        let Some((dimension, axis)) =
            axes.find(|(_, it)| op.is(ir, it.index) || op.is(ir, it.size))
        else {
            continue;
        };
        let exact = exact_sizes.map(|sizes| sizes.get(dimension).copied().unwrap_or(1));
        let max_size = exact.unwrap_or(max_threads).min(axis.max_size.into());
        let (low, end) =
            if op.is(ir, axis.index) { (0, max_size) } else { (exact.unwrap_or(1), max_size + 1) };
        let old = op.attr(ir, "range").and_then(llvm::constant_range);
        if low < end && old.is_none_or(|(_, _, old_end)| *old_end > end.into()) {
            op.set_attr(ir, "range", build::range(Type::i32(), low, end));
            bounded += 1;
        }
    }
    context.count("registers bounded", bounded);
    Ok(Preserved::Cfg.if_changed(bounded > 0))
}

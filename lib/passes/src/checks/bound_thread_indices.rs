//! `bound-thread-indices`: gives a kernel's thread indices and block sizes the ranges that its
//! launch bounds promise, so that checks on shared arrays fold away.

use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_dialects::nvvm;
use oxide_ir::{Attr, Ir, Op, OpDef, Type};

pub(crate) static PASS: Pass = Pass::function(
    "bound-thread-indices",
    "Gives thread indices the ranges that a kernel's launch bounds promise.",
    &run,
);

/// For each dimension: the thread's index, the block's size, and the most that any GPU allows.
static DIMENSIONS: [(&OpDef, &OpDef, i64); 3] = [
    (&nvvm::TID_X, &nvvm::NTID_X, 1024),
    (&nvvm::TID_Y, &nvvm::NTID_Y, 1024),
    (&nvvm::TID_Z, &nvvm::NTID_Z, 64),
];

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let sizes = |name| {
        function.attr(ir, name).and_then(Attr::as_ints).filter(|all| all.iter().all(|&n| n > 0))
    };
    let (most, exact) = (sizes(nvvm::MAX_THREADS), sizes(nvvm::REQUIRED_THREADS));
    if !nvvm::is_kernel(ir, function) || most.or(exact).is_none() {
        return Ok(Preserved::All);
    }
    let threads = most.map_or(i64::MAX, |sizes| sizes.iter().copied().fold(1, i64::saturating_mul));
    let mut bounded = 0;
    for op in function.descendants(ir) {
        let def = op.def(ir);
        let Some(axis) = DIMENSIONS.iter().position(|own| own.0 == def || own.1 == def) else {
            continue;
        };
        let (index, _, limit) = DIMENSIONS[axis];
        let exact = exact.map(|sizes| sizes.get(axis).copied().unwrap_or(1));
        let largest = exact.unwrap_or(threads).min(limit);
        let (low, end) =
            if def == index { (0, largest) } else { (exact.unwrap_or(1), largest + 1) };
        let known = op.attr(ir, "range").and_then(llvm::constant_range);
        if low < end && known.is_none_or(|(_, _, known_end)| *known_end > end.into()) {
            op.set_attr(ir, "range", build::range(Type::i32(), low, end));
            bounded += 1;
        }
    }
    context.count("registers bounded", bounded);
    Ok(Preserved::Cfg.if_changed(bounded > 0))
}

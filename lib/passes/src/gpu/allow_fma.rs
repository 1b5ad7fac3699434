//! `allow-fma`: lets a multiply and an add become one instruction, which rounds once.
//!
//! ```text
//! llvm.fmul %a, %b    ──▶    llvm.fmul %a, %b {fastmathFlags = #llvm.fastmath<contract>}
//! ```
//!
//! It runs before the math library is linked, whose error bounds count on each rounding.

use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Ir, Op};

pub(super) static PASS: Pass =
    Pass::function("allow-fma", "Lets float multiplies and adds be fused.", &run);

fn run(ir: &mut Ir, function: Op, _: &mut Context) -> PassResult {
    let arithmetic = [&llvm::FADD, &llvm::FSUB, &llvm::FMUL, &llvm::FDIV, &llvm::FREM];
    let mut ops = function.descendants(ir);
    ops.retain(|op| arithmetic.contains(&op.def(ir)));
    for &op in &ops {
        let flags = op.attr(ir, "fastmathFlags").and_then(|flags| flags.params_of("llvm.fastmath"));
        let words = flags.unwrap_or_default().iter().filter_map(|word| word.as_keyword());
        op.set_attr(
            ir,
            "fastmathFlags",
            build::fastmath(&Vec::from_iter(words.chain(["contract"]))),
        );
    }
    Ok(Preserved::Cfg.if_changed(!ops.is_empty()))
}

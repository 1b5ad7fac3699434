//! `pin-accumulators`: keeps each read of a `wgmma`'s result behind the wait that comes before it.
//!
//! ```text
//! %d = llvm.inline_asm "wgmma.mma_async …"          %d = llvm.inline_asm "wgmma.mma_async …"
//! llvm.inline_asm "wgmma.wait_group …"       ──▶    llvm.inline_asm "wgmma.wait_group …"
//! llvm.fadd %d, %bias                               %e = llvm.inline_asm has_side_effects "" %d
//!                                                   llvm.fadd %e, %bias
//! ```
//!
//! To LLVM the result is there when the instruction returns, so its scheduler may move the `fadd`
//! above the wait, where the register is still being written. It keeps side effects in order.

use crate::llvm_ir::successor_of;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Builder, Ir, Op, Type, Value};
use rustc_hash::FxHashSet;

pub(super) static PASS: Pass = Pass::function(
    "pin-accumulators",
    "Keeps the reads of a `wgmma`'s results from being scheduled before its wait.",
    &run,
);

fn is_wgmma(ir: &Ir, op: Op) -> bool {
    let text = op.attr(ir, "asm_string").and_then(Attr::as_str);
    text.is_some_and(|text| text.contains("wgmma.mma_async"))
}

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let products = function.descendants(ir).into_iter().filter(|&op| is_wgmma(ir, op));
    let mut pending: Vec<Value> = products.flat_map(|op| op.results(ir)).collect();
    let (mut seen, mut reads) = (FxHashSet::from_iter(pending.iter().copied()), Vec::new());
    while let Some(value) = pending.pop() {
        for usage in value.uses(ir) {
            let user = usage.op();
            let next = match user.is(ir, &llvm::EXTRACTVALUE) {
                true => Some(user.result(ir, 0)),
                false => successor_of(ir, usage).filter(|it| it.op().is_none()),
            };
            match next {
                Some(next) => pending.extend(seen.insert(next).then_some(next)),
                None if !is_wgmma(ir, user) => reads.push((user, usage.index(ir), value)),
                None => {}
            }
        }
    }
    for &(user, at, value) in &reads {
        let ty = value.ty(ir);
        let constraints = match ty {
            _ if ty == Type::f32() => "=f,0",
            _ if ty == Type::i32() => "=r,0",
            _ => continue,
        };
        let pinned = (llvm::INLINE_ASM.with([value]).result(ty))
            .attr("asm_string", Attr::string(""))
            .attr("constraints", Attr::string(constraints))
            .attr("has_side_effects", Attr::unit())
            .value(&mut Builder::before(ir, user));
        user.set_operand(ir, at, pinned);
    }
    context.count("reads pinned", reads.len());
    Ok(Preserved::Cfg.if_changed(!reads.is_empty()))
}

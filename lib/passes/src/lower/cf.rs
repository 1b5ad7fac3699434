//! Lowers `cf`.

use super::{Lowerer, Lowering};
use oxide_dialects::cf;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Op};
use rustc_hash::FxHashSet;

pub(super) static LOWERING: Lowering = Lowering::new(&[
    (&cf::BR, |lower, op| lower.morph(op, &llvm::BR, op.attrs(lower.ir))),
    (&cf::COND_BR, cond_br),
    (&cf::SWITCH, switch),
    (&cf::ASSERT, assert),
]);

fn cond_br(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let mut attrs = op.attrs(lower.ir);
    if attrs.get("branch_weights").and_then(Attr::as_ints) == Some(&[]) {
        attrs = attrs.without("branch_weights");
    }
    lower.morph(op, &llvm::COND_BR, attrs)
}

/// `cf` allows a case twice, of which the first counts. LLVM does not.
fn switch(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let flag = op.operand(lower.ir, 0);
    let ty = lower.type_of(flag)?;
    let values = op.attr(lower.ir, "case_values").and_then(Attr::as_dense);
    let values = values.into_iter().flat_map(|values| values.numbers());
    let values = values.filter_map(|value| Some(Attr::int(ty, value.as_int()?.clone())));
    let mut edges = op.edges(lower.ir).into_iter();
    let (default, mut seen) = (edges.next(), FxHashSet::default());
    let (cases, edges): (Vec<_>, Vec<_>) =
        values.zip(edges).filter(|case| seen.insert(case.0)).unzip();
    build::switch(flag, &cases, &default.into_iter().chain(edges).collect::<Vec<_>>()).build(lower);
    lower.replace(op, &[])
}

fn assert(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let message = op.attr(lower.ir, "msg").and_then(Attr::as_bytes).unwrap_or_default();
    lower.define_panic();
    lower.fail_unless(op.operand(lower.ir, 0), |lower| lower.panic(message))?;
    lower.replace(op, &[])
}

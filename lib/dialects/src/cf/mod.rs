//! The `cf` dialect: branches between blocks, and run-time checks.

mod patterns;

pub(crate) use patterns::{assume_in, uses_in};

use crate::declare::ops;
use crate::interfaces::{Jump, Rewrite, SelectsEdge, constant_of};
use oxide_ir::{
    Attr, Block, Builder, CASE_SEGMENTS, Constraint, Count, Dialect, Edge, Effects, Ir, Op, OpDef,
    Prop, PropKind, Slot, Type, Value, ensure,
};

/// Builds a `cf.br`.
pub fn branch(builder: &mut Builder, block: Block, operands: &[Value]) -> Op {
    BR.with_edges(&[], &[Edge { block, operands: operands.into() }]).build(builder)
}

ops! {
    Dialect::new("cf", "Branches between blocks, and run-time checks.", OPS)
        .implements(&[&crate::arith::CONSTANTS, &Jump(&BR), &patterns::PATTERNS]);

    BR = OpDef::new("cf.br", "Goes to a block.")
        .operands(&[Slot::any("operands").many()])
        .branch(Count::Exactly(1))
        .format("^(%operands) {}");

    COND_BR = OpDef::new("cf.cond_br", "Goes to the first block if the condition holds, else to the second.")
        .operands(&[
            Slot::fixed("condition", Type::i1),
            Slot::any("true_operands").many(),
            Slot::any("false_operands").many(),
        ])
        .props(&[Prop::optional("branch_weights", PropKind::Ints(32))])
        .branch(Count::Exactly(2))
        .format("%condition?{ weights($branch_weights)}, ^(%true_operands), ^(%false_operands) {}")
        .implements(&[&SelectsEdge::ON_BOOL])
        .verify(verify_weights);

    SWITCH = OpDef::new("cf.switch", "Goes to the first case equal to an integer, or to the default.")
        .operands(&[
            Slot::of("flag", Constraint::new("an integer", |ty| ty.int_width().is_some())),
            Slot::any("default_operands").many(),
            Slot::any("case_operands").many(),
        ])
        .props(&[Prop::optional("case_values", INTEGERS), Prop::required(CASE_SEGMENTS, PropKind::Ints(32))])
        .branch(Count::AtLeast(1))
        .format("%flag : type(%flag), [default: ^(%default_operands)?{, cases(%case_operands)}] {}")
        .implements(&[&SelectsEdge::ON_CASE_VALUES])
        .verify(verify_switch);

    ASSERT = OpDef::new("cf.assert", "Stops the program with a message unless the condition holds.")
        .operands(&[Slot::fixed("condition", Type::i1)])
        .props(&[Prop::required("msg", PropKind::String)])
        .format("%condition, $msg {}")
        .effects(Effects::OTHER)
        .implements(&[&DROP_IF_TRUE]);
}

pub(crate) const INTEGERS: PropKind = PropKind::Other("dense integers", |attr| {
    attr.as_dense().and_then(|dense| dense.ty().element()).is_some_and(|ty| !ty.is_float())
});

const DROP_IF_TRUE: Rewrite = Rewrite(|b, op| {
    let holds = constant_of(b.ir, op.operand(b.ir, 0)).and_then(Attr::as_bool) == Some(true);
    holds.then(|| op.erase(b.ir)).is_some()
});

fn verify_weights(ir: &Ir, op: Op) -> Result<(), String> {
    let weights = op.attr(ir, "branch_weights").and_then(Attr::as_ints).unwrap_or_default();
    ensure!(
        matches!(weights.len(), 0 | 2),
        "expects number of branch weights to match number of successors: {} vs 2",
        weights.len()
    );
    ensure!(weights != [0, 0], "branch weights cannot all be zero");
    Ok(())
}

pub(crate) fn verify_switch(ir: &Ir, op: Op) -> Result<(), String> {
    let values = op.attr(ir, "case_values").and_then(Attr::as_dense);
    let (found, wanted) = (values.map_or(0, |values| values.len()), op.num_successors(ir) - 1);
    ensure!(
        found == wanted as u64,
        "number of case values ({found}) should match number of case destinations ({wanted})"
    );
    let flag = op.operand(ir, 0).ty(ir);
    let element = values.and_then(|values| values.ty().element()).unwrap_or(flag);
    ensure!(element == flag, "'flag' type ('{flag}') should match case value type ('{element}')");
    Ok(())
}

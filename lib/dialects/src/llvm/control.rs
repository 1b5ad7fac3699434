//! Terminators.

use super::Verdict;
use super::types::{INTEGER, VALUE};
use crate::interfaces::SelectsEdge;
use oxide_ir::{
    Attr, CASE_SEGMENTS, Count, Effects, Ir, Op, OpDef, Prop, PropKind, Slot, Traits, Type, ensure,
};

const WEIGHTS: Prop = Prop::optional("branch_weights", PropKind::Ints(32));
const LOOP_ANNOTATION: Prop = Prop::optional("loop_annotation", PropKind::ANY);

pub static RETURN: OpDef =
    OpDef::new("llvm.return", "Leaves a function, or gives a global its value.")
        .operands(&[Slot::of("arg", VALUE).optional()])
        .traits(Traits::TERMINATOR.and(Traits::RETURN))
        .format("{} ?{%arg : type(%arg)}")
        .pure();

pub static BR: OpDef = OpDef::new("llvm.br", "Jumps to a block.")
    .operands(&[Slot::of("destOperands", VALUE).many()])
    .props(&[LOOP_ANNOTATION])
    .branch(Count::Exactly(1))
    .format("^(%destOperands) {}");

pub static COND_BR: OpDef = OpDef::new("llvm.cond_br", "Jumps to one of two blocks.")
    .operands(&[
        Slot::fixed("condition", Type::i1),
        Slot::of("trueDestOperands", VALUE).many(),
        Slot::of("falseDestOperands", VALUE).many(),
    ])
    .props(&[WEIGHTS, LOOP_ANNOTATION])
    .branch(Count::Exactly(2))
    .format(
        "%condition?{ weights($branch_weights)}, ^(%trueDestOperands), ^(%falseDestOperands) {}",
    )
    .verify(verify_weights)
    .implements(&[&SelectsEdge::ON_BOOL]);

pub static SWITCH: OpDef = OpDef::new("llvm.switch", "Jumps to the block for an integer's value.")
    .operands(&[
        Slot::of("value", INTEGER),
        Slot::any("defaultOperands").many(),
        Slot::any("caseOperands").many(),
    ])
    .props(&[
        Prop::optional(
            "case_values",
            PropKind::Other("dense integers", |a| a.as_dense().is_some()),
        ),
        Prop::required(CASE_SEGMENTS, PropKind::Ints(32)),
        WEIGHTS,
    ])
    .branch(Count::AtLeast(1))
    .format("%value : type(%value), ^(%defaultOperands) [cases(%caseOperands)] {}")
    .verify(|ir, op| {
        let values = op.attr(ir, "case_values").and_then(Attr::as_dense);
        ensure!(
            values.map_or(0, |values| values.len()) == op.num_successors(ir) as u64 - 1,
            "expects one value for each case"
        );
        ensure!(
            values.is_none_or(|values| values.ty().element() == Some(op.operand(ir, 0).ty(ir))),
            "expects its cases to have the type of its operand"
        );
        verify_weights(ir, op)
    })
    .implements(&[&SelectsEdge::ON_CASE_VALUES]);

pub static UNREACHABLE: OpDef = OpDef::new("llvm.unreachable", "Promises that nothing gets here.")
    .traits(Traits::TERMINATOR)
    .format("{}")
    .effects(Effects::PARTIAL);

fn verify_weights(ir: &Ir, op: Op) -> Verdict {
    let weights = op.attr(ir, "branch_weights").and_then(Attr::as_ints);
    ensure!(
        weights.is_none_or(|weights| weights.len() == op.num_successors(ir)),
        "expects one weight for each successor"
    );
    Ok(())
}

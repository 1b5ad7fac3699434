//! The `builtin` dialect, which every registry holds.

use crate::{Count, Dialect, Ir, Op, OpDef, Prop, PropKind, Shape, Slot, Traits, ensure};

pub static DIALECT: Dialect =
    Dialect::new("builtin", "The ops that all IR needs.", &[&MODULE, &UNREALIZED_CONVERSION_CAST]);

/// The property that says who may use a symbol.
pub const VISIBILITY: Prop =
    Prop::optional("sym_visibility", PropKind::Word(&["public", "private", "nested"]));

pub static MODULE: OpDef = OpDef::new("builtin.module", "Holds functions and globals.")
    .props(&[Prop::optional("sym_name", PropKind::SymbolName), VISIBILITY])
    .regions(Count::Exactly(1))
    .traits(Traits::ISOLATED.and(Traits::SYMBOL_TABLE).and(Traits::GRAPH).and(Traits::SINGLE_BLOCK))
    .shape(Shape::Module)
    .verify(verify_module);

pub static UNREALIZED_CONVERSION_CAST: OpDef = OpDef::new(
    "builtin.unrealized_conversion_cast",
    "Stands for a conversion between types that a later lowering will make equal.",
)
.operands(&[Slot::any("inputs").many()])
.results(&[Slot::any("outputs").many()])
.format("?{%inputs : type(%inputs)} to type(%outputs) {}")
.pure()
.verify(|ir, op| {
    ensure!(op.num_results(ir) > 0, "expected at least one result");
    Ok(())
});

fn verify_module(ir: &Ir, op: Op) -> Result<(), String> {
    let body = op.region(ir, 0).entry(ir).ok_or("needs a block")?;
    ensure!(body.num_arguments(ir) == 0, "region should have no arguments");
    for (name, _) in op.attrs(ir).iter() {
        ensure!(
            name.contains('.') || MODULE.prop(name).is_some(),
            "can only contain attributes with dialect-prefixed names, found: '{name}'"
        );
    }
    Ok(())
}

//! The `affine` dialect: index arithmetic as maps, which compose and simplify.

mod compose;
mod fold;
mod simplify;

pub use compose::{Composer, Index, substitute};
pub(crate) use simplify::Polynomial;

use crate::declare::ops;
use oxide_ir::{
    AffineMap, Attr, Dialect, Effects, Ir, Op, OpDef, Prop, PropKind, Slot, Type, ensure,
};

/// The map of a verified `affine.apply`, `affine.min` or `affine.max`.
pub fn map_of(ir: &Ir, op: Op) -> &'static AffineMap {
    op.attr(ir, "map").and_then(Attr::as_map).expect("the op is verified")
}

ops! {
    Dialect::new("affine", "Index arithmetic as maps.", OPS)
        .implements(&[&crate::arith::CONSTANTS]);

    APPLY = mapping("affine.apply", "The one result of a map.")
        .format("$map exact_affine(%operands, $map) {}");
    MIN = mapping("affine.min", "The least result of a map.");
    MAX = mapping("affine.max", "The greatest result of a map.");
}

const fn mapping(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[Slot::fixed("operands", Type::index).many()] })
        .results(const { &[Slot::fixed("result", Type::index)] })
        .props(const { &[Prop::required("map", PropKind::Map)] })
        .format("$map affine(%operands, $map) {}")
        .effects_by(|ir, op| match map_of(ir, op).results.iter().any(|&e| simplify::may_trap(e)) {
            true => Effects::PARTIAL,
            false => Effects::NONE,
        })
        .implements(&[&fold::FOLD, &fold::COMPOSE])
        .verify(verify)
}

fn verify(ir: &Ir, op: Op) -> Result<(), String> {
    let map = map_of(ir, op);
    ensure!(
        op.num_operands(ir) == map.dims as usize + map.symbols as usize,
        "operand count and affine map dimension and symbol count must match"
    );
    ensure!(!op.is(ir, &APPLY) || map.results.len() == 1, "mapping must produce one value");
    ensure!(!map.results.is_empty(), "affine map expect at least one result");
    Ok(())
}

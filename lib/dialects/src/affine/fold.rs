//! Folds affine ops on constants, and composes and simplifies their maps.

use super::compose::with_dimensions;
use super::{APPLY, Composer, MIN, map_of, substitute};
use crate::interfaces::{Fold, Folded, Rewrite};
use oxide_ir::{AffineExpr, AffineKind, Attr, Builder, Ir, Op, Type};
use rustc_hash::FxHashSet;

/// A `min` or `max` with more results than this is not merged with another.
const MAX_MERGED_RESULTS: usize = 8;

pub(super) const FOLD: Fold = Fold(|ir, op, constants| {
    let operand = |(constant, position): (&Option<Attr>, u32)| {
        constant.and_then(Attr::as_i64).map_or(AffineExpr::symbol(position), AffineExpr::constant)
    };
    let operands: Vec<AffineExpr> = constants.iter().zip(0..).map(operand).collect();
    match candidates(ir, op, substitute(map_of(ir, op), &operands))[..] {
        [only] => match only.kind() {
            AffineKind::Constant(number) => Some(Attr::int(Type::index(), number).into()),
            AffineKind::Symbol(position) => Some(Folded::Value(op.operand(ir, position as usize))),
            _ => None,
        },
        _ => None,
    }
});

pub(super) const COMPOSE: Rewrite = Rewrite(compose);

fn compose(b: &mut Builder, op: Op) -> bool {
    let (ir, mut composer) = (&*b.ir, Composer::default());
    let old_operands = op.operands(ir);
    if old_operands.contains(&op.result(ir, 0)) {
        return false;
    }
    let mut results = Vec::new();
    for result in composer.results(ir, op) {
        let is_mergeable = |inner: &Op| {
            inner.is(ir, op.def(ir))
                && !inner.is(ir, &APPLY)
                && [op, *inner].iter().all(|&op| map_of(ir, op).results.len() <= MAX_MERGED_RESULTS)
        };
        match composer.operand(result).and_then(|value| value.op()).filter(is_mergeable) {
            Some(inner) => results.extend(composer.results(ir, inner)),
            None => results.push(result),
        }
    }
    let (map, operands) = composer.map(&candidates(ir, op, results));
    let (map, operands) = with_dimensions(ir, map, operands);
    let def = if map.results.len() == 1 { &APPLY } else { op.def(ir) };
    if op.is(ir, def) && map == *map_of(ir, op) && operands == old_operands {
        return false;
    }
    op.set_operands(b.ir, &operands);
    op.morph(b.ir, def, op.attrs(b.ir).with("map", map));
    true
}

/// The results that could be chosen: each once, and of the constants only the best, last.
fn candidates(ir: &Ir, op: Op, mut results: Vec<AffineExpr>) -> Vec<AffineExpr> {
    let numbers = results.iter().filter_map(|result| result.as_constant());
    let best = if op.is(ir, &MIN) { numbers.min() } else { numbers.max() };
    let mut seen = FxHashSet::default();
    results.retain(|&result| result.as_constant().is_none() && seen.insert(result));
    results.extend(best.map(AffineExpr::constant));
    results
}

//! Comparisons, and the choices that they decide.

use super::floats::precision;
use super::integers::narrow_operands;
use super::*;
use crate::arith::fold::{operands, operands_of};

/// `ext(a) == ext(b)` is `a == b`, and `ext(c) != 0` is `c` for a boolean.
pub(super) fn compare_narrow(b: &mut Builder, op: Op) -> Option<()> {
    let ([lhs, rhs], predicate) = (operands(b.ir, op), op.case(b.ir, "predicate")?);
    if let Some(([x, y], widen)) = narrow_operands(b.ir, op) {
        // Widening with zeros makes both sides positive, and either widening keeps the unsigned order.
        let predicate =
            if widen == &EXTUI { predicate.replace('s', "u") } else { predicate.into() };
        let narrow = compare(b, &predicate, x, y);
        return replace(b, op, narrow);
    }
    let bit = made_by(b.ir, lhs, &[&EXTSI, &EXTUI]).map_or(lhs, |widen| widen.operand(b.ir, 0));
    let is_set = match predicate {
        "ne" => is_integer(b.ir, rhs, 0),
        "eq" => bit == lhs && is_integer(b.ir, rhs, -1),
        _ => false,
    };
    (is_set && width(b.ir, bit) == Some(1)).then(|| replace(b, op, bit))?
}

/// `float(x) < 2.5` is `x < 3`. A comparison with NaN is a constant.
pub(super) fn compare_as_integer(b: &mut Builder, op: Op) -> Option<()> {
    let ([lhs, rhs], predicate) = (operands(b.ir, op), op.case(b.ir, "predicate")?);
    let verdict = |b: &mut Builder, holds: bool| {
        let constant = integer(b, op.result_type(b.ir, 0), holds)?;
        replace(b, op, constant)
    };
    let float = |value| number_of(b.ir, value).and_then(Attr::as_f64);
    if [lhs, rhs].into_iter().filter_map(float).any(f64::is_nan) {
        return verdict(b, predicate.starts_with('u') || predicate == "true");
    }
    let cast = made_by(b.ir, lhs, &[&SITOFP, &UITOFP])?;
    // The cast keeps the order, and is exact up to this size.
    let exact = 2f64.powi(precision(lhs.ty(b.ir))?.try_into().ok()?);
    let bound = float(rhs).filter(|bound| bound.abs() < exact)?;
    let (relation, whole) = match predicate.strip_prefix(['o', 'u']).unwrap_or(predicate) {
        "rd" | "true" => return verdict(b, true),
        "no" | "false" => return verdict(b, false),
        relation @ ("eq" | "ne") if bound.fract() != 0.0 => return verdict(b, relation == "ne"),
        relation @ ("lt" | "ge") => (relation, bound.ceil()),
        relation => (relation, bound.floor()),
    };
    let (x, is_signed) = (cast.operand(b.ir, 0), cast.is(b.ir, &SITOFP));
    let end = 2f64.powi(width(b.ir, x)?.checked_sub(is_signed.into())?.try_into().ok()?);
    if whole >= end {
        return verdict(b, ["lt", "le", "ne"].contains(&relation));
    }
    if whole < if is_signed { -end } else { 0.0 } {
        return verdict(b, ["gt", "ge", "ne"].contains(&relation));
    }
    let sign = if ["eq", "ne"].contains(&relation) {
        ""
    } else if is_signed {
        "s"
    } else {
        "u"
    };
    let whole = integer(b, x.ty(b.ir), whole as i64)?;
    let narrow = compare(b, &format!("{sign}{relation}"), x, whole);
    replace(b, op, narrow)
}

/// `a == b ? a : b` is `b`, and `a != b ? a : b` is `a`.
pub(super) fn choose_by_equality(b: &mut Builder, op: Op) -> Option<()> {
    let [condition, yes, no] = [0, 1, 2].map(|at| op.operand(b.ir, at));
    operands_of(b.ir, condition, &CMPI).filter(|sides| [[yes, no], [no, yes]].contains(sides))?;
    match condition.op()?.case(b.ir, "predicate")? {
        "eq" => replace(b, op, no),
        "ne" => replace(b, op, yes),
        _ => None,
    }
}

/// `c ? 1 : 0` is `c` widened, and `c ? false : true` is `!c`.
pub(super) fn choose_bit(b: &mut Builder, op: Op) -> Option<()> {
    let [condition, yes, no] = [0, 1, 2].map(|at| op.operand(b.ir, at));
    let ty = yes.ty(b.ir);
    (condition.ty(b.ir).shape() == ty.shape()).then_some(())?;
    match (ty.scalar().int_width()?, [yes, no].map(|it| number_of(b.ir, it).and_then(Attr::as_i64)))
    {
        (1, [Some(0), Some(-1)]) => replace_with(b, op, &XORI, [condition, no]),
        (2.., [Some(1), Some(0)]) => replace_with(b, op, &EXTUI, [condition]),
        _ => None,
    }
}

//! Integer arithmetic and casts. No promise against overflow survives a rewrite.

use super::*;
use crate::arith::fold::{operands, operands_of, other_operand};

/// `x + constant`, or `constant - x`.
struct Offset {
    x: Value,
    is_negated: bool,
    constant: Attr,
}

impl Offset {
    fn of(ir: &Ir, op: Op) -> Option<Self> {
        let ([lhs, rhs], subtracts) = (operands(ir, op), op.is(ir, &SUBI));
        match (constant_of(ir, lhs), constant_of(ir, rhs)) {
            (None, Some(by)) if subtracts => Some(Self {
                x: lhs,
                is_negated: false,
                constant: Arithmetic::Neg.apply(&[by], lhs.ty(ir))?,
            }),
            (None, Some(constant)) => Some(Self { x: lhs, is_negated: false, constant }),
            (Some(constant), None) => Some(Self { x: rhs, is_negated: subtracts, constant }),
            _ => None,
        }
    }
}

/// `5 - (x - 2)` is `7 - x`, and likewise for any two sums or differences with constants.
pub(super) fn join_offsets(b: &mut Builder, op: Op) -> Option<()> {
    let outer = Offset::of(b.ir, op)?;
    let inner = Offset::of(b.ir, made_by(b.ir, outer.x, &[&ADDI, &SUBI])?)?;
    let join = if outer.is_negated { Arithmetic::Sub } else { Arithmetic::Add };
    let joined = join.apply(&[outer.constant, inner.constant], inner.x.ty(b.ir))?;
    let joined = constant(b, joined);
    match outer.is_negated == inner.is_negated {
        true => replace_with(b, op, &ADDI, [inner.x, joined]),
        false => replace_with(b, op, &SUBI, [joined, inner.x]),
    }
}

/// `x + y * -1` is `x - y`.
pub(super) fn add_negation(b: &mut Builder, op: Op) -> Option<()> {
    let [lhs, rhs] = operands(b.ir, op);
    let negated = |value| operands_of(b.ir, value, &MULI).filter(|it| is_integer(b.ir, it[1], -1));
    let terms = negated(rhs).map(|[y, _]| [lhs, y]).or(negated(lhs).map(|[y, _]| [rhs, y]))?;
    replace_with(b, op, &SUBI, terms)
}

/// `(a - b) - a` is `0 - b`.
pub(super) fn subtract_minuend(b: &mut Builder, op: Op) -> Option<()> {
    let [lhs, rhs] = operands(b.ir, op);
    let [_, taken] = operands_of(b.ir, lhs, &SUBI).filter(|it| it[0] == rhs)?;
    let zero = integer(b, rhs.ty(b.ir), 0)?;
    replace_with(b, op, &SUBI, [zero, taken])
}

/// `a * b / b` is `a`, if the product does not overflow.
pub(super) fn divide_product(b: &mut Builder, op: Op) -> Option<()> {
    let [product, divisor] = operands(b.ir, op);
    let other = other_operand(b.ir, product, &MULI, divisor)?;
    let promise = if op.is(b.ir, &DIVSI) { "nsw" } else { "nuw" };
    flags(b.ir, product.op()?, "overflowFlags").find(|&flag| flag == promise)?;
    replace(b, op, other)
}

/// `a & (a & b)` is `a & b`, and `a & !a` is 0; likewise for `|`.
pub(super) fn absorb(b: &mut Builder, op: Op) -> Option<()> {
    let ([lhs, rhs], def) = (operands(b.ir, op), op.def(b.ir));
    for [a, other] in [[lhs, rhs], [rhs, lhs]] {
        if other_operand(b.ir, other, def, a).is_some() {
            return replace(b, op, other);
        }
        if other_operand(b.ir, other, &XORI, a).is_some_and(|mask| is_integer(b.ir, mask, -1)) {
            let bits = integer(b, a.ty(b.ir), if def == &ANDI { 0 } else { -1 })?;
            return replace(b, op, bits);
        }
    }
    None
}

/// The sources of two operands that were widened alike from one type, and the op that did it.
pub(super) fn narrow_operands(ir: &Ir, op: Op) -> Option<([Value; 2], &'static OpDef)> {
    let [lhs, rhs] = operands(ir, op).map(|operand| made_by(ir, operand, &[&EXTSI, &EXTUI]));
    let (def, sources) = (lhs?.def(ir), [lhs?.operand(ir, 0), rhs?.operand(ir, 0)]);
    (rhs?.is(ir, def) && sources[0].ty(ir) == sources[1].ty(ir)).then_some((sources, def))
}

/// `ext(a) & ext(b)` is `ext(a & b)`.
pub(super) fn narrow_bitwise(b: &mut Builder, op: Op) -> Option<()> {
    let (sources, widen) = narrow_operands(b.ir, op)?;
    let narrow = op.def(b.ir).with(sources).value(b);
    replace_with(b, op, widen, [narrow])
}

/// A signed minimum or maximum with the least or the greatest number.
pub(super) fn extreme_bound(b: &mut Builder, op: Op) -> Option<()> {
    let [x, bound] = operands(b.ir, op);
    let (number, half) =
        (number_of(b.ir, bound)?.as_int()?, BigInt::from(1) << width(b.ir, x)?.checked_sub(1)?);
    let is_greatest = *number == &half - 1;
    (is_greatest || *number == -half).then_some(())?;
    replace(b, op, if is_greatest == op.is(b.ir, &MAXSI) { bound } else { x })
}

/// The ops with two results, when the second is unused or an operand is neutral.
pub(super) fn simplify_extended(b: &mut Builder, op: Op) -> Option<()> {
    let ([x, y], adds) = (operands(b.ir, op), op.is(b.ir, &ADDUI_EXTENDED));
    let (ty, high_type) = (x.ty(b.ir), op.result_type(b.ir, 1));
    let results = if !op.result(b.ir, 1).is_used(b.ir) {
        let low = if adds { &ADDI } else { &MULI }.with([x, y]).value(b);
        [low, low]
    } else if is_integer(b.ir, y, 0) {
        if adds { [x, integer(b, high_type, 0)?] } else { [y, y] }
    } else if !adds && is_integer(b.ir, y, 1) && !ty.scalar().is_index() {
        let mut high = integer(b, ty, 0)?;
        if op.is(b.ir, &MULSI_EXTENDED) {
            let is_negative = compare(b, "slt", x, high);
            high = EXTSI.with([is_negative]).result(ty).value(b);
        }
        [x, high]
    } else {
        return None;
    };
    op.replace(b.ir, &results);
    Some(())
}

/// `trunc(ext(a) * ext(b) >> width)` is the high half of the product.
pub(super) fn high_half(b: &mut Builder, op: Op) -> Option<()> {
    let [product, shift] = operands(b.ir, made_by(b.ir, op.operand(b.ir, 0), &[&SHRUI, &SHRSI])?);
    let (factors, widen) = narrow_operands(b.ir, made_by(b.ir, product, &[&MULI])?)?;
    let bits = width(b.ir, factors[0])?;
    let fits = factors[0].ty(b.ir) == op.result_type(b.ir, 0) && width(b.ir, product)? >= 2 * bits;
    (fits && is_integer(b.ir, shift, bits.into())).then_some(())?;
    let halves =
        if widen == &EXTSI { &MULSI_EXTENDED } else { &MULUI_EXTENDED }.with(factors).build(b);
    replace(b, op, halves.result(b.ir, 1))
}

/// One cast for two, of which one is to or from `index`, where the first loses nothing that counts.
pub(super) fn join_resizes(b: &mut Builder, op: Op) -> Option<()> {
    let middle = op.operand(b.ir, 0);
    let first = made_by(b.ir, middle, &[&INDEX_CAST, &INDEX_CASTUI, &EXTSI, &EXTUI, &TRUNCI])?;
    let (source, result) = (first.operand(b.ir, 0), op.result(b.ir, 0));
    let [from, via, to] = [width(b.ir, source)?, width(b.ir, middle)?, width(b.ir, result)?];
    let keeps_sign = |cast: Op| cast.is(b.ir, &INDEX_CAST) || cast.is(b.ir, &EXTSI);
    let is_signed = match (keeps_sign(first), keeps_sign(op)) {
        (first, _) if to <= via => first,
        (_, second) if from == via => second,
        (first, second) if from < via && (second || !first) => first,
        _ => return None,
    };
    let def = match [source, result].map(|value| value.ty(b.ir).scalar().is_index()) {
        _ if source.ty(b.ir) == result.ty(b.ir) => return replace(b, op, source),
        [false, false] if to < from => &TRUNCI,
        [false, false] => [&EXTUI, &EXTSI][usize::from(is_signed)],
        _ => [&INDEX_CASTUI, &INDEX_CAST][usize::from(is_signed)],
    };
    replace_with(b, op, def, [source])
}

pub(super) fn join_bitcasts(b: &mut Builder, op: Op) -> Option<()> {
    let source = made_by(b.ir, op.operand(b.ir, 0), &[&BITCAST])?.operand(b.ir, 0);
    replace_with(b, op, &BITCAST, [source])
}

//! Float arithmetic and casts. Each result keeps its bits, unless it is a NaN or a flag allows more.

use super::*;
use crate::arith::fold::operands;
use oxide_ir::FloatKind;

/// The bits in the significand of a float, or of a vector's lanes.
pub(super) fn precision(ty: Type) -> Option<u32> {
    Some(match ty.scalar().as_float()? {
        FloatKind::BF16 => 8,
        FloatKind::F16 => 11,
        FloatKind::F32 => 24,
        FloatKind::F64 => 53,
        _ => return None,
    })
}

fn allows(ir: &Ir, op: Op, flag: &str) -> bool {
    flags(ir, op, "fastmath").any(|word| word == flag || word == "fast")
}

/// A minimum or maximum of `x` with itself, or with the value that never wins.
pub(super) fn neutral_bound(b: &mut Builder, op: Op) -> Option<()> {
    let [x, bound] = operands(b.ir, op);
    let is_neutral = |number: f64| match op.def(b.ir) {
        def if def == &MINIMUMF => number == f64::INFINITY,
        def if def == &MAXIMUMF => number == f64::NEG_INFINITY,
        _ => number.is_nan(),
    };
    let number = number_of(b.ir, bound).filter(|it| it.ty().and_then(precision).is_some());
    (x == bound || number.and_then(Attr::as_f64).is_some_and(is_neutral))
        .then(|| replace(b, op, x))?
}

/// `-a * -b` is `a * b`, and likewise for a quotient.
pub(super) fn cancel_signs(b: &mut Builder, op: Op) -> Option<()> {
    let [lhs, rhs] =
        operands(b.ir, op).map(|it| Some(made_by(b.ir, it, &[&NEGF])?.operand(b.ir, 0)));
    let new = op.def(b.ir).with([lhs?, rhs?]).attrs(op.attrs(b.ir)).value(b);
    replace(b, op, new)
}

/// `x * 0` is 0, if neither NaN nor the sign of zero matters.
pub(super) fn multiply_by_zero(b: &mut Builder, op: Op) -> Option<()> {
    let zero = op.operand(b.ir, 1);
    let is_zero = number_of(b.ir, zero)? == Attr::float(zero.ty(b.ir).scalar(), 0.0);
    (is_zero && allows(b.ir, op, "nnan") && allows(b.ir, op, "nsz"))
        .then(|| replace(b, op, zero))?
}

/// One cast to a float for two, of which the first is exact or both may be contracted.
pub(super) fn skip_exact_cast(b: &mut Builder, op: Op) -> Option<()> {
    let (middle, def, ty) = (op.operand(b.ir, 0), op.def(b.ir), op.result_type(b.ir, 0));
    let first = made_by(b.ir, middle, &[&EXTF, &TRUNCF, &SITOFP, &UITOFP, &EXTSI, &EXTUI])?;
    let (source, inner) = (first.operand(b.ir, 0), first.def(b.ir));
    let (from, to) = (width(b.ir, source)?, ty.scalar().bit_width()?);
    let is_same = source.ty(b.ir) == ty;
    if inner == &TRUNCF {
        let contracts = [first, op].iter().all(|&cast| allows(b.ir, cast, "contract"));
        return (is_same && contracts).then(|| replace(b, op, source))?;
    }
    let def = if inner == &EXTUI || inner == &EXTSI {
        (inner == &EXTUI || def == &SITOFP).then_some(if inner == &EXTUI {
            &UITOFP
        } else {
            def
        })?
    } else if inner != &EXTF {
        let is_exact = from <= precision(middle.ty(b.ir))?;
        (is_exact && op.attr(b.ir, "roundingmode").is_none()).then_some(inner)?
    } else {
        // Among the wider types, each holds every value of a narrower one.
        precision(source.ty(b.ir)).and(precision(middle.ty(b.ir)))?;
        match from.cmp(&to) {
            _ if is_same => return replace(b, op, source),
            std::cmp::Ordering::Less => precision(ty).map(|_| &EXTF)?,
            std::cmp::Ordering::Greater => {
                op.set_operand(b.ir, 0, source);
                return Some(());
            }
            std::cmp::Ordering::Equal => return None,
        }
    };
    replace_with(b, op, def, [source])
}

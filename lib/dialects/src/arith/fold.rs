//! The folds and rewrites of `arith` that do not follow from [`Arithmetic`] alone.

use super::{ADDI, CMPI, EXTSI, EXTUI, SELECT, SUBI, TRUNCI, XORI, compare, constant};
use crate::interfaces::{Arithmetic, Fold, Folded, Rewrite, constant_of};
use oxide_ir::{Attr, Builder, Ir, Op, OpDef, Value};

/// `(a - b) + b` is `a`.
pub(super) const ADD: Fold = Fold(|ir, op, _| {
    let undone = |[difference, term]: [Value; 2]| {
        operands_of(ir, difference, &SUBI).filter(|&[_, b]| b == term).map(|[a, _]| a.into())
    };
    let [lhs, rhs] = operands(ir, op);
    undone([lhs, rhs]).or_else(|| undone([rhs, lhs]))
});

/// `(a + b) - b` is `a`, and `a - (a - b)` is `b`.
pub(super) const SUBTRACT: Fold = Fold(|ir, op, _| {
    let [lhs, rhs] = operands(ir, op);
    let difference = operands_of(ir, rhs, &SUBI).filter(|&[a, _]| a == lhs);
    other_operand(ir, lhs, &ADDI, rhs).or(difference.map(|[_, b]| b)).map(Folded::Value)
});

/// `(a ^ b) ^ b` is `a`.
pub(super) const XOR: Fold = Fold(|ir, op, _| {
    let [lhs, rhs] = operands(ir, op);
    other_operand(ir, lhs, &XORI, rhs).or(other_operand(ir, rhs, &XORI, lhs)).map(Folded::Value)
});

/// `x + -0.0`, `x - 0.0`, `x * 1.0` and `x / 1.0` are `x`. `x + 0.0` is not, when `x` is `-0.0`.
pub(super) const FLOAT_IDENTITY: Fold = Fold(|ir, op, constants| {
    let neutral: f64 = match op.def(ir).interface::<Arithmetic>()? {
        Arithmetic::AddF => -0.0,
        Arithmetic::SubF => 0.0,
        _ => 1.0,
    };
    let neutral = Attr::float(op.result_type(ir, 0).scalar(), neutral);
    (constants[0].is_none() && uniform(constants[1]?)? == neutral).then(|| op.operand(ir, 0).into())
});

pub(super) const TRUNCATE_FLOAT: Fold = Fold(|ir, op, constants| {
    let is_nearest = op.case(ir, "roundingmode").is_none_or(|mode| mode == "to_nearest_even");
    is_nearest.then(|| Arithmetic::ResizeF.fold(ir, op, constants))?
});

pub(super) const ADD_WITH_CARRY: Fold = Fold(|ir, op, constants| {
    let sum = Arithmetic::Add.apply(&[constants[0]?, constants[1]?], op.result_type(ir, 0))?;
    let carry = crate::interfaces::compare("ult", sum, constants[0]?)?;
    Some(Folded::Results(vec![sum.into(), carry.into()]))
});

pub(super) const FULL_PRODUCT: Fold = Fold(|ir, op, constants| {
    let is_signed = op.is(ir, &super::MULSI_EXTENDED);
    let high = if is_signed { Arithmetic::MulHighS } else { Arithmetic::MulHighU };
    let halves = [Arithmetic::Mul, high].map(|half| half.fold(ir, op, constants));
    halves.into_iter().collect::<Option<_>>().map(Folded::Results)
});

/// `(x + 1) + 2` is `x + 3`, for any op that is associative. No promise against overflow survives.
pub(super) const JOIN_CONSTANTS: Rewrite = Rewrite(|b, op| join_constants(b, op).is_some());

/// Also `!(a < b)` is `a >= b`.
pub(super) const NEGATE_COMPARISON: Rewrite =
    Rewrite(|b, op| negate_comparison(b, op).or_else(|| join_constants(b, op)).is_some());

/// `1 < x` is `x > 1`.
pub(super) const CONSTANT_LAST: Rewrite = Rewrite(|b, op| {
    let [lhs, rhs] = operands(b.ir, op);
    let is_reversed = lhs.constant(b.ir).is_some() && rhs.constant(b.ir).is_none();
    if is_reversed {
        let predicate = op.case(b.ir, "predicate").unwrap_or_default();
        let mirror = |letter| match letter {
            'l' => 'g',
            'g' => 'l',
            other => other,
        };
        let mirrored = compare(b, &predicate.chars().map(mirror).collect::<String>(), rhs, lhs);
        op.replace(b.ir, &[mirrored]);
    }
    is_reversed
});

/// A choice on `!c` is the opposite choice on `c`, and an inner choice on the same `c` is known.
pub(super) const SIMPLIFY_CHOICE: Rewrite = Rewrite(|b, op| {
    let [condition, yes, no] = [0, 1, 2].map(|index| op.operand(b.ir, index));
    let known = |value: Value, arm: usize| {
        let inner = value.op().filter(|&inner| inner != op && inner.is(b.ir, &SELECT));
        let inner = inner.filter(|inner| inner.operand(b.ir, 0) == condition);
        inner.map_or(value, |inner| inner.operand(b.ir, arm))
    };
    let new = match negation_of(b.ir, condition) {
        Some(positive) => [positive, no, yes],
        None => [condition, known(yes, 1), known(no, 2)],
    };
    let differs = new != [condition, yes, no];
    if differs {
        op.set_operands(b.ir, &new);
    }
    differs
});

/// One cast for two that widen or narrow an integer, where the first loses nothing that counts.
pub(super) const JOIN_CASTS: Rewrite = Rewrite(|b, op| join_casts(b, op).is_some());

fn join_constants(b: &mut Builder, op: Op) -> Option<()> {
    let (def, [lhs, rhs]) = (op.def(b.ir), operands(b.ir, op));
    let [x, inner] = operands_of(b.ir, lhs, def).filter(|&[x, _]| x != lhs)?;
    let constants = [constant_of(b.ir, inner)?, constant_of(b.ir, rhs)?];
    let joined = def.interface::<Arithmetic>()?.apply(&constants, lhs.ty(b.ir))?;
    let joined = constant(b, joined);
    op.set_operands(b.ir, &[x, joined]);
    op.remove_attr(b.ir, "overflowFlags");
    Some(())
}

/// The predicate of `arith.cmpi` that holds when this one does not.
pub(crate) fn opposite_predicate(predicate: &str) -> Option<&'static str> {
    const OPPOSITES: [[&str; 2]; 5] =
        [["eq", "ne"], ["slt", "sge"], ["sgt", "sle"], ["ult", "uge"], ["ugt", "ule"]];
    let pair = OPPOSITES.iter().find(|pair| pair.contains(&predicate))?;
    Some(pair[usize::from(pair[0] == predicate)])
}

fn negate_comparison(b: &mut Builder, op: Op) -> Option<()> {
    let positive = negation_of(b.ir, op.result(b.ir, 0))?;
    let [lhs, rhs] = operands_of(b.ir, positive, &CMPI)?;
    let predicate = positive.op()?.case(b.ir, "predicate")?;
    let opposite = compare(b, opposite_predicate(predicate)?, lhs, rhs);
    op.replace(b.ir, &[opposite]);
    Some(())
}

fn join_casts(b: &mut Builder, op: Op) -> Option<()> {
    let inner = op.operand(b.ir, 0).op().filter(|&inner| inner != op)?;
    let (first, second, ty) = (inner.def(b.ir), op.def(b.ir), op.result_type(b.ir, 0));
    let source = *inner.operands(b.ir).first()?;
    let order = source.ty(b.ir).scalar().int_width()?.cmp(&ty.scalar().int_width()?);
    let widens = first == &EXTSI || first == &EXTUI;
    let def = match second == &TRUNCI {
        true if (widens || first == &TRUNCI) && order.is_gt() => &TRUNCI,
        true if widens && order.is_lt() => first,
        // After zeros were added, the sign bit is one of them.
        false if first == second || first == &EXTUI => first,
        _ => return None,
    };
    let joined = def.with([source]).result(ty).value(b);
    op.replace(b.ir, &[joined]);
    Some(())
}

/// The `c` of a boolean `c ^ true`.
pub(crate) fn negation_of(ir: &Ir, value: Value) -> Option<Value> {
    let [positive, mask] = operands_of(ir, value, &XORI).filter(|&[inner, _]| inner != value)?;
    uniform(constant_of(ir, mask)?)?.as_bool()?.then_some(positive)
}

/// A number itself, or the one that fills a vector.
pub(super) fn uniform(constant: Attr) -> Option<Attr> {
    match constant.as_dense() {
        Some(dense) => dense.stored().next().filter(|_| dense.is_splat()),
        None => Some(constant),
    }
}

pub(super) fn operands(ir: &Ir, op: Op) -> [Value; 2] {
    [0, 1].map(|index| op.operand(ir, index))
}

/// The operands that gave `value`, if an op of this kind did.
pub(super) fn operands_of(ir: &Ir, value: Value, def: &OpDef) -> Option<[Value; 2]> {
    value.op().filter(|op| op.is(ir, def)).map(|op| operands(ir, op))
}

/// If `def` made `value` of `known` and another value, that other.
pub(super) fn other_operand(ir: &Ir, value: Value, def: &OpDef, known: Value) -> Option<Value> {
    let [lhs, rhs] = operands_of(ir, value, def)?;
    if rhs == known { Some(lhs) } else { (lhs == known).then_some(rhs) }
}

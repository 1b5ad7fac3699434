//! Folds that need at most one constant operand, such as `x + 0` and `x ^ x`.

use super::integer::Bits;
use super::{Arithmetic, satisfies};
use crate::interfaces::Folded;
use num_traits::ToPrimitive;
use oxide_ir::{Attr, Dense, Ir, Op, Type, Value};
use std::cmp::Ordering;

pub(super) fn fold(
    operation: Arithmetic,
    ir: &Ir,
    op: Op,
    constants: &[Option<Attr>],
) -> Option<Folded> {
    let ty = op.result_type(ir, 0);
    let folded = match (operation, &op.operands(ir)[..]) {
        (Arithmetic::Select, &[condition, yes, no]) => {
            let flag = |index: usize| uniform(constants[index]?)?.as_bool();
            match (flag(0), flag(1), flag(2)) {
                (Some(flag), ..) => Folded::Value(if flag { yes } else { no }),
                (_, Some(true), Some(false)) => Folded::Value(condition),
                _ => (yes == no).then_some(yes)?.into(),
            }
        }
        (Arithmetic::Compare, &[lhs, rhs]) if !lhs.ty(ir).scalar().is_float() => {
            let is_zero = constants[1].and_then(small) == Some(0);
            let result = match op.case(ir, "predicate")? {
                any if lhs == rhs => {
                    satisfies(any.trim_start_matches(['s', 'u']), Ordering::Equal)?
                }
                "ult" if is_zero => false,
                "uge" if is_zero => true,
                _ => return None,
            };
            splat(ty, result.into())?
        }
        (_, &[only]) => unary(operation, ir, only, ty)?,
        (_, &[lhs, rhs]) if lhs == rhs => of_equals(operation, lhs, ty)?,
        (_, &[lhs, _]) if constants[1].is_some() => {
            with_constant(operation, lhs, constants[1]?, ty)?
        }
        (_, &[_, rhs]) if operation.commutes() => with_constant(operation, rhs, constants[0]?, ty)?,
        _ => return None,
    };
    (!matches!(folded, Folded::Value(value) if value.ty(ir) != ty)).then_some(folded)
}

impl Arithmetic {
    fn commutes(self) -> bool {
        use Arithmetic::*;
        matches!(self, Add | Mul | And | Or | Xor | MinS | MinU | MaxS | MaxU)
    }
}

fn unary(operation: Arithmetic, ir: &Ir, operand: Value, ty: Type) -> Option<Folded> {
    use Arithmetic::*;
    if matches!(operation, ResizeS | ResizeU | ResizeF | Bitcast) && operand.ty(ir) == ty {
        return Some(operand.into());
    }
    let inner = operand.op()?;
    let is_widened = operand.ty(ir).scalar().bit_width() >= ty.scalar().bit_width();
    let undoes = match (operation, *inner.def(ir).interface::<Arithmetic>()?) {
        (ResizeS | ResizeU, ResizeS | ResizeU) => is_widened,
        (Neg, Neg) | (Not, Not) | (NegF, NegF) | (Bitcast, Bitcast) => true,
        _ => false,
    };
    undoes.then(|| inner.operand(ir, 0).into())
}

fn of_equals(operation: Arithmetic, operand: Value, ty: Type) -> Option<Folded> {
    use Arithmetic::*;
    match operation {
        Sub | Xor | SubSatS | SubSatU => splat(ty, 0),
        And | Or | MinS | MinU | MaxS | MaxU => Some(operand.into()),
        _ => None,
    }
}

fn with_constant(operation: Arithmetic, lhs: Value, rhs: Attr, ty: Type) -> Option<Folded> {
    use Arithmetic::*;
    match (operation, small(rhs)?) {
        (Add | Sub | Or | Xor | Shl | ShrS | ShrU | MaxU, 0)
        | (AddSatS | AddSatU | SubSatS | SubSatU, 0)
        | (Mul | DivS | DivU | CeilDivS | CeilDivU | FloorDivS, 1)
        | (And | MinU, -1) => Some(lhs.into()),
        (Mul | And | MinU | MulHighS | MulHighU, 0) | (RemS | RemU, 1) => splat(ty, 0),
        (Or | MaxU, -1) => splat(ty, -1),
        _ => None,
    }
}

/// A number itself, or the one that fills a vector.
fn uniform(constant: Attr) -> Option<Attr> {
    match constant.as_dense() {
        Some(dense) => dense.stored().next().filter(|_| dense.is_splat()),
        None => Some(constant),
    }
}

fn small(constant: Attr) -> Option<i64> {
    Bits::of(uniform(constant)?)?.signed.to_i64()
}

fn splat(ty: Type, number: i64) -> Option<Folded> {
    let scalar =
        Some(ty.scalar()).filter(|scalar| scalar.bit_width().is_some() && !scalar.is_float())?;
    let number = Attr::int(scalar, number);
    Some(Folded::Constant(if scalar == ty {
        number
    } else {
        Dense::from_numbers(ty, [number]).ok()?.into()
    }))
}

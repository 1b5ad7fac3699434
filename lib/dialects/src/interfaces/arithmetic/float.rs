//! Float operations, correctly rounded in each IEEE format by `rustc_apfloat`.

use super::integer::Bits;
use super::{Arithmetic, satisfies};
use num_traits::ToPrimitive;
use oxide_ir::{Attr, AttrKind, FloatKind, Type};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round as Rounding, Status, StatusAnd};

/// Calls a generic function at the format of `$ty`.
macro_rules! in_format {
    ($ty:expr, $function:ident($($argument:expr),*)) => {
        match $ty.as_float()? {
            FloatKind::F16 => $function::<Half>($($argument),*),
            FloatKind::BF16 => $function::<BFloat>($($argument),*),
            FloatKind::F32 => $function::<Single>($($argument),*),
            FloatKind::F64 => $function::<Double>($($argument),*),
            FloatKind::F128 => $function::<Quad>($($argument),*),
            _ => None,
        }
    };
}

pub(super) fn apply(operation: Arithmetic, operands: &[Attr], ty: Type) -> Option<Attr> {
    use Arithmetic::*;
    let &first = operands.first()?;
    let bits = match operation {
        FloatToSigned | FloatToUnsigned => {
            let (wide, width) =
                (widened(first)?, ty.bit_width().filter(|width| (2..=128).contains(width))?);
            return Some(match operation {
                FloatToSigned => Attr::int(ty, valid(wide.to_i128(width as usize))?),
                _ => Attr::int(ty, valid(wide.to_u128(width as usize))?),
            });
        }
        Bitcast if first.ty()?.bit_width()? != ty.bit_width()? => return None,
        Bitcast if !ty.is_float() => return Some(Attr::int(ty, bits_of(first)?)),
        Bitcast => bits_of(first).or_else(|| first.as_unsigned()?.to_u128())?,
        _ => in_format!(ty, compute(operation, operands))?,
    };
    Some(Attr::new(AttrKind::Float { ty, bits }))
}

fn compute<F: Float>(operation: Arithmetic, operands: &[Attr]) -> Option<u128>
where
    Quad: FloatConvert<F>,
{
    use Arithmetic::*;
    let operand = |index: usize| Some(F::from_bits(bits_of(*operands.get(index)?)?));
    let (a, b, c) = (operand(0), operand(1), operand(2));
    let result: F = match operation {
        AddF => (a? + b?).value,
        SubF => (a? - b?).value,
        MulF => (a? * b?).value,
        DivF => (a? / b?).value,
        RemF => a?.c_fmod(b?).value,
        NegF => -a?,
        AbsF => a?.abs(),
        CopySign => a?.copy_sign(b?),
        Fma => a?.mul_add(b?, c?).value,
        Floor => a?.round_to_integral(Rounding::TowardNegative).value,
        Ceil => a?.round_to_integral(Rounding::TowardPositive).value,
        Round => a?.round_to_integral(Rounding::NearestTiesToAway).value,
        RoundToZero => a?.round_to_integral(Rounding::TowardZero).value,
        Minimum => a?.minimum(b?),
        Maximum => a?.maximum(b?),
        // Machines differ on zeros of two signs and on signalling NaNs.
        MinNum | MaxNum if a?.is_zero() && b?.is_zero() => return None,
        MinNum | MaxNum if a?.is_signaling() || b?.is_signaling() => return None,
        MinNum => a?.min(b?),
        MaxNum => a?.max(b?),
        ResizeF => widened(operands[0])?.convert(&mut false).value,
        SignedToFloat => F::from_i128(Bits::of(operands[0])?.signed.to_i128()?).value,
        UnsignedToFloat => F::from_u128(operands[0].as_unsigned()?.to_u128()?).value,
        _ => return None,
    };
    (!result.is_nan()).then(|| result.to_bits())
}

pub(super) fn compare(predicate: &str, lhs: Attr, rhs: Attr) -> Option<bool> {
    let order = widened(lhs)?.partial_cmp(&widened(rhs)?);
    match predicate.trim_start_matches('_') {
        "false" => Some(false),
        "true" => Some(true),
        "ord" => Some(order.is_some()),
        "uno" => Some(order.is_none()),
        predicate => {
            let (unordered, relation) = predicate.split_at_checked(1)?;
            order.map_or(Some(unordered == "u"), |order| satisfies(relation, order))
        }
    }
}

fn bits_of(attr: Attr) -> Option<u128> {
    match attr.kind() {
        AttrKind::Float { bits, .. } => Some(*bits),
        _ => None,
    }
}

/// The same number in the format that holds all the others exactly.
fn widened(attr: Attr) -> Option<Quad> {
    fn widen<F: FloatConvert<Quad>>(attr: Attr) -> Option<Quad> {
        Some(F::from_bits(bits_of(attr)?).convert(&mut false).value)
    }
    in_format!(attr.ty()?, widen(attr))
}

fn valid<T>(result: StatusAnd<T>) -> Option<T> {
    (!result.status.contains(Status::INVALID_OP)).then_some(result.value)
}

//! Integer operations, computed without bounds and then wrapped to the result's width.

use super::{Arithmetic, satisfies};
use num_traits::{One, Signed, ToPrimitive, Zero};
use oxide_ir::{Attr, BigInt, Type};

/// One constant's bits, read both ways.
pub(super) struct Bits {
    pub signed: BigInt,
    pub unsigned: BigInt,
    pub width: u64,
}

impl Bits {
    pub(crate) fn of(attr: Attr) -> Option<Self> {
        let width = u64::from(attr.ty()?.bit_width()?);
        let unsigned = attr.as_unsigned()?;
        let signed = match unsigned.bit(width.checked_sub(1)?) {
            true => &unsigned - (BigInt::one() << width),
            false => unsigned.clone(),
        };
        Some(Self { signed, unsigned, width })
    }

    /// The least number too large for the signed reading.
    fn half(&self) -> BigInt {
        BigInt::one() << (self.width - 1)
    }
}

pub(super) fn apply(operation: Arithmetic, operands: &[Attr], ty: Type) -> Option<Attr> {
    if ty.is_float() || ty.bit_width().is_none() {
        return None;
    }
    let result = match *operands {
        [only] => unary(operation, Bits::of(only)?, ty)?,
        [lhs, rhs] => binary(operation, Bits::of(lhs)?, Bits::of(rhs)?)?,
        _ => return None,
    };
    Some(Attr::int(ty, result))
}

fn unary(operation: Arithmetic, a: Bits, ty: Type) -> Option<BigInt> {
    use Arithmetic::*;
    Some(match operation {
        Neg => -a.signed,
        Not => !a.signed,
        Abs => a.signed.abs(),
        LeadingZeros => (a.width - a.unsigned.bits()).into(),
        TrailingZeros => a.unsigned.trailing_zeros().unwrap_or(a.width).into(),
        CountOnes => a.unsigned.magnitude().count_ones().into(),
        ResizeS => a.signed,
        ResizeU => a.unsigned,
        Bitcast if ty.bit_width().map(u64::from) == Some(a.width) => a.unsigned,
        _ => return None,
    })
}

fn binary(operation: Arithmetic, a: Bits, b: Bits) -> Option<BigInt> {
    use Arithmetic::*;
    let half = a.half();
    let overflows = a.signed == -&half && b.signed == BigInt::from(-1);
    let shift = b.unsigned.to_u64().filter(|&shift| shift < a.width);
    Some(match operation {
        Add => a.signed + b.signed,
        Sub => a.signed - b.signed,
        Mul => a.signed * b.signed,
        DivS | DivU | RemS | RemU | CeilDivS | CeilDivU | FloorDivS if b.signed.is_zero() => {
            return None;
        }
        DivS | RemS | CeilDivS | FloorDivS if overflows => return None,
        DivS => a.signed / b.signed,
        DivU => a.unsigned / b.unsigned,
        RemS => a.signed % b.signed,
        RemU => a.unsigned % b.unsigned,
        CeilDivS => -floor_div(&-a.signed, &b.signed),
        CeilDivU => -floor_div(&-a.unsigned, &b.unsigned),
        FloorDivS => floor_div(&a.signed, &b.signed),
        And => a.signed & b.signed,
        Or => a.signed | b.signed,
        Xor => a.signed ^ b.signed,
        Shl => a.unsigned << shift?,
        ShrS => a.signed >> shift?,
        ShrU => a.unsigned >> shift?,
        MinS => a.signed.min(b.signed),
        MinU => a.unsigned.min(b.unsigned),
        MaxS => a.signed.max(b.signed),
        MaxU => a.unsigned.max(b.unsigned),
        MulHighS => (a.signed * b.signed) >> a.width,
        MulHighU => (a.unsigned * b.unsigned) >> a.width,
        AddSatS => (a.signed + b.signed).clamp(-&half, half - 1),
        SubSatS => (a.signed - b.signed).clamp(-&half, half - 1),
        AddSatU => (a.unsigned + b.unsigned).min(half * 2 - 1),
        SubSatU => (a.unsigned - b.unsigned).max(BigInt::zero()),
        _ => return None,
    })
}

fn floor_div(a: &BigInt, b: &BigInt) -> BigInt {
    let remainder = a % b;
    a / b - u8::from(!remainder.is_zero() && remainder.is_negative() != b.is_negative())
}

pub(super) fn compare(predicate: &str, lhs: Attr, rhs: Attr) -> Option<bool> {
    let (a, b) = (Bits::of(lhs)?, Bits::of(rhs)?);
    match predicate.strip_prefix('s') {
        Some(relation) => satisfies(relation, a.signed.cmp(&b.signed)),
        None => satisfies(predicate.trim_start_matches('u'), a.unsigned.cmp(&b.unsigned)),
    }
}

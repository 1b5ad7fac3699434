//! The meaning of the arithmetic that dialects share, on integers of any width and exact floats.
//!
//! What is undefined, such as a division by zero or a shift by the width, is never folded. Nor is
//! float arithmetic that gives a NaN, whose bits differ between machines.

mod float;
mod identities;
mod integer;

use super::Folded;
use oxide_ir::{Attr, Dense, Ir, Op, Type};
use smallvec::SmallVec;

/// For an op: what it computes, on numbers or on vectors of them. Its folds follow from that.
///
/// `S` and `U` say how the bits are read, whatever the type's signedness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    DivS,
    DivU,
    RemS,
    RemU,
    CeilDivS,
    CeilDivU,
    FloorDivS,
    And,
    Or,
    Xor,
    Shl,
    ShrS,
    ShrU,
    MinS,
    MinU,
    MaxS,
    MaxU,
    /// The high half of the product.
    MulHighS,
    MulHighU,
    AddSatS,
    AddSatU,
    SubSatS,
    SubSatU,
    Neg,
    Not,
    Abs,
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    AddF,
    SubF,
    MulF,
    DivF,
    RemF,
    NegF,
    AbsF,
    CopySign,
    Fma,
    Floor,
    Ceil,
    /// To the nearest whole number, ties away from zero.
    Round,
    /// To a whole number, towards zero.
    RoundToZero,
    /// NaN if either is.
    Minimum,
    Maximum,
    /// The other if one is NaN.
    MinNum,
    MaxNum,
    /// Integers or floats, by the enum property `predicate`; see [`compare`].
    Compare,
    /// Condition, then the values for true and false.
    Select,
    /// To an integer or index of any width, wider or narrower.
    ResizeS,
    ResizeU,
    /// To a float of any width, rounding to nearest.
    ResizeF,
    SignedToFloat,
    UnsignedToFloat,
    /// Not folded when out of range.
    FloatToSigned,
    FloatToUnsigned,
    Bitcast,
}

impl Arithmetic {
    /// Folds `op` as this operation: on constants, and by identities such as `x + 0`.
    pub fn fold(self, ir: &Ir, op: Op, constants: &[Option<Attr>]) -> Option<Folded> {
        let all: Option<SmallVec<[Attr; 3]>> = constants.iter().copied().collect();
        let computed = all.and_then(|all| match (self, &all[..]) {
            (Self::Compare, &[lhs, rhs]) => compare(op.case(ir, "predicate")?, lhs, rhs),
            _ => self.apply(&all, op.result_type(ir, 0)),
        });
        computed.map(Folded::Constant).or_else(|| identities::fold(self, ir, op, constants))
    }

    /// The result, of type `ty`, on constant operands.
    pub fn apply(self, operands: &[Attr], ty: Type) -> Option<Attr> {
        lanewise(operands, ty, |lanes| match (self, lanes) {
            (Self::Select, &[condition, yes, no]) => {
                Some(if condition.as_bool()? { yes } else { no })
            }
            _ => integer::apply(self, lanes, ty.scalar())
                .or_else(|| float::apply(self, lanes, ty.scalar())),
        })
    }
}

/// Compares constants by one of MLIR's predicates: `eq`, `slt`, `ult` and so on for integers; `oeq`,
/// `ult`, `uno` and so on for floats.
pub fn compare(predicate: &str, lhs: Attr, rhs: Attr) -> Option<Attr> {
    lanewise(&[lhs, rhs], lhs.ty()?.with_scalar(Type::i1()), |lanes| {
        let compare = if lanes[0].as_int().is_some() { integer::compare } else { float::compare };
        compare(predicate, lanes[0], lanes[1]).map(Attr::bool)
    })
}

/// Applies `scalar` to numbers, or to each lane of vectors that have the shape of `ty`.
fn lanewise(operands: &[Attr], ty: Type, scalar: impl Fn(&[Attr]) -> Option<Attr>) -> Option<Attr> {
    if ty.scalar() == ty {
        return scalar(operands);
    }
    let vectors = operands
        .iter()
        .map(|operand| operand.as_dense().filter(|dense| dense.ty().shape() == ty.shape()));
    let vectors: Vec<Vec<Attr>> =
        vectors.map(|dense| Some(dense?.stored().collect())).collect::<Option<_>>()?;
    let lane = |index: usize| {
        let lanes = vectors.iter().map(|stored| stored.get(index).or(stored.first()).copied());
        scalar(&lanes.collect::<Option<SmallVec<[Attr; 3]>>>()?)
    };
    let results: Vec<Attr> =
        (0..vectors.iter().map(Vec::len).max()?).map(lane).collect::<Option<_>>()?;
    Dense::from_numbers(ty, results).ok().map(Attr::from)
}

/// Whether an ordering satisfies `eq`, `ne`, `lt`, `le`, `gt` or `ge`.
fn satisfies(relation: &str, order: std::cmp::Ordering) -> Option<bool> {
    Some(match relation {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        "ge" => order.is_ge(),
        _ => return None,
    })
}

//! One canonical form for affine expressions: a sum of products, each with a coefficient.
//!
//! Sums and products wrap at 64 bits, as `index` does, so regrouping them changes no result.
//! Pulling a multiple out of a division assumes, as MLIR does, that the dividend does not wrap.

use oxide_ir::{AffineExpr, AffineKind, AffineOp};
use smallvec::{SmallVec, smallvec};
use std::cmp::Ordering;

/// A product of two sums with more terms than this is not multiplied out.
const MAX_TERMS: usize = 32;

/// Dimensions, symbols and divisions, in order. The constant term has none.
type Factors = SmallVec<[AffineExpr; 2]>;

#[derive(Clone, Default)]
pub(crate) struct Polynomial {
    /// In order, each product once, and no coefficient zero.
    terms: SmallVec<[(Factors, i64); 4]>,
}

impl Polynomial {
    pub(crate) fn new(expr: AffineExpr) -> Self {
        Self::substituted(expr, &mut Self::atom)
    }

    /// `expr`, with `leaf`'s answer in place of each dimension and symbol.
    pub(crate) fn substituted(expr: AffineExpr, leaf: &mut impl FnMut(AffineExpr) -> Self) -> Self {
        let (op, lhs, rhs) = match expr.kind() {
            AffineKind::Constant(value) => return Self::constant(value),
            AffineKind::Dim(_) | AffineKind::Symbol(_) => return leaf(expr),
            AffineKind::Binary(op, lhs, rhs) => (op, lhs, rhs),
        };
        let (lhs, rhs) = (Self::substituted(lhs, leaf), Self::substituted(rhs, leaf));
        match op {
            AffineOp::Add => lhs.plus(rhs),
            AffineOp::Mul => lhs.times(&rhs),
            AffineOp::Mod | AffineOp::FloorDiv | AffineOp::CeilDiv => lhs.divided(op, &rhs),
        }
    }

    pub(crate) fn constant(value: i64) -> Self {
        Self::from_terms([(Factors::new(), value)])
    }

    pub(crate) fn atom(expr: AffineExpr) -> Self {
        Self { terms: smallvec![(smallvec![expr], 1)] }
    }

    pub(crate) fn terms(&self) -> impl Iterator<Item = (&[AffineExpr], i64)> {
        self.terms.iter().map(|(factors, coefficient)| (factors.as_slice(), *coefficient))
    }

    pub(crate) fn as_constant(&self) -> Option<i64> {
        match self.terms.as_slice() {
            [] => Some(0),
            [(factors, value)] if factors.is_empty() => Some(*value),
            _ => None,
        }
    }

    pub(crate) fn to_expr(&self) -> AffineExpr {
        let product = |(factors, coefficient): (&[AffineExpr], i64)| {
            let scale = coefficient != 1 || factors.is_empty();
            let scale = scale.then(|| AffineExpr::constant(coefficient));
            let factors = factors.iter().copied().chain(scale);
            factors.reduce(|lhs, rhs| AffineExpr::binary(AffineOp::Mul, lhs, rhs))
        };
        let sum = |lhs, rhs| AffineExpr::binary(AffineOp::Add, lhs, rhs);
        self.terms().filter_map(product).reduce(sum).unwrap_or_else(|| AffineExpr::constant(0))
    }

    fn from_terms(terms: impl IntoIterator<Item = (Factors, i64)>) -> Self {
        let mut terms: SmallVec<[(Factors, i64); 4]> = terms.into_iter().collect();
        terms.sort_by(|left, right| compare_products(&left.0, &right.0));
        terms.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            if is_same {
                earlier.1 = earlier.1.wrapping_add(later.1);
            }
            is_same
        });
        terms.retain(|term| term.1 != 0);
        Self { terms }
    }

    fn plus(self, other: Self) -> Self {
        Self::from_terms(self.terms.into_iter().chain(other.terms))
    }

    fn times(&self, other: &Self) -> Self {
        let (left, right) = (self.terms.len(), other.terms.len());
        if left.min(right) > 1 && left * right > MAX_TERMS {
            return Self::atom(self.to_expr()).times(&Self::atom(other.to_expr()));
        }
        Self::from_terms(self.terms().flat_map(|(left, scale)| {
            other.terms().map(move |(right, other_scale)| {
                let mut factors: Factors = left.iter().chain(right).copied().collect();
                factors.sort_by(|&left, &right| compare(left, right));
                (factors, scale.wrapping_mul(other_scale))
            })
        }))
    }

    fn divided(self, op: AffineOp, divisor: &Self) -> Self {
        let whole = |dividend: &Self| {
            Self::atom(AffineExpr::binary(op, dividend.to_expr(), divisor.to_expr()))
        };
        let Some(by) = divisor.as_constant().filter(|&by| by > 0) else { return whole(&self) };
        let (multiples, rest): (Vec<_>, Vec<_>) =
            self.terms.into_iter().partition(|term| term.1 % by == 0);
        let rest = Self::from_terms(rest);
        let rest = match (rest.as_constant(), op) {
            (None, _) => whole(&rest),
            (Some(value), AffineOp::Mod) => Self::constant(value.rem_euclid(by)),
            (Some(value), AffineOp::FloorDiv) => Self::constant(value.div_euclid(by)),
            (Some(value), _) => {
                Self::constant(value.div_euclid(by) + i64::from(value.rem_euclid(by) != 0))
            }
        };
        if op == AffineOp::Mod {
            return rest;
        }
        let quotients = multiples.into_iter().map(|(factors, scale)| (factors, scale / by));
        Self::from_terms(quotients).plus(rest)
    }
}

/// Whether `expr` divides by anything but a positive constant.
pub(super) fn may_trap(expr: AffineExpr) -> bool {
    let AffineKind::Binary(op, lhs, rhs) = expr.kind() else { return false };
    let divides = !matches!(op, AffineOp::Add | AffineOp::Mul);
    (divides && rhs.as_constant().is_none_or(|by| by <= 0)) || may_trap(lhs) || may_trap(rhs)
}

/// The constant term goes last.
fn compare_products(left: &[AffineExpr], right: &[AffineExpr]) -> Ordering {
    let mut orders = left.iter().zip(right).map(|(&left, &right)| compare(left, right));
    let by_factors = orders.find(|order| order.is_ne()).unwrap_or(left.len().cmp(&right.len()));
    left.is_empty().cmp(&right.is_empty()).then(by_factors)
}

fn compare(left: AffineExpr, right: AffineExpr) -> Ordering {
    let rank = |expr: AffineExpr| match expr.kind() {
        AffineKind::Dim(position) => (0, i64::from(position)),
        AffineKind::Symbol(position) => (1, i64::from(position)),
        AffineKind::Binary(op, ..) => (2, op as i64),
        AffineKind::Constant(value) => (3, value),
    };
    rank(left).cmp(&rank(right)).then_with(|| match (left.kind(), right.kind()) {
        (AffineKind::Binary(_, a, b), AffineKind::Binary(_, c, d)) if left != right => {
            compare(a, c).then_with(|| compare(b, d))
        }
        _ => Ordering::Equal,
    })
}

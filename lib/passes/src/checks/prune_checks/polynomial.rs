//! Indices as polynomials in unsigned values, which can be compared term by term.
//!
//! An op is expanded only if [`UpperBounds`] proves that it does not wrap. Any other value is a
//! variable. So a polynomial's exact value is the index, and more of any term means a larger index.

use crate::checks::support::index_builder::IndexBuilder;
use crate::checks::support::ops::{arithmetic, constant};
use crate::checks::support::upper_bounds::UpperBounds;
use oxide_dialects::interfaces::Arithmetic;
use oxide_dialects::llvm;
use oxide_ir::{Ir, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

const MAX_TERMS: usize = 12;
/// How many ops one polynomial looks through.
const MAX_OPS: usize = 2 * MAX_TERMS;

/// A product of variables. It is empty in the constant term.
type Monomial = SmallVec<[Value; 2]>;

/// A sum of monomials with unsigned coefficients.
#[derive(Clone)]
pub(super) struct Polynomial {
    terms: Vec<(Monomial, u64)>,
}

impl Polynomial {
    pub(super) fn of(ir: &Ir, value: Value, bounds: &UpperBounds) -> Self {
        Self::of_value(ir, value, bounds, &mut { MAX_OPS })
    }

    pub(super) fn constant(value: u64) -> Self {
        Self { terms: vec![(Monomial::new(), value)] }
    }

    /// The variables, with repeats.
    pub(super) fn values(&self) -> impl Iterator<Item = Value> {
        self.terms.iter().flat_map(|term| term.0.iter().copied())
    }

    /// Removes the constant term and returns it.
    pub(super) fn take_constant(&mut self) -> u64 {
        self.position(&Monomial::new()).map_or(0, |at| self.terms.remove(at).1)
    }

    /// `None` if the sum has too many terms, or a coefficient overflows.
    pub(super) fn plus(mut self, other: Self) -> Option<Self> {
        for (monomial, coefficient) in other.terms {
            match self.position(&monomial) {
                Some(at) => self.terms[at].1 = self.terms[at].1.checked_add(coefficient)?,
                None => self.terms.push((monomial, coefficient)),
            }
        }
        (self.terms.len() <= MAX_TERMS).then_some(self)
    }

    /// Whether this is at most `other`, whatever the variables are.
    pub(super) fn is_at_most(&self, other: &Self) -> bool {
        let in_other = |monomial| other.position(monomial).map_or(0, |at| other.terms[at].1);
        self.terms.iter().all(|(monomial, coefficient)| *coefficient <= in_other(monomial))
    }

    /// Computes the polynomial as an `i64`.
    pub(super) fn expand(&self, b: &mut IndexBuilder, bounds: &UpperBounds) -> Value {
        let zero = b.int(Type::i64(), 0);
        self.terms.iter().fold(zero, |sum, (monomial, coefficient)| {
            let coefficient = b.int(Type::i64(), *coefficient as i64);
            let term = monomial.iter().fold(coefficient, |term, &value| {
                let value = bounded_input(b, value, bounds);
                let is_wide = value.ty(b.ir()) == Type::i64();
                let value = if is_wide { value } else { b.zext(value, Type::i64()) };
                b.mul(value, term)
            });
            b.add(sum, term)
        })
    }

    fn of_value(ir: &Ir, value: Value, bounds: &UpperBounds, budget: &mut usize) -> Self {
        let expanded = value.op().filter(|_| *budget > 0).and_then(|op| {
            *budget -= 1;
            Self::of_op(ir, op, bounds, budget)
        });
        expanded.unwrap_or_else(|| Self { terms: vec![(smallvec![value], 1)] })
    }

    fn of_op(ir: &Ir, op: Op, bounds: &UpperBounds, budget: &mut usize) -> Option<Self> {
        if !bounds.never_wraps(ir, op) {
            return None;
        }
        if let Some(constant) = llvm::integer_constant(ir, op.result(ir, 0)) {
            return constant.as_u64().map(Self::constant);
        }
        let mut operand = |index| Self::of_value(ir, op.operand(ir, index), bounds, budget);
        match arithmetic(ir, op)? {
            Arithmetic::ResizeU if op.is(ir, &llvm::ZEXT) => Some(operand(0)),
            Arithmetic::Add => operand(0).plus(operand(1)),
            Arithmetic::Mul => operand(0).times(&operand(1)),
            Arithmetic::Shl => {
                operand(0).times(&Self::constant(1 << constant(ir, op.operand(ir, 1))?))
            }
            _ => None,
        }
    }

    fn position(&self, monomial: &Monomial) -> Option<usize> {
        let degree = |all: &Monomial, value| all.iter().filter(|&it| it == value).count();
        self.terms.iter().position(|(other, _)| {
            other.len() == monomial.len()
                && other.iter().all(|value| degree(other, value) == degree(monomial, value))
        })
    }

    fn times(&self, other: &Self) -> Option<Self> {
        let pairs = self.terms.iter().flat_map(|lhs| other.terms.iter().map(move |rhs| (lhs, rhs)));
        let products = pairs.map(|(lhs, rhs)| {
            Some((lhs.0.iter().chain(&rhs.0).copied().collect(), lhs.1.checked_mul(rhs.1)?))
        });
        Self { terms: Vec::new() }.plus(Self { terms: products.collect::<Option<_>>()? })
    }
}

/// A variable of a later index may be poison exactly when the first check fails, as `len - i` is.
/// Once frozen it could be anything and wrap the sum, so it is clamped to its upper bound.
fn bounded_input(b: &mut IndexBuilder, value: Value, bounds: &UpperBounds) -> Value {
    let input = b.input(value);
    if input == value {
        return value;
    }
    let bound = bounds.of(b.ir(), value);
    let bound = b.int_like(value, bound as i64);
    b.umin(input, bound)
}

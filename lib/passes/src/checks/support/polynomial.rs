//! Indices as polynomials in unsigned values, which can be compared term by term.

use super::index_builder::IndexBuilder;
use super::ops::{arithmetic, constant, has_overflow_flag};
use super::upper_bounds::UpperBounds;
use oxide_dialects::interfaces::Arithmetic;
use oxide_dialects::llvm;
use oxide_ir::{Ir, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

const MAX_TERMS: usize = 12;
/// How many ops one polynomial looks through.
const MAX_OPS: usize = 2 * MAX_TERMS;

/// A product of variables. It is empty in the constant term.
type Monomial = SmallVec<[Value; 2]>;

/// A sum of monomials, of which none has the coefficient 0. Arithmetic on it gives `None` if the
/// result has too many terms, or a coefficient overflows.
#[derive(Clone, Default)]
pub(crate) struct Polynomial {
    terms: Vec<(Monomial, i128)>,
}

/// Which ops a polynomial looks through. The result of any other is a variable.
#[derive(Clone, Copy)]
pub(crate) enum Reading<'a> {
    /// Those that these bounds keep from wrapping, so that the polynomial's exact value is the index.
    Exact(&'a UpperBounds),
    /// Also those with `nuw`. That is exact only where the value cannot be poison.
    ExactByFlags(&'a UpperBounds),
    /// All sums and products of `i64`s, so that it is the index modulo 2^64.
    Wrapping,
}

impl Polynomial {
    pub(crate) fn of(ir: &Ir, value: Value, reading: Reading) -> Self {
        Self::of_value(ir, value, reading, &mut { MAX_OPS })
    }

    pub(crate) fn constant(value: impl Into<i128>) -> Self {
        let term = Some((Monomial::new(), value.into())).filter(|term| term.1 != 0);
        Self { terms: term.into_iter().collect() }
    }

    /// The variables, with repeats.
    pub(crate) fn values(&self) -> impl Iterator<Item = Value> {
        self.terms.iter().flat_map(|term| term.0.iter().copied())
    }

    /// Whether it is one product of variables, with a positive coefficient.
    pub(crate) fn is_one_product(&self) -> bool {
        matches!(&self.terms[..], [(monomial, 1..)] if !monomial.is_empty())
    }

    /// Removes the constant term and returns it.
    pub(crate) fn take_constant(&mut self) -> i128 {
        self.position(&Monomial::new()).map_or(0, |at| self.terms.remove(at).1)
    }

    pub(crate) fn plus(mut self, other: Self) -> Option<Self> {
        for (monomial, coefficient) in other.terms {
            match self.position(&monomial) {
                Some(at) => self.terms[at].1 = self.terms[at].1.checked_add(coefficient)?,
                None => self.terms.push((monomial, coefficient)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        (self.terms.len() <= MAX_TERMS).then_some(self)
    }

    pub(crate) fn minus(self, other: &Self) -> Option<Self> {
        self.plus(other.times(&Self::constant(-1))?)
    }

    pub(crate) fn times(&self, other: &Self) -> Option<Self> {
        let pairs = self.terms.iter().flat_map(|lhs| other.terms.iter().map(move |rhs| (lhs, rhs)));
        let products = pairs.map(|(lhs, rhs)| {
            Some((lhs.0.iter().chain(&rhs.0).copied().collect(), lhs.1.checked_mul(rhs.1)?))
        });
        Self::default().plus(Self { terms: products.collect::<Option<_>>()? })
    }

    /// Whether this is at most `other`, whatever the variables are.
    pub(crate) fn is_at_most(&self, other: &Self) -> bool {
        let of = |it: &Self, monomial| it.position(monomial).map_or(0, |at| it.terms[at].1);
        self.terms.iter().chain(&other.terms).all(|term| of(self, &term.0) <= of(other, &term.0))
    }

    /// Computes the polynomial as an `i64`, from what `input` makes of each variable.
    pub(crate) fn expand(
        &self,
        b: &mut IndexBuilder,
        input: impl Fn(&mut IndexBuilder, Value) -> Value,
    ) -> Value {
        let zero = b.int(Type::i64(), 0);
        self.terms.iter().fold(zero, |sum, (monomial, coefficient)| {
            let coefficient = b.int(Type::i64(), *coefficient as i64);
            let term = monomial.iter().fold(coefficient, |term, &value| {
                let value = input(b, value);
                let is_wide = value.ty(b.ir()) == Type::i64();
                let value = if is_wide { value } else { b.zext(value, Type::i64()) };
                b.mul(value, term)
            });
            b.add(sum, term)
        })
    }

    fn of_value(ir: &Ir, value: Value, reading: Reading, budget: &mut usize) -> Self {
        let expanded = value.op().filter(|_| *budget > 0).and_then(|op| {
            *budget -= 1;
            Self::of_op(ir, op, reading, budget)
        });
        expanded.unwrap_or_else(|| Self { terms: vec![(smallvec![value], 1)] })
    }

    fn of_op(ir: &Ir, op: Op, reading: Reading, budget: &mut usize) -> Option<Self> {
        let (result, is_wrapping) = (op.result(ir, 0), matches!(reading, Reading::Wrapping));
        let is_looked_through = match reading {
            Reading::Exact(bounds) => bounds.never_wraps(ir, op),
            Reading::ExactByFlags(bounds) => {
                bounds.never_wraps(ir, op) || has_overflow_flag(ir, op, llvm::NUW)
            }
            Reading::Wrapping => result.ty(ir) == Type::i64(),
        };
        is_looked_through.then_some(())?;
        if let Some(number) = llvm::integer_constant(ir, result) {
            let signed = number.as_i64().filter(|_| is_wrapping).map(Self::constant);
            return signed.or_else(|| number.as_u64().map(Self::constant));
        }
        let mut operand = |index| Self::of_value(ir, op.operand(ir, index), reading, budget);
        match arithmetic(ir, op)? {
            Arithmetic::ResizeU if op.is(ir, &llvm::ZEXT) && !is_wrapping => Some(operand(0)),
            Arithmetic::Add => operand(0).plus(operand(1)),
            Arithmetic::Sub if is_wrapping => operand(0).minus(&operand(1)),
            Arithmetic::Mul => operand(0).times(&operand(1)),
            Arithmetic::Shl => {
                let shift = constant(ir, op.operand(ir, 1)).filter(|it| (0..64).contains(it))?;
                operand(0).times(&Self::constant(1u64 << shift))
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
}

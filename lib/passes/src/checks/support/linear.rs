//! Integers and addresses as linear expressions of other values, in wrapping arithmetic.

use super::ops::{arithmetic, constant, index_width};
use oxide_dialects::interfaces::Arithmetic;
use oxide_dialects::llvm::{self, Index, layout};
use oxide_ir::{Ir, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

/// How many ops one expression looks through.
const MAX_OPS: usize = 24;

/// Values with their coefficients.
type Terms = SmallVec<[(Value, i64); 2]>;

/// `constant + Σ coefficient * value`, modulo 2 to the `width`. No coefficient is 0.
#[derive(Clone)]
pub(crate) struct LinearExpr {
    pub constant: i64,
    pub terms: Terms,
    pub width: u32,
}

impl LinearExpr {
    /// `None` unless `value` is an integer of up to 64 bits or a generic pointer.
    pub(crate) fn of(ir: &Ir, value: Value) -> Option<Self> {
        let mut expr = Self::zero(index_width(value.ty(ir))?);
        expr.add_value(ir, value, 1, &mut { MAX_OPS });
        Some(expr)
    }

    /// `lhs - rhs`
    pub(crate) fn difference(ir: &Ir, lhs: Value, rhs: Value) -> Option<Self> {
        Some(Self::of(ir, lhs)?.minus(&Self::of(ir, rhs)?))
    }

    pub(crate) fn add_constant(&mut self, constant: i64) {
        self.constant = self.wrap(self.constant.wrapping_add(constant));
    }

    /// Removes the term of `value`, and returns its coefficient, which is 0 if there is none.
    pub(crate) fn remove(&mut self, value: Value) -> i64 {
        let position = self.terms.iter().position(|term| term.0 == value);
        position.map_or(0, |position| self.terms.remove(position).1)
    }

    /// `self + factor * other`
    #[must_use]
    pub(crate) fn plus(mut self, factor: i64, other: &Self) -> Self {
        self.add_constant(other.constant.wrapping_mul(factor));
        for &(value, coefficient) in &other.terms {
            self.add_term(value, coefficient.wrapping_mul(factor));
        }
        self
    }

    #[must_use]
    pub(crate) fn minus(&self, other: &Self) -> Self {
        self.clone().plus(-1, other)
    }

    #[must_use]
    pub(crate) fn times(&self, factor: i64) -> Self {
        Self::zero(self.width).plus(factor, self)
    }

    pub(crate) fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The positive `n` for which this is `n * other`.
    pub(crate) fn ratio_to(&self, other: &Self) -> Option<i64> {
        let leading = |expr: &Self| expr.terms.first().map_or(expr.constant, |term| term.1);
        let ratio = leading(self).checked_div(leading(other))?;
        (ratio > 0 && *self == other.times(ratio)).then_some(ratio)
    }

    /// A guess at the sign, from the coefficients. It may steer a pass, but proves nothing.
    pub(crate) fn looks_negative(&self) -> bool {
        self.as_constant().map_or_else(|| self.terms.iter().all(|term| term.1 < 0), |step| step < 0)
    }

    fn zero(width: u32) -> Self {
        Self { constant: 0, terms: SmallVec::new(), width }
    }

    fn wrap(&self, number: i64) -> i64 {
        number << (64 - self.width) >> (64 - self.width)
    }

    fn add_term(&mut self, value: Value, coefficient: i64) {
        let sum = self.remove(value).wrapping_add(coefficient);
        let coefficient = self.wrap(sum);
        self.terms.extend((coefficient != 0).then_some((value, coefficient)));
    }

    fn add_value(&mut self, ir: &Ir, value: Value, factor: i64, budget: &mut usize) {
        if let Some(constant) = constant(ir, value) {
            return self.add_constant(constant.wrapping_mul(factor));
        }
        let op = value.op().filter(|_| *budget > 0);
        let Some((constant, terms)) = op.and_then(|op| decompose(ir, op)) else {
            return self.add_term(value, factor);
        };
        *budget -= 1;
        self.add_constant(constant.wrapping_mul(factor));
        for (operand, coefficient) in terms {
            self.add_value(ir, operand, coefficient.wrapping_mul(factor), budget);
        }
    }
}

impl PartialEq for LinearExpr {
    fn eq(&self, other: &Self) -> bool {
        self.width == other.width && self.minus(other).as_constant() == Some(0)
    }
}

/// The result of `op` as a constant plus multiples of its operands.
fn decompose(ir: &Ir, op: Op) -> Option<(i64, Terms)> {
    if op.is(ir, &llvm::GETELEMENTPTR) {
        return decompose_address(ir, op);
    }
    let operand = |index| op.operand(ir, index);
    let scaled = |constant, coefficient| Some((constant, smallvec![(operand(0), coefficient)]));
    if op.is(ir, &llvm::PTRTOINT) {
        let keeps_width = index_width(operand(0).ty(ir)) == index_width(op.result_type(ir, 0));
        return scaled(0, 1).filter(|_| keeps_width);
    }
    match arithmetic(ir, op)? {
        Arithmetic::Add => Some((0, smallvec![(operand(0), 1), (operand(1), 1)])),
        Arithmetic::Sub => Some((0, smallvec![(operand(0), 1), (operand(1), -1)])),
        Arithmetic::Mul => scaled(0, constant(ir, operand(1))?),
        Arithmetic::Shl => scaled(0, 1i64.checked_shl(constant(ir, operand(1))?.try_into().ok()?)?),
        Arithmetic::Xor if constant(ir, operand(1)) == Some(-1) => scaled(-1, -1),
        _ => None,
    }
}

fn decompose_address(ir: &Ir, gep: Op) -> Option<(i64, Terms)> {
    let (mut offset, mut terms): (i64, Terms) = (0, smallvec![(gep.operand(ir, 0), 1)]);
    let mut ty = Type::array(0, llvm::element_type(ir, gep)?);
    for index in llvm::indices(ir, gep) {
        let (bytes, member) = match index {
            Index::Constant(index) => layout::member_at(ty, index.into())?,
            Index::Value(index) if index.ty(ir) == Type::i64() => {
                let (size, member) = layout::member_at(ty, 1)?;
                terms.push((index, size));
                (0, member)
            }
            Index::Value(_) => return None,
        };
        (offset, ty) = (offset.wrapping_add(bytes), member);
    }
    Some((offset, terms))
}

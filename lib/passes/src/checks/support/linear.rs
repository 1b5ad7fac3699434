//! Integers and addresses as sums of multiples of other values, in wrapping arithmetic.

use oxide_dialects::llvm::{self, Index, layout};
use oxide_ir::{Ir, Op, Type, Value};
use smallvec::SmallVec;

/// How many ops are looked through for one value.
const MOST_STEPS: usize = 24;

/// The bits in an integer of up to 64, or in a generic pointer.
pub(crate) fn width(ty: Type) -> Option<u32> {
    if ty == Type::ptr() {
        Some(64)
    } else {
        ty.int_width().filter(|width| (1..=64).contains(width))
    }
}

/// A constant's value, sign-extended.
pub(crate) fn constant(ir: &Ir, value: Value) -> Option<i64> {
    llvm::integer_constant(ir, value)?.as_i64()
}

/// `constant + Σ factor * value`, modulo 2 to the `width`. No factor is 0.
#[derive(Clone)]
pub(crate) struct Linear {
    pub constant: i64,
    pub terms: SmallVec<[(Value, i64); 2]>,
    pub width: u32,
}

impl Linear {
    pub(crate) fn of(ir: &Ir, value: Value) -> Option<Self> {
        let mut sum = Self { constant: 0, terms: SmallVec::new(), width: width(value.ty(ir))? };
        sum.add_value(ir, value, 1, &mut { MOST_STEPS });
        Some(sum)
    }

    fn add_value(&mut self, ir: &Ir, value: Value, factor: i64, steps: &mut usize) {
        if let Some(constant) = constant(ir, value) {
            return self.add_constant(constant.wrapping_mul(factor));
        }
        let Some((constant, parts)) =
            value.op().filter(|_| *steps > 0).and_then(|op| parts(ir, op))
        else {
            return self.add_term(value, factor);
        };
        *steps -= 1;
        self.add_constant(constant.wrapping_mul(factor));
        for (part, own) in parts {
            self.add_value(ir, part, own.wrapping_mul(factor), steps);
        }
    }

    fn wrap(&self, number: i64) -> i64 {
        number << (64 - self.width) >> (64 - self.width)
    }

    pub(crate) fn add_constant(&mut self, constant: i64) {
        self.constant = self.wrap(self.constant.wrapping_add(constant));
    }

    pub(crate) fn add_term(&mut self, value: Value, factor: i64) {
        let sum = self.take(value).wrapping_add(factor);
        let factor = self.wrap(sum);
        self.terms.extend((factor != 0).then_some((value, factor)));
    }

    /// Removes the term of `value`, and gives its factor.
    pub(crate) fn take(&mut self, value: Value) -> i64 {
        let position = self.terms.iter().position(|term| term.0 == value);
        position.map_or(0, |position| self.terms.remove(position).1)
    }

    /// `self + factor * other`
    #[must_use]
    pub(crate) fn plus(mut self, factor: i64, other: &Self) -> Self {
        self.add_constant(other.constant.wrapping_mul(factor));
        other.terms.iter().for_each(|&(value, own)| self.add_term(value, own.wrapping_mul(factor)));
        self
    }

    #[must_use]
    pub(crate) fn times(&self, factor: i64) -> Self {
        Self { constant: 0, terms: SmallVec::new(), width: self.width }.plus(factor, self)
    }

    pub(crate) fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The positive `n` for which this is `n * other`.
    pub(crate) fn ratio_to(&self, other: &Self) -> Option<i64> {
        let leading = |sum: &Self| sum.terms.first().map_or(sum.constant, |term| term.1);
        let ratio = leading(self).checked_div(leading(other))?;
        (ratio > 0 && *self == other.times(ratio)).then_some(ratio)
    }

    /// Whether it reads as a step down. Nothing that is sound rests on this.
    pub(crate) fn looks_negative(&self) -> bool {
        self.as_constant().map_or_else(|| self.terms.iter().all(|term| term.1 < 0), |step| step < 0)
    }
}

impl PartialEq for Linear {
    fn eq(&self, other: &Self) -> bool {
        self.width == other.width && self.clone().plus(-1, other).as_constant() == Some(0)
    }
}

type Parts = (i64, SmallVec<[(Value, i64); 2]>);

/// The op's result as a constant and multiples of its operands.
fn parts(ir: &Ir, op: Op) -> Option<Parts> {
    let operand = |index| op.operand(ir, index);
    let scaled = |constant, factor| Some((constant, SmallVec::from_slice(&[(operand(0), factor)])));
    let pair = |factor| Some((0, [(operand(0), 1), (operand(1), factor)].into()));
    match op.name(ir) {
        "llvm.add" => pair(1),
        "llvm.or" if op.attr(ir, "isDisjoint").is_some() => pair(1),
        "llvm.sub" => pair(-1),
        "llvm.mul" => scaled(0, constant(ir, operand(1))?),
        "llvm.shl" => scaled(0, 1i64.checked_shl(constant(ir, operand(1))?.try_into().ok()?)?),
        "llvm.xor" if constant(ir, operand(1)) == Some(-1) => scaled(-1, -1),
        "llvm.ptrtoint" if width(operand(0).ty(ir)) == width(op.result_type(ir, 0)) => scaled(0, 1),
        "llvm.getelementptr" => {
            let (mut offset, mut parts) = scaled(0i64, 1)?;
            let mut ty = Type::array(0, llvm::element_type(ir, op)?);
            for index in llvm::indices(ir, op) {
                let (bytes, member) = match index {
                    Index::Constant(index) => layout::member_at(ty, index.into())?,
                    Index::Value(index) => {
                        let (size, member) = layout::member_at(ty, 1)?;
                        parts.push((Some(index).filter(|i| i.ty(ir) == Type::i64())?, size));
                        (0, member)
                    }
                };
                (offset, ty) = (offset.wrapping_add(bytes), member);
            }
            Some((offset, parts))
        }
        _ => None,
    }
}

//! Integers that are known never to wrap, as polynomials that can be compared term by term.

use crate::checks::support::greatest::Greatest;
use crate::checks::support::linear;
use oxide_ir::{Ir, Op, Value};
use smallvec::{SmallVec, smallvec};

const MOST_TERMS: usize = 12;

/// The unsigned values that are multiplied in one term.
pub(super) type Product = SmallVec<[Value; 2]>;

/// A sum of products with positive factors, in exact arithmetic.
#[derive(Clone)]
pub(super) struct Polynomial(pub Vec<(Product, u64)>);

impl Polynomial {
    pub(super) fn of(ir: &Ir, value: Value, greatest: &mut Greatest) -> Self {
        Self::within(ir, value, greatest, &mut { 2 * MOST_TERMS })
    }

    fn within(ir: &Ir, value: Value, greatest: &mut Greatest, steps: &mut usize) -> Self {
        let expanded = value.op().filter(|_| *steps > 0).and_then(|op| {
            *steps -= 1;
            Self::of_op(ir, op, greatest, steps)
        });
        expanded.unwrap_or_else(|| Self(vec![(smallvec![value], 1)]))
    }

    fn of_op(ir: &Ir, op: Op, greatest: &mut Greatest, steps: &mut usize) -> Option<Self> {
        let width = op.result_type(ir, 0).int_width().filter(|&width| width <= 64)?;
        let bound = greatest.if_unwrapped(ir, op).filter(|&bound| bound < 1 << width)?;
        let constant = |factor| Self(vec![(Product::new(), factor)]);
        let mut operand = |index| Self::within(ir, op.operand(ir, index), greatest, steps);
        match op.name(ir) {
            "llvm.mlir.constant" => Some(constant(bound as u64)),
            "llvm.zext" => Some(operand(0)),
            "llvm.add" => operand(0).plus(operand(1).0),
            "llvm.or" if op.attr(ir, "isDisjoint").is_some() => operand(0).plus(operand(1).0),
            "llvm.mul" => operand(0).times(&operand(1)),
            "llvm.shl" => {
                operand(0).times(&constant(1 << linear::constant(ir, op.operand(ir, 1))?))
            }
            _ => None,
        }
    }

    fn position(&self, product: &Product) -> Option<usize> {
        let count = |all: &Product, value| all.iter().filter(|&own| own == value).count();
        self.0.iter().position(|(own, _)| {
            own.len() == product.len() && own.iter().all(|v| count(own, v) == count(product, v))
        })
    }

    pub(super) fn plus(mut self, terms: Vec<(Product, u64)>) -> Option<Self> {
        for (product, factor) in terms {
            match self.position(&product) {
                Some(at) => self.0[at].1 = self.0[at].1.checked_add(factor)?,
                None => self.0.push((product, factor)),
            }
        }
        (self.0.len() <= MOST_TERMS).then_some(self)
    }

    fn times(&self, other: &Self) -> Option<Self> {
        let pairs = self.0.iter().flat_map(|lhs| other.0.iter().map(move |rhs| (lhs, rhs)));
        let terms = pairs.map(|(lhs, rhs)| {
            Some((lhs.0.iter().chain(&rhs.0).copied().collect(), lhs.1.checked_mul(rhs.1)?))
        });
        Self(Vec::new()).plus(terms.collect::<Option<_>>()?)
    }

    /// Whether this is never more than `other`.
    pub(super) fn is_at_most(&self, other: &Self) -> bool {
        let factor_in_other = |product| other.position(product).map_or(0, |at| other.0[at].1);
        self.0.iter().all(|(product, factor)| *factor <= factor_in_other(product))
    }
}

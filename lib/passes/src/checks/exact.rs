//! What is known before a kernel runs: the greatest value of an integer, and integers that never
//! wrap as polynomials.

use super::{has_flag, linear};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Ir, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

const DEEPEST: usize = 12;
const MOST_TERMS: usize = 12;

/// Upper bounds on unsigned integers of up to 64 bits.
#[derive(Default)]
pub(super) struct Greatest(FxHashMap<Value, u128>);

impl Greatest {
    pub(super) fn of(&mut self, ir: &Ir, value: Value) -> u128 {
        self.within(ir, value, DEEPEST)
    }

    fn within(&mut self, ir: &Ir, value: Value, depth: usize) -> u128 {
        let Some(all) = all_ones(value.ty(ir)) else { return u64::MAX.into() };
        if let Some(&known) = self.0.get(&value) {
            return known;
        }
        let Some(depth) = depth.checked_sub(1) else { return all };
        self.0.insert(value, all);
        let bound = match value.op() {
            Some(op) => self.unwrapped(ir, op, depth),
            None => self.of_argument(ir, value, depth),
        };
        let bound = bound.map_or(all, |bound| bound.min(all));
        self.0.insert(value, bound);
        bound
    }

    fn unwrapped(&mut self, ir: &Ir, op: Op, depth: usize) -> Option<u128> {
        unwrapped(ir, op, |index| self.within(ir, op.operand(ir, index), depth))
    }

    /// The greatest input, leaving out those that only shrink the argument itself.
    fn of_argument(&mut self, ir: &Ir, value: Value, depth: usize) -> Option<u128> {
        let block =
            value.argument_of().filter(|block| (1..=4).contains(&block.num_incoming(ir)))?;
        block.incoming(ir).into_iter().try_fold(0, |greatest, (branch, side)| {
            let input = *branch.edges(ir).get(side)?.operands.get(value.index(ir))?;
            let shrinks = shrinks(ir, value, input);
            Some(if shrinks { greatest } else { greatest.max(self.within(ir, input, depth)) })
        })
    }
}

/// Whether `next` is `value` divided by something.
pub(super) fn shrinks(ir: &Ir, value: Value, next: Value) -> bool {
    let is_division = |op: &Op| op.is(ir, &llvm::LSHR) || op.is(ir, &llvm::UDIV);
    next.op().filter(is_division).is_some_and(|op| op.operand(ir, 0) == value)
}

/// The greatest integer of a type of up to 64 bits.
pub(super) fn all_ones(ty: Type) -> Option<u128> {
    ty.int_width().filter(|&width| width <= 64).map(|width| (1 << width) - 1)
}

/// A bound on the op's result if it had all the bits that it needs, from bounds on its operands.
pub(super) fn unwrapped(ir: &Ir, op: Op, mut operand: impl FnMut(usize) -> u128) -> Option<u128> {
    if let Some(constant) = llvm::integer_constant(ir, op.result(ir, 0)) {
        return constant.as_u64().map(u128::from);
    }
    let shift = || linear::constant(ir, op.operand(ir, 1)).filter(|shift| (0..64).contains(shift));
    if let Some(register) = op.name(ir).strip_prefix("nvvm.read.ptx.sreg.") {
        return register_limit(register, op.attr(ir, "range"));
    }
    Some(match op.name(ir) {
        "llvm.zext" => operand(0),
        "llvm.trunc" if op.operand(ir, 0).ty(ir).int_width() <= Some(64) => operand(0),
        "llvm.add" | "llvm.or" | "llvm.xor" => operand(0) + operand(1),
        "llvm.mul" => operand(0) * operand(1),
        "llvm.shl" => operand(0) << shift()?,
        "llvm.lshr" => operand(0) >> shift().unwrap_or(0),
        "llvm.udiv" | "llvm.intr.usub.sat" => operand(0),
        "llvm.sub" if has_flag(ir, op, llvm::NUW) => operand(0),
        "llvm.intr.umax" => operand(0).max(operand(1)),
        "llvm.and" | "llvm.urem" | "llvm.intr.umin" => operand(0).min(operand(1)),
        "llvm.select" => operand(1).max(operand(2)),
        _ => return None,
    })
}

/// The most that a special register holds, on any GPU and within its `range`.
fn register_limit(name: &str, range: Option<Attr>) -> Option<u128> {
    let hardware = match name {
        "laneid" => 31,
        "tid.x" | "tid.y" | "tid.z" | "ntid.x" | "ntid.y" | "ntid.z" => 1024,
        "ctaid.y" | "ctaid.z" | "nctaid.y" | "nctaid.z" => 65_535,
        "ctaid.x" | "nctaid.x" => i32::MAX as u128,
        _ => return None,
    };
    let own = range.and_then(llvm::constant_range).filter(|(_, low, end)| low < end);
    let own = own.and_then(|(_, low, end)| u128::try_from(low).and(u128::try_from(end)).ok());
    Some(own.map_or(hardware, |end| hardware.min(end - 1)))
}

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
        let bound = greatest.unwrapped(ir, op, DEEPEST).filter(|&bound| bound < 1 << width)?;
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

//! Addresses that move by a step known only at run time, as pointers of their own.
//!
//! From a 32-bit step, one wide multiply-add gives each next address. Left to itself, LLVM keeps a
//! 64-bit base for each copy of an unrolled body, and adds to each.

use crate::checks::has_flag;
use crate::checks::support::conditions::Relation;
use crate::checks::support::induction::Control;
use crate::checks::support::linear::{self, Linear};
use crate::checks::support::math::Math;
use crate::checks::support::natural_loop::NaturalLoop;
use oxide_dialects::llvm::{self, Index, build};
use oxide_ir::{Ir, Op, Type, Value};

/// The most pointers that one loop gets, since each holds two registers.
const MOST_POINTERS: usize = 6;
const DEEPEST: usize = 6;

/// A pointer that starts at `first`, and moves by `step * scale` bytes on each trip.
pub(super) struct Pointer {
    pub first: Value,
    /// An `i64`, which the loop needs to be below 2^32.
    pub step: Value,
    pub scale: i64,
    /// Each access, the position of its address, and that address's bytes from the pointer.
    pub accesses: Vec<(Op, usize, i64)>,
    sum: Linear,
}

/// Finds the pointers of a loop, and builds their parts at `ahead`.
pub(super) fn strided(
    ahead: &mut Math,
    own: NaturalLoop,
    control: &Control,
    ops: &[Op],
) -> Vec<Pointer> {
    let mut pointers: Vec<Pointer> = Vec::new();
    for &op in ops {
        let position = match op.name(ahead.ir()) {
            "llvm.load" => 0,
            "llvm.store" => 1,
            _ => continue,
        };
        let Some(mut sum) = Linear::of(ahead.ir(), op.operand(ahead.ir(), position)) else {
            continue;
        };
        let access = (op, position, std::mem::take(&mut sum.constant));
        if let Some(pointer) = pointers.iter_mut().find(|pointer| pointer.sum == sum) {
            pointer.accesses.push(access);
        } else if pointers.len() < MOST_POINTERS {
            let pointer = Affine { math: ahead, own, control }.pointer(sum);
            pointers.extend(pointer.map(|pointer| Pointer { accesses: vec![access], ..pointer }));
        }
    }
    pointers
}

/// A value on the first trip, and what each trip adds to it: `step * scale`. Both are `i64`s.
#[derive(Clone, Copy)]
struct Progression {
    first: Value,
    step: Value,
    scale: i64,
}

/// How narrow values are widened.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extension {
    Zeros,
    Sign,
}

struct Affine<'m, 'a> {
    math: &'m mut Math<'a>,
    own: NaturalLoop<'m>,
    control: &'m Control,
}

impl Affine<'_, '_> {
    fn pointer(&mut self, sum: Linear) -> Option<Pointer> {
        let ir = self.math.ir();
        let mut offset = sum.clone();
        let root = sum.terms.iter().map(|term| term.0).find(|value| value.ty(ir).is_pointer())?;
        let has_one_root =
            offset.take(root) == 1 && !offset.terms.iter().any(|t| t.0.ty(ir).is_pointer());
        let (base, own_step) = match self.own.defines(ir, root) {
            true => {
                self.own.counter(ir, root).map(|counter| (counter.start, Some(counter.step)))?
            }
            false => (root, None),
        };
        let mut bytes = self.sum(Some(&offset).filter(|_| has_one_root)?, DEEPEST)?;
        if let Some(own_step) = own_step {
            let moves = self.moving_by(&own_step)?;
            bytes = self.add(bytes, moves);
        }
        if linear::constant(self.math.ir(), bytes.step).is_some() || bytes.scale <= 0 {
            return None;
        }
        let first =
            build::gep(&mut self.math.builder, base, Type::i8(), &[Index::Value(bytes.first)], 0);
        Some(Pointer { first, step: bytes.step, scale: bytes.scale, accesses: Vec::new(), sum })
    }

    fn fixed(&mut self, first: Value) -> Progression {
        Progression { first, step: self.math.like(first, 0), scale: 0 }
    }

    /// From 0, by a counter's step.
    fn moving_by(&mut self, step: &Linear) -> Option<Progression> {
        let factors = step.terms.iter().map(|term| term.1).chain([step.constant]);
        let scale = factors.fold(0, common_divisor) * if step.looks_negative() { -1 } else { 1 };
        let mut unit = step.clone();
        unit.constant = unit.constant.checked_div(scale)?;
        for term in &mut unit.terms {
            term.1 = term.1.checked_div(scale)?;
        }
        let step = self.math.sum(&unit);
        Some(Progression { first: self.math.int(Type::i64(), 0), step, scale })
    }

    fn add(&mut self, lhs: Progression, rhs: Progression) -> Progression {
        let (math, scale) = (&mut *self.math, common_divisor(lhs.scale, rhs.scale));
        let [lhs_step, rhs_step] = [lhs, rhs].map(|side| {
            let factor = math.like(side.step, side.scale.checked_div(scale).unwrap_or(0));
            math.mul(side.step, factor)
        });
        let sum = Progression {
            first: math.add(lhs.first, rhs.first),
            step: math.add(lhs_step, rhs_step),
            scale,
        };
        match (lhs.scale, rhs.scale) {
            (0, _) => Progression { first: sum.first, ..rhs },
            (_, 0) => Progression { first: sum.first, ..lhs },
            _ => sum,
        }
    }

    fn times(&mut self, own: Progression, factor: i64) -> Option<Progression> {
        let constant = self.math.like(own.first, factor);
        let scale = own.scale.checked_mul(factor).filter(|scale| scale.unsigned_abs() < 1 << 31)?;
        Some(Progression { first: self.math.mul(own.first, constant), step: own.step, scale })
    }

    fn sum(&mut self, sum: &Linear, depth: usize) -> Option<Progression> {
        let constant = self.math.int(Type::i64(), sum.constant);
        let constant = self.fixed(constant);
        sum.terms.iter().try_fold(constant, |total, &(value, factor)| {
            let term = self.value(value, None, depth)?;
            let term = self.times(term, factor)?;
            Some(self.add(term, total))
        })
    }

    fn widen(&mut self, value: Value, extension: Option<Extension>) -> Value {
        match extension {
            None => value,
            Some(Extension::Zeros) => self.math.cast(&llvm::ZEXT, value, Type::i64()),
            Some(Extension::Sign) => self.math.cast(&llvm::SEXT, value, Type::i64()),
        }
    }

    /// `value`, which is an `i64` unless it is extended. Narrow arithmetic must be known not to wrap.
    fn value(
        &mut self,
        value: Value,
        extension: Option<Extension>,
        depth: usize,
    ) -> Option<Progression> {
        let ir = self.math.ir();
        value.ty(ir).int_width()?;
        if !self.own.defines(ir, value) || linear::constant(ir, value).is_some() {
            let value = self.math.settled(value);
            let value = self.widen(value, extension);
            return Some(self.fixed(value));
        }
        let Some(op) = value.op() else { return self.counter(value, extension, depth) };
        let (name, operands, depth) = (op.name(ir), op.operands(ir), depth.checked_sub(1)?);
        let factor = operands.get(1).and_then(|&rhs| linear::constant(ir, rhs));
        let factor = factor.filter(|&factor| factor >= 0 || extension != Some(Extension::Zeros));
        let is_exact = extension.is_none_or(|extension| never_wraps(ir, op, extension));
        let mut operand = |index: usize| self.value(operands[index], extension, depth);
        match (name, factor) {
            ("llvm.zext", _) if extension.is_none() => {
                self.value(operands[0], Some(Extension::Zeros), depth).or_else(|| {
                    op.attr(self.math.ir(), "nonNeg")?;
                    self.value(operands[0], Some(Extension::Sign), depth)
                })
            }
            ("llvm.sext", _) if extension.is_none() => {
                self.value(operands[0], Some(Extension::Sign), depth)
            }
            _ if !is_exact => None,
            ("llvm.add", _) => {
                let (lhs, rhs) = (operand(0)?, operand(1)?);
                Some(self.add(lhs, rhs))
            }
            ("llvm.mul", Some(factor)) => operand(0).and_then(|lhs| self.times(lhs, factor)),
            ("llvm.shl", Some(shift @ 0..31)) => {
                operand(0).and_then(|lhs| self.times(lhs, 1 << shift))
            }
            ("llvm.mul", None) => {
                let (lhs, rhs) = (operand(0)?, operand(1)?);
                let (moving, fixed) = if rhs.scale == 0 { (lhs, rhs) } else { (rhs, lhs) };
                (fixed.scale == 0).then(|| Progression {
                    first: self.math.mul(moving.first, fixed.first),
                    step: self.math.mul(moving.step, fixed.first),
                    scale: moving.scale,
                })
            }
            _ => None,
        }
    }

    fn counter(
        &mut self,
        value: Value,
        extension: Option<Extension>,
        depth: usize,
    ) -> Option<Progression> {
        let (ir, control) = (self.math.ir(), self.control);
        let counter = self.own.counter(ir, value)?;
        let Some(extension) = extension else {
            let moves = self.moving_by(&counter.step)?;
            return Some(Progression { first: self.math.settled(counter.start), ..moves });
        };
        // A narrow counter must be one addition that does not wrap, or be held below its limit.
        let next = self.own.back.edge(ir).operands[value.index(ir)]
            .op()
            .filter(|op| op.is(ir, &llvm::ADD))?;
        let step = next.operands(ir).into_iter().find(|&step| step != value)?;
        let is_held = control.counter.value == value
            && (control.relation, control.goes_down, control.sign) == (Relation::Less, false, 1)
            && control.signed == (extension == Extension::Sign)
            && counter.step.as_constant() == Some(1)
            && control.offset.as_constant() == Some(0);
        if !next.operands(ir).contains(&value) || !(is_held || never_wraps(ir, next, extension)) {
            return None;
        }
        let step =
            self.value(step, Some(extension), depth.min(1)).filter(|step| step.scale == 0)?.first;
        let first = self.math.settled(counter.start);
        Some(Progression { first: self.widen(first, Some(extension)), step, scale: 1 })
    }
}

fn never_wraps(ir: &Ir, op: Op, extension: Extension) -> bool {
    has_flag(ir, op, if extension == Extension::Sign { llvm::NSW } else { llvm::NUW })
}

/// The greatest common divisor, or 1 where that is too large to be an element's size.
fn common_divisor(a: i64, b: i64) -> i64 {
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    if a < 1 << 31 { a as i64 } else { 1 }
}

//! Strength reduction of addresses that move by a step known only at run time.
//!
//! ```text
//! ^loop(%i):                       ^loop(%i, %p):
//!   load %a[%i * %width]     =>      load %p
//!                                    %next = getelementptr %p[zext(%width : i32) * 4]
//! ```
//!
//! Left to itself, LLVM keeps a 64-bit base for each copy of an unrolled body, and adds to each.
//! Without this, the hot loop of bench/kernels/saxpy.rs has two thirds more instructions.
//!
//! An address is rewritten if it is an affine function of the iteration. Arithmetic in fewer than 64
//! bits counts only if its flags or the exit test show that it does not wrap.

use crate::checks::support::conditions::Relation;
use crate::checks::support::index_builder::IndexBuilder;
use crate::checks::support::induction::ExitTest;
use crate::checks::support::linear::LinearExpr;
use crate::checks::support::natural_loop::NaturalLoop;
use crate::checks::support::ops::{arithmetic, constant, defined_by, has_overflow_flag};
use oxide_dialects::interfaces::Arithmetic;
use oxide_dialects::llvm::{self, Index, build};
use oxide_ir::{Ir, Op, Type, Value};

/// The most pointers that one loop gets, since each holds two registers.
const MAX_POINTERS: usize = 6;
/// How many ops deep an index is analysed.
const MAX_DEPTH: usize = 6;
/// A larger factor is not taken for the size of an element.
const MAX_SCALE: u64 = i32::MAX as u64;

/// A pointer that starts at `first`, and moves by `step * scale` bytes in each iteration.
pub(super) struct StridedPointer {
    pub first: Value,
    /// An `i64`, which the unrolled loop needs to be below 2^32.
    pub step: Value,
    pub scale: i64,
    pub accesses: Vec<Access>,
    /// The address that it stands for.
    address: LinearExpr,
}

/// A load or store at a constant `offset` from a [`StridedPointer`].
pub(super) struct Access {
    pub op: Op,
    /// Which operand the address is.
    pub address_position: usize,
    pub offset: i64,
}

/// Finds the strided pointers of a loop. `b` builds their starts and steps in the preheader.
pub(super) fn find(
    b: &mut IndexBuilder,
    loop_: NaturalLoop,
    exit: &ExitTest,
    ops: &[Op],
) -> Vec<StridedPointer> {
    let mut pointers: Vec<StridedPointer> = Vec::new();
    for &op in ops {
        let Some((access, address, base)) = decompose_access(b.ir(), op) else { continue };
        if let Some(pointer) = pointers.iter_mut().find(|pointer| pointer.address == address) {
            pointer.accesses.push(access);
        } else if pointers.len() < MAX_POINTERS {
            let pointer = RecurrenceBuilder { b, loop_, exit }.pointer(address, base);
            pointers.extend(pointer.map(|it| StridedPointer { accesses: vec![access], ..it }));
        }
    }
    pointers
}

/// A load or store, its address without the constant offset, and the only pointer in that address.
fn decompose_access(ir: &Ir, op: Op) -> Option<(Access, LinearExpr, Value)> {
    let address_position = [&llvm::LOAD, &llvm::STORE].iter().position(|def| op.is(ir, def))?;
    let pointer = op.operand(ir, address_position);
    let mut address = LinearExpr::of(ir, pointer)?;
    let mut pointer_terms = address.terms.iter().filter(|term| term.0.ty(ir).is_pointer());
    let (Some(&(base, 1)), None) = (pointer_terms.next(), pointer_terms.next()) else {
        return None;
    };
    // In `p + (q - p)` the base cancels out, but the access must still derive from `p` and not `q`.
    let base_of = |&it: &Value| Some(defined_by(ir, it, &llvm::GETELEMENTPTR)?.operand(ir, 0));
    std::iter::successors(Some(pointer), base_of).take(MAX_DEPTH).find(|&it| it == base)?;
    let offset = std::mem::take(&mut address.constant);
    Some((Access { op, address_position, offset }, address, base))
}

/// An `i64` that is `first` in the first iteration, and grows by `step * scale` in each.
#[derive(Clone, Copy)]
struct Recurrence {
    first: Value,
    step: Value,
    /// 0 for a loop-invariant value.
    scale: i64,
}

/// How a value of fewer than 64 bits is widened to become part of an address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extension {
    Zero,
    Sign,
}

/// Builds the recurrences of a loop's values in its preheader.
struct RecurrenceBuilder<'b, 'a> {
    b: &'b mut IndexBuilder<'a>,
    loop_: NaturalLoop<'b>,
    exit: &'b ExitTest,
}

impl RecurrenceBuilder<'_, '_> {
    /// `None` unless `address` moves by a step that LLVM would not find.
    fn pointer(&mut self, address: LinearExpr, base: Value) -> Option<StridedPointer> {
        let ir = self.b.ir();
        let (first_base, base_step) = match self.loop_.defines(ir, base) {
            true => self.loop_.induction_var(ir, base).map(|iv| (iv.start, Some(iv.step)))?,
            false => (base, None),
        };
        let mut offset = address.clone();
        offset.remove(base);
        let mut bytes = self.of_expr(&offset)?;
        if let Some(step) = base_step {
            let moved = self.of_step(&step)?;
            bytes = self.add(bytes, moved);
        }
        // LLVM finds a constant step itself, unless it must trust flags that it drops while it unrolls.
        let ir = self.b.ir();
        let is_signed = offset.terms.iter().any(|term| {
            defined_by(ir, term.0, &llvm::SEXT).is_some() && self.loop_.defines(ir, term.0)
        });
        if constant(ir, bytes.step).is_some() && !is_signed || bytes.scale <= 0 {
            return None;
        }
        let first =
            build::gep(&mut self.b.inner, first_base, Type::i8(), &[Index::Value(bytes.first)], 0);
        Some(StridedPointer {
            first,
            step: bytes.step,
            scale: bytes.scale,
            accesses: Vec::new(),
            address,
        })
    }

    fn invariant(&mut self, first: Value) -> Recurrence {
        Recurrence { first, step: self.b.int_like(first, 0), scale: 0 }
    }

    /// The recurrence that starts at 0 and grows by `step`.
    fn of_step(&mut self, step: &LinearExpr) -> Option<Recurrence> {
        let coefficients = step.terms.iter().map(|term| term.1).chain([step.constant]);
        let scale = coefficients.fold(0, common_scale) * if step.looks_negative() { -1 } else { 1 };
        let mut unit = step.clone();
        unit.constant = unit.constant.checked_div(scale)?;
        for term in &mut unit.terms {
            term.1 = term.1.checked_div(scale)?;
        }
        let step = self.b.expand(&unit);
        Some(Recurrence { first: self.b.int(Type::i64(), 0), step, scale })
    }

    fn add(&mut self, lhs: Recurrence, rhs: Recurrence) -> Recurrence {
        let b = &mut *self.b;
        let first = b.add(lhs.first, rhs.first);
        match (lhs.scale, rhs.scale) {
            (0, _) => return Recurrence { first, ..rhs },
            (_, 0) => return Recurrence { first, ..lhs },
            _ => {}
        }
        let scale = common_scale(lhs.scale, rhs.scale);
        let [lhs_step, rhs_step] = [lhs, rhs].map(|side| {
            let factor = b.int_like(side.step, side.scale / scale);
            b.mul(side.step, factor)
        });
        Recurrence { first, step: b.add(lhs_step, rhs_step), scale }
    }

    fn times(&mut self, value: Recurrence, factor: i64) -> Option<Recurrence> {
        let scale = value.scale.checked_mul(factor).filter(|it| it.unsigned_abs() <= MAX_SCALE)?;
        let factor = self.b.int_like(value.first, factor);
        Some(Recurrence { first: self.b.mul(value.first, factor), step: value.step, scale })
    }

    fn of_expr(&mut self, expr: &LinearExpr) -> Option<Recurrence> {
        let constant = self.b.int(Type::i64(), expr.constant);
        let constant = self.invariant(constant);
        expr.terms.iter().try_fold(constant, |sum, &(value, coefficient)| {
            let term = self.of_value(value, None, MAX_DEPTH)?;
            let term = self.times(term, coefficient)?;
            Some(self.add(term, sum))
        })
    }

    /// A value from outside the loop, or a constant, as an `i64`.
    fn input(&mut self, value: Value, extension: Option<Extension>) -> Value {
        let value = self.b.input(value);
        extension.map_or(value, |it| self.b.extend(value, Type::i64(), it == Extension::Sign))
    }

    /// The recurrence of `value` after its `extension`. Without one, `value` is an `i64`.
    fn of_value(
        &mut self,
        value: Value,
        extension: Option<Extension>,
        depth: usize,
    ) -> Option<Recurrence> {
        let ir = self.b.ir();
        value.ty(ir).int_width()?;
        if !self.loop_.defines(ir, value) || constant(ir, value).is_some() {
            let value = self.input(value, extension);
            return Some(self.invariant(value));
        }
        let Some(op) = value.op() else { return self.of_induction_var(value, extension, depth) };
        let (operands, depth) = (op.operands(ir), depth.checked_sub(1)?);
        let factor = operands.get(1).and_then(|&rhs| constant(ir, rhs));
        let factor = factor.filter(|&factor| factor >= 0 || extension != Some(Extension::Zero));
        let is_exact = extension.is_none_or(|extension| never_wraps(ir, op, extension));
        let (operation, is_zext) = (arithmetic(ir, op)?, op.is(ir, &llvm::ZEXT));
        let mut operand = |index: usize| self.of_value(operands[index], extension, depth);
        match (operation, factor) {
            _ if is_zext && extension.is_none() => {
                self.of_value(operands[0], Some(Extension::Zero), depth).or_else(|| {
                    op.attr(self.b.ir(), "nonNeg")?;
                    self.of_value(operands[0], Some(Extension::Sign), depth)
                })
            }
            (Arithmetic::ResizeS, _) if extension.is_none() => {
                self.of_value(operands[0], Some(Extension::Sign), depth)
            }
            _ if !is_exact => None,
            (Arithmetic::Add, _) => {
                let (lhs, rhs) = (operand(0)?, operand(1)?);
                Some(self.add(lhs, rhs))
            }
            (Arithmetic::Mul, Some(factor)) => operand(0).and_then(|lhs| self.times(lhs, factor)),
            (Arithmetic::Shl, Some(shift @ 0..31)) => {
                operand(0).and_then(|lhs| self.times(lhs, 1 << shift))
            }
            (Arithmetic::Mul, None) => {
                let (lhs, rhs) = (operand(0)?, operand(1)?);
                let (varying, invariant) = if rhs.scale == 0 { (lhs, rhs) } else { (rhs, lhs) };
                (invariant.scale == 0).then(|| Recurrence {
                    first: self.b.mul(varying.first, invariant.first),
                    step: self.b.mul(varying.step, invariant.first),
                    scale: varying.scale,
                })
            }
            _ => None,
        }
    }

    fn of_induction_var(
        &mut self,
        value: Value,
        extension: Option<Extension>,
        depth: usize,
    ) -> Option<Recurrence> {
        let (ir, exit) = (self.b.ir(), self.exit);
        let iv = self.loop_.induction_var(ir, value)?;
        let Some(extension) = extension else {
            let moved = self.of_step(&iv.step)?;
            return Some(Recurrence { first: self.b.input(iv.start), ..moved });
        };
        // A narrow variable must grow by one addition that does not wrap. `%i + 1` cannot if the loop
        // goes on only while `%i < %limit`.
        let increment = defined_by(ir, self.loop_.back_edge.operand_for(ir, value), &llvm::ADD)?;
        let addends = increment.operands(ir);
        let step = addends.iter().copied().find(|&step| step != value)?;
        let is_below_limit = exit.iv.value == value
            && (exit.relation, exit.is_decreasing, exit.sign) == (Relation::Lt, false, 1)
            && exit.signed == (extension == Extension::Sign)
            && iv.step.as_constant() == Some(1)
            && exit.offset.as_constant() == Some(0);
        if !addends.contains(&value) || !(is_below_limit || never_wraps(ir, increment, extension)) {
            return None;
        }
        let step = self.of_value(step, Some(extension), depth.min(1)).filter(|it| it.scale == 0)?;
        Some(Recurrence {
            first: self.input(iv.start, Some(extension)),
            step: step.first,
            scale: 1,
        })
    }
}

fn never_wraps(ir: &Ir, op: Op, extension: Extension) -> bool {
    has_overflow_flag(ir, op, if extension == Extension::Sign { llvm::NSW } else { llvm::NUW })
}

/// The greatest common divisor, or 1 if that is above [`MAX_SCALE`].
fn common_scale(a: i64, b: i64) -> i64 {
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    if a <= MAX_SCALE { a as i64 } else { 1 }
}

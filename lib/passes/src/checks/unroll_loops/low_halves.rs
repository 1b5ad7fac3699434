//! What an unrolled loop does in 32 bits: steps of pointers, and checks of indices that it loads.
//!
//! The loop is entered only if those steps and lengths fit, and the loop as it was serves otherwise.

use super::pointers::{self, Pointer};
use crate::checks::Check;
use crate::checks::support::conditions::ExtendedBelow;
use crate::checks::support::induction::Control;
use crate::checks::support::math::Math;
use crate::checks::support::natural_loop::NaturalLoop;
use oxide_dialects::llvm::{self, Index, build};
use oxide_ir::{Ir, Mapping, Op, Type, Value};

pub(super) struct LowHalves {
    /// Whether everything fits.
    pub test: Value,
    /// Each with the low half of its step.
    pointers: Vec<(Pointer, Value)>,
    /// Comparisons of an extended index with a length, each with the length's position and low half.
    comparisons: Vec<(Op, usize, Value)>,
}

impl LowHalves {
    pub(super) fn plan(ahead: &mut Math, own: NaturalLoop, control: &Control, ops: &[Op]) -> Self {
        let strided = pointers::strided(ahead, own, control, ops);
        let mut test = ahead.int(Type::i1(), 1);
        let mut low_half = |ahead: &mut Math, value: Value| {
            // The loop may never get to its own use of the value.
            let frozen = ahead.frozen(value);
            let (low, fits) = ahead.halves(frozen);
            test = ahead.and(test, fits);
            low
        };
        let mut pointers = Vec::new();
        for pointer in strided {
            let step = low_half(ahead, pointer.step);
            pointers.push((pointer, step));
        }
        let ir = ahead.ir();
        let checks = own.blocks().into_iter().filter_map(|block| Check::ending(ir, block));
        let narrowable = checks.flat_map(|check| check.passes.parts(ir)).filter_map(|literal| {
            let (op, below) = (literal.value.op()?, ExtendedBelow::of(ir, literal)?);
            (!below.is_signed && own.defines(ir, literal.value) && !own.defines(ir, below.len))
                .then(|| (op, usize::from(op.operand(ir, 1) == below.len), below.len))
        });
        let narrowable: Vec<_> = narrowable.collect();
        let narrow = |(op, position, len)| (op, position, low_half(ahead, len));
        let comparisons = narrowable.into_iter().map(narrow).collect();
        Self { test, pointers, comparisons }
    }

    pub(super) fn first_pointers(&self) -> impl Iterator<Item = Value> {
        self.pointers.iter().map(|(pointer, _)| pointer.first)
    }

    /// Edits the copies of the loop's `ops`. The first copy's header gets an argument for each
    /// pointer, and this gives their values after the last copy.
    pub(super) fn apply(
        &self,
        ir: &mut Ir,
        own: NaturalLoop,
        control: &Control,
        copies: &[Mapping],
    ) -> Option<Vec<Value>> {
        let main = copies.first()?.block(own.header);
        let mut current: Vec<Value> =
            self.pointers.iter().map(|_| main.add_argument(ir, Type::ptr())).collect();
        // A step that seems to change on each trip keeps LLVM from rewriting the pointers.
        let mut math = Math::before(ir, main.first(ir)?);
        let counter = math.integer(copies[0].value(control.counter.value));
        let counter = build::resize(&mut math.builder, counter, Type::i32(), false);
        let bytes = self.pointers.iter().map(|&(Pointer { scale, .. }, step)| {
            let step = math.opaque(step, counter);
            let (step, scale) =
                (math.cast(&llvm::ZEXT, step, Type::i64()), math.int(Type::i64(), scale));
            math.mul(step, scale)
        });
        let bytes: Vec<Value> = bytes.collect();

        for copy in copies {
            let copy_of = |ir: &Ir, op: Op| {
                let block = op.block(ir)?;
                let later = std::iter::successors(op.next(ir), |op| op.next(ir)).count();
                std::iter::successors(copy.block(block).last(ir), |op| op.previous(ir)).nth(later)
            };
            let pointers = self.pointers.iter().zip(&current);
            let accesses = pointers.flat_map(|((pointer, _), &at)| {
                pointer.accesses.iter().map(move |access| (at, access))
            });
            let accesses = accesses.map(|(at, &(op, position, offset))| {
                Some((copy_of(ir, op)?, position, at, offset))
            });
            for (op, position, at, offset) in accesses.collect::<Option<Vec<_>>>()? {
                let address = build::byte_offset(&mut Math::before(ir, op).builder, at, offset, 0);
                op.set_operand(ir, position, address);
            }
            for &(comparison, position, len) in &self.comparisons {
                let comparison = copy.value(comparison.result(ir, 0)).op()?;
                let index = comparison.operand(ir, 1 - position);
                if index.ty(ir) == Type::i64() {
                    let index = Math::before(ir, comparison).low_half(index);
                    comparison.set_operand(ir, position, len);
                    comparison.set_operand(ir, 1 - position, index);
                    comparison.remove_attr(ir, llvm::FLAGS);
                }
            }
            let mut end = Math::before(ir, copy.block(own.back.0.block(ir)?).last(ir)?);
            for (at, &bytes) in current.iter_mut().zip(&bytes) {
                *at = build::gep(&mut end.builder, *at, Type::i8(), &[Index::Value(bytes)], 0);
            }
        }
        Some(current)
    }
}

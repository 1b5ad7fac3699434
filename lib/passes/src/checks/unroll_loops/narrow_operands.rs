//! What an unrolled loop does in 32 bits: it steps its [pointers](super::pointers), and checks the
//! indices that it extends, such as those of a gather.
//!
//! The unrolled loop is entered only if those steps and lengths fit in 32 bits. Otherwise the
//! remainder loop makes all the iterations.

use super::pointers::{self, StridedPointer};
use crate::checks::support::check::Check;
use crate::checks::support::conditions::ExtendedIndexTest;
use crate::checks::support::index_builder::IndexBuilder;
use crate::checks::support::induction::ExitTest;
use crate::checks::support::natural_loop::NaturalLoop;
use oxide_dialects::llvm::{self, Index, build};
use oxide_ir::{Ir, Mapping, Op, Type, Value};

pub(super) struct NarrowOperands {
    /// An `i1` that says whether all the steps and lengths fit.
    pub all_fit: Value,
    /// Each pointer, with its step in bytes.
    pointers: Vec<(StridedPointer, Value)>,
    comparisons: Vec<NarrowComparison>,
}

/// An `llvm.icmp` of an extended index with a loop-invariant length.
struct NarrowComparison {
    icmp: Op,
    /// Which operand the length is.
    len_position: usize,
    low_len: Value,
}

impl NarrowOperands {
    /// `b` builds in the preheader.
    pub(super) fn plan(
        b: &mut IndexBuilder,
        loop_: NaturalLoop,
        exit: &ExitTest,
        ops: &[Op],
    ) -> Self {
        let mut all_fit = b.bool(true);
        let mut low_half = |b: &mut IndexBuilder, value: Value| {
            // The loop may never reach its own use of the value, so that may be poison.
            let frozen = b.freeze(value);
            let (low, fits) = b.checked_low_half(frozen);
            all_fit = b.and(all_fit, fits);
            low
        };
        let mut pointers = Vec::new();
        for pointer in pointers::find(b, loop_, exit, ops) {
            let step = low_half(b, pointer.step);
            let (step, scale) = (b.zext(step, Type::i64()), b.int(Type::i64(), pointer.scale));
            pointers.push((pointer, b.mul(step, scale)));
        }
        let ir = b.ir();
        let checks = loop_.blocks().into_iter().filter_map(|block| Check::at_end_of(ir, block));
        let conjuncts = checks.flat_map(|check| check.condition.conjuncts(ir));
        let tests =
            conjuncts.filter_map(|literal| ExtendedIndexTest::of(ir, literal)).filter(|test| {
                !test.is_sext
                    && loop_.defines(ir, test.literal.value)
                    && !loop_.defines(ir, test.len)
            });
        let tests: Vec<_> =
            tests.filter_map(|test| Some((test.literal.value.op()?, test.len))).collect();
        let narrow = |(icmp, len): (Op, Value)| {
            let len_position = usize::from(icmp.operand(b.ir(), 1) == len);
            NarrowComparison { icmp, len_position, low_len: low_half(b, len) }
        };
        let comparisons = tests.into_iter().map(narrow).collect();
        Self { all_fit, pointers, comparisons }
    }

    /// The pointers' values on entry to the loop.
    pub(super) fn first_pointers(&self) -> impl Iterator<Item = Value> {
        self.pointers.iter().map(|(pointer, _)| pointer.first)
    }

    /// Edits the `copies` of the body. The first copy's header gets an argument for each pointer.
    /// Returns the pointers' values after the last copy.
    pub(super) fn apply(
        &self,
        ir: &mut Ir,
        loop_: NaturalLoop,
        copies: &[Mapping],
    ) -> Option<Vec<Value>> {
        let header = copies.first()?.block(loop_.header);
        let mut current: Vec<Value> =
            self.pointers.iter().map(|_| header.add_argument(ir, Type::ptr())).collect();
        for copy in copies {
            self.rewrite_accesses(ir, copy, &current)?;
            self.narrow_comparisons(ir, copy)?;
            let mut b = IndexBuilder::before(ir, copy.block(loop_.latch(ir)?).last(ir)?);
            for (pointer, &(_, bytes)) in current.iter_mut().zip(&self.pointers) {
                *pointer =
                    build::gep(&mut b.inner, *pointer, Type::i8(), &[Index::Value(bytes)], 0);
            }
        }
        Some(current)
    }

    fn rewrite_accesses(&self, ir: &mut Ir, copy: &Mapping, current: &[Value]) -> Option<()> {
        // A store has no result to look up, so an op's copy is found by its position in its block.
        let copy_of = |op: Op| {
            let block = op.block(ir)?;
            copy.block(block).ops(ir).nth(block.ops(ir).position(|it| it == op)?)
        };
        let mut edits = Vec::new();
        for ((pointer, _), &base) in self.pointers.iter().zip(current) {
            for access in &pointer.accesses {
                edits.push((copy_of(access.op)?, access, base));
            }
        }
        for (op, access, base) in edits {
            let mut b = IndexBuilder::before(ir, op);
            let address = build::byte_offset(&mut b.inner, base, access.offset, 0);
            op.set_operand(ir, access.address_position, address);
        }
        Some(())
    }

    fn narrow_comparisons(&self, ir: &mut Ir, copy: &Mapping) -> Option<()> {
        for &NarrowComparison { icmp, len_position, low_len } in &self.comparisons {
            let icmp = copy.value(icmp.result(ir, 0)).op()?;
            let index = icmp.operand(ir, 1 - len_position);
            // Two checks may share a comparison, which is then listed twice.
            if index.ty(ir) == Type::i64() {
                let index = IndexBuilder::before(ir, icmp).low_half(index);
                icmp.set_operand(ir, len_position, low_len);
                icmp.set_operand(ir, 1 - len_position, index);
                icmp.remove_attr(ir, llvm::FLAGS);
            }
        }
        Some(())
    }
}

//! `step_by` on a slice, which computes in each iteration how many elements are left.
//!
//! ```text
//! ^loop(%p):                                      %limit = usub.sat %end, (%skip * 4)
//!   %left = lshr exact (sub nuw %end, %p), 2    ^loop(%p):
//!   cond_br (%skip < %left), …              =>    cond_br (%p < %limit), …
//! ```
//!
//! The two tests agree if the subtraction is `nuw` and the division is `exact`, and `%end` and `%skip`
//! are loop-invariant. The multiplication saturates.

use crate::checks::support::conditions::{Literal, Relation};
use crate::checks::support::index_builder::IndexBuilder;
use crate::checks::support::linear::LinearExpr;
use crate::checks::support::natural_loop::NaturalLoop;
use crate::checks::support::ops::{
    arithmetic, constant, defined_by, has_gep_flags, has_overflow_flag, operands_of,
};
use oxide_dialects::interfaces::Arithmetic;
use oxide_dialects::llvm;
use oxide_ir::{Block, Ir, Op, Type, Value};

pub(super) fn rewrite(ir: &mut Ir, loop_: NaturalLoop) -> Option<()> {
    let test_in = |block: Block| {
        let (_, stays) = loop_.exiting_branch(ir, block)?;
        let test = RemainderTest::of(ir, *stays.conjuncts(ir).first()?)?;
        let matches = [test.pointer, test.literal.value].iter().all(|&it| loop_.defines(ir, it))
            && ![test.end, test.skip].iter().any(|&it| loop_.defines(ir, it));
        matches.then_some(test)
    };
    let test = [loop_.header, loop_.latch(ir)?].into_iter().find_map(test_in)?;
    // The same test may guard the loop. If that is rewritten too, both share one limit.
    let guard = entry_condition(ir, loop_).and_then(|literal| RemainderTest::of(ir, literal));
    test.compare_pointer(ir, loop_.entry.branch)?;
    if let Some((guard, icmp)) = guard.and_then(|guard| Some((guard, guard.literal.value.op()?))) {
        guard.compare_pointer(ir, icmp);
    }
    Some(())
}

/// What holds on the only edge into the loop's preheader.
fn entry_condition(ir: &Ir, loop_: NaturalLoop) -> Option<Literal> {
    let [(branch, side)] = loop_.entry.source(ir)?.incoming(ir)[..] else { return None };
    branch.is(ir, &llvm::COND_BR).then(|| Literal::of_edge(ir, branch, side))
}

/// A literal of the form `skip < (end - pointer) / element_size`.
#[derive(Clone, Copy)]
struct RemainderTest {
    literal: Literal,
    skip: Value,
    end: Value,
    pointer: Value,
    element_size: i64,
}

impl RemainderTest {
    fn of(ir: &Ir, literal: Literal) -> Option<Self> {
        let test = literal.comparison(ir)?;
        let division = test.rhs.op().filter(|op| op.attr(ir, "isExact").is_some());
        let element_size =
            match division.map(|op| (arithmetic(ir, op), constant(ir, op.operand(ir, 1)))) {
                None => 1,
                Some((Some(Arithmetic::ShrU), Some(shift @ 0..32))) => 1 << shift,
                Some((Some(Arithmetic::DivU), Some(size @ 1..))) => size,
                Some(_) => return None,
            };
        let bytes = defined_by(ir, division.map_or(test.rhs, |op| op.operand(ir, 0)), &llvm::SUB)?;
        let [end, pointer] = [0, 1].map(|index| bytes.operand(ir, index));
        let matches = (test.relation, test.signed) == (Relation::Lt, false)
            && has_overflow_flag(ir, bytes, llvm::NUW);
        matches.then_some(Self { literal, skip: test.lhs, end, pointer, element_size })
    }

    /// Rewrites the test in place, with its limit built before `limit_point`.
    fn compare_pointer(self, ir: &mut Ir, limit_point: Op) -> Option<()> {
        let icmp = self.literal.value.op()?;
        // Comparing the pointer that the loop loads from, not the one after it, saves an addition.
        let (pointer, offset) = base_and_offset(ir, self.pointer).unwrap_or((self.pointer, 0));
        let mut b = IndexBuilder::before(ir, limit_point);
        let [size, offset] = [self.element_size, offset].map(|bytes| b.int_like(self.end, bytes));
        let bytes = b.saturating_mul(self.skip, size);
        let bytes = b.saturating_add(bytes, offset);
        let limit = b.saturating_sub(self.end, bytes);
        let pointer = IndexBuilder::before(ir, icmp).ptr_to_int(pointer);
        icmp.set_operands(ir, &[pointer, limit]);
        let predicate = if self.literal.is_positive { "ult" } else { "uge" };
        let predicate = llvm::ICMP.prop("predicate")?.kind.attr_of_case(predicate)?;
        icmp.set_attrs(ir, [("predicate", predicate)].into_iter().collect());
        Some(())
    }
}

/// Matches `ptrtoint (getelementptr nuw base, offset)` with a positive constant offset.
fn base_and_offset(ir: &Ir, address: Value) -> Option<(Value, i64)> {
    let gep = defined_by(ir, operands_of(ir, address, &llvm::PTRTOINT)?[0], &llvm::GETELEMENTPTR)?;
    let base = gep.operand(ir, 0);
    let offset = LinearExpr::difference(ir, address, base)?.as_constant()?;
    (offset > 0 && has_gep_flags(ir, gep, llvm::POINTER_NUW) && address.ty(ir) == Type::i64())
        .then_some((base, offset))
}

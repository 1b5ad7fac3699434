//! `step_by` on a slice, which works out on every trip how many elements are left.
//!
//! It goes on if `skipped < (end - pointer) / size`, where neither the subtraction nor the division
//! loses anything. That is just when `pointer < end - skipped * size`.

use crate::checks::support::conditions::{Literal, Relation};
use crate::checks::support::linear::{self, Linear};
use crate::checks::support::math::Math;
use crate::checks::support::natural_loop::NaturalLoop;
use crate::checks::{has_flag, operands_of};
use oxide_dialects::llvm;
use oxide_ir::{Block, Ir, Op, Type, Value};

pub(super) fn count(ir: &mut Ir, own: NaturalLoop) -> Option<()> {
    let in_loop = |block: Block| {
        let more = More::of(ir, *own.stays(ir, block)?.1.parts(ir).first()?)?;
        let is_fit = [more.pointer, more.literal.value].iter().all(|&it| own.defines(ir, it))
            && ![more.end, more.skipped].iter().any(|&it| own.defines(ir, it));
        is_fit.then_some(more)
    };
    let more = [own.header, own.back.0.block(ir)?].into_iter().find_map(in_loop)?;
    // The same test may guard the loop's entry. Both then share one limit.
    let guard = guard_of(ir, own).and_then(|literal| More::of(ir, literal));
    more.compare_the_pointer(ir, own.entry.0)?;
    if let Some((guard, place)) = guard.and_then(|guard| Some((guard, guard.literal.value.op()?))) {
        guard.compare_the_pointer(ir, place);
    }
    Some(())
}

/// What holds on the way into the loop's preheader.
fn guard_of(ir: &Ir, own: NaturalLoop) -> Option<Literal> {
    let [(branch, side)] = own.entry.0.block(ir)?.incoming(ir)[..] else { return None };
    branch.is(ir, &llvm::COND_BR).then(|| Literal::of_edge(ir, branch, side))
}

/// A literal that says `skipped < (end - pointer) / size`.
#[derive(Clone, Copy)]
struct More {
    literal: Literal,
    skipped: Value,
    end: Value,
    pointer: Value,
    size: i64,
}

impl More {
    fn of(ir: &Ir, literal: Literal) -> Option<Self> {
        let test = literal.comparison(ir)?;
        let division = test.rhs.op().filter(|op| op.attr(ir, "isExact").is_some());
        let size = match division.map(|op| (op.name(ir), linear::constant(ir, op.operand(ir, 1)))) {
            None => 1,
            Some(("llvm.lshr", Some(shift @ 0..32))) => 1 << shift,
            Some(("llvm.udiv", Some(size @ 1..))) => size,
            Some(_) => return None,
        };
        let left = division.map_or(test.rhs, |op| op.operand(ir, 0));
        let [end, pointer] = operands_of(ir, left, &llvm::SUB)?[..] else { return None };
        let is_fit = (test.relation, test.signed) == (Relation::Less, false)
            && has_flag(ir, left.op()?, llvm::NUW);
        is_fit.then_some(Self { literal, skipped: test.lhs, end, pointer, size })
    }

    /// Rewrites the test, with its limit built before `place`.
    fn compare_the_pointer(self, ir: &mut Ir, place: Op) -> Option<()> {
        let test = self.literal.value.op()?;
        // The pointer that the loop reads through is compared, rather than the one after it.
        let (pointer, beyond) = element_before(ir, self.pointer).unwrap_or((self.pointer, 0));
        let mut ahead = Math::before(ir, place);
        let [size, beyond] = [self.size, beyond].map(|bytes| ahead.like(self.end, bytes));
        let skipped = ahead.saturating_mul(self.skipped, size);
        let skipped = ahead.saturating_add(skipped, beyond);
        let limit = ahead.saturating_sub(self.end, skipped);
        let pointer = Math::before(ir, test).integer(pointer);
        test.set_operands(ir, &[pointer, limit]);
        let predicate = if self.literal.holds { "ult" } else { "uge" };
        let predicate = llvm::ICMP.prop("predicate")?.kind.attr_of_case(predicate)?;
        test.set_attrs(ir, [("predicate", predicate)].into_iter().collect());
        Some(())
    }
}

/// The pointer that the integer `address` is a constant number of bytes above, without wrapping.
fn element_before(ir: &Ir, address: Value) -> Option<(Value, i64)> {
    let stepped = operands_of(ir, address, &llvm::PTRTOINT)?[0];
    let base = operands_of(ir, stepped, &llvm::GETELEMENTPTR)?[0];
    let flags = stepped.op()?.attr(ir, "noWrapFlags")?.as_i64()? as i32;
    let bytes = Linear::of(ir, address)?.plus(-1, &Linear::of(ir, base)?).as_constant()?;
    (bytes > 0 && flags & llvm::POINTER_NUW != 0 && address.ty(ir) == Type::i64())
        .then_some((base, bytes))
}

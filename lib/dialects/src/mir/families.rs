//! What the ops of one family share, such as the shifts or the comparisons.

use super::constraints::{INTEGER, NUMBER, SCALAR, SIZED, TO_SIZED, flag};
use super::{fold, slots, verify};
use crate::interfaces::Fold;
use oxide_ir::{Effects, Ir, Op, OpDef, Slot, Traits, Type};

pub(super) const ATOMIC: Effects = Effects::READ.and(Effects::WRITE).and(Effects::OTHER);

pub(super) fn access_effects(ir: &Ir, op: Op, plain: Effects) -> Effects {
    if slots::is_plain(ir, op) { plain.and(Effects::PARTIAL) } else { ATOMIC }
}

pub(super) const fn source(
    name: &'static str,
    summary: &'static str,
    result: &'static [Slot],
) -> OpDef {
    OpDef::new(name, summary).results(result).format("{} : type(%result)").pure()
}

pub(super) const fn storage(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[Slot::of("pointer", TO_SIZED)] })
        .format("%pointer {} : type(%pointer)")
        .effects(Effects::WRITE)
        .implements(&[&slots::MARKS_LIFETIME])
}

pub(super) const fn conversion(
    name: &'static str,
    summary: &'static str,
    value: &'static [Slot],
    result: &'static [Slot],
) -> OpDef {
    source(name, summary, result)
        .operands(value)
        .format("%value {} : type(%value) to type(%result)")
}

pub(super) const fn construction(name: &'static str, summary: &'static str) -> OpDef {
    source(name, summary, const { &[Slot::of("result", SIZED)] })
        .operands(const { &[Slot::any("fields").many()] })
        .format("(%fields) {} : signature(%fields)")
        .implements(&[&Fold(fold::construction)])
        .verify(verify::construction)
}

pub(super) const fn unary(
    name: &'static str,
    summary: &'static str,
    value: &'static [Slot],
) -> OpDef {
    source(name, summary, const { &[Slot::same("result", "value")] })
        .operands(value)
        .format("%value {} : type(%value)")
}

const fn binary(name: &'static str, summary: &'static str, result: &'static [Slot]) -> OpDef {
    source(name, summary, result)
        .operands(const { &[Slot::same("lhs", "result"), Slot::same("rhs", "result")] })
        .format("%lhs, %rhs {} : type(%result)")
        .implements(&[&Fold(fold::arithmetic)])
        .verify(verify::arithmetic_flags)
}

/// With `algebraic`, float arithmetic may be regrouped as if it were exact.
pub(super) const fn arithmetic(name: &'static str, summary: &'static str) -> OpDef {
    binary(name, summary, const { &[Slot::of("result", NUMBER)] })
        .props(const { &[flag("unchecked"), flag("algebraic")] })
        .format("?{$unchecked }?{$algebraic }%lhs, %rhs {} : type(%result)")
}

pub(super) const fn division(name: &'static str, summary: &'static str) -> OpDef {
    arithmetic(name, summary)
        .props(const { &[flag("algebraic")] })
        .format("?{$algebraic }%lhs, %rhs {} : type(%result)")
        .effects(Effects::PARTIAL)
}

pub(super) const fn bitwise(name: &'static str, summary: &'static str) -> OpDef {
    binary(name, summary, const { &[Slot::of("result", INTEGER)] })
}

pub(super) const fn shift(name: &'static str, summary: &'static str) -> OpDef {
    bitwise(name, summary)
        .props(const { &[flag("unchecked")] })
        .format("?{$unchecked }%lhs, %rhs {} : type(%result)")
}

pub(super) const fn comparison(name: &'static str, summary: &'static str) -> OpDef {
    source(name, summary, const { &[Slot::fixed("result", Type::i1)] })
        .operands(const { &[Slot::of("lhs", SCALAR), Slot::same("rhs", "lhs")] })
        .format("%lhs, %rhs {} : type(%lhs)")
        .implements(&[&Fold(fold::comparison)])
}

pub(super) const fn call(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary).results(const { &[Slot::of("result", SIZED).optional()] })
}

pub(super) const fn panic(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary).traits(Traits::TERMINATOR).effects(Effects::READ.and(Effects::OTHER))
}

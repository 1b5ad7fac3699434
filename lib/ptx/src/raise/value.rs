//! A value with operators, so that an instruction's meaning reads like its definition.

use super::emit::Emitter;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, OpDef, Type, TypeKind, Value};
use std::ops;

/// Its operators are those of integers. `<<` and `>>`, which is logical, need an amount in range.
#[derive(Clone, Copy)]
pub(super) struct Val<'a> {
    pub(super) emit: &'a Emitter,
    pub(super) raw: Value,
}

/// A value, or a number that takes the width of the value beside it.
pub(super) trait Like<'a>: Copy {
    fn like(self, other: Val<'a>) -> Val<'a>;
}

impl<'a> Like<'a> for Val<'a> {
    fn like(self, _: Val<'a>) -> Val<'a> {
        self
    }
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl<'a> Like<'a> for $number {
            fn like(self, other: Val<'a>) -> Val<'a> {
                other.emit.int(other.bits(), self)
            }
        }
    )*};
}

numbers!(i32 u32 i64 u64);

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl<'a, T: Like<'a>> ops::$trait<T> for Val<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.apply(&llvm::$op, &[other.like(self)])
            }
        }
    )*};
}

operators! {
    Add add ADD, Sub sub SUB, Mul mul MUL, BitAnd bitand AND, BitOr bitor OR, BitXor bitxor XOR,
    Shl shl SHL, Shr shr LSHR,
}

impl ops::Not for Val<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}

impl ops::Neg for Val<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        0.like(self) - self
    }
}

/// Any value.
impl<'a> Val<'a> {
    pub(super) fn ty(self) -> Type {
        self.raw.ty(&self.emit.module.borrow().ir)
    }

    /// The op `def` of this value and `others`.
    pub(super) fn apply(self, def: &'static OpDef, others: &[Self]) -> Self {
        self.emit.value(def.with([self].iter().chain(others).map(|value| value.raw)))
    }

    pub(super) fn cast(self, def: &'static OpDef, ty: Type) -> Self {
        if self.ty() == ty { self } else { self.emit.value(def.with([self.raw]).result(ty)) }
    }

    pub(super) fn bitcast(self, ty: Type) -> Self {
        let source = {
            let ir = &self.emit.module.borrow().ir;
            self.raw.op().filter(|op| op.is(ir, &llvm::BITCAST)).map(|op| op.operand(ir, 0))
        };
        source.map_or(self, |raw| Self { raw, ..self }).cast(&llvm::BITCAST, ty)
    }

    /// The members of a struct of `count` results. A single result is not in a struct.
    pub(super) fn members(self, count: usize) -> Vec<Self> {
        let member = |at| self.emit.with(|b| build::extract(b, self.raw, &[at as i64]));
        if count == 1 { vec![self] } else { (0..count).map(member).collect() }
    }

    pub(super) fn lane(self, index: usize) -> Self {
        self.apply(&llvm::EXTRACTELEMENT, &[self.emit.int(32, index as u32)])
    }

    /// `self ? yes : no`
    pub(super) fn select(self, yes: Self, no: impl Like<'a>) -> Self {
        self.apply(&llvm::SELECT, &[yes, no.like(yes)])
    }

    /// `condition ? replacement : self`
    pub(super) fn replace_if(self, condition: Self, replacement: impl Like<'a>) -> Self {
        condition.select(replacement.like(self), self)
    }

    pub(super) fn fcmp(self, predicate: &str, other: Self) -> Self {
        self.emit.value(llvm::FCMP.with([self.raw, other.raw]).case("predicate", predicate))
    }
}

/// Pointers.
impl Val<'_> {
    /// The pointer into `space` that this integer is.
    pub(super) fn pointer(self, space: u32) -> Self {
        self.cast(&llvm::INTTOPTR, Type::pointer(space))
    }

    /// The integer that this pointer is.
    pub(super) fn address(self, bits: u32) -> Self {
        self.cast(&llvm::PTRTOINT, Type::int(bits))
    }

    pub(super) fn space(self) -> Option<u32> {
        if let TypeKind::Pointer { space } = self.ty().kind() { Some(*space) } else { None }
    }

    pub(super) fn in_space(self, space: u32) -> Self {
        self.cast(&llvm::ADDRSPACECAST, Type::pointer(space))
    }

    /// A place within a stack slot or an initialiser. Other addresses are summed as integers.
    pub(super) fn offset(self, bytes: i64) -> Self {
        self.emit.with(|b| build::byte_offset(b, self.raw, bytes, 0))
    }

    /// An `align` of 0 is the type's own.
    pub(super) fn load(self, ty: Type, align: u64) -> Self {
        self.emit.value(build::load(ty, self.raw, align))
    }

    pub(super) fn store(self, value: Self, align: u64) {
        self.emit.op(build::store(value.raw, self.raw, align));
    }
}

/// Integers.
impl<'a> Val<'a> {
    pub(super) fn bits(self) -> u32 {
        self.ty().bit_width().expect("the value is a number")
    }

    /// The bits of a constant.
    pub(super) fn constant(self) -> Option<u64> {
        let bits = self.raw.constant(&self.emit.module.borrow().ir)?.as_i64()? as u64;
        Some(bits & (u64::MAX >> 64_u32.saturating_sub(self.bits())))
    }

    /// Truncates or extends to `bits`.
    pub(super) fn resize(self, bits: u32, signed: bool) -> Self {
        self.emit.with(|b| build::resize(b, self.raw, Type::int(bits), signed))
    }

    /// Truncates, or extends with zeros.
    pub(super) fn width(self, bits: u32) -> Self {
        self.resize(bits, false)
    }

    /// The integer of `bits` bits that starts at bit `start`.
    pub(super) fn field(self, start: u32, bits: u32) -> Self {
        if start == 0 { self } else { self >> start }.width(bits)
    }

    /// `count` equal fields, the lowest first.
    pub(super) fn split(self, count: u32) -> Vec<Self> {
        let bits = self.bits() / count;
        (0..count).map(|index| self.field(index * bits, bits)).collect()
    }

    /// The inverse of [`Val::split`].
    pub(super) fn join(fields: &[Self]) -> Self {
        let (bits, total) = (fields[0].bits(), fields[0].bits() * fields.len() as u32);
        let insert = |whole, (field, at): (&Self, u32)| whole | (field.width(total) << (at * bits));
        fields[1..].iter().zip(1..).fold(fields[0].width(total), insert)
    }

    pub(super) fn icmp(self, predicate: &str, other: impl Like<'a>) -> Self {
        let other = other.like(self);
        self.emit.with(|b| build::icmp(b, predicate, self.raw, other.raw))
    }

    pub(super) fn equals(self, other: impl Like<'a>) -> Self {
        self.icmp("eq", other)
    }

    pub(super) fn is_negative(self) -> Self {
        self.icmp("slt", 0)
    }

    pub(super) fn min(self, other: impl Like<'a>, signed: bool) -> Self {
        self.apply(if signed { &llvm::SMIN } else { &llvm::UMIN }, &[other.like(self)])
    }

    pub(super) fn max(self, other: impl Like<'a>, signed: bool) -> Self {
        self.apply(if signed { &llvm::SMAX } else { &llvm::UMAX }, &[other.like(self)])
    }

    pub(super) fn abs(self) -> Self {
        self.max(-self, true)
    }

    /// Clamps a signed value to the range of a narrower integer.
    pub(super) fn saturate(self, bits: u32, signed: bool) -> Self {
        let max = u64::MAX >> (64 - bits + u32::from(signed));
        self.min(max, true).max(if signed { !max as i64 } else { 0 }, true)
    }

    pub(super) fn leading_zeros(self) -> Self {
        self.emit.value(llvm::CTLZ.with([self.raw]).attr("is_zero_poison", Attr::bool(false)))
    }

    /// Shifts by an unsigned amount of any size.
    pub(super) fn shift_left(self, amount: Self) -> Self {
        self.shift(&llvm::SHL, amount)
    }

    /// Shifts by an unsigned amount of any size.
    pub(super) fn shift_right(self, amount: Self, signed: bool) -> Self {
        self.shift(if signed { &llvm::ASHR } else { &llvm::LSHR }, amount)
    }

    fn shift(self, def: &'static OpDef, amount: Self) -> Self {
        let last = self.bits() - 1;
        if let Some(amount) = amount.constant().filter(|&amount| amount <= last.into()) {
            return self.apply(def, &[amount.like(self)]);
        }
        let shifted = self.apply(def, &[amount.min(last, false).width(last + 1)]);
        if def == &llvm::ASHR { shifted } else { shifted.replace_if(amount.icmp("ugt", last), 0) }
    }

    /// A value of this width whose lowest `count` bits are set.
    pub(super) fn low_mask(self, count: Self) -> Self {
        !(-1).like(self).shift_left(count)
    }
}

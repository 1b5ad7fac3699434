//! Shifts, bit fields and permutations.

use super::instruction::Inst;
use super::value::{Like, Val};
use super::{Raiser, Result};
use crate::ty::Ty::*;
use crate::ty::UNTYPED;
use oxide_dialects::llvm;

/// For each mode of `prmt`, the generic selector that each value of `c & 3` stands for.
const PERMUTE_MODES: &[(&str, u64)] = &[
    ("f4e", 0x6543_5432_4321_3210),
    ("b4e", 0x0123_7012_6701_5670),
    ("rc8", 0x3333_2222_1111_0000),
    ("ecl", 0x3333_3222_3211_3210),
    ("ecr", 0x3210_2210_1110_0000),
    ("rc16", 0x3232_1010_3232_1010),
];

/// Extends the low `length` bits of `value`.
fn extend_low<'a>(value: Val<'a>, length: Val<'a>, signed: bool) -> Val<'a> {
    let spare = value.bits().like(length) - length.min(value.bits(), false);
    value.shift_left(spare).shift_right(spare, signed)
}

/// A field's start or length. The hardware has instructions for 32 bits, which read one byte.
fn field_operand(operand: Val, bits: u32) -> Val {
    if bits == 32 { operand & 0xff } else { operand }
}

/// Takes `.clamp` or `.wrap`, and gives what that does to a count of bits.
pub(super) fn count_mode<'a>(inst: &mut Inst) -> Result<impl Fn(Val<'a>) -> Val<'a> + use<'a>> {
    let wraps = inst.require(&["clamp", "wrap"])? == "wrap";
    Ok(move |count: Val<'a>| if wraps { count & 31 } else { count.min(32, false) })
}

impl<'a> Raiser<'a> {
    pub(super) fn shift(&mut self, inst: &mut Inst<'a>) -> Result {
        let is_left = inst.opcode == "shl";
        let ty = inst.ty(if is_left {
            UNTYPED
        } else {
            &[B16, B32, B64, U16, U32, U64, S16, S32, S64]
        })?;
        let (d, [a, b]) = self.sources(inst, [ty, U32])?;
        self.write(d, ty, if is_left { a.shift_left(b) } else { a.shift_right(b, ty.is_signed()) })
    }

    pub(super) fn shf(&mut self, inst: &mut Inst<'a>) -> Result {
        let (is_left, wraps) =
            (inst.require(&["l", "r"])? == "l", inst.require(&["clamp", "wrap"])? == "wrap");
        let ty = inst.ty(&[B32])?;
        let (d, [low, high, count]) = self.sources(inst, [ty, ty, U32])?;
        let (op, shifted_out) = if is_left { (&llvm::FSHL, low) } else { (&llvm::FSHR, high) };
        let value = high.apply(op, &[low, count]);
        self.write(
            d,
            ty,
            if wraps { value } else { value.replace_if(count.icmp("ugt", 31), shifted_out) },
        )
    }

    pub(super) fn count_or_reverse(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(&[B32, B64])?;
        let (d, [a]) = self.sources(inst, [ty])?;
        match inst.opcode {
            "popc" => self.write(d, U32, a.apply(&llvm::CTPOP, &[]).width(32)),
            "clz" => self.write(d, U32, a.leading_zeros().width(32)),
            _ => self.write(d, ty, a.apply(&llvm::BITREVERSE, &[])),
        }
    }

    pub(super) fn bfind(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(&[U32, U64, S32, S64])?;
        let (d, [a]) = self.sources(inst, [ty])?;
        let a = if ty.is_signed() { a.replace_if(a.is_negative(), !a) } else { a };
        let zeros = a.leading_zeros().width(32);
        let value = match inst.flag("shiftamt") {
            true => zeros.replace_if(a.equals(0), -1),
            false => (ty.bits() - 1).like(zeros) - zeros,
        };
        self.write(d, U32, value)
    }

    /// A binary search upwards. A negative offset searches the reversed mask.
    pub(super) fn fns(&mut self, inst: &mut Inst<'a>) -> Result {
        inst.ty(&[B32])?;
        let (d, [mask, base, offset]) = self.sources(inst, [B32, U32, S32])?;
        let is_down = offset.is_negative();
        let mirror = |position: Val<'a>| position.replace_if(is_down, position ^ 31);
        let mask = mask.replace_if(is_down, mask.apply(&llvm::BITREVERSE, &[]));
        let range = (-1).like(mask).replace_if(offset.equals(0), 1).shift_left(mirror(base));
        let (candidates, wanted) = (mask & range, offset.abs().max(1, false));
        let mut position = 0.like(mask);
        for step in [16, 8, 4, 2, 1] {
            let below = (candidates & mask.low_mask(position + step)).apply(&llvm::CTPOP, &[]);
            position = position.replace_if(below.icmp("ult", wanted), position + step);
        }
        let is_missing = candidates.apply(&llvm::CTPOP, &[]).icmp("ult", wanted);
        self.write(d, B32, mirror(position).replace_if(is_missing, -1))
    }

    pub(super) fn bfe(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(&[U32, U64, S32, S64])?;
        let (d, [a, start, length]) = self.sources(inst, [ty, U32, U32])?;
        let [start, length] = [start, length].map(|operand| field_operand(operand, ty.bits()));
        self.write(d, ty, extend_low(a.shift_right(start, ty.is_signed()), length, ty.is_signed()))
    }

    pub(super) fn bfi(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(&[B32, B64])?;
        let (d, [field, base, start, length]) = self.sources(inst, [ty, ty, U32, U32])?;
        let [start, length] = [start, length].map(|operand| field_operand(operand, ty.bits()));
        let mask = base.low_mask(length).shift_left(start);
        self.write(d, ty, (base & !mask) | (field.shift_left(start) & mask))
    }

    pub(super) fn szext(&mut self, inst: &mut Inst<'a>) -> Result {
        let (limit, ty) = (count_mode(inst)?, inst.ty(&[U32, S32])?);
        let (d, [a, length]) = self.sources(inst, [ty, U32])?;
        self.write(d, ty, extend_low(a, limit(length), ty.is_signed()))
    }

    pub(super) fn bmsk(&mut self, inst: &mut Inst<'a>) -> Result {
        let (limit, ty) = (count_mode(inst)?, inst.ty(&[B32])?);
        let (d, [start, length]) = self.sources(inst, [ty; 2])?;
        self.write(d, ty, start.low_mask(limit(length)).shift_left(limit(start)))
    }

    pub(super) fn prmt(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(&[B32])?;
        let (d, [a, b, c]) = self.sources(inst, [ty; 3])?;
        let selectors = match inst.take(|word| PERMUTE_MODES.iter().find(|mode| mode.0 == word)) {
            Some(&(_, table)) => self.emit.int(64, table) >> ((c.width(64) & 3) * 16),
            None => c,
        };
        let bytes = Val::join(&[a, b]);
        let pick = |selector: Val<'a>| {
            let byte = (bytes >> ((selector.width(64) & 7) * 8)).width(8);
            byte.replace_if(selector.is_negative(), byte.is_negative().resize(8, true))
        };
        let picked: Vec<_> = selectors.width(16).split(4).into_iter().map(pick).collect();
        self.write(d, ty, Val::join(&picked))
    }
}

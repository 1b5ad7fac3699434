//! `cvt`.

use super::float::ROUNDINGS;
use super::float_value::{Float, infinity, round_off, sign_bit};
use super::instruction::Inst;
use super::value::Val;
use super::{Raiser, Result};
use crate::ty::Ty::{self, *};
use oxide_dialects::llvm;
use oxide_ir::{Type, ensure};

const NUMBERS: &[Ty] = &[U8, U16, U32, U64, S8, S16, S32, S64, F16, Bf16, F32, F64];
const SPECIAL: &[Ty] = &[F16x2, Bf16x2, Tf32, E4m3x2, E5m2x2];
const INTEGER_ROUNDINGS: &[&str] = &["rni", "rzi", "rmi", "rpi"];
/// The bits of an `.f32` that a `.tf32` lacks.
const TF32_DROPPED: u32 = 13;

impl<'a> Raiser<'a> {
    pub(super) fn cvt(&mut self, inst: &mut Inst<'a>) -> Result {
        let to = inst.ty(&[NUMBERS, SPECIAL].concat())?;
        if SPECIAL.contains(&to)
            || matches!(to, F16 | Bf16) && (inst.has("relu") || inst.has("satfinite"))
        {
            return self.cvt_narrow(inst, to);
        }
        let from = inst.ty(NUMBERS)?;
        let [d, a] = inst.operands()?;
        let bits = self.read_moved(a, from, from != Bf16)?;
        let ftz = (from == F32 || to == F32) && self.ftz(inst, F32);
        // The hardware's conversions to .f16 never flush.
        let source = || Float { bits, ty: from }.flush_if(ftz && from == F32 && to != F16);
        let sat = to != Bf16 && from != Bf16 && inst.flag("sat");
        let finish = |result: Float<'a>| result.flush_if(ftz && to == F32).saturate_if(sat).bits;
        let value = match (to.is_float(), from.is_float()) {
            (false, false) => integer_to_integer(bits, from, to, sat)?,
            (false, true) => float_to_integer(source(), to, inst.require(INTEGER_ROUNDINGS)?),
            (true, false) => finish(integer_to_float(bits, from, to, inst.require(ROUNDINGS)?)),
            (true, true) => finish(float_to_float(inst, source(), to, ftz)?),
        };
        self.write_to(d, to, value, to != Bf16)
    }

    /// The forms with packed or 8-bit types, `.tf32`, `.relu` or `.satfinite`.
    fn cvt_narrow(&mut self, inst: &mut Inst<'a>, to: Ty) -> Result {
        let from = inst.ty(match to {
            F16x2 => &[F32, E4m3x2, E5m2x2],
            E4m3x2 | E5m2x2 => &[F32, F16x2],
            _ => &[F32],
        })?;
        let rounding = inst.require(match to {
            Tf32 => &["rn", "rz", "rna"],
            _ if to.element().bits() == 8 || from != F32 => &["rn"],
            _ => &["rn", "rz"],
        })?;
        let relu = rounding != "rna" && inst.flag("relu");
        let may_clamp = from.element().bits() > 8 && (to != Tf32 || rounding == "rna");
        let satfinite = may_clamp && inst.flag("satfinite");
        ensure!(satfinite || to.element().bits() > 8, "needs .satfinite");
        let count = 1 + (to.lanes() / from.lanes()) as usize;
        ensure!(inst.operands.len() == count, "{}", inst.wrong_count(count));
        let mut lanes = Vec::new();
        for source in inst.operands[1..].iter().rev() {
            lanes.extend(Float::unpack(self.read_from(source, from, true)?, from));
        }
        for lane in &mut lanes {
            *lane = match to.element() {
                Tf32 => to_tf32(*lane, rounding, satfinite),
                ty => {
                    let result = lane.convert(ty, rounding);
                    let clamp = || {
                        result.replace_if(result.magnitude().equals(infinity(ty)), result.bits - 1)
                    };
                    if satfinite && ty != E4m3 { clamp() } else { result }
                }
            }
            .rectify_if(relu);
        }
        let wider = !matches!(to, Bf16 | Bf16x2 | Tf32);
        self.write_to(&inst.operands[0], to, Float::pack(&lanes), wider)
    }

    pub(super) fn cvt_pack(&mut self, inst: &mut Inst<'a>) -> Result {
        inst.flag("pack");
        inst.require(&["sat"])?;
        let to = inst.require(&["u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2"])?;
        let (bits, signed) = (to[1..].parse().unwrap_or(16), to.starts_with('s'));
        inst.ty(&[S32])?;
        let c = inst.trailing(bits < 16)?;
        let (d, [a, b]) = self.sources(inst, [S32; 2])?;
        let mut value = Val::join(&[b, a].map(|x| x.saturate(bits, signed).width(bits))).width(32);
        if let Some(c) = c {
            value = value | (self.read(c, inst.ty(&[B32])?)? << (2 * bits));
        }
        self.write_to(d, U32, value, true)
    }
}

fn integer_to_integer(value: Val, from: Ty, to: Ty, sat: bool) -> Result<Val> {
    if !sat {
        return Ok(value.resize(to.bits(), from.is_signed()));
    }
    let magnitude_bits = |ty: Ty| ty.bits() - u32::from(ty.is_signed());
    let always_fits =
        magnitude_bits(to) >= magnitude_bits(from) && (to.is_signed() || !from.is_signed());
    ensure!(!always_fits, "takes no .sat, as every {from} is a {to}");
    let wide = value.resize(2 * from.bits().max(to.bits()), from.is_signed());
    Ok(wide.saturate(to.bits(), to.is_signed()).width(to.bits()))
}

fn round_to_integer<'a>(value: Val<'a>, rounding: &str) -> Val<'a> {
    let op = match rounding {
        "rni" => &llvm::ROUNDEVEN,
        "rzi" => &llvm::FTRUNC,
        "rmi" => &llvm::FLOOR,
        _ => &llvm::CEIL,
    };
    value.apply(op, &[])
}

fn float_to_integer<'a>(source: Float<'a>, to: Ty, rounding: &str) -> Val<'a> {
    let whole = if rounding == "rzi" {
        source.native()
    } else {
        round_to_integer(source.native(), rounding)
    };
    let name = if to.is_signed() { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
    let value = whole.emit.intrinsic(name, &[whole], to.ir());
    match source.ty == F64 || to.bits() == 64 {
        true => value.replace_if(source.is_nan(), sign_bit(to)),
        false => value,
    }
}

fn integer_to_float<'a>(value: Val<'a>, from: Ty, to: Ty, rounding: &str) -> Float<'a> {
    let (op, wide) = if from.is_signed() { (&llvm::SITOFP, S64) } else { (&llvm::UITOFP, U64) };
    let is_exact = 2 * from.bits() <= to.bits();
    match to {
        F32 if rounding == "rn" || is_exact => Float::from_native(value.cast(op, Type::f32())),
        F64 if rounding == "rn" || is_exact => Float::from_native(value.cast(op, Type::f64())),
        _ => Float::rounded(
            &format!("cvt.{rounding}{to}{wide}"),
            &[value.resize(64, from.is_signed())],
            to,
        ),
    }
}

fn float_to_float<'a>(inst: &mut Inst, source: Float<'a>, to: Ty, ftz: bool) -> Result<Float<'a>> {
    let (from, mut value, mut rounding) = (source.ty, source, "rn");
    if to == from {
        if let Some(rounding) = inst.choice(INTEGER_ROUNDINGS) {
            value = Float::from_native(round_to_integer(source.native(), rounding));
        } else if to == F32 && !ftz {
            return Ok(source);
        }
    } else if to.bits() < from.bits() {
        rounding = inst.require(ROUNDINGS)?;
        if to == F32 && ftz {
            let twice = source.twice().convert(to, rounding);
            return Ok(source.convert(to, rounding).flush_rounded(twice).canonical());
        }
    } else if to == Bf16 || from == Bf16 {
        rounding = inst.choice(ROUNDINGS).unwrap_or("rn");
    }
    // Widening a .bf16 is a shift in hardware too, and so keeps a NaN's bits.
    let value = value.convert(to, rounding);
    Ok(if (to, from) == (F32, Bf16) && !ftz { value } else { value.canonical() })
}

/// `.rna` is integer arithmetic in hardware, which cuts a NaN's payload short.
fn to_tf32<'a>(source: Float<'a>, rounding: &str, satfinite: bool) -> Float<'a> {
    let is_finite = |value: Float<'a>| value.magnitude().icmp("ult", infinity(F32));
    let rounded = match rounding {
        "rna" => source.bits.replace_if(is_finite(source), source.bits + (1 << (TF32_DROPPED - 1))),
        "rn" => (round_off(source.bits, TF32_DROPPED) << TF32_DROPPED)
            .replace_if(source.is_nan(), i32::MAX),
        _ => source.canonical().bits,
    };
    let result = source.with(rounded & (u32::MAX << TF32_DROPPED));
    if satfinite {
        result.replace_if(!is_finite(result), result.bits - (1 << TF32_DROPPED))
    } else {
        result
    }
}

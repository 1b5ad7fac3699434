//! A float of any format, held as its bits, and what the modifiers do to one.

use super::value::{Like, Val};
use crate::ty::Ty::{self, *};
use oxide_dialects::llvm;
use oxide_ir::Type;

#[derive(Clone, Copy)]
pub(super) struct Float<'a> {
    pub(super) bits: Val<'a>,
    /// Not a packed type.
    pub(super) ty: Ty,
}

fn fraction_bits(ty: Ty) -> u32 {
    match ty {
        E5m2 => 2,
        E4m3 => 3,
        Bf16 => 7,
        F16 => 10,
        F64 => 52,
        _ => 23,
    }
}

pub(super) fn sign_bit(ty: Ty) -> u64 {
    1 << (ty.bits() - 1)
}

pub(super) fn min_normal(ty: Ty) -> u64 {
    1 << fraction_bits(ty)
}

pub(super) fn infinity(ty: Ty) -> u64 {
    sign_bit(ty) - min_normal(ty)
}

pub(super) fn one(ty: Ty) -> u64 {
    sign_bit(ty) / 2 - min_normal(ty)
}

/// Fields and modifiers.
impl<'a> Float<'a> {
    /// The lanes of a value of type `ty`, the lowest first.
    pub(super) fn unpack(bits: Val<'a>, ty: Ty) -> Vec<Self> {
        bits.split(ty.lanes()).into_iter().map(|bits| Self { bits, ty: ty.element() }).collect()
    }

    pub(super) fn pack(lanes: &[Self]) -> Val<'a> {
        Val::join(&lanes.iter().map(|lane| lane.bits).collect::<Vec<_>>())
    }

    pub(super) fn with(self, bits: Val<'a>) -> Self {
        Self { bits, ..self }
    }

    pub(super) fn replace_if(self, condition: Val<'a>, bits: impl Like<'a>) -> Self {
        self.with(self.bits.replace_if(condition, bits))
    }

    pub(super) fn sign(self) -> Val<'a> {
        self.bits & sign_bit(self.ty)
    }

    pub(super) fn magnitude(self) -> Val<'a> {
        self.bits & (sign_bit(self.ty) - 1)
    }

    pub(super) fn is_nan(self) -> Val<'a> {
        match self.ty {
            F32 | F64 => self.native().fcmp("uno", self.native()),
            E4m3 => self.magnitude().equals(0x7f),
            _ => self.magnitude().icmp("ugt", infinity(self.ty)),
        }
    }

    /// Whether this is zero or subnormal.
    pub(super) fn is_tiny(self) -> Val<'a> {
        (self.bits & infinity(self.ty)).equals(0)
    }

    /// `.ftz`
    pub(super) fn flush_if(self, ftz: bool) -> Self {
        if ftz { self.replace_if(self.is_tiny(), self.sign()) } else { self }
    }

    /// `.ftz` on a rounded result. The hardware rounds as if the exponent had no lower bound, so it
    /// flushes some numbers that IEEE 754 rounds up to the least normal one. Those show in `twice`,
    /// the rounded double of the exact result.
    pub(super) fn flush_rounded(self, twice: Self) -> Self {
        self.replace_if(twice.magnitude().icmp("ult", 2 * min_normal(self.ty)), self.sign())
    }

    /// Twice this number, which must not be a subnormal half.
    pub(super) fn twice(self) -> Self {
        if matches!(self.ty, F32 | F64) {
            return Self::compute("add", "rn", &[self, self]);
        }
        let magnitude = (self.magnitude() + min_normal(self.ty)).min(infinity(self.ty), false);
        self.replace_if(!self.is_tiny(), magnitude | self.sign())
    }

    /// `.sat`. Read as unsigned, NaNs and negative numbers are those above infinity.
    pub(super) fn saturate_if(self, sat: bool) -> Self {
        if !sat {
            return self;
        }
        self.with(self.bits.min(one(self.ty), false))
            .replace_if(self.bits.icmp("ugt", infinity(self.ty)), 0)
    }

    /// `.relu`
    pub(super) fn rectify_if(self, relu: bool) -> Self {
        if relu { self.replace_if(self.bits.is_negative() & !self.is_nan(), 0) } else { self }
    }

    /// Only `.f64` arithmetic keeps a NaN's payload.
    pub(super) fn canonical(self) -> Self {
        if self.ty == F64 { self } else { self.replace_if(self.is_nan(), sign_bit(self.ty) - 1) }
    }
}

/// Conversions and arithmetic.
impl<'a> Float<'a> {
    pub(super) fn from_native(value: Val<'a>) -> Self {
        let ty = if value.bits() == 64 { F64 } else { F32 };
        Self { bits: value.bitcast(ty.ir()), ty }
    }

    /// The same number as LLVM's `double`, or if it is narrower as its `float`.
    pub(super) fn native(self) -> Val<'a> {
        let bits = match self.ty {
            F64 => return self.bits.bitcast(Type::f64()),
            F32 | Tf32 => self.bits,
            Bf16 => self.bits.width(32) << 16,
            F16 => {
                let shifted = self.magnitude().width(32) << 13;
                let scale = shifted.emit.float(Type::f32(), 2.0_f64.powi(127 - 15));
                let finite = shifted.bitcast(Type::f32()).apply(&llvm::FMUL, &[scale]);
                let is_finite = self.magnitude().icmp("ult", infinity(F16));
                let magnitude =
                    is_finite.select(finite.bitcast(Type::i32()), shifted | infinity(F32));
                magnitude | (self.sign().width(32) << 16)
            }
            _ => return self.convert(F32, "rn").native(),
        };
        bits.bitcast(Type::f32())
    }

    pub(super) fn convert(self, ty: Ty, rounding: &str) -> Self {
        let bits = match (ty, self.ty, rounding) {
            _ if ty == self.ty => self.bits,
            (F32, F16 | Bf16, _) => return Self::from_native(self.native()),
            (F64, _, _) => return Self::from_native(self.native().cast(&llvm::FPEXT, Type::f64())),
            (F32, F64, "rn") => {
                return Self::from_native(self.native().cast(&llvm::FPTRUNC, Type::f32()));
            }
            (Bf16, F32, "rn") => {
                round_off(self.bits, 16).replace_if(self.is_nan(), 0x7fff).width(16)
            }
            (F16, F32, "rn") => self.to_half(),
            _ => return Self::rounded(&format!("cvt.{rounding}{ty}{}", self.ty), &[self.bits], ty),
        };
        Self { bits, ty }
    }

    /// Rounds an `.f32` to the nearest `.f16`.
    fn to_half(self) -> Val<'a> {
        const REBIAS: u32 = (127 - 15) << 23;
        let magnitude = self.magnitude();
        let normal = round_off(magnitude - REBIAS, 13).min(infinity(F16), false);
        // At 0.5, the last place of an .f32 is worth the least subnormal .f16.
        let half = magnitude.emit.float(Type::f32(), 0.5);
        let sum = magnitude.bitcast(Type::f32()).apply(&llvm::FADD, &[half]);
        let subnormal = sum.bitcast(Type::i32()) - 0.5_f32.to_bits();
        let rounded = magnitude.icmp("ult", REBIAS + (1 << 23)).select(subnormal, normal);
        (rounded | (self.sign() >> 16)).replace_if(self.is_nan(), 0x7fff).width(16)
    }

    /// The runtime's operation `name`, whose result has type `ty`.
    pub(super) fn rounded(name: &str, arguments: &[Val<'a>], ty: Ty) -> Self {
        debug_assert!(name.parse::<oxide_simt::FloatOp>().is_ok(), "{name}");
        Self { bits: arguments[0].emit.runtime(name, arguments, &[ty.ir()])[0], ty }
    }

    /// `add`, `sub`, `mul`, `fma`, `div` or `sqrt`, rounded once.
    pub(super) fn compute(operation: &str, rounding: &str, arguments: &[Self]) -> Self {
        let ty = arguments[0].ty;
        if let (&[a, b, c], F32, "rz" | "rm" | "rp") = (arguments, ty, rounding) {
            return Self::directed_fma([a, b, c], rounding);
        }
        if rounding != "rn" || !matches!(ty, F32 | F64) {
            let bits: Vec<_> = arguments.iter().map(|argument| argument.bits).collect();
            return Self::rounded(&format!("{operation}.{rounding}{ty}"), &bits, ty);
        }
        let op = match operation {
            "add" => &llvm::FADD,
            "sub" => &llvm::FSUB,
            "mul" => &llvm::FMUL,
            "fma" => &llvm::FMA,
            "div" => &llvm::FDIV,
            _ => &llvm::SQRT,
        };
        let values: Vec<_> = arguments.iter().map(|argument| argument.native()).collect();
        Self::from_native(values[0].apply(op, &values[1..]))
    }

    /// libdevice's `expf` has an `fma.rm.f32`, and a call would keep a kernel out of vector lanes.
    /// The nearest `.f32` is moved by one place if the exact result lies on the wrong side of it.
    fn directed_fma(arguments: [Self; 3], rounding: &str) -> Self {
        let add = |a: Val<'a>, b| a.apply(&llvm::FADD, &[b]);
        let sub = |a: Val<'a>, b| a.apply(&llvm::FSUB, &[b]);
        // Rounding down is rounding the negative up, also for the sign of a zero.
        let mirror = |it: Val<'a>| if rounding == "rm" { it.apply(&llvm::FNEG, &[]) } else { it };
        let [a, b, c] = arguments.map(|argument| argument.convert(F64, "rn").native());
        let (product, c) = (mirror(a.apply(&llvm::FMUL, &[b])), mirror(c));
        let sum = add(product, c);
        // Knuth's two-sum.
        let c_part = sub(sum, product);
        let error = add(sub(product, sub(sum, c_part)), sub(c, c_part));
        let nearest = Self::from_native(sum).convert(F32, "rn");
        let residual = add(sub(sum, nearest.convert(F64, "rn").native()), error);

        let zero = sum.emit.float(Type::f64(), 0.0);
        let (is_low, is_negative) = (residual.fcmp("ogt", zero), nearest.bits.is_negative());
        let (inward, outward) = (nearest.bits - 1, nearest.bits + 1);
        let moved = match rounding {
            "rz" => {
                nearest.replace_if(is_negative.select(is_low, residual.fcmp("olt", zero)), inward)
            }
            _ => nearest.replace_if(is_low, is_negative.select(inward, outward)),
        };
        Self::from_native(mirror(moved.native()))
    }

    pub(super) fn reciprocal(self) -> Self {
        Self::compute("div", "rn", &[self.with(one(self.ty).like(self.bits)), self])
    }

    /// The lesser or greater, where -0 is below +0, and a NaN gives way to a number.
    pub(super) fn extremum(self, other: Self, is_min: bool) -> Self {
        let (a, b) = (self.native(), other.native());
        let takes_self =
            a.fcmp(if is_min { "olt" } else { "ogt" }, b) | (other.is_nan() & !self.is_nan());
        let if_equal = if is_min { self.bits | other.bits } else { self.bits & other.bits };
        other.replace_if(takes_self, self.bits).replace_if(a.fcmp("oeq", b), if_equal)
    }
}

/// `bits` shifted right by `count`, and rounded to nearest with ties to even.
pub(super) fn round_off(bits: Val, count: u32) -> Val {
    (bits + ((1_u64 << (count - 1)) - 1) + ((bits >> count) & 1)) >> count
}

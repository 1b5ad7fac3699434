//! Float arithmetic, for every format. Packed types work lane by lane.

use super::float_value::{Float, infinity, min_normal, one, round_off, sign_bit};
use super::instruction::Inst;
use super::value::{Like, Val};
use super::{Raiser, Result};
use crate::syntax::Operand;
use crate::ty::HALVES;
use crate::ty::Ty::{self, *};
use oxide_dialects::llvm;
use oxide_ir::{Type, ensure};

const FLOATS: &[Ty] = &[F32, F64, F16, F16x2, Bf16, Bf16x2];
pub(super) const ROUNDINGS: &[&str] = &["rn", "rz", "rm", "rp"];
/// The NaN with which a tensor copy fills what is out of bounds.
const OUT_OF_BOUNDS_NAN: u32 = 0x7ff7;

/// Operands.
impl<'a> Raiser<'a> {
    /// Takes `.ftz` if `ty` can have it. Before sm_20, `.f32` always flushes.
    pub(super) fn ftz(&self, inst: &mut Inst, ty: Ty) -> bool {
        matches!(ty.element(), F32 | F16) && inst.flag("ftz")
            || ty == F32 && self.header.is_some_and(|header| header.target < 20)
    }

    /// The lanes of a source, for an instruction to which all NaNs are alike.
    pub(super) fn read_floats(
        &mut self,
        operand: &Operand<'a>,
        ty: Ty,
        ftz: bool,
    ) -> Result<Vec<Float<'a>>> {
        let known = match *operand {
            Operand::Name(name) if ty == F32 => {
                self.frame.any_nan.get(&self.register(name, ty, false)?.id).copied()
            }
            _ => None,
        };
        let bits = known.map_or_else(|| self.read(operand, ty), Ok)?;
        Ok(Float::unpack(bits, ty).into_iter().map(|lane| lane.flush_if(ftz)).collect())
    }

    /// Writes the result of arithmetic, whose NaNs are canonical.
    fn write_floats(&mut self, operand: &Operand<'a>, ty: Ty, lanes: &[Float<'a>]) -> Result {
        let canonical: Vec<_> = lanes.iter().map(|lane| lane.canonical()).collect();
        self.write(operand, ty, Float::pack(&canonical))?;
        if let (&Operand::Name(name), F32, false) = (operand, ty, self.frame.is_guarded) {
            self.frame.any_nan.insert(self.register(name, ty, false)?.id, lanes[0].bits);
        }
        Ok(())
    }

    /// Writes `compute` of each lane of the `arity` sources. `ftz` flushes sources and results.
    fn map_floats(
        &mut self,
        inst: &Inst<'a>,
        (ty, arity, ftz): (Ty, usize, bool),
        compute: impl Fn(&[Float<'a>]) -> Float<'a>,
    ) -> Result {
        ensure!(inst.operands.len() == arity + 1, "{}", inst.wrong_count(arity + 1));
        let sources = inst.operands[1..].iter().map(|source| self.read_floats(source, ty, ftz));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let lane = |lane| compute(&sources.iter().map(|lanes| lanes[lane]).collect::<Vec<_>>());
        let results: Vec<_> = (0..ty.lanes() as usize).map(|at| lane(at).flush_if(ftz)).collect();
        self.write_floats(&inst.operands[0], ty, &results)
    }
}

/// Instructions.
impl<'a> Raiser<'a> {
    pub(super) fn float_arithmetic(&mut self, inst: &mut Inst<'a>) -> Result {
        let (operation, arity) = match inst.opcode {
            "fma" | "mad" => ("fma", 3),
            unary @ ("rcp" | "sqrt") => (unary, 1),
            binary => (binary, 2),
        };
        let divides = matches!(operation, "div" | "rcp" | "sqrt");
        if divides && (inst.has("approx") || inst.has("full")) {
            return self.approximate(inst);
        }
        let ty = inst.ty(if divides || inst.opcode == "mad" { &[F32, F64] } else { FLOATS })?;
        let is_half = HALVES.contains(&ty);
        let roundings =
            if is_half && (arity < 3 || ty.element() == F16) { &["rn"] } else { ROUNDINGS };
        let is_old = self.header.is_some_and(|header| header.target < 20 || header.version < 32);
        let rounding = match inst.opcode {
            "add" | "sub" | "mul" => inst.choice(roundings).unwrap_or("rn"),
            "mad" if is_old && ty == F32 => inst.choice(roundings).unwrap_or("rn"),
            _ => inst.require(roundings)?,
        };
        let oob = is_half && arity == 3 && inst.flag("oob");
        let relu = is_half && arity == 3 && inst.flag("relu");
        let sat = !divides && !relu && matches!(ty.element(), F32 | F16) && inst.flag("sat");
        let ftz = !oob && self.ftz(inst, ty);
        self.map_floats(inst, (ty, arity, ftz), |arguments| {
            let (operation, mut arguments) = match *arguments {
                [a] if operation == "rcp" => ("div", vec![a.with(one(a.ty).like(a.bits)), a]),
                _ => (operation, arguments.to_vec()),
            };
            let mut result = Float::compute(operation, rounding, &arguments);
            // A tiny sum is exact, and a root is not tiny.
            if ftz && matches!(operation, "mul" | "fma" | "div") {
                arguments.iter_mut().step_by(2).for_each(|term| *term = term.twice());
                result = result.flush_rounded(Float::compute(operation, rounding, &arguments));
            }
            for factor in arguments.iter().take(if oob { 2 } else { 0 }) {
                result = result.replace_if(factor.magnitude().equals(OUT_OF_BOUNDS_NAN), 0);
            }
            result.saturate_if(sat).rectify_if(relu)
        })
    }

    /// The `.approx` and `.full` forms, which are at least as accurate here as the ISA promises.
    pub(super) fn approximate(&mut self, inst: &mut Inst<'a>) -> Result {
        let opcode = inst.opcode;
        let mode = inst.require(if opcode == "div" { &["approx", "full"] } else { &["approx"] })?;
        let ty = inst.ty(match opcode {
            "rcp" | "rsqrt" => &[F32, F64],
            "ex2" | "tanh" => &[F32, F16, F16x2, Bf16, Bf16x2],
            _ => &[F32],
        })?;
        let ftz = match (opcode, ty.element()) {
            ("tanh", _) | (_, F16) => false,
            ("rcp", F64) | (_, Bf16) => inst.require(&["ftz"]).map(|_| true)?,
            (_, F64) => inst.flag("ftz"),
            _ => self.ftz(inst, ty),
        };
        let function = |a: Float<'a>| {
            let value = match opcode {
                "rcp" => return a.reciprocal(),
                "rsqrt" => {
                    let root = Float::compute("sqrt", "rn", &[a.convert(F64, "rn")]);
                    return root.reciprocal().convert(a.ty, "rn");
                }
                "sqrt" => a.native().apply(&llvm::SQRT, &[]),
                "sin" => a.flush_if(true).native().apply(&llvm::SIN, &[]),
                "cos" => a.native().apply(&llvm::COS, &[]),
                "lg2" => a.native().apply(&llvm::LOG2, &[]),
                "ex2" => a.native().apply(&llvm::EXP2, &[]),
                _ => a.bits.emit.intrinsic("llvm.tanh", &[a.native()], Type::f32()),
            };
            Float::from_native(value).convert(a.ty, "rn")
        };
        self.map_floats(inst, (ty, 1 + usize::from(opcode == "div"), ftz), |arguments| {
            match *arguments {
                [a] if ty == F64 && ftz => on_upper_word(a, function),
                [a] => function(a),
                [a, b] if mode == "approx" => divide_approximately(a, b),
                _ => Float::compute("div", "rn", arguments),
            }
        })
    }

    /// `abs` and `neg` are additions in hardware, so they leave a NaN's sign alone.
    pub(super) fn float_sign(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(FLOATS)?;
        let (ftz, is_abs) = (self.ftz(inst, ty), inst.opcode == "abs");
        self.map_floats(inst, (ty, 1, ftz), |arguments| {
            let a = arguments[0];
            let result = a.with(if is_abs { a.magnitude() } else { a.bits ^ sign_bit(a.ty) });
            if ty == F64 { result.replace_if(a.is_nan(), a.bits) } else { result }
        })
    }

    pub(super) fn float_min_max(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(FLOATS)?;
        ensure!(
            inst.operands.len() != 4,
            "with three sources, this is not supported: it needs sm_100"
        );
        let (ftz, is_min) = (self.ftz(inst, ty), inst.opcode == "min");
        let keeps_nan = ty != F64 && inst.flag("NaN");
        let xorsign = ty != F64 && inst.flag("xorsign");
        if xorsign {
            inst.require(&["abs"])?;
            // The sign of a NaN counts here.
            self.frame.any_nan.clear();
        }
        self.map_floats(inst, (ty, 2, ftz), |arguments| {
            let (a, b) = (arguments[0], arguments[1]);
            let result = if xorsign {
                let magnitude = a.with(a.magnitude()).extremum(b.with(b.magnitude()), is_min);
                a.with(magnitude.bits | (a.sign() ^ b.sign()))
            } else {
                a.extremum(b, is_min)
            };
            match ty {
                F64 => result.replace_if(result.is_nan(), result.bits | (min_normal(F64) / 2)),
                _ if keeps_nan => result.replace_if(a.is_nan() | b.is_nan(), -1),
                _ => result,
            }
        })
    }

    pub(super) fn copysign(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(&[F32, F64])?;
        let (d, sources) = self.sources(inst, [ty; 2])?;
        let [a, b] = sources.map(|bits| Float { bits, ty });
        self.write(d, ty, a.sign() | b.magnitude())
    }

    pub(super) fn testp(&mut self, inst: &mut Inst<'a>) -> Result {
        let test =
            inst.require(&["finite", "infinite", "number", "notanumber", "normal", "subnormal"])?;
        let ty = inst.ty(&[F32, F64])?;
        let (p, [bits]) = self.sources(inst, [ty])?;
        let magnitude = Float { bits, ty }.magnitude();
        let is_subnormal = || (magnitude - 1).icmp("ult", min_normal(ty) - 1);
        let against_infinity = |predicate| magnitude.icmp(predicate, infinity(ty));
        let holds = match test {
            "finite" => against_infinity("ult"),
            "infinite" => against_infinity("eq"),
            "number" => against_infinity("ule"),
            "notanumber" => against_infinity("ugt"),
            "normal" => against_infinity("ult") & !is_subnormal(),
            _ => is_subnormal(),
        };
        self.write(p, Pred, holds)
    }
}

/// `a * (1 / b)`, whose reciprocal is never subnormal: a divisor above 2^126 gives zero.
fn divide_approximately<'a>(a: Float<'a>, b: Float<'a>) -> Float<'a> {
    let multiply = |a, b| Float::compute("mul", "rn", &[a, b]);
    let scale: Val =
        1.0_f32.to_bits().like(b.bits).replace_if(b.is_tiny(), 16_777_216.0_f32.to_bits());
    let [a, b] = [a, b].map(|operand| multiply(operand, operand.with(scale)));
    multiply(a, b.reciprocal().flush_if(true))
}

/// The `.approx.ftz.f64` forms read and write only a double's upper word.
fn on_upper_word<'a>(a: Float<'a>, function: impl Fn(Float<'a>) -> Float<'a>) -> Float<'a> {
    let result = function(a.with(a.bits & (u64::MAX << 32)));
    result.with(round_off(result.bits, 32).replace_if(result.is_nan(), 0x7fff_ffff) << 32)
}

//! `expand-wide-casts`: spells out the casts between floats and integers of more than 64 bits, for
//! which NVPTX has no code.

use crate::llvm_ir::{Emit, callee_name};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, BigInt, Builder, Ir, Op, Type, Value};

pub(super) static PASS: Pass = Pass::function(
    "expand-wide-casts",
    "Expands the casts between floats and integers of more than 64 bits.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    for cast in function.descendants(ir) {
        let Some(is_signed) = signedness(ir, cast) else { continue };
        let (value, ty) = (cast.operand(ir, 0), cast.result_type(ir, 0));
        let (from, to) = (value.ty(ir).scalar(), ty.scalar());
        let (int, float) = if to.is_float() { (from, to) } else { (to, from) };
        if int.int_width() <= Some(64) || float.bit_width() > Some(64) {
            continue;
        }
        let result = Builder::before(ir, cast).map_lanes(ty, &[value], |b, lane| {
            let value = b.unary(&llvm::FREEZE, lane[0]);
            match to.is_float() {
                true => int_to_float(b, value, to, is_signed, 64),
                false => float_to_int(b, value, to, is_signed),
            }
        });
        cast.replace(ir, &[result]);
        context.count("casts expanded", 1);
    }
    Ok(Preserved::Cfg)
}

/// Whether the integer is signed, if the op is a cast between integers and floats.
pub(super) fn signedness(ir: &Ir, op: Op) -> Option<bool> {
    match op.def(ir) {
        def if def == &llvm::SITOFP || def == &llvm::FPTOSI => Some(true),
        def if def == &llvm::UITOFP || def == &llvm::FPTOUI => Some(false),
        def if def == &llvm::CALL_INTRINSIC
            && (op.num_operands(ir), op.num_results(ir)) == (1, 1) =>
        {
            let name = callee_name(ir, op)?;
            let families = [("llvm.fptosi.sat", true), ("llvm.fptoui.sat", false)];
            families.into_iter().find(|family| name.starts_with(family.0)).map(|family| family.1)
        }
        _ => None,
    }
}

/// Converts the top `kept` bits of the magnitude and scales the result. The lowest of them also records
/// whether any bit below is set, so that the one rounding is right.
pub(super) fn int_to_float(
    b: &mut Builder,
    x: Value,
    float: Type,
    is_signed: bool,
    kept: u32,
) -> Value {
    let int = x.ty(b.ir);
    let is_negative = is_signed.then(|| b.compare_constant("slt", x, 0));
    let magnitude = is_negative.map_or(x, |is_negative| {
        let negated = b.negate(x);
        b.select(is_negative, negated, x)
    });
    let zeros = llvm::CTLZ.with([magnitude]).attr("is_zero_poison", Attr::bool(false)).value(b);
    let excess = b.int(int, int.int_width().unwrap_or(kept) - kept);
    let shift = b.binary(&llvm::USUB_SAT, excess, zeros);
    let top = b.binary(&llvm::LSHR, magnitude, shift);
    let restored = b.binary(&llvm::SHL, top, shift);
    let is_inexact = b.compare("ne", restored, magnitude);
    let (word, sticky) = (b.resize(top, 64), b.resize(is_inexact, 64));
    let marked = b.binary(&llvm::OR, word, sticky);
    let (rounded, scale) = (b.cast(&llvm::UITOFP, marked, float), b.resize(shift, 32));
    let scaled = b.intrinsic("llvm.ldexp", &[rounded, scale], float);
    is_negative.map_or(scaled, |is_negative| {
        let negated = b.unary(&llvm::FNEG, scaled);
        b.select(is_negative, negated, scaled)
    })
}

/// Shifts the significand into place. It saturates, which also serves the casts that need not.
fn float_to_int(b: &mut Builder, x: Value, int: Type, is_signed: bool) -> Value {
    const BIAS: u32 = 1023;
    const FRACTION_BITS: u32 = 52;
    let width = int.int_width().unwrap_or(64);
    let x = b.cast(&llvm::FPEXT, x, Type::f64());
    let absolute = b.unary(&llvm::FABS, x);
    let bits = b.bits_of(absolute);
    let exponent = b.with_constant(&llvm::LSHR, bits, FRACTION_BITS);
    let fraction = b.with_constant(&llvm::AND, bits, (1u64 << FRACTION_BITS) - 1);
    let significand = b.with_constant(&llvm::OR, fraction, 1u64 << FRACTION_BITS);
    let shift = b.with_constant(&llvm::SUB, exponent, BIAS + FRACTION_BITS);
    let (significand, shift) = (b.resize(significand, width), b.resize(shift, width));
    let large = b.binary(&llvm::SHL, significand, shift);
    let small = b.cast(&llvm::FPTOUI, absolute, Type::i64());
    let small = b.resize(small, width);
    let is_small = b.compare_constant("ult", exponent, BIAS + FRACTION_BITS);
    let magnitude = b.select(is_small, small, large);

    let digits = width - u32::from(is_signed);
    let limit: BigInt = BigInt::from(1) << digits;
    let (max, min, zero) = (b.int(int, &limit - 1), b.int(int, -limit), b.int(int, 0));
    let overflows = b.compare_constant("uge", exponent, (BIAS + digits).min(2 * BIAS + 1));
    let if_positive = b.select(overflows, max, magnitude);
    let negated = if is_signed { b.negate(magnitude) } else { zero };
    let if_negative = b.select(overflows, min, negated);
    let float_zero = build::constant(b, Attr::float(Type::f64(), 0.0), Type::f64());
    let [is_negative, is_nan] = ["olt", "uno"]
        .map(|test| llvm::FCMP.with([x, float_zero]).case("predicate", test).value(b));
    let number = b.select(is_negative, if_negative, if_positive);
    b.select(is_nan, zero, number)
}

//! The `math` dialect: functions of floats, and counts of an integer's bits.

use crate::arith::{FLOATS, INTEGERS, bools_like, float_binary, float_unary};
use crate::declare::ops;
use crate::interfaces::{Arithmetic, Fold};
use oxide_ir::{Attr, Dialect, OpDef, Slot, ensure};

ops! {
    Dialect::new("math", "Functions of floats, and counts of an integer's bits.", OPS)
        .implements(&[&crate::arith::CONSTANTS]);

    ABSF = float_unary("math.absf", "A float without its sign.").implements(&[&Arithmetic::AbsF]);
    ABSI = int_unary("math.absi", "A signed integer's magnitude; the least integer stays as it is.")
        .implements(&[&Arithmetic::Abs]);
    COPYSIGN = float_binary("math.copysign", "The first float with the sign of the second.")
        .implements(&[&Arithmetic::CopySign]);
    SQRT = float_unary("math.sqrt", "The square root.")
        .implements(&[&SQUARE_ROOT]);
    FMA = float_unary("math.fma", "`a * b + c`, rounded once.")
        .operands(&[Slot::of("a", FLOATS), Slot::same("b", "a"), Slot::same("c", "a")])
        .results(&[Slot::same("result", "a")])
        .format("%a, %b, %c $fastmath {} : type(%a)")
        .implements(&[&Arithmetic::Fma]);
    FLOOR = float_unary("math.floor", "Rounds down to a whole number.").implements(&[&Arithmetic::Floor]);
    CEIL = float_unary("math.ceil", "Rounds up to a whole number.").implements(&[&Arithmetic::Ceil]);
    ROUND = float_unary("math.round", "Rounds to the nearest whole number, halves away from zero.")
        .implements(&[&Arithmetic::Round]);
    TRUNC = float_unary("math.trunc", "Rounds toward zero to a whole number.")
        .implements(&[&Arithmetic::RoundToZero]);
    EXP = float_unary("math.exp", "e to the power of the operand.");
    EXP2 = float_unary("math.exp2", "2 to the power of the operand.");
    LOG = float_unary("math.log", "The natural logarithm.");
    LOG2 = float_unary("math.log2", "The logarithm to base 2.");
    SIN = float_unary("math.sin", "The sine of an angle in radians.");
    COS = float_unary("math.cos", "The cosine of an angle in radians.");
    POWF = float_binary("math.powf", "The first float to the power of the second.");
    ACOS = float_unary("math.acos", "The arc cosine, in radians.");
    ACOSH = float_unary("math.acosh", "The inverse hyperbolic cosine.");
    ASIN = float_unary("math.asin", "The arc sine, in radians.");
    ASINH = float_unary("math.asinh", "The inverse hyperbolic sine.");
    ATAN = float_unary("math.atan", "The arc tangent, in radians.");
    ATANH = float_unary("math.atanh", "The inverse hyperbolic tangent.");
    CBRT = float_unary("math.cbrt", "The cube root.");
    COSH = float_unary("math.cosh", "The hyperbolic cosine.");
    ERF = float_unary("math.erf", "The error function.");
    ERFC = float_unary("math.erfc", "One less the error function.");
    EXPM1 = float_unary("math.expm1", "`exp(x) - 1`, accurate near zero.");
    LOG10 = float_unary("math.log10", "The logarithm to base 10.");
    LOG1P = float_unary("math.log1p", "`log(1 + x)`, accurate near zero.");
    RSQRT = float_unary("math.rsqrt", "One over the square root.");
    SINH = float_unary("math.sinh", "The hyperbolic sine.");
    TAN = float_unary("math.tan", "The tangent of an angle in radians.");
    TANH = float_unary("math.tanh", "The hyperbolic tangent.");
    ATAN2 = float_binary("math.atan2", "The angle of the point whose y and x are the operands.");
    ROUNDEVEN = float_unary("math.roundeven", "Rounds to the nearest whole number, halves to an even one.")
        .implements(&[&Fold(|ir, op, constants| Some(Attr::float(op.result_type(ir, 0), short(constants[0]?)?.round_ties_even()).into()))]);
    FPOWI = float_binary("math.fpowi", "A float to the power of a signed integer.")
        .operands(&[Slot::of("lhs", FLOATS), Slot::of("rhs", INTEGERS)])
        .format("%lhs, %rhs $fastmath {} : type(%lhs), type(%rhs)")
        .verify(|ir, op| {
            let types = op.operand_types(ir);
            ensure!(types[0].shape() == types[1].shape(), "requires the same shape for all operands and results");
            Ok(())
        });
    IPOWI = int_unary("math.ipowi", "A signed integer to the power of another, wrapping around.")
        .operands(&[Slot::of("operand", INTEGERS), Slot::same("power", "operand")])
        .format("%operand, %power {} : type(%operand)");
    ISFINITE = class("math.isfinite", "Whether a float is neither infinite nor NaN.")
        .implements(&[&Fold(|_, _, constants| Some(Attr::bool(short(constants[0]?)?.is_finite()).into()))]);
    ISINF = class("math.isinf", "Whether a float is infinite.")
        .implements(&[&Fold(|_, _, constants| Some(Attr::bool(short(constants[0]?)?.is_infinite()).into()))]);
    ISNAN = class("math.isnan", "Whether a float is NaN.")
        .implements(&[&Fold(|_, _, constants| Some(Attr::bool(short(constants[0]?)?.is_nan()).into()))]);
    CTLZ = int_unary("math.ctlz", "Counts leading zero bits.").implements(&[&Arithmetic::LeadingZeros]);
    CTTZ = int_unary("math.cttz", "Counts trailing zero bits.").implements(&[&Arithmetic::TrailingZeros]);
    CTPOP = int_unary("math.ctpop", "Counts one bits.").implements(&[&Arithmetic::CountOnes]);
}

/// An `f64` has enough digits that rounding its root again to a narrower float is exact. The other
/// functions are not folded, since libraries differ in their last digit.
const SQUARE_ROOT: Fold = Fold(|ir, op, constants| {
    let ty =
        Some(op.result_type(ir, 0)).filter(|ty| matches!(ty.bit_width(), Some(16 | 32 | 64)))?;
    let root = constants[0]?.as_f64()?.sqrt();
    (!root.is_nan()).then(|| Attr::float(ty, root).into())
});

const fn int_unary(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[Slot::of("operand", INTEGERS)] })
        .results(const { &[Slot::same("result", "operand")] })
        .format("%operand {} : type(%operand)")
        .pure()
}

/// A constant that an `f64` holds exactly.
fn short(constant: Attr) -> Option<f64> {
    constant.as_f64().filter(|_| constant.ty().and_then(|ty| ty.bit_width()) <= Some(64))
}

const fn class(name: &'static str, summary: &'static str) -> OpDef {
    float_unary(name, summary)
        .results(const { &[Slot::derived("result", |op| op.ty("operand").map(bools_like))] })
}

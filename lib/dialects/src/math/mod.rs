//! The `math` dialect: functions of floats, and counts of an integer's bits.

use crate::arith::{FLOATS, INTEGERS, float_binary, float_unary};
use crate::declare::ops;
use crate::interfaces::{Arithmetic, Fold};
use oxide_ir::{Attr, Dialect, OpDef, Slot};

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

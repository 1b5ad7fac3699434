//! The `math` dialect: LLVM's ops where it has them, and otherwise calls of C's library, which
//! `lower-math` replaces on a GPU.

use super::elementwise::{by_rows, patterns, rename};
use super::{Lowerer, Lowering, bfloat};
use crate::llvm_ir::Emit;
use oxide_dialects::llvm::{self, build};
use oxide_dialects::{arith, math, scf, ub};
use oxide_ir::{Attr, Builder, Dict, Op, Type, Value, ensure};

pub(super) static LOWERING: Lowering = patterns! {
    math: ABSF => FABS, ABSI => ABS, COPYSIGN => COPYSIGN, SQRT => SQRT, FMA => FMA,
        FLOOR => FLOOR, CEIL => CEIL, ROUND => ROUND, TRUNC => FTRUNC,
        EXP => EXP, EXP2 => EXP2, LOG => LOG, LOG2 => LOG2, SIN => SIN, COS => COS, POWF => POW,
        CTLZ => CTLZ, CTTZ => CTTZ, CTPOP => CTPOP;
    ACOS => call, ACOSH => call, ASIN => call, ASINH => call, ATAN => call, ATAN2 => call, ATANH => call,
    CBRT => call, COSH => call, ERF => call, ERFC => call, EXPM1 => call, LOG10 => call, LOG1P => call,
    ROUNDEVEN => call, SINH => call, TAN => call, TANH => call,
    RSQRT => |lower, op| each_lane(lower, op, |b, lane| {
        let (root, one) = (math::SQRT.with([lane[0]]).value(b), float(b, lane[0], 1.0));
        arith::DIVF.with([one, root]).value(b)
    }),
    ISNAN => |lower, op| classify(lower, op, "uno"),
    ISINF => |lower, op| classify(lower, op, "oeq"),
    ISFINITE => |lower, op| classify(lower, op, "one"),
    FPOWI => |lower, op| each_lane(lower, op, |b, lane| power(b, lane[0], lane[1])),
    IPOWI => |lower, op| each_lane(lower, op, |b, lane| power(b, lane[0], lane[1])),
};

pub(super) static POISON: Lowering =
    Lowering::new(&[(&ub::POISON, |lower, op| lower.morph(op, &llvm::POISON, Dict::default()))]);

/// Replaces `op` by what `compute` makes of its scalar operands, or of each lane of its vectors.
fn each_lane(
    lower: &mut Lowerer,
    op: Op,
    compute: impl FnMut(&mut Builder, &[Value]) -> Value,
) -> Result<(), String> {
    let (ty, operands, mut compute) = (op.result_type(lower.ir, 0), op.operands(lower.ir), compute);
    let lowered = lower.ty(ty)?;
    if let Some(shape @ [_, _, ..]) = ty.shape() {
        return by_rows(lower, op, ty, shape);
    }
    let b: &mut Builder = lower;
    let result = b.map_lanes(lowered, &operands, |b, lane| compute(b, lane));
    lower.replace(op, &[result])
}

/// Calls C's function of the op's name. Floats of 16 bits are computed as `f32`.
fn call(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let narrow = op.result_type(lower.ir, 0).scalar();
    ensure!(
        matches!(narrow.bit_width(), Some(16 | 32 | 64)),
        "C's library has no function of '{narrow}'"
    );
    if narrow == Type::bf16() {
        bfloat::define_rounding(lower, Type::f32());
    }
    let (wide, suffix) = if narrow == Type::f64() { (narrow, "") } else { (Type::f32(), "f") };
    let name = format!("{}{suffix}", op.name(lower.ir).trim_start_matches("math."));
    let signature = build::function_type(vec![wide; op.num_operands(lower.ir)], Some(wide));
    lower.declare(&name, signature, Dict::default());
    each_lane(lower, op, |b, lane| {
        let arguments: Vec<Value> =
            lane.iter().map(|&value| b.cast(&llvm::FPEXT, value, wide)).collect();
        let result = build::call(&name, &arguments, Some(wide)).value(b);
        b.cast(&llvm::FPTRUNC, result, narrow)
    })
}

fn float(b: &mut Builder, like: Value, value: f64) -> Value {
    arith::constant(b, Attr::float(like.ty(b.ir), value))
}

fn integer(b: &mut Builder, like: Value, value: i64) -> Value {
    arith::constant(b, Attr::int(like.ty(b.ir), value))
}

/// Compares the operand's magnitude with infinity.
fn classify(lower: &mut Lowerer, op: Op, predicate: &str) -> Result<(), String> {
    each_lane(lower, op, |b, lane| {
        let (magnitude, infinity) =
            (math::ABSF.with([lane[0]]).value(b), float(b, lane[0], f64::INFINITY));
        arith::CMPF.with([magnitude, infinity]).case("predicate", predicate).value(b)
    })
}

/// Multiplies by squaring. A negative power is one over the result, which for integers rounds toward zero.
fn power(b: &mut Builder, base: Value, exponent: Value) -> Value {
    let is_float = base.ty(b.ir).is_float();
    let multiply = if is_float { &arith::MULF } else { &arith::MULI };
    let unit = if is_float { float(b, base, 1.0) } else { integer(b, base, 1) };
    let [zero, one] = [0, 1].map(|value| integer(b, exponent, value));
    let magnitude = math::ABSI.with([exponent]).value(b);
    let bits = exponent.ty(b.ir).bit_width().unwrap_or(64);
    let bounds = [0, bits.into(), 1].map(|bound| arith::index(b, bound));
    let product = scf::carrying_loop(b, bounds, &[unit, base, magnitude], |b, _, carried| {
        let &[product, square, rest] = carried else {
            unreachable!("the loop carries three values")
        };
        let low = arith::ANDI.with([rest, one]).value(b);
        let (is_odd, more) =
            (arith::compare(b, "ne", low, zero), multiply.with([product, square]).value(b));
        let product = arith::SELECT.with([is_odd, more, product]).value(b);
        [product, multiply.with([square, square]).value(b), arith::SHRUI.with([rest, one]).value(b)]
            [..]
            .into()
    })[0];
    let inverse = if is_float {
        arith::DIVF.with([unit, product]).value(b)
    } else {
        let size = math::ABSI.with([base]).value(b);
        let is_unit = arith::compare(b, "eq", size, unit);
        arith::SELECT.with([is_unit, product, zero]).value(b)
    };
    let is_negative = arith::compare(b, "slt", exponent, zero);
    arith::SELECT.with([is_negative, inverse, product]).value(b)
}

//! `legalize-arithmetic`: rewrites the forms for which LLVM 22's NVPTX writes wrong PTX.
//!
//! Each rewrite keeps the meaning, and its function says what would go wrong without it. The pass
//! runs after LLVM's optimiser, which would undo them.

use super::expand_wide_casts::signedness;
use crate::llvm_ir::Emit;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_dialects::nvvm;
use oxide_ir::{Attr, BigInt, Builder, Ir, Op, Type, Value};

pub(super) static PASS: Pass = Pass::function(
    "legalize-arithmetic",
    "Rewrites the shifts, casts and sign operations that NVPTX compiles wrongly.",
    &run,
);

fn run(ir: &mut Ir, function: Op, _: &mut Context) -> PassResult {
    // From the end, so that an op sees what has become of its users.
    for op in function.descendants(ir).into_iter().rev() {
        let (def, b) = (op.def(ir), &mut Builder::before(ir, op));
        if [&llvm::SHL, &llvm::LSHR, &llvm::ASHR].contains(&def) {
            hide_wide_amount(b, op);
            forget_sign_of_top_shift(b.ir, op);
        } else if def == &llvm::FNEG || def == &llvm::FABS {
            change_sign_bit(b, op);
        } else if def == &llvm::COPYSIGN {
            copy_sign_bit(b, op);
        } else if def == &llvm::FSHL || def == &llvm::FSHR {
            expand_odd_funnel_shift(b, op);
        } else if let Some(is_signed) = signedness(b.ir, op) {
            convert_whole_register(b, op, is_signed);
        }
    }
    Ok(Preserved::Cfg)
}

/// The low `bits` of an integer, by way of a `mov` that LLVM does not see through and ptxas removes.
fn opaque(b: &mut Builder, value: Value, bits: u32) -> Value {
    b.map_lanes(value.ty(b.ir).with_scalar(Type::int(bits)), &[value], |b, lane| {
        let register = b.resize(lane[0], bits);
        b.unary(&nvvm::OPAQUE_COPY, register)
    })
}

fn width_of(ir: &Ir, value: Value) -> u32 {
    value.ty(ir).scalar().bit_width().unwrap_or(0)
}

/// PTX's shifts clamp their amount, so NVPTX drops the guard from `n < 64 ? x << n : 0`. It does so
/// even if the shift reads only the low bits of `n`, and 2^32 + 3 then shifts by 3.
fn hide_wide_amount(b: &mut Builder, shift: Op) {
    let amount = shift.operand(b.ir, 1);
    let extension = amount.op().filter(|op| op.is(b.ir, &llvm::ZEXT));
    let source = extension.map_or(amount, |op| op.operand(b.ir, 0));
    let is_cut =
        width_of(b.ir, source) > 32 || source.op().is_some_and(|op| op.is(b.ir, &llvm::TRUNC));
    if is_cut && amount.constant(b.ir).is_none() {
        let (width, hidden) = (width_of(b.ir, amount), opaque(b, amount, 32));
        let hidden = b.resize(hidden, width);
        shift.set_operand(b.ir, 1, hidden);
    }
}

/// Its amount is taken modulo the width, and NVPTX cannot make that wide division itself.
fn expand_odd_funnel_shift(b: &mut Builder, shift: Op) {
    let [high, low, amount] = [0, 1, 2].map(|at| shift.operand(b.ir, at));
    let width = width_of(b.ir, amount);
    if width <= 64 || width.is_power_of_two() {
        return;
    }
    let amount = b.with_constant(&llvm::UREM, amount, width);
    let whole = b.int(amount.ty(b.ir), width);
    let rest = b.binary(&llvm::SUB, whole, amount);
    let (left, right, unshifted) =
        if shift.is(b.ir, &llvm::FSHL) { (amount, rest, high) } else { (rest, amount, low) };
    let parts = (b.binary(&llvm::SHL, high, left), b.binary(&llvm::LSHR, low, right));
    let (joined, is_zero) =
        (b.binary(&llvm::OR, parts.0, parts.1), b.compare_constant("eq", amount, 0));
    let result = b.select(is_zero, unshifted, joined);
    shift.replace(b.ir, &[result]);
}

/// NVPTX makes `sext(x << 31)` a wide multiply by 2^31 if the shift is `nsw`, but as a signed
/// factor that number is negative.
fn forget_sign_of_top_shift(ir: &mut Ir, shift: Op) {
    let width = shift.result_type(ir, 0).scalar().int_width().map(i64::from);
    let is_lower = match llvm::integer_constant(ir, shift.operand(ir, 1)).and_then(Attr::as_i64) {
        Some(amount) => Some(amount + 1) < width,
        None => shift.result_type(ir, 0).shape().is_none(),
    };
    if let Some(flags) =
        shift.attr(ir, "overflowFlags").and_then(Attr::as_i64).filter(|_| !is_lower)
    {
        shift.set_attr(ir, "overflowFlags", Attr::i32(flags as i32 & !llvm::NSW));
    }
}

/// `-x` and `abs(x)` change one bit, but PTX's `neg` and `abs` need not keep the others of a NaN.
/// Where the result only goes into arithmetic they stay, since the GPU folds them into that.
fn change_sign_bit(b: &mut Builder, op: Op) {
    #[rustfmt::skip]
    let ignores_nan_bits = [
        &llvm::FADD, &llvm::FSUB, &llvm::FMUL, &llvm::FDIV, &llvm::FMA, &llvm::FMULADD, &llvm::SQRT,
        &llvm::FCMP, &llvm::FPTOSI, &llvm::FPTOUI, &llvm::FPEXT, &llvm::FPTRUNC, &llvm::FNEG,
        &llvm::FABS, &llvm::MINNUM, &llvm::MAXNUM, &llvm::MINIMUM, &llvm::MAXIMUM, &llvm::FLOOR,
        &llvm::CEIL, &llvm::FTRUNC, &llvm::RINT, &llvm::ROUND, &llvm::ROUNDEVEN,
    ];
    let (result, ty) = (op.result(b.ir, 0), op.result_type(b.ir, 0));
    let mut uses = result.uses(b.ir);
    uses.retain(|usage| !ignores_nan_bits.contains(&usage.op().def(b.ir)));
    let Some(width) = ty.scalar().bit_width().filter(|_| !uses.is_empty()) else { return };
    let bits = b.cast(&llvm::BITCAST, op.operand(b.ir, 0), ty.with_scalar(Type::int(width)));
    let sign: BigInt = BigInt::from(1) << (width - 1);
    let changed = match op.is(b.ir, &llvm::FNEG) {
        true => b.with_constant(&llvm::XOR, bits, sign),
        false => b.with_constant(&llvm::AND, bits, sign - 1),
    };
    let exact = b.cast(&llvm::BITCAST, changed, ty);
    uses.into_iter().for_each(|usage| usage.set(b.ir, exact));
    if !op.is_used(b.ir) {
        op.erase(b.ir);
    }
}

/// For floats of 16 bits NVPTX uses `abs` and `neg`.
fn copy_sign_bit(b: &mut Builder, op: Op) {
    let ty = op.result_type(b.ir, 0);
    if ty.scalar().bit_width() != Some(16) {
        return;
    }
    let [size, sign] = [(0, i16::MAX), (1, i16::MIN)].map(|(at, mask)| {
        let bits = b.cast(&llvm::BITCAST, op.operand(b.ir, at), ty.with_scalar(Type::int(16)));
        b.with_constant(&llvm::AND, bits, mask)
    });
    let bits = b.binary(&llvm::OR, size, sign);
    let result = b.cast(&llvm::BITCAST, bits, ty);
    op.replace(b.ir, &[result]);
}

/// NVPTX gets the conversions of odd widths wrong: 1.0 becomes an `i1` of 0, for one.
fn convert_whole_register(b: &mut Builder, cast: Op, is_signed: bool) {
    let (value, ty) = (cast.operand(b.ir, 0), cast.result_type(b.ir, 0));
    let is_to_float = ty.scalar().is_float();
    let int = if is_to_float { value.ty(b.ir) } else { ty };
    let width = int.scalar().int_width().unwrap_or(0);
    if width > 64 || [8, 16, 32, 64].contains(&width) {
        return;
    }
    let bits = width.next_multiple_of(32);
    let whole = int.with_scalar(Type::int(bits));
    let result = if is_to_float {
        let wide = build::resize(b, value, whole, is_signed);
        let wide = opaque(b, wide, bits);
        b.cast(cast.def(b.ir), wide, ty)
    } else {
        let wide = match cast.is(b.ir, &llvm::CALL_INTRINSIC) {
            true => saturate(b, value, whole, width, is_signed),
            false => b.cast(cast.def(b.ir), value, whole),
        };
        b.resize(wide, width)
    };
    cast.replace(b.ir, &[result]);
}

/// A float as the nearest integer of `width` bits toward zero, in the wider type `whole`.
fn saturate(b: &mut Builder, float: Value, whole: Type, width: u32, is_signed: bool) -> Value {
    if !is_signed {
        let wide = b.intrinsic("llvm.fptoui.sat", &[float], whole);
        return b.with_constant(&llvm::UMIN, wide, (1u64 << width) - 1);
    }
    let (wide, limit) = (b.intrinsic("llvm.fptosi.sat", &[float], whole), 1i64 << (width - 1));
    let capped = b.with_constant(&llvm::SMIN, wide, limit - 1);
    b.with_constant(&llvm::SMAX, capped, -limit)
}

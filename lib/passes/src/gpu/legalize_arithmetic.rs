//! `legalize-arithmetic`: rewrites the forms for which LLVM 22's NVPTX writes wrong PTX.
//!
//! Each rewrite keeps the meaning, and its function says what would go wrong without it. The pass
//! runs after LLVM's optimiser, which would undo them.

use super::expand_wide_casts::signedness;
use crate::llvm_ir::Emit;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, BigInt, Builder, Ir, Op, Type};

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
            mask_wide_amount(b, op);
            forget_sign_of_top_shift(b.ir, op);
        } else if def == &llvm::FNEG || def == &llvm::FABS {
            change_sign_bit(b, op);
        } else if let Some(is_signed) =
            signedness(b.ir, op).filter(|_| def != &llvm::CALL_INTRINSIC)
        {
            convert_whole_register(b, op, is_signed);
        }
    }
    Ok(Preserved::Cfg)
}

/// PTX's shifts clamp their amount, so NVPTX drops the guard from `n < 64 ? x << n : 0`. But they
/// read only 32 bits of it, so 2^32 + 3 shifts by 3. It does not see that pattern through a mask.
fn mask_wide_amount(b: &mut Builder, shift: Op) {
    let amount = shift.operand(b.ir, 1);
    let width = amount.ty(b.ir).scalar().int_width().unwrap_or(0);
    let is_narrow = amount.op().is_some_and(|op| {
        op.is(b.ir, &llvm::CONSTANT)
            || op.is(b.ir, &llvm::ZEXT)
                && op.operand(b.ir, 0).ty(b.ir).scalar().int_width() <= Some(32)
    });
    if width > 32 && !is_narrow {
        let masked = b.with_constant(&llvm::AND, amount, width.next_power_of_two() - 1);
        shift.set_operand(b.ir, 1, masked);
    }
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

/// NVPTX gets the conversions of odd widths wrong: 1.0 becomes an `i1` of 0, for one.
fn convert_whole_register(b: &mut Builder, cast: Op, is_signed: bool) {
    let (value, ty) = (cast.operand(b.ir, 0), cast.result_type(b.ir, 0));
    let is_to_float = ty.scalar().is_float();
    let int = if is_to_float { value.ty(b.ir) } else { ty };
    let width = int.scalar().int_width().unwrap_or(0);
    if width > 64 || [8, 16, 32, 64].contains(&width) {
        return;
    }
    let whole = int.with_scalar(Type::int(width.next_multiple_of(32)));
    let result = if is_to_float {
        let wide = build::resize(b, value, whole, is_signed);
        b.cast(cast.def(b.ir), wide, ty)
    } else {
        let wide = b.cast(cast.def(b.ir), value, whole);
        b.resize(wide, width)
    };
    cast.replace(b.ir, &[result]);
}

//! `expand-bfloat`: makes operations that give a `bf16` round once.
//!
//! Where the processor lacks one, LLVM computes in `f32` and rounds again, which is wrong if the
//! first rounding lands on a tie. Rounding to an odd number first never does.

use super::expand_wide_casts::{int_to_float, signedness};
use crate::llvm_ir::Emit;
use crate::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Ir, Op, Type, Value};

pub(super) static PASS: Pass = Pass::function(
    "expand-bfloat",
    "Expands the conversions of integers to `bf16`, so that they round once.",
    &run,
)
.options(&[PassOption::flag(
    "fma",
    "Expand fused multiply-adds too, for a processor without them.",
)]);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    for op in function.descendants(ir) {
        let ty = match op.result_types(ir)[..] {
            [ty] if ty.scalar() == Type::bf16() => ty,
            _ => continue,
        };
        let (operands, b) = (op.operands(ir), &mut Builder::before(ir, op));
        let is_inexact =
            |value: Value| value.ty(b.ir).scalar().int_width() > Some(f32::MANTISSA_DIGITS);
        let result = match signedness(b.ir, op).filter(|_| is_inexact(operands[0])) {
            Some(is_signed) => b.map_lanes(ty, &operands, |b, lane| {
                let value = b.unary(&llvm::FREEZE, lane[0]);
                let odd = int_to_float(b, value, Type::f32(), is_signed, f32::MANTISSA_DIGITS);
                b.cast(&llvm::FPTRUNC, odd, Type::bf16())
            }),
            None if op.is(b.ir, &llvm::FMA) && context.flag("fma") => {
                b.map_lanes(ty, &operands, fused)
            }
            None => continue,
        };
        op.replace(ir, &[result]);
    }
    Ok(Preserved::Cfg)
}

/// The product is exact in `f64`. If the sum is not, and is even, it steps toward the true one.
fn fused(b: &mut Builder, operands: &[Value]) -> Value {
    let [x, y, addend] = [0, 1, 2].map(|at| b.cast(&llvm::FPEXT, operands[at], Type::f64()));
    let product = b.binary(&llvm::FMUL, x, y);
    let sum = b.binary(&llvm::FADD, product, addend);
    // Knuth's two-sum.
    let addend_part = b.binary(&llvm::FSUB, sum, product);
    let product_part = b.binary(&llvm::FSUB, sum, addend_part);
    let losses = [(product, product_part), (addend, addend_part)]
        .map(|(whole, part)| b.binary(&llvm::FSUB, whole, part));
    let error = b.binary(&llvm::FADD, losses[0], losses[1]);

    let zero = build::constant(b, Attr::float(Type::f64(), 0.0), Type::f64());
    let is_inexact = llvm::FCMP.with([error, zero]).case("predicate", "one").value(b);
    let (bits, error_bits) = (b.bits_of(sum), b.bits_of(error));
    let signs = b.binary(&llvm::XOR, bits, error_bits);
    let is_too_large = b.with_constant(&llvm::LSHR, signs, 63);
    let cut = b.binary(&llvm::SUB, bits, is_too_large);
    let odd = b.with_constant(&llvm::OR, cut, 1);
    let chosen = b.select(is_inexact, odd, bits);
    let wide = b.with_bits(Type::f64(), chosen);
    b.cast(&llvm::FPTRUNC, wide, Type::bf16())
}

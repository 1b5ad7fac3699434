//! Lowers `arith`. What LLVM lacks is first rewritten as simpler `arith` ops.

use super::elementwise::{patterns, rename};
use super::{Lowerer, Lowering};
use oxide_dialects::arith::{self, compare};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Dense, Op, OpDef, Type, Value};
use std::cmp::Ordering;

type Outcome = Result<(), String>;

pub(super) static LOWERING: Lowering = patterns! {
    arith: ADDI => ADD, SUBI => SUB, MULI => MUL, DIVSI => SDIV, DIVUI => UDIV,
    REMSI => SREM, REMUI => UREM, ANDI => AND, ORI => OR, XORI => XOR,
    SHLI => SHL, SHRSI => ASHR, SHRUI => LSHR, MINSI => SMIN, MINUI => UMIN,
    MAXSI => SMAX, MAXUI => UMAX, ADDF => FADD, SUBF => FSUB, MULF => FMUL, DIVF => FDIV,
    REMF => FREM, NEGF => FNEG, MINIMUMF => MINIMUM, MAXIMUMF => MAXIMUM,
    MINNUMF => MINNUM, MAXNUMF => MAXNUM, CMPI => ICMP, CMPF => FCMP, SELECT => SELECT,
    EXTSI => SEXT, EXTUI => ZEXT, TRUNCI => TRUNC, EXTF => FPEXT, SITOFP => SITOFP,
    UITOFP => UITOFP, FPTOSI => FPTOSI, FPTOUI => FPTOUI, BITCAST => BITCAST;
    CONSTANT => constant,
    CEILDIVSI => rounded_division,
    CEILDIVUI => rounded_division,
    FLOORDIVSI => rounded_division,
    ADDUI_EXTENDED => add_with_carry,
    MULSI_EXTENDED => |lower, op| full_product(lower, op, &arith::EXTSI),
    MULUI_EXTENDED => |lower, op| full_product(lower, op, &arith::EXTUI),
    INDEX_CAST => |lower, op| resize(lower, op, &llvm::SEXT),
    INDEX_CASTUI => |lower, op| resize(lower, op, &llvm::ZEXT),
    TRUNCF => truncf,
};

fn constant(lower: &mut Lowerer, op: Op) -> Outcome {
    let value = op.attr(lower.ir, "value").expect("the op is verified");
    let ty = op.result_type(lower.ir, 0);
    let lowered = lower.ty(ty)?;
    let value = match (value.as_int(), value.as_dense(), ty.shape()) {
        _ if ty == lowered => value,
        (Some(number), ..) => Attr::int(lowered, number.clone()),
        (_, Some(dense), Some(shape)) if ty.as_memref().is_none() => {
            let shape = if shape.is_empty() { &[1] } else { shape };
            let ty = Type::vector(shape, lower.ty(ty.scalar())?);
            Dense::from_bytes(ty, dense.bytes().to_vec())?.into()
        }
        _ => return Err(format!("LLVM has no constants of type '{ty}'")),
    };
    let shared = lower.constant(value);
    lower.replace(op, &[shared])
}

fn resize(lower: &mut Lowerer, op: Op, widen: &'static OpDef) -> Outcome {
    let (operand, to) = (op.operand(lower.ir, 0), op.result_type(lower.ir, 0));
    let width = |ty: Type| ty.element().unwrap_or(ty).bit_width();
    match width(operand.ty(lower.ir)).cmp(&width(to)) {
        Ordering::Equal => lower.replace(op, &[operand]),
        Ordering::Less => rename(lower, op, widen),
        Ordering::Greater => rename(lower, op, &llvm::TRUNC),
    }
}

/// Divides toward zero, and steps by one where that rounded the wrong way.
fn rounded_division(lower: &mut Lowerer, op: Op) -> Outcome {
    let (def, ty) = (op.def(lower.ir), op.result_type(lower.ir, 0));
    let operands = [0, 1].map(|index| op.operand(lower.ir, index));
    let is_signed = def != &arith::CEILDIVUI;
    let defs =
        if is_signed { [&arith::DIVSI, &arith::REMSI] } else { [&arith::DIVUI, &arith::REMUI] };
    let [quotient, remainder] = defs.map(|def| def.with(operands).result(ty).value(lower));
    let (zero, one) = (number(lower, ty, 0)?, number(lower, ty, 1)?);
    let rounds_down = def == &arith::FLOORDIVSI;
    let mut must_step = compare(lower, "ne", remainder, zero);
    if is_signed {
        let signs = arith::XORI.with([remainder, operands[1]]).value(lower);
        let was_wrong = compare(lower, if rounds_down { "slt" } else { "sge" }, signs, zero);
        must_step = arith::ANDI.with([must_step, was_wrong]).value(lower);
    }
    let step = if rounds_down { &arith::SUBI } else { &arith::ADDI };
    let stepped = step.with([quotient, one]).value(lower);
    let result = arith::SELECT.with([must_step, stepped, quotient]).result(ty).value(lower);
    lower.replace(op, &[result])
}

fn add_with_carry(lower: &mut Lowerer, op: Op) -> Outcome {
    let operands = op.operands(lower.ir);
    let sum = arith::ADDI.with(operands.clone()).result(op.result_type(lower.ir, 0)).value(lower);
    let carry = compare(lower, "ult", sum, operands[0]);
    lower.replace(op, &[sum, carry])
}

fn full_product(lower: &mut Lowerer, op: Op, widen: &'static OpDef) -> Outcome {
    let ty = op.result_type(lower.ir, 0);
    let width = ty.scalar().bit_width().ok_or_else(|| format!("LLVM has no type for '{ty}'"))?;
    let wide = ty.with_scalar(Type::int(2 * width));
    let factors = [0, 1].map(|at| widen.with([op.operand(lower.ir, at)]).result(wide).value(lower));
    let product = arith::MULI.with(factors).value(lower);
    let shift = number(lower, wide, width.into())?;
    let high = arith::SHRUI.with([product, shift]).value(lower);
    let halves = [product, high].map(|half| arith::TRUNCI.with([half]).result(ty).value(lower));
    lower.replace(op, &halves)
}

/// LLVM rounds to nearest, ties to even. Another mode's result is that float or its neighbour, whose
/// bits differ by one.
fn truncf(lower: &mut Lowerer, op: Op) -> Outcome {
    let mode = match op.case(lower.ir, "roundingmode") {
        None | Some("to_nearest_even") => return rename(lower, op, &llvm::FPTRUNC),
        Some(mode) => mode,
    };
    let (exact, narrow) = (op.operand(lower.ir, 0), op.result_type(lower.ir, 0));
    let width = narrow.scalar().bit_width().ok_or("LLVM has no such type")?;
    let (wide, integer) = (exact.ty(lower.ir), narrow.with_scalar(Type::int(width)));
    let (zero, one) = (number(lower, integer, 0)?, number(lower, integer, 1)?);
    let cast = |lower: &mut Lowerer, def: &'static OpDef, value, ty| {
        def.with([value]).result(ty).value(lower)
    };
    let magnitude = |lower: &mut Lowerer, bits| {
        let float = cast(lower, &arith::BITCAST, bits, narrow);
        let widened = cast(lower, &arith::EXTF, float, wide);
        cast(lower, &oxide_dialects::math::ABSF, widened, wide)
    };
    let choose = |lower: &mut Lowerer, predicate, floats: [Value; 2], yes, no| {
        let holds = arith::CMPF.with(floats).case("predicate", predicate).value(lower);
        arith::SELECT.with([holds, yes, no]).value(lower)
    };
    let nearest = cast(lower, &arith::TRUNCF, exact, narrow);
    let bits = cast(lower, &arith::BITCAST, nearest, integer);
    let [larger, smaller] =
        [&arith::ADDI, &arith::SUBI].map(|by| by.with([bits, one]).value(lower));
    let sizes = [magnitude(lower, bits), cast(lower, &oxide_dialects::math::ABSF, exact, wide)];
    let outward = choose(lower, "olt", sizes, larger, bits);
    let inward = choose(lower, "ogt", sizes, smaller, bits);
    let bits = match mode {
        "toward_zero" => inward,
        "to_nearest_away" => {
            let above = magnitude(lower, outward);
            let gaps = [[above, sizes[1]], [sizes[1], sizes[0]]];
            let gaps = gaps.map(|ends| arith::SUBF.with(ends).value(lower));
            choose(lower, "oeq", gaps, outward, bits)
        }
        _ => {
            let grows = compare(lower, if mode == "upward" { "sge" } else { "slt" }, bits, zero);
            arith::SELECT.with([grows, outward, inward]).value(lower)
        }
    };
    let result = cast(lower, &arith::BITCAST, bits, narrow);
    lower.replace(op, &[result])
}

/// An integer, in each element if `ty` is a vector.
fn number(lower: &mut Lowerer, ty: Type, number: i64) -> Result<Value, String> {
    lower.ty(ty)?;
    let scalar = Attr::int(ty.scalar(), number);
    let value =
        if ty.shape().is_some() { Dense::from_numbers(ty, [scalar])?.into() } else { scalar };
    Ok(arith::constant(lower, value))
}

//! Arithmetic, comparisons and casts, where the types' signedness picks LLVM's op.

use super::values::{Lowered, convert, member, resize};
use crate::lower::Lowerer;
use oxide_dialects::llvm::{self, build};
use oxide_dialects::mir::{self, Intrinsic};
use oxide_ir::{Attr, Dict, NewOp, Op, OpDef, Type};

/// The one of three things that is for unsigned integers and pointers, signed integers, or floats.
fn by_type<T: Copy>(ty: Type, choices: [T; 3]) -> T {
    choices[if ty.is_float() { 2 } else { usize::from(mir::is_signed(ty)) }]
}

fn replace_by(lower: &mut Lowerer, op: Op, new: NewOp) -> Lowered {
    let value = new.value(lower);
    lower.replace(op, &[value])
}

pub(super) fn constant(lower: &mut Lowerer, op: Op) -> Lowered {
    let mut value = op.attr(lower.ir, "value").ok_or("needs a value")?;
    if let Some(number) = value.as_int() {
        value = Attr::int(lower.ty(op.result_type(lower.ir, 0))?, number.clone());
    }
    lower.morph(op, &llvm::CONSTANT, Dict::default().with("value", value))
}

pub(super) fn binary(lower: &mut Lowerer, op: Op, choices: [&'static OpDef; 3]) -> Lowered {
    let ty = op.result_type(lower.ir, 0);
    let no_wrap = Attr::i32(by_type(ty, [llvm::NUW, llvm::NSW, 0]));
    let translate = |(flag, _)| match flag {
        "unchecked" => Some(("overflowFlags", no_wrap)),
        "exact" => Some(("isExact", Attr::unit())),
        "algebraic" => {
            Some(("fastmathFlags", build::fastmath(&["reassoc", "nsz", "arcp", "contract"])))
        }
        _ => None,
    };
    let attrs = op.attrs(lower.ir).iter().filter_map(translate).collect();
    lower.morph(op, by_type(ty, choices), attrs)
}

pub(super) fn shift(lower: &mut Lowerer, op: Op, choices: [&'static OpDef; 2]) -> Lowered {
    let (ty, mut amount) = (op.result_type(lower.ir, 0), op.operand(lower.ir, 1));
    if op.attr(lower.ir, "unchecked").is_none() {
        let width = ty.int_width().unwrap_or(1);
        let mask = lower.constant(Attr::int(Type::int(width), width - 1));
        amount = llvm::AND.with([amount, mask]).value(lower);
    }
    let new = choices[usize::from(mir::is_signed(ty))].with([op.operand(lower.ir, 0), amount]);
    replace_by(lower, op, new)
}

/// Lowers `mir.neg` and `mir.not`.
pub(super) fn unary(lower: &mut Lowerer, op: Op) -> Lowered {
    let value = op.operand(lower.ir, 0);
    let ty = lower.ty(value.ty(lower.ir))?;
    let new = if ty.is_float() {
        llvm::FNEG.with([value])
    } else if op.is(lower.ir, &mir::NEG) {
        llvm::SUB.with([lower.constant(Attr::int(ty, 0)), value])
    } else {
        llvm::XOR.with([value, lower.constant(Attr::int(ty, -1))])
    };
    replace_by(lower, op, new)
}

pub(super) fn compare(lower: &mut Lowerer, op: Op, predicates: [&str; 3]) -> Lowered {
    let ty = op.operand(lower.ir, 0).ty(lower.ir);
    let new = if ty.is_float() { &llvm::FCMP } else { &llvm::ICMP }.with(op.operands(lower.ir));
    replace_by(lower, op, new.case("predicate", by_type(ty, predicates)))
}

/// Lowers `mir.cast` and `mir.ref`.
pub(super) fn cast(lower: &mut Lowerer, op: Op) -> Lowered {
    let (value, target) = (op.operand(lower.ir, 0), op.result_type(lower.ir, 0));
    let source = value.ty(lower.ir);
    let (from, to) = (lower.ty(source)?, lower.ty(target)?);
    let converted = if from == to {
        value
    } else if from.is_pointer() {
        let cast = if to.is_pointer() { &llvm::ADDRSPACECAST } else { &llvm::PTRTOINT };
        convert(lower, cast, value, to)
    } else if to.is_pointer() {
        let address = resize(lower, value, from, Type::i64(), mir::is_signed(source));
        convert(lower, &llvm::INTTOPTR, address, to)
    } else if from.is_float() && to.is_float() {
        match from.bit_width().cmp(&to.bit_width()) {
            std::cmp::Ordering::Less => convert(lower, &llvm::FPEXT, value, to),
            std::cmp::Ordering::Greater => convert(lower, &llvm::FPTRUNC, value, to),
            std::cmp::Ordering::Equal => {
                let exact = convert(lower, &llvm::FPEXT, value, Type::f32());
                convert(lower, &llvm::FPTRUNC, exact, to)
            }
        }
    } else if to.is_float() {
        let cast = if mir::is_signed(source) { &llvm::SITOFP } else { &llvm::UITOFP };
        convert(lower, cast, value, to)
    } else if !from.is_float() {
        resize(lower, value, from, to, mir::is_signed(source))
    } else if op.attr(lower.ir, "unchecked").is_some() {
        let cast = if mir::is_signed(target) { &llvm::FPTOSI } else { &llvm::FPTOUI };
        convert(lower, cast, value, to)
    } else {
        let name = if mir::is_signed(target) { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
        build::call_intrinsic(name, &[value], Some(to)).value(lower)
    };
    lower.replace(op, &[converted])
}

pub(super) fn intrinsic(lower: &mut Lowerer, op: Op) -> Lowered {
    let name = op.attr(lower.ir, "name").and_then(Attr::as_str).unwrap_or_default();
    let mut operands = op.operands(lower.ir);
    let source = operands[0].ty(lower.ir);
    let llvm_name = Intrinsic::named(name).ok_or("names no intrinsic")?.llvm_name(source);
    let results = op
        .result_types(lower.ir)
        .into_iter()
        .map(|ty| lower.ty(ty))
        .collect::<Lowered<Vec<_>>>()?;
    if name == "bswap" && source.int_width() == Some(8) {
        return lower.replace(op, &operands);
    }
    if source == Type::i1() {
        // LLVM compares nothing narrower than its result.
        operands =
            operands.iter().map(|&flag| convert(lower, &llvm::ZEXT, flag, Type::i8())).collect();
    }
    let own_op = llvm::DIALECT
        .ops
        .iter()
        .find(|def| def.name.strip_prefix("llvm.intr.") == Some(&llvm_name));
    let mut new = match own_op {
        Some(def) => def.with(operands),
        None => build::call_intrinsic(&format!("llvm.{llvm_name}"), &operands, None),
    };
    if let Some(flag) = own_op.and_then(|def| llvm::immediate_flag(def)) {
        new = new.attr(flag, Attr::bool(name.ends_with("_nonzero")));
    }
    if let [only] = results[..] {
        return replace_by(lower, op, new.result(only));
    }
    let pair = new.result(Type::structure(results.clone(), false)).value(lower);
    let members = [0, 1].map(|index| member(lower, pair, index, results[index]));
    lower.replace(op, &members)
}

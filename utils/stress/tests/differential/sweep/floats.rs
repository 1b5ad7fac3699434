//! The cases of a float type: the operations that have one right result.

use super::case::{Cases, Output};
use super::types::{Type, float, int};
use crate::edges::Format;

const TESTS: [&str; 14] = [
    "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une",
    "uno",
];

pub(super) fn add(cases: &mut Cases, format: Format) {
    let (ty, flags) = (cases.ty, cases.ty.of(int(1)));
    for b in ["%b", &ty.constant(&mut cases.rng)] {
        binary(cases, format, b);
    }
    for op in ["sqrt", "floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint"] {
        cases.add_op(ty, &format!("call {ty} @llvm.{op}({ty} %a)"));
    }
    cases.add_op(ty, &format!("call {ty} @llvm.fma({ty} %a, {ty} %b, {ty} %c)"));
    cases.add_op(ty, &format!("fdiv {ty} {}, %a", ty.splat(format.power_of_two(0))));
    cases.add("fadd of fmul", ty, &format!("%p = fmul {ty} %a, %b; %r = fadd {ty} %p, %c"));
    for classes in (0..10).map(|bit| 1 << bit).chain([cases.rng.u32(..1 << 10)]) {
        cases.add_op(flags, &format!("call {flags} @llvm.is.fpclass({ty} %a, i32 {classes})"));
    }
    // These change the sign bit and no other, even of a NaN.
    let signs = [
        format!("fneg {ty} %a"),
        format!("call {ty} @llvm.fabs({ty} %a)"),
        format!("call {ty} @llvm.copysign({ty} %a, {ty} %b)"),
        format!("call {ty} @llvm.copysign({ty} %a, {ty} {})", ty.splat(1 << (ty.bits - 1))),
    ];
    for op in signs {
        cases.add_many(&op, &[("r", Output::Bits(ty))], &format!("%r = {op}"));
        // With no use as a float, it becomes an operation on integers.
        let code = format!("%r = {op}; %s = fmul {ty} %r, %c");
        cases.add_many(&code, &[("r", Output::Bits(ty)), ("s", ty.into())], &code);
    }
    for to in
        Format::ALL.map(|format| ty.of(float(format))).into_iter().filter(|to| to.bits != ty.bits)
    {
        let op = if to.bits < ty.bits { "fptrunc" } else { "fpext" };
        cases.add_op(to, &format!("{op} {ty} %a to {to}"));
    }
}

fn binary(cases: &mut Cases, format: Format, b: &str) {
    let (ty, flags) = (cases.ty, cases.ty.of(int(1)));
    for op in ["fadd", "fsub", "fmul", "fdiv", "frem"] {
        cases.add_op(ty, &format!("{op} {ty} %a, {b}"));
    }
    for test in TESTS {
        cases.add_op(flags, &format!("fcmp {test} {ty} %a, {b}"));
    }
    for op in ["minimum", "maximum", "minimumnum", "maximumnum"] {
        cases.add_op(ty, &format!("call {ty} @llvm.{op}({ty} %a, {ty} {b})"));
    }
    for op in ["minnum", "maxnum"] {
        // Which of two zeros is the lesser is open, and adding zero makes both positive.
        let (x, y) = (quieted(ty, format, "%a", "%x"), quieted(ty, format, b, "%y"));
        let code = format!(
            "{x}; {y}; %m = call {ty} @llvm.{op}({ty} %x, {ty} %y); %r = fadd {ty} %m, zeroinitializer"
        );
        cases.add(&format!("{op} {ty} %a, {b}"), ty, &code);
    }
    // The back end may take these for a minimum or a maximum.
    for test in ["olt", "oge", "ult", "uge"] {
        let code =
            format!("%t = fcmp {test} {ty} %a, {b}; %r = select {flags} %t, {ty} %a, {ty} {b}");
        cases.add_many(&code, &[("r", Output::Bits(ty))], &code);
    }
}

/// Defines `result` as `value` or a quiet NaN, since `minnum` of a signalling one has two results.
pub(super) fn quieted(ty: Type, format: Format, value: &str, result: &str) -> String {
    let (flags, nan) = (ty.of(int(1)), ty.splat(format.quiet_nan()));
    format!(
        "{result}.nan = fcmp uno {ty} {value}, {value}; {result} = select {flags} {result}.nan, {ty} {nan}, {ty} {value}"
    )
}

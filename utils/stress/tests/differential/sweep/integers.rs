//! The cases of an integer type. An input that would give poison is replaced, or its result is.

use super::case::Cases;
use super::types::{WIDTHS, float, int};
use crate::edges::{Format, mask};

pub(super) fn add(cases: &mut Cases) {
    // Back ends have other code for an operation with a constant.
    let constants = [(); 2].map(|()| cases.ty.constant(&mut cases.rng));
    for b in ["%b", &constants[0], &constants[1]] {
        binary(cases, b);
        shifts(cases, b);
    }
    unary(cases);
    guarded_shifts(cases);
    casts(cases);
    float_casts(cases);
}

fn binary(cases: &mut Cases, b: &str) {
    let (ty, flags) = (cases.ty, cases.ty.of(int(1)));
    for op in ["add", "sub", "mul", "and", "or", "xor"] {
        cases.add_op(ty, &format!("{op} {ty} %a, {b}"));
    }
    for test in ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"] {
        cases.add_op(flags, &format!("icmp {test} {ty} %a, {b}"));
    }
    let (order, [zero, one, all_ones, min]) =
        (ty.of(int(8)), [0, 1, !0, 1 << (ty.bits - 1)].map(|it| ty.splat(it)));
    for sign in ["u", "s"] {
        for op in ["min", "max", "add.sat", "sub.sat"] {
            cases.add_op(ty, &format!("call {ty} @llvm.{sign}{op}({ty} %a, {ty} {b})"));
        }
        cases.add_op(order, &format!("call {order} @llvm.{sign}cmp({ty} %a, {ty} {b})"));
        for op in ["add", "sub", "mul"] {
            let pair = format!("{{ {ty}, {flags} }}");
            let call = format!("call {pair} @llvm.{sign}{op}.with.overflow({ty} %a, {ty} {b})");
            let code = format!(
                "%p = {call}; %r = extractvalue {pair} %p, 0; %o = extractvalue {pair} %p, 1"
            );
            cases.add_many(&call, &[("r", ty.into()), ("o", flags.into())], &code);
        }
        // The dividend gives way where it can, so that a constant divisor stays one.
        let guard = format!(
            "%zero = icmp eq {ty} {b}, {zero}; %y = select {flags} %zero, {ty} {one}, {ty} {b}; \
             %minus = icmp eq {ty} %y, {all_ones}; %least = icmp eq {ty} %a, {min}; \
             %wraps = and {flags} %minus, %least; %x = select {flags} %wraps, {ty} {zero}, {ty} %a"
        );
        for op in ["div", "rem"] {
            let x = if sign == "s" { "%x" } else { "%a" };
            cases.add(
                &format!("{sign}{op} {ty} %a, {b}"),
                ty,
                &format!("{guard}; %r = {sign}{op} {ty} {x}, %y"),
            );
        }
    }
}

fn shifts(cases: &mut Cases, b: &str) {
    let ty = cases.ty;
    let amount = format!("%n = urem {ty} {b}, {}", ty.splat(ty.bits.into()));
    for op in ["shl", "lshr", "ashr"] {
        cases.add(&format!("{op} {ty} %a, {b}"), ty, &format!("{amount}; %r = {op} {ty} %a, %n"));
    }
    for op in ["ushl.sat", "sshl.sat"] {
        let code = format!("{amount}; %r = call {ty} @llvm.{op}({ty} %a, {ty} %n)");
        cases.add(&format!("{op} {ty} %a, {b}"), ty, &code);
    }
    for (op, low) in [("fshl", "%a"), ("fshl", "%c"), ("fshr", "%a"), ("fshr", "%c")] {
        cases.add_op(ty, &format!("call {ty} @llvm.{op}({ty} %a, {ty} {low}, {ty} {b})"));
    }
}

fn unary(cases: &mut Cases) {
    let ty = cases.ty;
    for op in ["abs", "ctlz", "cttz"] {
        cases.add_op(ty, &format!("call {ty} @llvm.{op}({ty} %a, i1 false)"));
    }
    for op in
        ["ctpop", "bitreverse"].into_iter().chain(ty.bits.is_multiple_of(16).then_some("bswap"))
    {
        cases.add_op(ty, &format!("call {ty} @llvm.{op}({ty} %a)"));
    }
    let (start, length) = (cases.rng.u32(..ty.bits), cases.rng.u32(1..=ty.bits));
    let [start, field] = [start.into(), mask(length)].map(|it| ty.splat(it));
    for op in ["lshr", "ashr"] {
        let code = format!("%s = {op} {ty} %a, {start}; %r = and {ty} %s, {field}");
        cases.add(&code, ty, &code);
        let code = format!("%s = and {ty} %a, {field}; %r = {op} {ty} %s, {start}");
        cases.add(&code, ty, &code);
    }
}

/// PTX's shifts clamp their amount, so the back end drops guards that it takes to do the same.
fn guarded_shifts(cases: &mut Cases) {
    let (ty, flags) = (cases.ty, cases.ty.of(int(1)));
    let (width, last) = (ty.splat(ty.bits.into()), ty.splat((ty.bits - 1).into()));
    for op in ["shl", "lshr", "ashr"] {
        let shift = format!("%s = {op} {ty} %a, %b");
        let guards = [
            format!(
                "{shift}; %t = icmp ult {ty} %b, {width}; %r = select {flags} %t, {ty} %s, {ty} zeroinitializer"
            ),
            format!(
                "{shift}; %t = icmp ugt {ty} %b, {last}; %r = select {flags} %t, {ty} %c, {ty} %s"
            ),
            format!("%n = call {ty} @llvm.umin({ty} %b, {ty} {last}); %r = {op} {ty} %a, %n"),
        ];
        for code in guards {
            cases.add(&code, ty, &code);
        }
        for narrow in [16, 32, 64].into_iter().filter(|&bits| bits < ty.bits) {
            let (limit, narrow) = (ty.splat(narrow.into()), ty.of(int(narrow)));
            let code = format!(
                "%x = trunc {ty} %a to {narrow}; %n = trunc {ty} %b to {narrow}; %s = {op} {narrow} %x, %n; \
                 %t = icmp ult {ty} %b, {limit}; %r = select {flags} %t, {narrow} %s, {narrow} zeroinitializer"
            );
            cases.add(&format!("{op} {narrow} guarded in {ty}"), narrow, &code);
        }
    }
}

fn casts(cases: &mut Cases) {
    let ty = cases.ty;
    for to in WIDTHS.map(|bits| ty.of(int(bits))) {
        let ops = if to.bits < ty.bits { &["trunc"][..] } else { &["zext", "sext"] };
        for op in ops.iter().filter(|_| to != ty) {
            cases.add_op(to, &format!("{op} {ty} %a to {to}"));
        }
    }
    if ty.bits > 64 {
        return;
    }
    // These become `mul.wide` and `mul.hi`.
    let (wide, [width, last]) = (ty.of(int(2 * ty.bits)), [ty.bits, ty.bits - 1].map(u128::from));
    for (extend, shift, flag) in [("zext", "lshr", "nuw"), ("sext", "ashr", "nsw")] {
        let product = format!(
            "%x = {extend} {ty} %a to {wide}; %y = {extend} {ty} %b to {wide}; %p = mul {wide} %x, %y"
        );
        cases.add(&format!("mul after {extend}"), wide, &product.replace("%p", "%r"));
        let high = format!(
            "{product}; %h = lshr {wide} %p, {}; %r = trunc {wide} %h to {ty}",
            wide.splat(width)
        );
        cases.add(&format!("high half of mul after {extend}"), ty, &high);
        for amount in [last, cases.rng.u128(..width)] {
            // The operand is stored and loaded, or the two shifts would become a mask.
            let code = format!(
                "%x = {shift} {ty} %a, {n}; %cell = alloca {ty}; store volatile {ty} %x, ptr %cell; \
                 %y = load volatile {ty}, ptr %cell; %s = shl {flag} {ty} %y, {n}; %r = {extend} {ty} %s to {wide}",
                n = ty.splat(amount)
            );
            cases.add(&format!("{extend} of shl {flag} by {amount}"), wide, &code);
        }
    }
}

fn float_casts(cases: &mut Cases) {
    let (ty, flags, double) = (cases.ty, cases.ty.of(int(1)), cases.ty.of(float(Format::F64)));
    let power = |power: u32| Format::F64.power_of_two(power as i32);
    let ranges =
        [("u", 0, power(ty.bits)), ("s", 1 << 63 | power(ty.bits - 1), power(ty.bits - 1))];
    for (format, (sign, start, end)) in
        Format::ALL.into_iter().flat_map(|it| ranges.map(|range| (it, range)))
    {
        let (real, x) = (ty.of(float(format)), format!("%{}", float(format)));
        cases.add_op(real, &format!("{sign}itofp {ty} %a to {real}"));
        cases.add_op(ty, &format!("call {ty} @llvm.fpto{sign}i.sat({real} {x})"));
        let cast = format!("fpto{sign}i {real} {x} to {ty}");
        let widen = if real == double { "bitcast" } else { "fpext" };
        let (start, end) = (double.splat(start), double.splat(end));
        let code = format!(
            "%n = {cast}; %w = {widen} {real} {x} to {double}; %whole = call {double} @llvm.trunc({double} %w); \
             %above = fcmp oge {double} %whole, {start}; %below = fcmp olt {double} %whole, {end}; \
             %fits = and {flags} %above, %below; %r = select {flags} %fits, {ty} %n, {ty} %a"
        );
        cases.add(&cast, ty, &code);
    }
}

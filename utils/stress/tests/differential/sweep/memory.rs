//! The cases that move a value of any type: through memory, calls, atomics and initialisers.

use super::case::{Cases, Output};
use super::floats::quieted;
use super::types::{Type, int};
use crate::edges::Format;
use crate::tools::joined;

const INTEGER_ATOMICS: [&str; 15] = [
    "xchg",
    "add",
    "sub",
    "and",
    "nand",
    "or",
    "xor",
    "max",
    "min",
    "umax",
    "umin",
    "uinc_wrap",
    "udec_wrap",
    "usub_cond",
    "usub_sat",
];
const FLOAT_ATOMICS: [&str; 7] = ["xchg", "fadd", "fsub", "fmax", "fmin", "fmaximum", "fminimum"];

/// Where a cell of 16 bytes is. A block has one thread, so a shared one is that thread's own.
#[derive(Clone, Copy, Debug)]
enum Space {
    Global,
    Shared,
    Local,
}

impl Space {
    const ALL: [Self; 3] = [Self::Global, Self::Shared, Self::Local];

    /// The definitions that it needs, and an instruction that gives its generic address.
    fn cell(self) -> (&'static str, &'static str) {
        match self {
            // The first result's slot, which is written only afterwards.
            Self::Global => ("", "getelementptr i8, ptr %out, i64 0"),
            Self::Shared => (
                "@.cell = internal addrspace(3) global [16 x i8] undef, align 16",
                "addrspacecast ptr addrspace(3) @.cell to ptr",
            ),
            Self::Local => ("", "alloca [16 x i8], align 16"),
        }
    }
}

pub(super) fn add(cases: &mut Cases) {
    moves(cases);
    initialisers(cases);
    let ty = cases.ty;
    let bits = ty.bits * ty.lanes as u32;
    // LLVM has atomics of vectors only for float arithmetic.
    if bits.is_power_of_two() && bits >= 8 && (ty.lanes == 1 || ty.format.is_some()) {
        Space::ALL.into_iter().for_each(|space| atomics(cases, space, bits));
    }
}

fn moves(cases: &mut Cases) {
    let (ty, result) = (cases.ty, [("r", Output::Bits(cases.ty))]);
    let test = format!(
        "%bits = bitcast {ty} %c to {0}; %t = trunc {0} %bits to {1}",
        ty.as_int(),
        ty.of(int(1))
    );
    let test = if ty.bits == 1 { test.replace("trunc", "bitcast") } else { test };
    cases.add_many(
        "select",
        &result,
        &format!("{test}; %r = select {} %t, {ty} %a, {ty} %b", ty.of(int(1))),
    );
    let pair = format!("{{ i8, {ty} }}");
    let code = format!(
        "%p = insertvalue {pair} zeroinitializer, {ty} %a, 1; %q = call {pair} @.swap({pair} %p, {ty} %b); \
         %r = extractvalue {pair} %q, 1; %s = call {ty} @.take({pair} %p)"
    );
    // The volatile load keeps LLVM from seeing that an argument comes back.
    let hide = format!(
        "%m = alloca {ty}\n  store volatile {ty} %x, ptr %m\n  %y = load volatile {ty}, ptr %m"
    );
    // A real call with lanes of under 8 bits is refused.
    let inlining = if ty.lanes > 1 && ty.bits < 8 { "alwaysinline" } else { "noinline" };
    cases.add_many("call", &[result[0], ("s", Output::Bits(ty))], &code).globals = format!(
        "define internal {pair} @.swap({pair} %p, {ty} %x) {inlining} {{\n  {hide}\n  \
         %q = insertvalue {pair} %p, {ty} %y, 1\n  ret {pair} %q\n}}\n\
         define internal {ty} @.take({pair} %p) {inlining} {{\n  \
         %x = extractvalue {pair} %p, 1\n  {hide}\n  ret {ty} %y\n}}"
    );
    for (space, offset) in Space::ALL.into_iter().flat_map(|space| [(space, 0), (space, 1)]) {
        if offset * 8 + ty.bits * ty.lanes as u32 > 128 {
            continue;
        }
        let ((globals, cell), align) = (space.cell(), if offset == 0 { 16 } else { 1 });
        let code = format!(
            "%cell = {cell}; %p = getelementptr i8, ptr %cell, i64 {offset}; store volatile {ty} %a, ptr %p, align {align}; \
             %r = load volatile {ty}, ptr %p, align {align}; store i128 0, ptr %cell"
        );
        cases
            .add_many(&format!("{space:?} store and load, align {align}"), &result, &code)
            .globals = globals.into();
    }
    if ty.lanes > 1 {
        lanes(cases);
    }
}

fn lanes(cases: &mut Cases) {
    let (ty, lane, count) = (cases.ty, cases.ty.lane(), cases.ty.lanes);
    let whole = int(ty.bits * count as u32);
    cases.add_op(whole, &format!("bitcast {ty} %a to {whole}"));
    let order = joined((0..count).map(|_| format!("i32 {}", cases.rng.usize(..2 * count))), ", ");
    cases.add_op(ty, &format!("shufflevector {ty} %a, {ty} %b, <{count} x i32> <{order}>"));
    let index =
        format!("%row = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x(); %i = urem i32 %row, {count}");
    cases.add("extractelement", lane, &format!("{index}; %r = extractelement {ty} %a, i32 %i"));
    let code = format!(
        "{index}; %x = extractelement {ty} %b, i32 0; %r = insertelement {ty} %a, {lane} %x, i32 %i"
    );
    cases.add("insertelement", ty, &code);
    let integer = ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"];
    for op in if ty.format.is_some() { &["fminimum", "fmaximum"][..] } else { &integer } {
        cases.add_op(lane, &format!("call {lane} @llvm.vector.reduce.{op}({ty} %a)"));
    }
}

fn atomics(cases: &mut Cases, space: Space, bits: u32) {
    let ty = cases.ty;
    let updates = if ty.format.is_some() { &FLOAT_ATOMICS[..] } else { &INTEGER_ATOMICS };
    let others =
        if ty.format.is_some() { &["load", "store"][..] } else { &["load", "store", "cmpxchg"] };
    for &op in updates.iter().chain(others).filter(|op| ty.lanes == 1 || op.starts_with('f')) {
        let mut pick = |choices: &[&'static str]| choices[cases.rng.usize(..choices.len())];
        let scope = pick(&["", "syncscope(\"block\") ", "syncscope(\"device\") "]);
        let order = match op {
            "load" => pick(&["monotonic", "acquire", "seq_cst"]),
            "store" => pick(&["monotonic", "release", "seq_cst"]),
            _ => pick(&["monotonic", "acquire", "release", "acq_rel", "seq_cst"]),
        };
        let (bytes, order) = (bits / 8, format!("{scope}{order}"));
        let atomic = match op {
            "load" => format!("%old = load atomic {ty}, ptr %p {order}, align {bytes}"),
            "store" => format!(
                "store atomic {ty} %y, ptr %p {order}, align {bytes}; %old = bitcast {ty} %x to {ty}"
            ),
            "cmpxchg" => format!(
                "%pair = cmpxchg ptr %p, {ty} %y, {ty} %c {order} monotonic; %old = extractvalue {{ {ty}, i1 }} %pair, 0; \
                 %done = extractvalue {{ {ty}, i1 }} %pair, 1"
            ),
            _ => format!("%old = atomicrmw {op} ptr %p, {ty} %y {order}"),
        };
        let [x, y] =
            [("%a", "%x"), ("%b", "%y")].map(|(value, name)| atomic_operand(ty, op, value, name));
        // Which of two zeros is the lesser is open.
        let settle = if matches!(op, "fmax" | "fmin") {
            format!("fadd {ty} %stored, zeroinitializer")
        } else {
            format!("bitcast {ty} %stored to {ty}")
        };
        let (offset, (globals, cell)) = (bytes * cases.rng.u32(..16 / bytes), space.cell());
        let code = format!(
            "{x}; {y}; %cell = {cell}; store volatile i128 {}, ptr %cell; %p = getelementptr i8, ptr %cell, i64 {offset}; \
             store volatile {ty} %x, ptr %p; {atomic}; %stored = load volatile {ty}, ptr %p; %new = {settle}; \
             store volatile {ty} zeroinitializer, ptr %p; %neighbours = load volatile i128, ptr %cell",
            cases.rng.u128(..)
        );
        let mut results =
            vec![("neighbours", int(128).into()), ("old", Output::Bits(ty)), ("new", ty.into())];
        results.extend((op == "cmpxchg").then_some(("done", int(1).into())));
        let case = cases.add_many(&format!("{space:?} atomic {op} {order}"), &results, &code);
        (case.globals, case.needs_sm_90) = (globals.into(), bits == 128);
    }
}

/// Defines `name` as `value`, or as a substitute where the atomic's result would be open.
fn atomic_operand(ty: Type, op: &str, value: &str, name: &str) -> String {
    match (op, ty.format) {
        ("fmax" | "fmin", Some(format)) => quieted(ty, format, value, name),
        // As in CUDA, the atomic sum of `f32`s flushes subnormals. No sum of larger ones is one.
        ("fadd" | "fsub", Some(Format::F32)) => format!(
            "{name}.size = call {ty} @llvm.fabs({ty} {value}); {name}.tiny = fcmp olt {ty} {name}.size, {}; \
             {name} = select {} {name}.tiny, {ty} zeroinitializer, {ty} {value}",
            ty.splat(Format::F32.power_of_two(-100)),
            ty.of(int(1))
        ),
        _ => format!("{name} = bitcast {ty} {value} to {ty}"),
    }
}

/// An initialiser, and the path to each of its scalars and vectors.
struct Initialiser {
    ty: String,
    value: String,
    fields: Vec<(String, Field)>,
}

#[derive(Clone, Copy)]
enum Field {
    Number(Type),
    /// A pointer to somewhere near `@.target`.
    Pointer,
    /// Such a pointer as an integer.
    Address,
}

impl Initialiser {
    fn leaf(ty: impl ToString, value: String, field: Field) -> Self {
        Self { ty: ty.to_string(), value, fields: vec![(String::new(), field)] }
    }

    /// `brackets` are those of an array, a struct or a packed struct.
    fn aggregate([open, close]: [&str; 2], parts: Vec<Self>) -> Self {
        let list = |text: fn(&Self) -> String| {
            format!("{open}{}{close}", joined(parts.iter().map(text), ", "))
        };
        let ty = if open == "[" {
            format!("[{} x {}]", parts.len(), parts[0].ty)
        } else {
            list(|it| it.ty.clone())
        };
        let paths = parts.iter().enumerate().flat_map(|(at, part)| {
            part.fields.iter().map(move |(path, field)| (format!(", i32 {at}{path}"), *field))
        });
        Self { ty, value: list(|it| format!("{} {}", it.ty, it.value)), fields: paths.collect() }
    }
}

fn initialisers(cases: &mut Cases) {
    const ARRAY: [&str; 2] = ["[", "]"];
    const STRUCT: [&str; 2] = ["{ ", " }"];
    const PACKED: [&str; 2] = ["<{ ", " }>"];
    let ty = cases.ty;
    for place in ["global", "addrspace(1) global", "addrspace(4) constant"] {
        let target = format!(
            "getelementptr (i8, ptr addrspacecast (ptr addrspace(1) @.target to ptr), i64 {})",
            cases.rng.u8(..16)
        );
        let pointer = || Initialiser::leaf("ptr", target.clone(), Field::Pointer);
        let address = format!("add (i64 ptrtoint (ptr {target} to i64), i64 4)");
        let mut number =
            |ty: Type| Initialiser::leaf(ty, ty.constant(&mut cases.rng), Field::Number(ty));
        let zero = Initialiser::leaf(ty, "zeroinitializer".into(), Field::Number(ty));
        let pairs =
            [(); 2].map(|()| Initialiser::aggregate(STRUCT, vec![number(ty), number(int(8))]));
        let shapes = [
            number(ty),
            Initialiser::aggregate(ARRAY, vec![number(ty), zero, number(ty)]),
            Initialiser::aggregate(ARRAY, pairs.into()),
            Initialiser::aggregate(
                STRUCT,
                vec![number(int(8)), number(ty), number(ty), number(int(16))],
            ),
            Initialiser::aggregate(
                PACKED,
                vec![number(int(8)), number(ty), number(ty), number(int(32))],
            ),
            Initialiser::aggregate(STRUCT, vec![number(ty), pointer(), number(ty)]),
            Initialiser::aggregate(PACKED, vec![number(ty), pointer(), number(int(8))]),
            Initialiser::aggregate(
                STRUCT,
                vec![Initialiser::leaf("i64", address, Field::Address), number(ty)],
            ),
        ];
        shapes.into_iter().for_each(|shape| read_back(cases, place, shape));
    }
}

fn read_back(cases: &mut Cases, place: &str, Initialiser { ty, value, fields }: Initialiser) {
    let pointer = format!("ptr {}", place.trim_end_matches(char::is_alphabetic));
    let align = if ty.starts_with("<{") { ", align 1" } else { "" };
    let (mut code, mut results) = (Vec::new(), Vec::new());
    for (at, (path, field)) in fields.into_iter().enumerate() {
        let load = |loaded: &dyn std::fmt::Display| {
            format!("load volatile {loaded}, {pointer}%p{at}{align}")
        };
        let offset = format!(
            "%r{at} = sub i64 %n{at}, ptrtoint (ptr addrspacecast (ptr addrspace(1) @.target to ptr) to i64)"
        );
        code.push(format!("%p{at} = getelementptr {ty}, {pointer}@.data, i32 0{path}"));
        let (read, result) = match field {
            Field::Number(ty) => (format!("%r{at} = {}", load(&ty)), ty),
            Field::Pointer => (
                format!("%q{at} = {}; %n{at} = ptrtoint ptr %q{at} to i64; {offset}", load(&"ptr")),
                int(64),
            ),
            Field::Address => (format!("%n{at} = {}; {offset}", load(&"i64")), int(64)),
        };
        code.push(read);
        results.push((format!("r{at}"), Output::Bits(result)));
    }
    let results: Vec<_> = results.iter().map(|(name, output)| (name.as_str(), *output)).collect();
    cases.add_many(&format!("{place} {ty}"), &results, &code.join("; ")).globals = format!(
        "@.target = internal addrspace(1) global [32 x i8] zeroinitializer\n@.data = internal {place} {ty} {value}"
    );
}

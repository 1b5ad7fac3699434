//! What each PTX instruction means. Only these exact forms are known: any other modifier, such as
//! `.sat`, `.ftz` or another rounding, would change the result.

use super::Code;

/// A PTX type, such as `s32`.
#[derive(Clone, Copy)]
struct Scalar {
    class: u8,
    bits: u32,
    llvm: &'static str,
}

impl Scalar {
    fn parse(name: &str) -> Option<Self> {
        let (bits, llvm) = match name {
            "pred" => (1, "i1"),
            "b16" | "u16" | "s16" => (16, "i16"),
            "b32" | "u32" | "s32" => (32, "i32"),
            "b64" | "u64" | "s64" => (64, "i64"),
            "f32" => (32, "float"),
            "f64" => (64, "double"),
            _ => return None,
        };
        Some(Self { class: name.as_bytes()[0], bits, llvm })
    }

    fn is_signed(self) -> bool {
        self.class == b's'
    }

    fn is_float(self) -> bool {
        self.class == b'f'
    }

    /// How LLVM's names for this type's operations start.
    fn sign(self) -> char {
        if self.is_signed() { 's' } else { 'u' }
    }
}

const SPECIAL_REGISTERS: [&str; 5] = ["laneid", "tid.", "ntid.", "ctaid.", "nctaid."];

/// `name` is the instruction's name split at its dots.
pub(super) fn translate(code: &mut Code, name: &[&str], operands: &[&str]) -> Option<()> {
    let (ty, name) = name.split_last()?;
    let (target, sources) = operands.split_first()?;
    let ty = Scalar::parse(ty)?;
    let t = ty.llvm;
    let (result_type, result) = match (name, sources) {
        (["st"] | ["st", "global"], [value]) => {
            let (at, value) = (address(code, target)?, code.read(value, t)?);
            code.text += &format!("store {t} {value}, ptr {at}\n");
            return Some(());
        }
        (["ld"] | ["ld", "global"] | ["ld", "global", "nc"], [at]) => {
            let at = address(code, at)?;
            let value = code.emit(format!("load {t}, ptr {at}"));
            return write_extended(code, target, ty, &value);
        }
        (["cvt", rounding @ .., to], [source]) => {
            let (to, source) = (Scalar::parse(to)?, code.read(source, t)?);
            let value = convert(code, rounding, ty, to, &source)?;
            return write_extended(code, target, to, &value);
        }
        (["mov"], [source]) if !code.registers.contains_key(*source) && source.starts_with('%') => {
            let register = &source[1..];
            let stem = register.strip_suffix(['x', 'y', 'z']).unwrap_or(register);
            SPECIAL_REGISTERS
                .contains(&stem)
                .then_some(())
                .filter(|()| !register.ends_with('.'))?;
            ("i32", code.emit(format!("call i32 @llvm.nvvm.read.ptx.sreg.{register}()")))
        }
        (["mov"], [source]) => (t, code.read(source, t)?),
        (["selp"], [a, b, predicate]) => {
            let (a, b, holds) = (code.read(a, t)?, code.read(b, t)?, code.read(predicate, "i1")?);
            (t, code.emit(format!("select i1 {holds}, {t} {a}, {t} {b}")))
        }
        (["setp", relation], [a, b]) => {
            let (compare, a, b) = (comparison(relation, ty)?, code.read(a, t)?, code.read(b, t)?);
            ("i1", code.emit(format!("{compare} {t} {a}, {b}")))
        }
        _ if ty.is_float() => (t, float(code, name, t, sources)?),
        (["mul" | "mad", half], [a, b, addend @ ..])
            if addend.len() == usize::from(name[0] == "mad") =>
        {
            multiply(code, half, ty, [a, b], addend.first())?
        }
        (["shl" | "shr"], [a, distance]) => (t, shift(code, name[0], ty, a, distance)?),
        ([operation], _) => (t, integer(code, operation, ty, sources)?),
        _ => return None,
    };
    code.write(target, result_type, &result)
}

/// A load or a conversion may write a register that is wider than its type.
fn write_extended(code: &mut Code, target: &str, ty: Scalar, value: &str) -> Option<()> {
    if !ty.is_signed() {
        return code.write(target, ty.llvm, value);
    }
    let value = code.resize(value, ty.bits, 64, true);
    code.write(target, "i64", &value)
}

/// `[register]` or `[register+offset]`.
fn address(code: &mut Code, operand: &str) -> Option<String> {
    let inside = operand.strip_prefix('[')?.strip_suffix(']')?;
    let (base, offset) = inside.split_once('+').unwrap_or((inside, "0"));
    let (base, offset) = (code.read(base.trim(), "ptr")?, code.read(offset.trim(), "i64")?);
    Some(code.emit(format!("getelementptr i8, ptr {base}, i64 {offset}")))
}

fn comparison(relation: &str, ty: Scalar) -> Option<String> {
    match relation {
        "ne" if ty.is_float() => Some("fcmp one".into()),
        "eq" | "lt" | "le" | "gt" | "ge" if ty.is_float() => Some(format!("fcmp o{relation}")),
        "eq" | "ne" => Some(format!("icmp {relation}")),
        "lt" | "le" | "gt" | "ge" => Some(format!("icmp {}{relation}", ty.sign())),
        _ => None,
    }
}

fn convert(
    code: &mut Code,
    rounding: &[&str],
    from: Scalar,
    to: Scalar,
    value: &str,
) -> Option<String> {
    let cast = match (from.is_float(), to.is_float(), rounding) {
        (false, false, []) => {
            return Some(code.resize(value, from.bits, to.bits, from.is_signed()));
        }
        (false, true, ["rn"]) => format!("{}itofp", from.sign()),
        (true, true, []) if from.bits < to.bits => "fpext".into(),
        (true, true, ["rn"]) if from.bits > to.bits => "fptrunc".into(),
        _ => return None,
    };
    Some(code.emit(format!("{cast} {} {value} to {}", from.llvm, to.llvm)))
}

/// An `.approx` instruction gives the exact result, which is within its bounds.
fn float(code: &mut Code, name: &[&str], t: &str, sources: &[&str]) -> Option<String> {
    let values = sources.iter().map(|source| code.read(source, t)).collect::<Option<Vec<_>>>()?;
    let intrinsic =
        |name: &str| format!("call {t} @llvm.{name}({t} {})", values.join(&format!(", {t} ")));
    let instruction = match (name, &values[..]) {
        (
            [operation @ ("add" | "sub" | "mul")]
            | [operation @ ("add" | "sub" | "mul" | "div"), "rn"],
            [a, b],
        ) => {
            format!("f{operation} {t} {a}, {b}")
        }
        (["neg"], [a]) => format!("fneg {t} {a}"),
        (["rcp", "rn" | "approx"], [a]) => format!("fdiv {t} 1.0, {a}"),
        (["rsqrt", "approx"], [_]) => format!("fdiv {t} 1.0, {}", code.emit(intrinsic("sqrt"))),
        (["fma" | "mad", "rn"], [_, _, _]) => intrinsic("fma"),
        (["min"], [_, _]) => intrinsic("minimumnum"),
        (["max"], [_, _]) => intrinsic("maximumnum"),
        (["abs"], [_]) => intrinsic("fabs"),
        (["sqrt", "rn" | "approx"] | ["sin" | "cos" | "tanh", "approx"], [_]) => intrinsic(name[0]),
        (["ex2", "approx"], [_]) => intrinsic("exp2"),
        (["lg2", "approx"], [_]) => intrinsic("log2"),
        _ => return None,
    };
    Some(code.emit(instruction))
}

fn integer(code: &mut Code, operation: &str, ty: Scalar, sources: &[&str]) -> Option<String> {
    let t = ty.llvm;
    let values = sources.iter().map(|source| code.read(source, t)).collect::<Option<Vec<_>>>()?;
    Some(code.emit(match (operation, &values[..]) {
        ("add" | "sub" | "and" | "or" | "xor", [a, b]) => format!("{operation} {t} {a}, {b}"),
        ("min" | "max", [a, b]) => {
            format!("call {t} @llvm.{}{operation}({t} {a}, {t} {b})", ty.sign())
        }
        ("not", [a]) => format!("xor {t} {a}, -1"),
        ("neg", [a]) => format!("sub {t} 0, {a}"),
        ("abs", [a]) => format!("call {t} @llvm.abs({t} {a}, i1 false)"),
        ("clz", [a]) => format!("call {t} @llvm.ctlz({t} {a}, i1 false)"),
        ("popc", [a]) => format!("call {t} @llvm.ctpop({t} {a})"),
        ("brev", [a]) => format!("call {t} @llvm.bitreverse({t} {a})"),
        _ => return None,
    }))
}

fn multiply(
    code: &mut Code,
    half: &str,
    ty: Scalar,
    factors: [&str; 2],
    addend: Option<&&str>,
) -> Option<(&'static str, String)> {
    let (result, shift) = match (half, ty.bits) {
        ("lo", _) => (ty, 0),
        ("hi", bits) => (ty, bits),
        ("wide", bits) => (Scalar::parse(&format!("b{}", 2 * bits))?, 0),
        _ => return None,
    };
    let [a, b] = factors.map(|factor| {
        let factor = code.read(factor, ty.llvm)?;
        Some(code.resize(&factor, ty.bits, 128, ty.is_signed()))
    });
    let product = code.emit(format!("mul i128 {}, {}", a?, b?));
    let product = code.emit(format!("lshr i128 {product}, {shift}"));
    let product = code.resize(&product, 128, result.bits, false);
    let addend = code.read(addend.unwrap_or(&"0"), result.llvm)?;
    Some((result.llvm, code.emit(format!("add {} {product}, {addend}", result.llvm))))
}

/// A distance past the width shifts everything out.
fn shift(
    code: &mut Code,
    direction: &str,
    ty: Scalar,
    value: &str,
    distance: &str,
) -> Option<String> {
    let (value, distance) = (code.read(value, ty.llvm)?, code.read(distance, "i32")?);
    let value = code.resize(&value, ty.bits, 128, ty.is_signed());
    let distance = code.emit(format!("call i32 @llvm.umin(i32 {distance}, i32 64)"));
    let distance = code.resize(&distance, 32, 128, false);
    let operation = if direction == "shl" { "shl" } else { "ashr" };
    let shifted = code.emit(format!("{operation} i128 {value}, {distance}"));
    Some(code.resize(&shifted, 128, ty.bits, false))
}

//! `lower-math`: turns the float functions that PTX has no instruction for into calls of a library.
//!
//! ```text
//! llvm.intr.sin(%x) : (f32) -> f32    ──▶    llvm.call @__oxide_math_sinf(%x) : (f32) -> f32
//! ```
//!
//! A use may be an LLVM intrinsic, a function of C or libdevice, or `frem`. Vectors are taken apart
//! and half floats widened, since the library has only `f32` and `f64`. `link-libraries` defines
//! the functions.

use crate::llvm_ir::{Emit, Symbols, call_arguments, callee_name, error_at, is_declaration};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Builder, Ir, Op, Type, Value};

pub(super) static PASS: Pass =
    Pass::module("lower-math", "Turns float functions into calls of the math library.", &run);

/// What the library's names start with, ahead of C's.
pub const MATH_PREFIX: &str = "__oxide_math_";

/// The library's functions, by C's name for the `double` form.
const UNARY: [&str; 25] = [
    "acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "cos", "cosh", "erf", "erfc", "exp",
    "exp2", "exp10", "expm1", "lgamma", "log", "log10", "log1p", "log2", "sin", "sinh", "tan",
    "tanh", "tgamma",
];
const BINARY: [&str; 7] = ["atan2", "fdim", "fmod", "hypot", "nextafter", "pow", "remainder"];

/// C functions that are LLVM intrinsics which NVPTX can compile, with their numbers of arguments.
const INSTRUCTIONS: [(&str, &str, usize); 13] = [
    ("sqrt", "llvm.sqrt", 1),
    ("fabs", "llvm.fabs", 1),
    ("floor", "llvm.floor", 1),
    ("ceil", "llvm.ceil", 1),
    ("trunc", "llvm.trunc", 1),
    ("round", "llvm.round", 1),
    ("rint", "llvm.rint", 1),
    ("nearbyint", "llvm.nearbyint", 1),
    ("roundeven", "llvm.roundeven", 1),
    ("copysign", "llvm.copysign", 2),
    ("fmin", "llvm.minnum", 2),
    ("fmax", "llvm.maxnum", 2),
    ("fma", "llvm.fma", 3),
];

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let mut symbols = Symbols::new(ir, module);
    for op in module.descendants(ir) {
        let Some(function) = function_of(ir, op, &symbols) else { continue };
        let (arguments, ty) = (call_arguments(ir, op), op.result_type(ir, 0));
        let (float, suffix) = match ty.scalar().bit_width() {
            Some(64) => (Type::f64(), ""),
            Some(16 | 32) => (Type::f32(), "f"),
            _ => {
                return Err(error_at(
                    ir,
                    op,
                    format!("PTX has no `{function}` of {}", ty.scalar()),
                ));
            }
        };
        let result = Builder::before(ir, op).map_lanes(ty, &arguments, |b, lane| {
            let widen = |&value: &Value| match value.ty(b.ir).is_float() {
                true => b.cast(&llvm::FPEXT, value, float),
                false => build::resize(b, value, Type::i32(), true),
            };
            let arguments: Vec<Value> = lane.iter().map(widen).collect();
            let result = if function.starts_with("llvm.") {
                b.intrinsic(function, &arguments, float)
            } else {
                let name = format!("{MATH_PREFIX}{function}{suffix}");
                let call = build::call(&name, &arguments, Some(float)).build(b);
                let signature = build::function_type(&call.operand_types(b.ir)[..], Some(float));
                symbols.declare(b.ir, &name, signature);
                call.result(b.ir, 0)
            };
            b.cast(&llvm::FPTRUNC, result, ty.scalar())
        });
        op.replace(ir, &[result]);
        context.count("calls made", 1);
    }
    Ok(Preserved::Cfg)
}

fn function_of(ir: &Ir, op: Op, symbols: &Symbols) -> Option<&'static str> {
    let &[result] = &op.result_types(ir)[..] else { return None };
    if op.is(ir, &llvm::FREM) {
        // NVPTX would compute `x - trunc(x / y) * y`, which is not exact.
        return Some("fmod");
    }
    let name = result.scalar().is_float().then(|| callee_name(ir, op))??;
    let is_import = symbols.get(&name).is_none_or(|callee| is_declaration(ir, callee));
    let inputs: Vec<Type> = call_arguments(ir, op).iter().map(|it| it.ty(ir)).collect();
    math_function(&name, &inputs, result).filter(|_| is_import)
}

/// The library function or the intrinsic that a function of this name and type stands for.
pub fn math_function(name: &str, inputs: &[Type], result: Type) -> Option<&'static str> {
    let library: &[&'static str] = match inputs.len() {
        1 => &UNARY,
        2 => &BINARY,
        _ => &[],
    };
    let in_library = |stem: &str| library.iter().copied().find(|&known| known == stem);
    if let Some(intrinsic) = name.strip_prefix("llvm.") {
        let stem = intrinsic.split('.').next()?;
        return if stem == "powi" { Some("powi") } else { in_library(stem) };
    }
    let name = name.strip_prefix("__nv_").unwrap_or(name);
    let stem = match result {
        _ if inputs.iter().any(|&input| input != result) => return None,
        _ if result == Type::f32() => name.strip_suffix('f')?,
        _ if result == Type::f64() => name,
        _ => return None,
    };
    let instruction = INSTRUCTIONS.iter().find(|known| (known.0, known.2) == (stem, inputs.len()));
    instruction.map(|known| known.1).or_else(|| in_library(stem))
}

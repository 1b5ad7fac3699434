//! Supplies the float functions that PTX has no instruction for.
//!
//! Each use, as an LLVM intrinsic, a C function or `frem`, becomes a call into one library: the
//! `libm` crate's bitcode, carried in this program, or NVIDIA's libdevice. Only the functions that a
//! module reaches are read from either.

#[cfg(test)]
pub(crate) mod accuracy;
mod libdevice;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;

pub use libdevice::find_libdevice;

use crate::edit::{Helpers, Kind, Linkage, Type, Value};
use crate::{Error, Module, Result};

const LIBM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/math.bc"));
const LIBM_PREFIX: &str = "__oxide_math_";

/// The functions of both libraries, by C's name for the `double` form.
const UNARY: [&str; 25] = [
    "acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "cos", "cosh", "erf", "erfc", "exp",
    "exp2", "exp10", "expm1", "lgamma", "log", "log10", "log1p", "log2", "sin", "sinh", "tan",
    "tanh", "tgamma",
];
const BINARY: [&str; 7] = ["atan2", "fdim", "fmod", "hypot", "nextafter", "pow", "remainder"];

/// C functions that are LLVM intrinsics which NVPTX can compile, with their numbers of arguments.
const INSTRUCTIONS: [(&str, &str, usize); 13] = [
    ("sqrt", "sqrt", 1),
    ("fabs", "fabs", 1),
    ("floor", "floor", 1),
    ("ceil", "ceil", 1),
    ("trunc", "trunc", 1),
    ("round", "round", 1),
    ("rint", "rint", 1),
    ("nearbyint", "nearbyint", 1),
    ("roundeven", "roundeven", 1),
    ("copysign", "copysign", 2),
    ("fmin", "minnum", 2),
    ("fmax", "maxnum", 2),
    ("fma", "fma", 3),
];

/// `LLVMFRem`, one of the opcodes whose numbers every version keeps.
const FREM: i32 = 19;

/// Where `exp`, `sin` and the rest come from in PTX.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MathLibrary {
    /// libdevice if [`find_libdevice`] finds it, and otherwise the built-in library.
    #[default]
    Auto,
    /// The `libm` crate, with smaller versions of the commonest functions of `f32`.
    BuiltIn,
    /// NVIDIA's `libdevice.10.bc` at this path.
    Libdevice(PathBuf),
}

/// Makes `module` independent of any math library.
pub(crate) fn link(module: &mut Module, library: &MathLibrary) -> Result<()> {
    let uses = find_uses(module);
    if uses.is_empty() {
        return Ok(());
    }
    let libdevice = match library {
        MathLibrary::Auto => find_libdevice(),
        MathLibrary::BuiltIn => None,
        MathLibrary::Libdevice(path) => Some(path.clone()),
    };
    let mut helpers = Helpers::new(module, include_str!("support.ll"));
    let mut declarations = BTreeMap::new();
    for (instruction, function) in uses {
        let args = instruction.inputs();
        let ty = instruction.ty();
        let single = match ty.scalar().to_string().as_str() {
            "double" => false,
            "float" | "half" | "bfloat" => true,
            other => return Err(instruction.error(format!("PTX has no `{function}` of {other}"))),
        };
        let (float, suffix) = if single { ("float", "f") } else { ("double", "") };
        let callee = match (function.as_str(), &libdevice) {
            (intrinsic, _) if intrinsic.starts_with("llvm.") => function.clone(),
            ("powi", _) => format!("__oxide_powi{suffix}"),
            ("exp" | "exp2" | "log" | "tanh", None) if single => format!("__oxide_{function}f"),
            (_, libdevice) => {
                let prefix = if libdevice.is_some() { "__nv_" } else { LIBM_PREFIX };
                let name = format!("{prefix}{function}{suffix}");
                declarations.insert(name.clone(), (float, args.len()));
                name
            }
        };
        helpers.replace(instruction, &args, call_for_each_lane(&callee, float, ty, &args));
    }
    for (name, (float, count)) in &declarations {
        helpers
            .add_text(&format!("declare {float} @{name}({})\n", vec![*float; *count].join(", ")));
    }
    let mut helpers = helpers.finish()?;
    if !declarations.is_empty() {
        link_library(&mut helpers, libdevice)?;
    }
    module.link(helpers)
}

/// Each instruction to replace, with the function that it stands for.
fn find_uses(module: &Module) -> Vec<(Value, String)> {
    let mut uses = Vec::new();
    for (name, import) in module.imports() {
        if let Some(function) = recognise(&name, import) {
            let calls =
                import.calls().into_iter().filter(|call| call.ty() == import.value_type().result());
            uses.extend(calls.map(|call| (call, function.clone())));
        }
    }
    let is_remainder =
        |instruction: &Value| instruction.is(Kind::Binary) && instruction.opcode() == FREM;
    // NVPTX would compute `x - trunc(x / y) * y`, which is not exact.
    uses.extend(
        module.instructions().into_iter().filter(is_remainder).map(|frem| (frem, "fmod".into())),
    );
    uses
}

/// Whether this declaration is of a float function that both back ends have.
pub(crate) fn supplies(import: Value) -> bool {
    recognise(&import.name(), import).is_some()
}

fn recognise(name: &str, import: Value) -> Option<String> {
    let in_library = |name: &str, count| {
        count == 1 && UNARY.contains(&name) || count == 2 && BINARY.contains(&name)
    };
    let (params, result) = (import.params(), import.value_type().result());
    if let Some(intrinsic) = name.strip_prefix("llvm.") {
        let stem = intrinsic.split('.').next()?;
        return (stem == "powi" || in_library(stem, params.len())).then(|| stem.into());
    }
    let name = name.strip_prefix("__nv_").unwrap_or(name);
    let stem = match result.to_string().as_str() {
        _ if params.iter().any(|param| param.ty() != result) => return None,
        "float" => name.strip_suffix('f')?,
        "double" => name,
        _ => return None,
    };
    match INSTRUCTIONS.iter().find(|(c_name, _, count)| *c_name == stem && *count == params.len()) {
        Some((_, intrinsic, _)) => Some(format!("llvm.{intrinsic}")),
        None => in_library(stem, params.len()).then(|| stem.into()),
    }
}

/// A helper's body that calls `callee`, which works on `float`, for a result of type `ty`.
fn call_for_each_lane(callee: &str, float: &str, ty: Type, args: &[Value]) -> String {
    let scalar = ty.scalar().to_string();
    let [widen, narrow] = if scalar == float { ["bitcast"; 2] } else { ["fpext", "fptrunc"] };
    crate::edit::for_each_lane(ty, args, |lane, operands| {
        let mut text = String::new();
        let mut passed = Vec::new();
        for (at, (operand, arg)) in operands.iter().zip(args).enumerate() {
            match arg.ty().scalar().bits() {
                Some(bits) => {
                    let cast = ["sext", "bitcast", "trunc"]
                        [usize::from(bits >= 32) + usize::from(bits > 32)];
                    let _ = writeln!(text, "%w{lane}.{at} = {cast} {operand} to i32");
                    passed.push(format!("i32 %w{lane}.{at}"));
                }
                None => {
                    let _ = writeln!(text, "%w{lane}.{at} = {widen} {operand} to {float}");
                    passed.push(format!("{float} %w{lane}.{at}"));
                }
            }
        }
        let _ = writeln!(text, "%c{lane} = call {float} @{callee}({})", passed.join(", "));
        text + &format!("%r{lane} = {narrow} {float} %c{lane} to {scalar}\n")
    })
}

fn link_library(helpers: &mut Module, libdevice: Option<PathBuf>) -> Result<()> {
    let library = match libdevice {
        Some(path) => {
            log::info!("linking {}", path.display());
            let bitcode = std::fs::read(&path).map_err(|error| {
                Error::Library(format!("cannot read {}: {error}", path.display()))
            })?;
            helpers.context().parse_lazily(&bitcode, &path.display().to_string())?
        }
        None => {
            log::info!("linking the built-in math library");
            helpers.context().parse_lazily(LIBM, "the built-in math library")?
        }
    };
    library.take_target_of(helpers);
    for function in library.functions() {
        if !function.is_declaration()
            && ["__nv_", LIBM_PREFIX].iter().any(|prefix| function.name().starts_with(prefix))
        {
            function.set_linkage(Linkage::LinkOnce);
        }
    }
    helpers.link(library)?;
    helpers.remove_foreign_attributes();
    helpers.functions().into_iter().for_each(Value::remove_personality);
    for panic in
        helpers.functions().into_iter().filter(|function| function.has_attribute("noreturn"))
    {
        helpers.trap_instead_of(panic);
    }
    // libm raises floating-point flags through volatile locals. A GPU has no flags, and the locals
    // would cost a stack.
    for access in
        helpers.instructions().into_iter().filter(|i| i.is(Kind::Load) || i.is(Kind::Store))
    {
        access.set_volatile(0);
    }
    Ok(())
}

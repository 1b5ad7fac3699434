//! Gives inline PTX, and the `llvm.nvvm` intrinsics that the scheduler does not know, the meaning
//! that the PTX reader has for them. NVPTX says which instructions an intrinsic stands for.
//!
//! What the reader refuses becomes an error for the thread that reaches it.

use std::fmt::Write;

use oxide_ir::Type;
use rustc_hash::FxHashMap;

use super::{intrinsics, runtime_calls, words};
use crate::edit::{Builder, Kind, Value};
use crate::target::{Machine, Output};
use crate::{ExportOptions, Module, Result};

/// The text of a module that defines a function in the call's place, or why there is none.
type Translation = std::result::Result<String, String>;

/// Returns whether there was anything to translate. Outside a kernel, inline assembly is the host's.
pub(super) fn translate(module: &mut Module, is_kernel: bool) -> Result<bool> {
    let (mut functions, mut texts) = (FxHashMap::default(), Vec::new());
    for call in module.instructions().into_iter().filter(|call| needs_reader(*call, is_kernel)) {
        let inputs = call.inputs();
        let constants: Vec<_> = inputs.iter().map(|input| input.as_integer()).collect();
        let ty = call.ty().function_of(&inputs.iter().map(|it| it.ty()).collect::<Vec<_>>());
        let name = format!("__oxide_ptx{}", functions.len());
        let key = (call.callee(), constants);
        let function = *functions.entry(key).or_insert_with_key(|(_, constants)| {
            let translation = match call.assembly() {
                Some(template) => assembly(&name, &template, call, constants),
                None => intrinsic(&name, call, constants),
            };
            let name = translation.map_or_else(runtime_calls::refusal, |text| {
                texts.push(text);
                name
            });
            module.declare_function(&name, ty)
        });
        let new = Builder::before(call).call_as(ty, function, &inputs);
        if call.is_used() {
            call.replace_uses(new);
        }
        call.erase();
    }
    for text in &texts {
        let raised = module.context().parse(text.as_bytes(), "<raised PTX>")?;
        raised.take_target_of(module);
        raised.functions().into_iter().for_each(Value::inline_always);
        module.link(raised)?;
    }
    Ok(!texts.is_empty())
}

fn needs_reader(call: Value, is_kernel: bool) -> bool {
    call.is(Kind::Call)
        && (is_kernel && call.assembly().is_some()
            || intrinsics::name_of(call).is_some_and(|name| intrinsics::lookup(&name).is_none()))
}

fn assembly(name: &str, template: &str, call: Value, constants: &[Option<i64>]) -> Translation {
    let first_line = template.trim().lines().next().unwrap_or_default().escape_debug();
    let refuse = |why: &str| format!("inline PTX (`{first_line}`) cannot run on the CPU: {why}");
    let convert = |ty: crate::edit::Type| {
        ir_type(&ty.to_string()).ok_or_else(|| refuse(&format!("no register holds a `{ty}`")))
    };
    // An empty template, as in `black_box`, does nothing, whatever its constraints are.
    let (is_empty, is_void) = (template.trim().is_empty(), words::parts(call.ty()).is_empty());
    if is_empty && is_void {
        let params: Vec<_> = call.inputs().iter().map(|input| input.ty().to_string()).collect();
        return Ok(format!("define void @{name}({}) {{ ret void }}", params.join(", ")));
    }
    let inputs = call.inputs().into_iter().map(|input| convert(input.ty()));
    let inputs = inputs.collect::<std::result::Result<Vec<_>, _>>()?;
    let result = (!is_void).then(|| convert(call.ty())).transpose()?;
    oxide_ptx::read_inline(name, template, &call.assembly_constraints(), &inputs, constants, result)
        .and_then(|raised| crate::export(&raised, &ExportOptions::default()))
        .map_err(|error| refuse(&error.message))
}

fn ir_type(text: &str) -> Option<Type> {
    if let Some(fields) = text.strip_prefix('{') {
        let fields = fields.trim_matches(['}', ' ']).split(", ").map(ir_type);
        return Some(Type::structure(fields.collect::<Option<Vec<_>>>()?, false));
    }
    if let Some((lanes, element)) = text.trim_matches(['<', '>']).split_once(" x ") {
        return Some(Type::vector([lanes.parse().ok()?], ir_type(element)?));
    }
    Some(match text {
        "half" => Type::f16(),
        "bfloat" => Type::bf16(),
        "float" => Type::f32(),
        "double" => Type::f64(),
        "ptr" => Type::ptr(),
        _ => match text.strip_prefix("ptr addrspace(") {
            Some(space) => Type::pointer(space.strip_suffix(')')?.parse().ok()?),
            None => Type::int(text.strip_prefix('i')?.parse().ok()?),
        },
    })
}

/// The intrinsic is compiled in a function from words to words, and the PTX of that is read back.
fn intrinsic(name: &str, call: Value, constants: &[Option<i64>]) -> Translation {
    let callee = call.callee().name();
    let refusal = format!("`{}` cannot run on the CPU", callee.escape_debug());
    let inputs: Vec<_> = call.inputs().iter().map(|input| input.ty().to_string()).collect();
    let (result, outputs) = (call.ty(), words::parts(call.ty()));
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._".contains(c);
    if !callee.chars().all(is_plain) || !inputs.iter().chain(&outputs).all(|ty| words::fits(ty)) {
        return Err(refusal);
    }

    let arguments = inputs.iter().zip(constants).enumerate().map(|(at, (ty, constant))| {
        constant.map_or(format!("{ty} %out{at}"), |constant| format!("{ty} {constant}"))
    });
    let mut body = words::load(&inputs) + if outputs.is_empty() { "" } else { "%r = " };
    let _ = writeln!(body, "call {result} @{callee}({})", arguments.collect::<Vec<_>>().join(", "));
    let mut results = Vec::new();
    for (at, ty) in outputs.iter().enumerate() {
        let _ = match result.to_string().starts_with('{') {
            true => writeln!(body, "%r{at} = extractvalue {result} %r, {at}"),
            false => writeln!(body, "%r{at} = bitcast {ty} %r to {ty}"),
        };
        results.push((ty, format!("%r{at}")));
    }
    let source = format!(
        "define void @{name}_words(ptr %words) {{\n{body}{}ret void\n}}",
        words::store(&results)
    );
    let ptx = to_ptx(&source).map_err(|_| refusal.clone())?;
    let raised = oxide_ptx::read("<PTX>", &ptx)
        .and_then(|raised| crate::export(&raised.module, &ExportOptions::default()))
        .map_err(|error| format!("{refusal}: {}", error.message))?;

    let params: Vec<_> = inputs.iter().zip((0..).map(|at| format!("%a{at}"))).collect();
    let list: Vec<_> = params.iter().map(|(ty, name)| format!("{ty} {name}")).collect();
    Ok(format!(
        "{raised}
        define {result} @{name}({}) {{
          %words = alloca [{} x i64]
          {}%address = ptrtoint ptr %words to i64
          call void @{name}_words(i64 %address)
          {}{}
        }}",
        list.join(", "),
        inputs.len().max(outputs.len()),
        words::store(&params),
        words::load(&outputs),
        words::return_outputs(result),
    ))
}

/// In a context of its own, since NVPTX gives up on what it does not know with a fatal error.
fn to_ptx(source: &str) -> Result<String> {
    let mut module = Module::parse(source.as_bytes(), "<intrinsic>")?;
    let machine = Machine::nvptx("sm_90a", 87)?;
    machine.adopt(&mut module);
    Ok(String::from_utf8_lossy(&machine.emit(module, Output::Assembly)?).into_owned())
}

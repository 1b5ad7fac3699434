//! Gives a meaning to those of `oxide_device`'s calls that are no LLVM intrinsic.
//!
//! They stay plain calls of `__oxide.*` through both front ends and every dialect, with all that
//! they need in their names, and are expanded here, just before either back end.

mod atomics;
mod synchronisation;

use crate::edit::{Helpers, Linkage, SHARED, Value};
use crate::{Module, Result};

/// The one variable that stands for dynamic shared memory.
const DYNAMIC_SHARED: &str = "__oxide_dynamic_shared";

/// Expands scoped atomics, inline PTX and dynamic shared memory, and then keeps LLVM's optimiser
/// from moving code across barriers. Run it on every module before that optimiser.
pub fn expand_device_calls(module: &mut Module) -> Result<()> {
    let mut helpers = Helpers::new(module, "");
    let mut shared_alignment = None;
    for (name, import) in module.imports() {
        let Some(call_name) = name.strip_prefix("__oxide.") else { continue };
        let body = match *call_name.split('.').collect::<Vec<_>>() {
            ["atomic", operation, ty] => atomics::body(operation, ty),
            ["asm", effects, constraints, text] => assembly(import, effects, constraints, text),
            ["dynamic_shared", bytes] => bytes.parse::<u32>().ok().map(|bytes| {
                shared_alignment = shared_alignment.max(Some(bytes));
                format!("ret ptr addrspacecast (ptr addrspace({SHARED}) @{DYNAMIC_SHARED} to ptr)")
            }),
            _ => None,
        };
        let unknown = || import.error(format!("`{}` is no device function", name.escape_debug()));
        let body = body.ok_or_else(unknown)?;
        for call in import.calls() {
            helpers.replace(call, &call.inputs(), body.clone());
        }
    }
    if let Some(bytes) = shared_alignment {
        helpers.add_text(&format!(
            "@{DYNAMIC_SHARED} = external addrspace({SHARED}) global [0 x i8], align {bytes}\n"
        ));
    }
    if !helpers.is_empty() {
        let helpers = helpers.finish()?;
        helpers.verify()?;
        let defined = helpers.functions().into_iter().filter(|helper| !helper.is_declaration());
        let names: Vec<_> = defined.map(Value::name).collect();
        module.link(helpers)?;
        let helpers = names.iter().filter_map(|name| module.function(name));
        helpers.for_each(|helper| helper.set_linkage(Linkage::Internal));
    }
    synchronisation::protect(module);
    Ok(())
}

/// The body of a function that takes the address of each output, and then each input.
fn assembly(import: Value, effects: &str, constraints: &str, text: &str) -> Option<String> {
    let (constraints, text) = (from_hex(constraints)?, from_hex(text)?);
    let (keyword, attributes) = match effects {
        "volatile" => ("sideeffect", "convergent"),
        "convergent" => ("", "convergent memory(none) willreturn"),
        "pure" => ("", "memory(none) willreturn"),
        _ => return None,
    };
    let outputs = constraints.split(|&byte| byte == b',').filter_map(|it| it.strip_prefix(b"="));
    let outputs = outputs.map(register_type).collect::<Option<Vec<_>>>()?;
    let inputs = import.params().into_iter().enumerate().skip(outputs.len());
    let inputs: Vec<_> = inputs.map(|(at, input)| format!("{} %a{at}", input.ty())).collect();

    let (assign, result) = match outputs[..] {
        [] => ("", "void".to_owned()),
        [only] => ("%out0 =", only.to_owned()),
        _ => ("%all =", format!("{{{}}}", outputs.join(", "))),
    };
    let (text, constraints, inputs) = (quoted(&text), quoted(&constraints), inputs.join(", "));
    let mut body = format!(
        "{assign} call {result} asm {keyword} {text}, {constraints}({inputs}) nounwind {attributes}\n"
    );
    for (at, ty) in outputs.iter().enumerate() {
        if outputs.len() > 1 {
            body += &format!("%out{at} = extractvalue {result} %all, {at}\n");
        }
        body += &format!("store {ty} %out{at}, ptr %a{at}\n");
    }
    Some(body + "ret void")
}

fn register_type(constraint: &[u8]) -> Option<&'static str> {
    match constraint {
        b"h" => Some("i16"),
        b"r" => Some("i32"),
        b"l" => Some("i64"),
        b"f" => Some("float"),
        b"d" => Some("double"),
        _ => None,
    }
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let byte = |at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
    (0..text.len()).step_by(2).map(byte).collect()
}

/// A string or name as `.ll` text.
pub(crate) fn quoted(bytes: &[u8]) -> String {
    format!("\"{}\"", String::from_iter(bytes.iter().map(|byte| format!("\\{byte:02X}"))))
}

//! `expand-device-calls`: defines those of `oxide_device`'s functions that are no LLVM intrinsic.
//!
//! ```text
//! llvm.func @__oxide.dynamic_shared.16() -> !llvm.ptr
//!     ──▶    the same, with a body that returns the address of dynamic shared memory
//! ```
//!
//! They stay plain calls through both front ends and every dialect, with all that they need in
//! their names. Inline PTX takes the place of its call, and the other bodies are marked to be inlined.

mod assembly;
mod atomic;
mod instruction;
mod shared;

use crate::llvm_ir::{
    Emit, Symbols, at_end_of, call_arguments, inline_always, name_of, remove_attributes,
    set_linkage, space,
};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Ir, Loc, Op, Type, Value, Values};

pub(super) static PASS: Pass = Pass::module(
    "expand-device-calls",
    "Defines the device crate's scoped atomics, inline PTX and shared memory.",
    &run,
);

/// The one variable that stands for dynamic shared memory.
const DYNAMIC_SHARED: &str = "__oxide_dynamic_shared";

/// The PTX that a function of this name stands for, if it is one of those.
pub fn inline_ptx_in(name: &str) -> Option<String> {
    match *name.splitn(4, '.').collect::<Vec<_>>() {
        ["__oxide", "ptx", _, text] => Some(text.to_owned()),
        ["__oxide", "asm", _, rest] => assembly::from_hex(rest.split_once('.')?.1),
        _ => None,
    }
}

fn expand_inline_ptx(
    b: &mut Builder,
    symbols: &Symbols,
    request: &str,
    arguments: &[Value],
    results: &[Type],
) -> Option<Values> {
    match *request.splitn(3, '.').collect::<Vec<_>>() {
        ["ptx", effects, text] => {
            instruction::expand(b, effects, text, arguments, results.first().copied())
        }
        ["asm", effects, rest] if results.is_empty() => {
            let (constraints, text) = rest.split_once('.')?;
            assembly::expand(b, symbols, [effects, constraints, text], arguments)?;
            Some(Values::new())
        }
        _ => None,
    }
}

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let symbols = Symbols::new(ir, module);
    let mut shared_alignment = None;
    for function in symbols.imports(ir) {
        let name = name_of(ir, function);
        let Some(request) = name.strip_prefix("__oxide.") else { continue };
        let unknown = |ir: &Ir| {
            symbols.error(ir, function, format!("`{}` is no device function", name.escape_debug()))
        };
        let (inputs, results) = function.signature(ir).ok_or_else(|| unknown(ir))?;
        if request.starts_with("asm.") || request.starts_with("ptx.") {
            let (calls, error) = (symbols.calls(ir, name), unknown(ir));
            if calls.len() < symbols.references(name).len() {
                return Err(error);
            }
            for call in calls {
                let (arguments, b) = (call_arguments(ir, call), &mut Builder::before(ir, call));
                let values = expand_inline_ptx(b, &symbols, request, &arguments, results);
                call.replace(ir, &values.ok_or_else(|| error.clone())?);
            }
            function.erase(ir);
            continue;
        }
        if request == "shared" {
            shared::allocate(ir, module, &symbols, function).ok_or_else(|| unknown(ir))?;
            continue;
        }
        let entry = function.region(ir, 0).add_block(ir, inputs);
        let (arguments, b) = (entry.arguments(ir), &mut Builder::at_end(ir, entry, Loc::UNKNOWN));
        let defined = match *request.split('.').collect::<Vec<_>>() {
            ["atomic", operation, ty] => atomic::define(b, operation, ty, &arguments, results),
            ["dynamic_shared", bytes] if results == [Type::ptr()] => {
                let bytes = bytes.parse::<u64>().ok().filter(|bytes| bytes.is_power_of_two());
                shared_alignment = shared_alignment.max(bytes);
                let address = build::address_of(b, DYNAMIC_SHARED, space::SHARED);
                let generic = b.cast(&llvm::ADDRSPACECAST, address, Type::ptr());
                bytes.map(|_| b.ret(Some(generic)))
            }
            _ => None,
        };
        defined.ok_or_else(|| unknown(ir))?;
        context.count("functions defined", 1);
        // Without a line of its own, the body takes that of each call.
        function.set_loc(ir, Loc::UNKNOWN);
        set_linkage(ir, function, "internal");
        remove_attributes(ir, function, &["memory_effects"]);
        inline_always(ir, function, &symbols.calls(ir, name));
    }
    if let Some(bytes) = shared_alignment {
        match symbols.get(DYNAMIC_SHARED) {
            Some(variable) => {
                let before = variable.attr(ir, "alignment").and_then(Attr::as_u64).unwrap_or(1);
                variable.set_attr(ir, "alignment", Attr::int(Type::i64(), before.max(bytes)));
            }
            None => {
                let variable =
                    build::global(DYNAMIC_SHARED, Type::array(0, Type::i8()), "external", bytes);
                variable
                    .attr("addr_space", Attr::i32(space::SHARED as i32))
                    .build(&mut at_end_of(ir, module));
            }
        }
    }
    Ok(Preserved::Cfg)
}

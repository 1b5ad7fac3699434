//! `llvm.emit_c_interface`: `_mlir_ciface_NAME` takes each memref as a pointer to its descriptor,
//! and gives a struct result through a pointer that comes first.

use super::Lowerer;
use super::memref::unranked;
use crate::{Pass, Preserved};
use oxide_dialects::func;
use oxide_dialects::llvm::{self, build};
use oxide_dialects::memref::is_memref;
use oxide_ir::{Attr, Op, Type, Value, Values, ensure};

pub(super) const ATTRIBUTE: &str = "llvm.emit_c_interface";

pub(crate) static REQUEST: Pass = Pass::module(
    "llvm-request-c-wrappers",
    "Marks each func.func, even a declaration, to be called through `_mlir_ciface_NAME` once lowered.",
    &|ir, module, context| {
        for op in module.descendants(ir) {
            if op.is(ir, &func::FUNC) && context.may_change(ir, op) {
                op.set_attr(ir, ATTRIBUTE, Attr::unit());
            }
        }
        Ok(Preserved::Cfg)
    },
)
.within_functions();

/// Adds the C function that calls `function`, or if that is only declared, gives it a body that
/// calls the C function. `inputs` are its source types, and `result` its LLVM one.
pub(super) fn add(
    lower: &mut Lowerer,
    function: Op,
    inputs: &[Type],
    result: Option<Type>,
) -> Result<(), String> {
    let name = function.symbol_name(lower.ir).unwrap_or_default();
    let c_name = format!("_mlir_ciface_{name}");
    let in_memory = result.filter(|&ty| llvm::fields(ty).is_some());
    let c_result = result.filter(|_| in_memory.is_none());
    let mut c_inputs = Vec::from_iter(in_memory.map(|_| Type::ptr()));
    for &input in inputs {
        c_inputs.push(if is_memref(input) { Type::ptr() } else { lower.ty(input)? });
    }
    let region = function.region(lower.ir, 0);

    let returned = if region.entry(lower.ir).is_some() {
        ensure!(lower.symbol(&c_name).is_none(), "the module already has a '{c_name}'");
        let wrapper = build::function(&c_name, build::function_type(&c_inputs[..], c_result));
        let entry = wrapper.build(lower).region(lower.ir, 0).add_block(lower.ir, &c_inputs);
        lower.set_at_end(entry);
        let given = entry.arguments(lower.ir);
        let passed = given[given.len() - inputs.len()..].iter().zip(inputs);
        let arguments: Values = passed
            .map(
                |(&value, &ty)| {
                    if is_memref(ty) { build::load(ty, value, 0).value(lower) } else { value }
                },
            )
            .collect();
        let arguments = unranked::spread_arguments(lower, &arguments)?;
        let mut results = build::call(name, &arguments, result).build(lower).results(lower.ir);
        if let Some(whole) = in_memory.and_then(|_| results.pop()) {
            build::store(whole, given[0], 0).build(lower);
        }
        results
    } else {
        function.set_attr(
            lower.ir,
            "linkage",
            Attr::dialect("llvm.linkage", [Attr::keyword("private")]),
        );
        let entry = region.add_block(lower.ir, inputs);
        lower.set_at_end(entry);
        let mut arguments = Values::from_iter(in_memory.map(|ty| build::alloca(lower, ty, 0)));
        for (value, &ty) in entry.arguments(lower.ir).into_iter().zip(inputs) {
            arguments.push(if is_memref(ty) { spill(lower, value)? } else { value });
        }
        let results = lower.call(&c_name, &arguments, c_result)?.results(lower.ir);
        match in_memory {
            Some(ty) => Values::from_slice(&[build::load(ty, arguments[0], 0).value(lower)]),
            None => results,
        }
    };
    llvm::RETURN.with(returned).build(lower);
    Ok(())
}

/// A new stack slot that holds `value`.
fn spill(lower: &mut Lowerer, value: Value) -> Result<Value, String> {
    let ty = lower.type_of(value)?;
    let slot = build::alloca(lower, ty, 0);
    build::store(value, slot, 0).build(lower);
    Ok(slot)
}

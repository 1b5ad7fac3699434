//! Turns calls of device intrinsics into `nvvm` ops, so that the importer needs no table of them.

use super::{ADDRESS_OF, CALL, CAST, CONSTANT, GLOBAL, Initialiser, Pointer};
use crate::{llvm, nvvm};
use oxide_ir::{Attr, Builder, Ir, Module, Op, Type, Value, Values};
use rustc_hash::FxHashSet;

/// Replaces each call of `__oxide.llvm.*` or `__oxide.vprintf` by that intrinsic's op, and erases
/// their declarations. The module must have been verified.
pub fn resolve_device_calls(module: &mut Module) {
    let (ir, root) = (&mut module.ir, module.root);
    let mut addressed = FxHashSet::default();
    for op in root.descendants(ir) {
        let symbol = |name| op.attr(ir, name).and_then(Attr::as_symbol);
        if op.is(ir, &ADDRESS_OF) {
            addressed.extend(symbol("symbol"));
        } else if op.is(ir, &GLOBAL) {
            let pointers = Initialiser::of(ir, op).into_iter().flat_map(|it| it.pointers);
            addressed.extend(pointers.map(|(_, symbol)| symbol));
        } else if op.is(ir, &CALL)
            && let Some(name) = symbol("callee").and_then(intrinsic)
        {
            resolve(ir, op, name);
        }
    }
    for op in root.children(ir) {
        if op
            .symbol_name(ir)
            .is_some_and(|name| intrinsic(name).is_some() && !addressed.contains(name))
        {
            op.erase(ir);
        }
    }
}

fn intrinsic(symbol: &str) -> Option<&str> {
    symbol.strip_prefix("__oxide.").filter(|&name| name.starts_with("llvm.") || name == "vprintf")
}

fn resolve(ir: &mut Ir, call: Op, name: &str) {
    let (operands, result) = (call.operands(ir), call.result_types(ir).first().copied());
    let builder = &mut Builder::before(ir, call);
    let arguments: Values = operands
        .iter()
        .map(|&value| convert(builder, value, in_llvm(value.ty(builder.ir))))
        .collect();
    let new = nvvm::op_for(builder.ir, name, &arguments)
        .unwrap_or_else(|| llvm::build::call_intrinsic(name, &arguments, None));
    let op = new.results(result.map(in_llvm)).build(builder);
    let result = result.map(|ty| convert(builder, op.result(builder.ir, 0), ty));
    call.replace(ir, result.as_slice());
    for constant in operands.iter().filter_map(|value| value.op()) {
        if constant.is_live(ir) && constant.is(ir, &CONSTANT) && !constant.is_used(ir) {
            constant.erase(ir);
        }
    }
}

/// The type that an intrinsic has for a Rust scalar.
fn in_llvm(ty: Type) -> Type {
    let pointer = Pointer::of(ty).map(|pointer| Type::pointer(pointer.space));
    pointer.or(ty.int_width().map(Type::int)).unwrap_or(ty)
}

fn convert(builder: &mut Builder, value: Value, ty: Type) -> Value {
    if value.ty(builder.ir) == ty {
        return value;
    }
    // A constant stays one, since it may choose the op.
    let new = match value.constant(builder.ir).and_then(Attr::as_int) {
        Some(number) => CONSTANT.with([]).attr("value", Attr::int(ty, number.clone())),
        None => CAST.with([value]),
    };
    new.result(ty).value(builder)
}

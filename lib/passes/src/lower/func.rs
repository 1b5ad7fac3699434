//! Lowers `func`, with MLIR's calling convention: a memref is passed as each field of its
//! descriptor and returned as one struct, and several results are returned as one struct.
//!
//! Ranked memrefs keep their types here. The sweep spreads them over arguments and operands.

use super::memref::{field_types, unranked};
use super::{Lowerer, Lowering, c_interface, kernel};
use oxide_dialects::func;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Dict, Op, SEGMENTS, Type, Value, Values};

type Outcome = Result<(), String>;

pub(super) static LOWERING: Lowering = Lowering::new(&[
    (&func::FUNC, function),
    (&func::RETURN, return_),
    (&func::CALL, call),
    (&func::CALL_INDIRECT, call),
    (&func::CONSTANT, |lower, op| {
        let name = op.attr(lower.ir, "value").and_then(Attr::as_symbol).unwrap_or_default();
        let address = lower.address_of(name, Type::ptr());
        lower.replace(op, &[address])
    }),
]);

fn function(lower: &mut Lowerer, op: Op) -> Outcome {
    let (inputs, results) = op.signature(lower.ir).expect("the op is verified");
    let mut parameters = Vec::new();
    for &input in inputs {
        parameters.extend(field_types(input, lower.ty(input)?));
    }
    let result = result_type(lower, results)?;
    let mut attrs = spread_attrs(op.attrs(lower.ir), inputs, results.len());
    attrs = kernel::mark(lower, attrs, inputs)?;
    if let Some(linkage) = attrs.get("llvm.linkage") {
        attrs = attrs.without("llvm.linkage").with("linkage", linkage);
    }
    op.morph(
        lower.ir,
        &llvm::FUNC,
        attrs.with("function_type", build::function_type(parameters, result)),
    );
    if attrs.get(c_interface::ATTRIBUTE).is_some() {
        c_interface::add(lower, op, inputs, result)?;
    }
    if let Some(entry) = op.region(lower.ir, 0).entry(lower.ir) {
        unranked::spread_parameters(lower.ir, entry);
    }
    Ok(())
}

fn return_(lower: &mut Lowerer, op: Op) -> Outcome {
    let types = op.operand_types(lower.ir);
    let mut values = Values::new();
    for value in op.operands(lower.ir) {
        values.push(unranked::outlive_function(lower, value)?);
    }
    if let (Some(ty), 2..) = (result_type(lower, &types)?, values.len()) {
        values = Values::from_slice(&[build::aggregate(lower, ty, &values)]);
    }
    op.set_operands(lower.ir, &values);
    lower.morph(op, &llvm::RETURN, op.attrs(lower.ir))
}

fn call(lower: &mut Lowerer, op: Op) -> Outcome {
    let (inputs, results) = (op.operand_types(lower.ir), op.result_types(lower.ir));
    let arguments = unranked::spread_arguments(lower, &op.operands(lower.ir))?;
    let inputs = &inputs[usize::from(op.is(lower.ir, &func::CALL_INDIRECT))..];
    let attrs = spread_attrs(op.attrs(lower.ir), inputs, results.len());
    if results.len() < 2 && !results.iter().any(|&ty| unranked::is_unranked(ty)) {
        op.set_operands(lower.ir, &arguments);
        let segments = Attr::int_array(Type::i32(), [arguments.len() as i64, 0]);
        return lower.morph(op, &llvm::CALL, attrs.with(SEGMENTS, segments));
    }
    let new = llvm::CALL.with_slots(&[&arguments, &[]]).attrs(attrs);
    let whole = new.results(result_type(lower, &results)?).value(lower);
    let mut values = Values::new();
    for (&ty, index) in results.iter().zip(0..) {
        let value: Value = if results.len() > 1 { lower.extract(whole, &[index])? } else { whole };
        value.set_type(lower.ir, ty);
        values.push(unranked::take_from_callee(lower, value, op.result(lower.ir, index as usize))?);
    }
    lower.replace(op, &values)
}

fn result_type(lower: &mut Lowerer, results: &[Type]) -> Result<Option<Type>, String> {
    let types = results.iter().map(|&ty| lower.ty(ty)).collect::<Result<Vec<_>, _>>()?;
    Ok(if types.len() > 1 { Some(Type::structure(types, false)) } else { types.first().copied() })
}

/// Fits `arg_attrs` and `res_attrs` to the new signature. A memref's go on its aligned pointer.
fn spread_attrs(mut attrs: Dict, inputs: &[Type], results: usize) -> Dict {
    if let Some(lists) = attrs.get("arg_attrs").and_then(Attr::as_array) {
        let spread = |(&list, &ty): (&Attr, &Type)| {
            let count = field_types(ty, ty).len();
            let is_bearer = move |field| count == 1 || (field == 1 && ty.as_memref().is_some());
            (0..count)
                .map(move |field| if is_bearer(field) { list } else { Dict::default().into() })
        };
        attrs = attrs.with("arg_attrs", Attr::array(lists.iter().zip(inputs).flat_map(spread)));
    }
    if results != 1 && attrs.get("res_attrs").is_some() {
        attrs.without("res_attrs")
    } else {
        attrs
    }
}

//! The `func` dialect: functions and calls.

use crate::declare::ops;
use crate::interfaces::{Calls, Inlining, Jump};
use oxide_ir::builtin::VISIBILITY;
use oxide_ir::{
    Attr, Count, Dialect, Ir, Op, OpDef, Prop, PropKind, Shape, Slot, SymbolTable, Traits, Type,
    TypeKind, ensure,
};

ops! {
    Dialect::new("func", "Functions and calls.", OPS)
        .implements(&[&crate::arith::CONSTANTS, &Jump(&crate::cf::BR)]);

    FUNC = OpDef::new("func.func", "A function, or without a body its declaration.")
        .props(&[
            Prop::required("sym_name", PropKind::SymbolName),
            Prop::required("function_type", FUNCTION_TYPE),
            VISIBILITY,
            ARG_ATTRS,
            RES_ATTRS,
            NO_INLINE,
        ])
        .regions(Count::Exactly(1))
        .traits(Traits::FUNCTION.and(Traits::ISOLATED))
        .shape(Shape::Function("$sym_visibility"))
        .implements(&[&Inlining::BY_ATTRIBUTES])
        .verify(verify_func);

    RETURN = OpDef::new("func.return", "Gives the function's results.")
        .operands(&[Slot::any("operands").many()])
        .traits(Traits::TERMINATOR.and(Traits::RETURN))
        .format("{} ?{%operands : type(%operands)}")
        .pure()
        .verify(|ir, op| crate::declare::expect_parent(ir, op, &[&FUNC]));

    CALL = OpDef::new("func.call", "Calls a function by name.")
        .operands(&[Slot::any("operands").many()])
        .results(&[Slot::any("results").many()])
        .props(&[Prop::required("callee", PropKind::Symbol), ARG_ATTRS, RES_ATTRS, NO_INLINE])
        .format("$callee(%operands) {} : signature(%operands)")
        .implements(&[&Calls::CALLEE])
        .verify_symbols(verify_call);

    CALL_INDIRECT = OpDef::new("func.call_indirect", "Calls a function value.")
        .operands(&[
            Slot::derived("callee", |op| Some(Type::function(op.types("operands"), op.types("results")))),
            Slot::any("operands").many(),
        ])
        .results(&[Slot::any("results").many()])
        .props(&[ARG_ATTRS, RES_ATTRS])
        .format("%callee(%operands) {} : signature(%operands)");

    CONSTANT = OpDef::new("func.constant", "A function as a value.")
        .results(&[Slot::any("result")])
        .props(&[Prop::required("value", PropKind::Symbol)])
        .format("{} $value : type(%result)")
        .pure()
        .verify_symbols(verify_constant);
}

pub(crate) const FUNCTION_TYPE: PropKind = PropKind::Other("a function type", |attr| {
    attr.as_type().is_some_and(|ty| matches!(ty.kind(), TypeKind::Function { .. }))
});
const DICTIONARIES: PropKind = PropKind::Other("an array of dictionaries", |attr| {
    attr.as_array().is_some_and(|items| items.iter().all(|item| item.as_dict().is_some()))
});
pub(crate) const ARG_ATTRS: Prop = Prop::optional("arg_attrs", DICTIONARIES);
pub(crate) const RES_ATTRS: Prop = Prop::optional("res_attrs", DICTIONARIES);
pub(crate) const NO_INLINE: Prop = Prop::optional("no_inline", PropKind::Flag("no_inline"));

fn verify_func(ir: &Ir, op: Op) -> Result<(), String> {
    crate::declare::expect_symbol_table(ir, op)?;
    let visibility = op.attr(ir, "sym_visibility").and_then(Attr::as_str).unwrap_or("public");
    ensure!(
        op.region(ir, 0).entry(ir).is_some() || visibility != "public",
        "symbol declaration cannot have public visibility"
    );
    for (prop, what) in [("arg_attrs", "arguments"), ("res_attrs", "results")] {
        let lists = op.attr(ir, prop).and_then(Attr::as_array).unwrap_or_default();
        let mut entries = lists.iter().filter_map(|list| list.as_dict()).flat_map(|l| l.iter());
        ensure!(
            entries.all(|(name, _)| name.contains('.')),
            "{what} may only have dialect attributes"
        );
    }
    Ok(())
}

/// The `func.func` that the property `prop` names.
fn named_function(ir: &Ir, op: Op, prop: &str, symbols: &SymbolTable) -> Result<Op, String> {
    let name = op.attr(ir, prop).and_then(Attr::as_symbol).unwrap_or_default();
    let function = symbols.get(name).filter(|function| function.is(ir, &FUNC));
    function.ok_or_else(|| format!("'{name}' does not reference a valid function"))
}

fn verify_call(ir: &Ir, op: Op, symbols: &SymbolTable) -> Result<(), String> {
    let callee = named_function(ir, op, "callee", symbols)?;
    let (inputs, results) = callee.signature(ir).unwrap_or_default();
    for (what, given, wanted) in
        [("operand", op.operand_types(ir), inputs), ("result", op.result_types(ir), results)]
    {
        ensure!(given.len() == wanted.len(), "incorrect number of {what}s for callee");
        for (index, (given, wanted)) in given.iter().zip(wanted).enumerate() {
            ensure!(
                given == wanted,
                "{what} type mismatch: expected {what} type '{wanted}', but provided '{given}' for {what} number {index}"
            );
        }
    }
    Ok(())
}

fn verify_constant(ir: &Ir, op: Op, symbols: &SymbolTable) -> Result<(), String> {
    let function = named_function(ir, op, "value", symbols)?;
    let ty = function.attr(ir, "function_type").and_then(Attr::as_type);
    ensure!(ty == Some(op.result_type(ir, 0)), "reference to function with mismatched type");
    Ok(())
}

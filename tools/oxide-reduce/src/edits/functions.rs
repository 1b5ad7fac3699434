//! Edits of functions and other symbols, with their callers.

use super::{Editor, exits, remove_item, remove_operand, without};
use oxide_dialects::interfaces::Calls;
use oxide_ir::{Attr, AttrKind, Block, Dict, Ir, Op, Traits, Type, TypeKind, Value};
use std::collections::HashMap;

/// The ops that name each symbol, in whichever table.
pub(super) struct SymbolUsers(HashMap<&'static str, Vec<Op>>);

impl SymbolUsers {
    pub(super) fn new(ir: &Ir, root: Op) -> Self {
        let mut users = Self(HashMap::new());
        root.walk(ir, &mut |op| users.add(op, op.attrs(ir).into()));
        users
    }

    fn add(&mut self, op: Op, attr: Attr) {
        match attr.kind() {
            AttrKind::Symbol { root, nested } => {
                for name in std::iter::once(root).chain(nested) {
                    self.0.entry(name).or_default().push(op);
                }
            }
            AttrKind::Array(items) => items.iter().for_each(|&item| self.add(op, item)),
            AttrKind::Dict(dict) => dict.iter().for_each(|(_, item)| self.add(op, item)),
            _ => {}
        }
    }

    fn of(&self, ir: &Ir, symbol: Op) -> Vec<Op> {
        let users = symbol.symbol_name(ir).and_then(|name| self.0.get(name));
        users.into_iter().flatten().copied().filter(|user| user.is_live(ir)).collect()
    }

    /// The users of `function`, if each is a call of it.
    fn calls(&self, ir: &Ir, function: Op) -> Option<Vec<Op>> {
        let users = self.of(ir, function);
        let callee = |user: Op| user.def(ir).interface::<Calls>()?.0(ir, user);
        users.iter().all(|&user| callee(user) == function.symbol_name(ir)).then_some(users)
    }
}

pub(super) fn is_symbol(ir: &Ir, op: Op) -> usize {
    usize::from(op.symbol_name(ir).is_some() && op.parent(ir).is_some())
}

pub(super) fn drop_symbol(editor: &mut Editor, symbol: Op, _: usize) {
    let ir = &mut *editor.ir;
    let is_inside = |user: &Op| user.ancestors(ir).any(|outer| outer == symbol);
    if editor.users.of(ir, symbol).iter().all(is_inside) && !symbol.is_used(ir) {
        symbol.erase(ir);
    }
}

pub(super) fn has_body(ir: &Ir, op: Op) -> usize {
    usize::from(body(ir, op).is_some())
}

/// Makes a function a declaration.
pub(super) fn drop_body(editor: &mut Editor, function: Op, _: usize) {
    let ir = &mut *editor.ir;
    let blocks: Vec<Block> = function.region(ir, 0).blocks(ir).collect();
    Block::erase_all(ir, &blocks);
    // MLIR's declarations are private, and LLVM's external.
    match function.def(ir).prop("linkage") {
        Some(_) => function.remove_attr(ir, "linkage"),
        None => function.set_attr(ir, "sym_visibility", Attr::string("private")),
    }
}

pub(super) fn results(ir: &Ir, op: Op) -> usize {
    signature(ir, op).1.len()
}

pub(super) fn drop_result(editor: &mut Editor, function: Op, index: usize) {
    let ir = &mut *editor.ir;
    let is_unused = |call: &Op| index < call.num_results(ir) && !call.result(ir, index).is_used(ir);
    let calls = editor.users.calls(ir, function).filter(|calls| calls.iter().all(is_unused));
    let Some(calls) = calls else { return };
    for exit in exits(ir, function) {
        if exit.has(ir, Traits::RETURN) {
            remove_operand(ir, exit, index);
        }
    }
    for &call in &calls {
        call.remove_result(ir, index);
    }
    calls.iter().chain([&function]).for_each(|&op| remove_item(ir, op, "res_attrs", index));
    let (inputs, results) = signature(ir, function);
    set_signature(ir, function, inputs.to_vec(), without(results, index));
}

pub(super) fn is_returnable(ir: &Ir, op: Op) -> usize {
    let is_whole_body =
        |function: Op| results(ir, function) > 0 && function.region(ir, 0).blocks(ir).count() == 1;
    usize::from(op.num_results(ir) > 0 && op.parent(ir).is_some_and(is_whole_body))
}

/// Ends a function that nothing names after `op`, and returns what that gives.
pub(super) fn return_results(editor: &mut Editor, op: Op, _: usize) {
    let ir = &mut *editor.ir;
    let Some(function) = op.parent(ir).filter(|&it| editor.users.of(ir, it).is_empty()) else {
        return;
    };
    let Some(exit) = exits(ir, function).pop().filter(|it| it.has(ir, Traits::RETURN)) else {
        return;
    };
    let results = op.results(ir);
    exit.set_operands(ir, &results);
    while let Some(later) = exit.previous(ir).filter(|&later| later != op) {
        later.erase(ir);
    }
    function.remove_attr(ir, "res_attrs");
    let (inputs, results) = (signature(ir, function).0.to_vec(), op.result_types(ir).to_vec());
    set_signature(ir, function, inputs, results);
}

pub(super) fn parameters(ir: &Ir, op: Op) -> usize {
    signature(ir, op).0.len()
}

pub(super) fn drop_parameter(editor: &mut Editor, function: Op, index: usize) {
    let ir = &mut *editor.ir;
    let Some(calls) = editor.users.calls(ir, function) else { return };
    if let Some(entry) = body(ir, function) {
        if entry.argument(ir, index).is_used(ir) {
            return;
        }
        entry.remove_argument(ir, index);
    }
    calls.iter().for_each(|&call| remove_operand(ir, call, index));
    calls.iter().chain([&function]).for_each(|&op| remove_item(ir, op, "arg_attrs", index));
    let (inputs, results) = signature(ir, function);
    set_signature(ir, function, without(inputs, index), results.to_vec());
}

/// A new last parameter of the function around `op`, if nothing names that.
pub(super) fn add_parameter(editor: &mut Editor, op: Op, ty: Type) -> Option<Value> {
    let ir = &mut *editor.ir;
    let function = op.ancestors(ir).find(|outer| outer.has(ir, Traits::ISOLATED))?;
    let entry = body(ir, function).filter(|_| editor.users.of(ir, function).is_empty())?;
    let (inputs, results) = signature(ir, function);
    set_signature(ir, function, [inputs, &[ty]].concat(), results.to_vec());
    if let Some(attrs) = function.attr(ir, "arg_attrs").and_then(Attr::as_array) {
        function.set_attr(
            ir,
            "arg_attrs",
            Attr::array([attrs, &[Dict::default().into()]].concat()),
        );
    }
    Some(entry.insert_argument(ir, inputs.len(), ty))
}

fn body(ir: &Ir, op: Op) -> Option<Block> {
    op.has(ir, Traits::FUNCTION).then(|| op.region(ir, 0).entry(ir))?
}

/// Empty for an op that is no function.
fn signature(ir: &Ir, op: Op) -> (&'static [Type], &'static [Type]) {
    op.signature(ir).filter(|_| op.has(ir, Traits::FUNCTION)).unwrap_or_default()
}

fn set_signature(ir: &mut Ir, function: Op, inputs: Vec<Type>, results: Vec<Type>) {
    let ty = match function.attr(ir, "function_type").and_then(Attr::as_type).map(Type::kind) {
        Some(&TypeKind::LlvmFunction { variadic, .. }) => {
            Type::new(TypeKind::LlvmFunction { inputs, result: results.first().copied(), variadic })
        }
        _ => Type::function(inputs, results),
    };
    function.set_attr(ir, "function_type", ty);
}

//! Takes out of a module what is there only because rustc compiled it for the host.

use super::debug_types::Node;
use super::host_rules::{self, Refusal};
use crate::edit::{Kind, Linkage, SHARED, Value};
use crate::target::NVPTX_TRIPLE;
use crate::{Module, Result};

const DATA_LAYOUT: &str = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64";

/// Only advises LLVM's optimiser.
const SCOPE_DECLARATION: &str = "llvm.experimental.noalias.scope.decl";

/// `instsimplify` folds the loads of each panic's constant location.
const TIDY: &str = "always-inline,function(instsimplify,unreachableblockelim),globaldce";

/// Removes unwinding, for which `core` was built, `spin_loop`, and the empty assembly of `black_box`.
pub(super) fn remove_dispensable(module: &mut Module) -> Result<()> {
    module.run_passes("function(lower-invoke,unreachableblockelim)")?;
    module.functions().into_iter().for_each(Value::remove_personality);
    let empty_assembly = module
        .instructions()
        .into_iter()
        .filter(|it| it.assembly().is_some_and(|text| text.is_empty()));
    let is_hint = |it: &Value| host_rules::is_ignored(&it.name()) || it.name() == SCOPE_DECLARATION;
    let hints = module.functions().into_iter().filter(is_hint).flat_map(Value::calls);
    let hints: Vec<_> = empty_assembly.chain(hints).filter(|call| !call.is_used()).collect();
    hints.into_iter().for_each(Value::erase);
    Ok(())
}

pub(super) fn for_gpu(module: &mut Module) -> Result<()> {
    module.set_target(NVPTX_TRIPLE, DATA_LAYOUT);
    module.remove_foreign_attributes();
    module.remove_assembly();
    for symbol in module.symbols() {
        if symbol.is(Kind::Function) {
            adapt_function(module, symbol);
        } else if symbol.is(Kind::Variable) {
            symbol.remove_section();
            move_if_shared(module, symbol)?;
        } else {
            symbol.replace_uses(symbol.operand(0));
        }
    }
    module.run_passes(TIDY)?;
    module.skip_library_locations();
    Ok(())
}

fn adapt_function(module: &Module, function: Value) {
    let name = function.name();
    if let Some(name) =
        name.strip_prefix("__oxide.").filter(|it| *it == "vprintf" || it.starts_with("llvm."))
    {
        return function.replace_uses(module.declare_function(name, function.value_type()));
    }
    if function.is_kernel() {
        return;
    }
    if name.starts_with("__oxide_panic") && function.has_attribute("noreturn") {
        function.add_attribute("cold", "");
    }
    function.remove_section();
    function.remove_attribute("nonlazybind");
    function.use_c_convention();
    let calls = function.calls();
    if name.starts_with("__oxide.replaces.") && !name.ends_with("rust_begin_unwind") {
        function.inline_always();
    }
    // The inliner would turn `noalias` into scopes, which a barrier would not end.
    if function.has_attribute("alwaysinline") {
        for param in 0..function.params().len() {
            calls
                .iter()
                .chain([&function])
                .for_each(|it| it.remove_param_attribute(param, "noalias"));
        }
    }
    for instruction in function.instructions().into_iter().rev() {
        instruction.use_c_convention();
        if instruction.name().contains(".dbg.spill") {
            erase_with_users(instruction);
        }
    }
}

/// Removes the slot in which rustc keeps a copy of a variable for debuggers.
fn erase_with_users(value: Value) {
    value.users().into_iter().for_each(erase_with_users);
    value.erase();
}

/// Moves a static that holds a `SharedArray` to shared memory.
fn move_if_shared(module: &Module, variable: Value) -> Result<()> {
    let ty = Node::type_of_variable(variable);
    if !ty.is_some_and(|ty| ty.holds("oxide_device", "SharedArray")) {
        return Ok(());
    }
    if !variable.initialiser().is(Kind::Undefined) {
        let what = Refusal::initialised_shared_static().what;
        return Err(variable.error(format!("a kernel cannot {what}")));
    }
    let name = variable.name();
    variable.set_name("");
    let shared = module.declare_variable(&name, variable.value_type(), SHARED);
    shared.set_initialiser(variable.initialiser());
    shared.set_alignment(variable.alignment());
    shared.set_linkage(Linkage::Internal);
    variable.replace_uses(shared.cast_address_space(variable.ty()));
    variable.erase_variable();
    Ok(())
}

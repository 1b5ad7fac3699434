//! Runs neighbouring threads in the lanes of the CPU's vectors, where the kernel is simple enough.
//!
//! Two things keep LLVM from doing so by itself: checks leave the loop over threads, and that loop
//! stores each thread's index as volatile. So a copy of the kernel is specialised for the rows in
//! which no check of an index fails, and the store is made plain. Other rows take the scalar code.

use std::mem::offset_of;

use oxide_dialects::llvm::{self, build};
use oxide_ir::{Builder, SymbolTable, Type};
use oxide_simt::abi::Registers;

use super::{add_thread_loop, entry, uniform_rows};
use crate::edit::{Kind, Value};
use crate::target::Machine;
use crate::{ExportOptions, Module, Result};

const PIPELINE: &str = "function(loop-mssa(licm,simple-loop-unswitch<nontrivial>),instcombine<no-verify-fixpoint>,\
    simplifycfg,loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg)";

/// Larger kernels are rarely one straight line, and their loop is copied several times.
const MAX_INSTRUCTIONS: usize = 1000;

const LEAVE: &str = "__oxide_leave_vectors";

/// A copy of the optimised `module` with a vector loop over its threads, if there can be one.
pub(super) fn attempt(module: &Module, machine: &Machine) -> Result<Option<Module>> {
    let original = instructions(module, entry::CALLEE);
    // The two copies would each have their own statics.
    if original.len() > MAX_INSTRUCTIONS
        || original.into_iter().any(is_obstacle)
        || !module.variables().into_iter().all(Value::is_constant_variable)
    {
        return Ok(None);
    }
    let Some(mut copy) = specialised(module)? else { return Ok(None) };
    add_thread_loop(&mut copy, machine, false)?;
    let stores = |module: &Module| {
        instructions(module, entry::NAME).into_iter().filter(|it| it.is(Kind::Store))
    };
    let vector_stores =
        |module: &Module| stores(module).filter(|it| it.operand(0).ty().lanes().is_some()).count();
    let before = vector_stores(&copy);
    for store in stores(&copy) {
        let address = store.operand(1);
        if is_register(address) {
            store.set_volatile(0);
        } else if notes_access(address) {
            store.erase();
        }
    }
    machine.run_passes(&mut copy, PIPELINE)?;
    Ok((vector_stores(&copy) > before).then_some(copy))
}

/// It is `None` for what Oxide's IR cannot hold, which then only runs slower.
fn specialised(module: &Module) -> Result<Option<Module>> {
    let Ok(mut imported) = crate::import(module) else { return Ok(None) };
    let (body, symbols) = (imported.body(), SymbolTable::new(&imported.ir, imported.root));
    let kernel = symbols.get(entry::CALLEE).filter(|_| symbols.get("__oxide_registers").is_some());
    let Some(kernel) = kernel else { return Ok(None) };
    uniform_rows::specialise(&mut imported.ir, kernel, |b| {
        build::call(LEAVE, &[], None).build(b);
        llvm::UNREACHABLE.with([]).build(b);
    });
    let b = &mut Builder::at_end(&mut imported.ir, body, oxide_ir::Loc::UNKNOWN);
    let attributes = build::passthrough(&["noreturn", "cold", "nounwind"]);
    build::function(LEAVE, build::function_type(Vec::<Type>::new(), None))
        .attr("passthrough", attributes)
        .build(b);
    let Ok(text) = crate::export(&imported, &ExportOptions::default()) else { return Ok(None) };
    module.context().parse(text.as_bytes(), "<specialised kernel>").map(Some)
}

fn instructions(module: &Module, function: &str) -> Vec<Value> {
    module.function(function).map(Value::instructions).unwrap_or_default()
}

fn is_register(address: Value) -> bool {
    address.is(Kind::Call) && address.callee().name() == "__oxide_registers"
}

fn notes_access(address: Value) -> bool {
    address.is(Kind::ElementAddress)
        && is_register(address.operand(0))
        && address.operand(1).as_integer() == Some(offset_of!(Registers, access) as i64)
}

/// An atomic, or a call that returns and that has no vector form.
fn is_obstacle(instruction: Value) -> bool {
    let is_harmless = |callee: Value| {
        callee.is(Kind::Function)
            && (callee.has_attribute("noreturn") || callee.name().starts_with("llvm."))
    };
    instruction.is_atomic()
        || instruction.is(Kind::Call)
            && !is_register(instruction)
            && !is_harmless(instruction.callee())
}

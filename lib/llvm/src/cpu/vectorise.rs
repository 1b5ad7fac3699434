//! Runs neighbouring threads in the lanes of the CPU's vectors, where the kernel is simple enough.
//!
//! Two things keep LLVM from doing so by itself: the bounds checks leave the loop over threads, and
//! that loop stores each thread's index as volatile. Here the checks are split off into loops
//! before and after, and the store is made plain. A panic still finds its thread, but a fault no
//! longer does, so the attempt is kept only if it succeeds.

use std::mem::offset_of;

use oxide_simt::abi::Registers;

use super::entry;
use crate::edit::{Kind, Value};
use crate::target::Machine;
use crate::{Module, Result};

const PIPELINE: &str = "function(loop-mssa(licm,simple-loop-unswitch<nontrivial>),instcombine<no-verify-fixpoint>,\
    simplifycfg,irce,simplifycfg,loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg)";

/// Larger kernels are rarely one straight line, and their loop is copied several times.
const MAX_INSTRUCTIONS: usize = 1000;

/// A copy of the optimised `module` with a vector loop over its threads, if there can be one.
pub(super) fn attempt(module: &Module, machine: &Machine) -> Result<Option<Module>> {
    let instructions =
        |module: &Module| module.function(entry::NAME).map(Value::instructions).unwrap_or_default();
    let vector_stores = |module: &Module| {
        instructions(module)
            .into_iter()
            .filter(|it| it.is(Kind::Store) && it.operand(0).ty().lanes().is_some())
            .count()
    };
    let original = instructions(module);
    if original.len() > MAX_INSTRUCTIONS || original.into_iter().any(is_obstacle) {
        return Ok(None);
    }
    let mut copy = module.clone();
    for store in instructions(&copy).into_iter().filter(|it| it.is(Kind::Store)) {
        let address = store.operand(1);
        if is_register(address) {
            store.set_volatile(0);
        } else if notes_access(address) {
            store.erase();
        }
    }
    machine.run_passes(&mut copy, PIPELINE)?;
    Ok((vector_stores(&copy) > vector_stores(module)).then_some(copy))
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

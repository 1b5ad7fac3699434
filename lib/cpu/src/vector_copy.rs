//! `cpu-specialize-rows`: readies a copy of a simple kernel to run neighbouring threads in the lanes
//! of the CPU's vectors.
//!
//! Two things keep LLVM from vectorising the loop over threads: checks leave it, and the kernel
//! notes each access in a volatile register. So the copy is specialised for the rows in which no
//! check of an index fails, and notes nothing. Other rows, and a block that faults, take the scalar
//! code.

use crate::runtime::{Hook, Runtime, may_wait};
use crate::thread_loop::callee;
use crate::uniform_rows;
use oxide_dialects::llvm::{self, layout};
use oxide_ir::{Ir, Op, SymbolTable, Value};
use oxide_passes::llvm_ir::*;
use oxide_passes::{Context, Pass, PassResult, Preserved};
use oxide_simt::abi::Registers;
use std::mem::offset_of;

pub(crate) static PASS: Pass = Pass::module(
    "cpu-specialize-rows",
    "Specialises a kernel for the rows of threads in which each test of the index has one outcome.",
    &run,
);

/// Larger kernels are rarely one straight line, and their loop is copied several times.
const MAX_OPS: usize = 1200;

/// Whether the kernel is simple enough to be worth a second copy.
pub fn is_vectorisable(ir: &Ir, module: Op) -> bool {
    let (symbols, Ok(kernel)) = (SymbolTable::new(ir, module), callee(ir, module)) else {
        return false;
    };
    // An atomic, or a call that returns and that has no vector form.
    let is_obstacle = |&op: &Op| {
        let callee = reference(ir, op).and_then(|(_, name)| symbols.get(name));
        let is_harmless =
            |it: Op| has_attribute(ir, it, "noreturn") || name_of(ir, it) == Hook::Registers.name();
        is_atomic(ir, op)
            || op.is(ir, &llvm::INLINE_ASM)
            || op.is(ir, &llvm::CALL) && !callee.is_some_and(is_harmless)
    };
    let ops = kernel.descendants(ir);
    ops.len() <= MAX_OPS
        && !ops.iter().any(is_obstacle)
        && !may_wait(ir, module)
        && symbols.get(Hook::Registers.name()).is_some()
        // The two copies would each have their own statics.
        && globals_of(ir, module).iter().all(|global| global.attr(ir, "constant").is_some())
}

fn run(ir: &mut Ir, module: Op, _: &mut Context) -> PassResult {
    let kernel = callee(ir, module)?;
    let mut notes = kernel.descendants(ir);
    notes.retain(|op| op.is(ir, &llvm::STORE) && is_access_register(ir, op.operand(ir, 1)));
    Op::erase_all(ir, &notes);
    let mut rt = Runtime::new(ir, module);
    uniform_rows::specialise(&mut rt, kernel);
    rt.finish();
    Ok(Preserved::Nothing)
}

fn is_access_register(ir: &Ir, address: Value) -> bool {
    address.op().filter(|op| op.is(ir, &llvm::GETELEMENTPTR)).is_some_and(|offset| {
        let base = offset.operand(ir, 0).op().and_then(|call| callee_name(ir, call));
        base.as_deref() == Some(Hook::Registers.name())
            && layout::constant_offset(ir, offset) == Some(offset_of!(Registers, access) as i64)
    })
}

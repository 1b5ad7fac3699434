//! `expand-local-atomics`: lets atomics live on a thread's own stack, as Rust allows and PTX's
//! `atom` does not.
//!
//! ```text
//! %slot = llvm.alloca …                          %old = llvm.load %slot
//! llvm.atomicrmw add %slot, %n monotonic   ──▶   llvm.store (%old + %n), %slot
//! ```
//!
//! No other thread can reach that memory, so a plain load and store do. Where the address may or may
//! not be on the stack, the choice is made at run time.

use super::{apply, updates};
use crate::llvm_ir::{Emit, functions_of, param_has, space};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Ir, Op, Type, Value};

pub(in crate::gpu) static PASS: Pass = Pass::module(
    "expand-local-atomics",
    "Replaces an atomic update of the thread's own stack with a load and a store.",
    &run,
);

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let functions = functions_of(ir, module);
    // NVPTX copies a `byval` parameter to the stack.
    let takes_by_value = |&function: &Op| {
        (0..function.signature(ir).unwrap_or_default().0.len())
            .any(|at| param_has(ir, function, at, "llvm.byval"))
    };
    let has_stack = functions.iter().any(takes_by_value)
        || module.descendants(ir).iter().any(|op| op.is(ir, &llvm::ALLOCA));
    for function in functions.into_iter().filter(|_| has_stack) {
        for (update, spaces) in updates(ir, function).into_iter().rev() {
            let b = &mut Builder::before(ir, update);
            if spaces == [space::LOCAL] {
                let result = plain_update(b, update);
                update.replace(ir, &[result]);
                context.count("atomics made plain", 1);
            } else if spaces.contains(&space::LOCAL) || spaces.contains(&space::GENERIC) {
                choose_at_run_time(b, update);
                context.count("atomics tested at run time", 1);
            }
        }
    }
    Ok(Preserved::Nothing.if_changed(has_stack))
}

/// It is volatile, so that NVPTX does not promote the slot once the later passes are past.
fn plain_update(b: &mut Builder, update: Op) -> Value {
    let (address, ty) = (update.operand(b.ir, 0), update.operand(b.ir, 1).ty(b.ir));
    let old = build::load(ty, address, 0).attr("volatile_", Attr::unit()).value(b);
    let (new, result) = apply(b, update, old);
    build::store(new, address, 0).build(b);
    result
}

fn choose_at_run_time(b: &mut Builder, update: Op) {
    let (address, result) = (update.operand(b.ir, 0), update.result(b.ir, 0));
    let rest = b.split(&[result.ty(b.ir)]);
    result.replace_uses(b.ir, rest.argument(b.ir, 0));
    let (atomic, plain) = (b.new_block(&[]), b.new_block(&[]));
    let generic = b.cast(&llvm::ADDRSPACECAST, address, Type::ptr());
    let is_local = b.intrinsic("llvm.nvvm.isspacep.local", &[generic], Type::i1());
    b.branch(is_local, (plain, &[]), (atomic, &[]));
    b.set_at_end(plain);
    let plain_result = plain_update(b, update);
    b.jump(rest, &[plain_result]);
    update.move_to_end(b.ir, atomic);
    b.set_at_end(atomic);
    b.jump(rest, &[result]);
}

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

use super::{apply, is_update};
use crate::llvm_ir::{Emit, origin_spaces, space};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Builder, Ir, Op, Type, Value};

pub(in crate::gpu) static PASS: Pass = Pass::module(
    "expand-local-atomics",
    "Replaces an atomic update of the thread's own stack with a load and a store.",
    &run,
);

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let mut ops = module.descendants(ir);
    let has_stack = ops.iter().any(|op| op.is(ir, &llvm::ALLOCA));
    ops.retain(|&op| is_update(ir, op));
    for &update in ops.iter().rev() {
        let address = update.operand(ir, 0);
        let spaces = origin_spaces(ir, address);
        let b = &mut Builder::before(ir, update);
        if spaces == [space::LOCAL] {
            let result = plain_update(b, update);
            update.replace(ir, &[result]);
            context.count("atomics made plain", 1);
        } else if spaces.contains(&space::LOCAL) || has_stack && spaces.contains(&space::GENERIC) {
            choose_at_run_time(b, update);
            context.count("atomics tested at run time", 1);
        }
    }
    Ok(Preserved::Nothing.if_changed(!ops.is_empty()))
}

fn plain_update(b: &mut Builder, update: Op) -> Value {
    let (address, ty) = (update.operand(b.ir, 0), update.operand(b.ir, 1).ty(b.ir));
    let old = build::load(ty, address, 0).value(b);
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

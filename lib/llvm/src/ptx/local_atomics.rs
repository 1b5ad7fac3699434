//! Lets atomics live on a thread's own stack, as Rust allows and PTX's `atom` does not.
//!
//! No other thread can reach that memory, so a plain load and store do. Where the address may or may
//! not be on the stack, the choice is made at run time.

use rustc_hash::FxHashSet;

use crate::edit::{Helpers, Kind, Value};
use crate::{Module, Result};

/// By `LLVMAtomicRMWBinOp`.
const OPERATIONS: &str = "xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin \
    uinc_wrap udec_wrap usub_cond usub_sat fmaximum fminimum";

/// What the atomic works on when its own address turns out to be on the stack.
const DECOY: &str = "@decoy = internal global i128 0, align 16\n";

const IS_LOCAL: &str = "%is_local = call i1 @llvm.nvvm.isspacep.local(ptr %a0)\n";

pub(super) fn expand(module: &mut Module) -> Result<()> {
    let instructions = module.instructions();
    if !instructions.iter().any(|instruction| instruction.is(Kind::Alloca)) {
        return Ok(());
    }
    let mut helpers = Helpers::new(module, DECOY);
    for atomic in instructions {
        let Some(update) = relaxed_copy(atomic) else { continue };
        let (ty, mut args) = (atomic.ty(), atomic.operands());
        match is_on_stack(args[0]) {
            Some(false) => {}
            Some(true) => helpers.replace(atomic, &args, format!("%r = {update}\nret {ty} %r")),
            None => {
                let choose =
                    format!("{IS_LOCAL}%r = select i1 %is_local, ptr @decoy, ptr %a0\nret ptr %r");
                atomic
                    .set_operand(0, helpers.call_before(atomic, args[0].ty(), &args[..1], choose));
                let last = args.len();
                let finish = format!(
                    "{IS_LOCAL}br i1 %is_local, label %plain, label %done\n\
                     plain:\n%r = {update}\nret {ty} %r\ndone:\nret {ty} %a{last}"
                );
                args.push(atomic);
                let result = helpers.call_before(atomic.next_instruction(), ty, &args, finish);
                atomic.replace_uses(result);
                result.set_operand(last as u32, atomic);
            }
        }
    }
    if helpers.is_empty() {
        return Ok(());
    }
    let mut helpers = helpers.finish()?;
    helpers.run_passes("function(lower-atomic)")?;
    module.link(helpers)?;
    module.internalise(Value::is_kernel);
    module.run_passes("always-inline,function(sroa),globaldce")
}

/// The text of a read-modify-write at a generic address, with its operands in `%a0` and so on.
fn relaxed_copy(atomic: Value) -> Option<String> {
    let is_update = atomic.is(Kind::ReadModifyWrite);
    if !is_update && !atomic.is(Kind::CompareExchange)
        || atomic.operand(0).ty().address_space() != 0
    {
        return None;
    }
    let ty = atomic.operand(1).ty();
    Some(if is_update {
        let operation = OPERATIONS.split_whitespace().nth(atomic.update_operation() as usize)?;
        format!("atomicrmw {operation} ptr %a0, {ty} %a1 monotonic")
    } else {
        format!("cmpxchg ptr %a0, {ty} %a1, {ty} %a2 monotonic monotonic")
    })
}

/// `None` if it depends on the run.
fn is_on_stack(pointer: Value) -> Option<bool> {
    let mut answers = FxHashSet::default();
    let mut seen = FxHashSet::from_iter([pointer]);
    let mut work = vec![pointer];
    while let Some(value) = work.pop() {
        if [Kind::ElementAddress, Kind::Phi, Kind::Select, Kind::SpaceCast]
            .into_iter()
            .any(|kind| value.is(kind))
        {
            let pointers =
                value.operands().into_iter().filter(|it| it.ty().to_string().starts_with("ptr"));
            work.extend(pointers.filter(|&it| seen.insert(it)));
        } else if value.is(Kind::Alloca) {
            answers.insert(true);
        } else if value.is(Kind::Constant)
            || value.is(Kind::Parameter) && value.parameter_of().is_kernel()
        {
            answers.insert(false);
        } else {
            return None;
        }
    }
    (answers.len() == 1).then(|| answers.contains(&true))
}

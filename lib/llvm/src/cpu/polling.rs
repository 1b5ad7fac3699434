//! Lets other threads run while one repeats an atomic or volatile read, since it may wait for them.

use std::mem::offset_of;

use oxide_simt::abi::{Operation, Registers};

use super::sites::Sites;
use super::{HOOKS, register_address};
use crate::edit::{Helpers, Kind, Value};
use crate::{Module, Result};

/// This comes after the optimiser, when few atomics still have their results used.
pub(super) fn add_yields(module: &mut Module, sites: &mut Sites) -> Result<()> {
    let mut helpers = Helpers::new(module, HOOKS);
    for read in module.instructions().into_iter().filter(|read| may_be_polled(*read)) {
        let site = sites.add(read, "read".into(), Operation::Poll);
        // A helper's text cannot name a struct of the module.
        let value = if read.ty().to_string().contains('%') { module.int(8, 0) } else { read };
        let arguments = [value, module.int(32, site as u64)];
        let body = body(&value.ty().to_string());
        helpers.call_before(read.next_instruction(), module.void_type(), &arguments, body);
    }
    if helpers.is_empty() {
        return Ok(());
    }
    sites.any_wait = true;
    let helpers = helpers.finish()?;
    module.link(helpers)
}

fn may_be_polled(instruction: Value) -> bool {
    let is_volatile_load = instruction.is(Kind::Load) && instruction.is_volatile();
    (instruction.is_atomic() || is_volatile_load) && instruction.is_used()
}

/// Notes whether the first bytes of the value in `%a0` are news, and now and then yields.
fn body(ty: &str) -> String {
    let addresses = [
        register_address("all.seen", offset_of!(Registers, thread.seen)),
        register_address("patience", offset_of!(Registers, thread.patience)),
        register_address("news", offset_of!(Registers, news)),
    ];
    format!(
        "%slot = alloca {{ {ty}, i64 }}, align 8
        {}store i64 0, ptr %slot
        store {ty} %a0, ptr %slot
        %bytes = load <2 x i32>, ptr %slot
        %halves = freeze <2 x i32> %bytes
        %value = call i32 @llvm.vector.reduce.add(<2 x i32> %halves)
        %index = and i32 %a1, 3
        %seen = getelementptr i32, ptr %all.seen, i32 %index
        %last = load i32, ptr %seen
        store i32 %value, ptr %seen
        %change = xor i32 %value, %last
        %old.news = load i32, ptr %news
        %all.news = or i32 %old.news, %change
        store i32 %all.news, ptr %news
        %before = load i32, ptr %patience
        %left = sub i32 %before, 1
        store i32 %left, ptr %patience
        %spent = icmp eq i32 %left, 0
        br i1 %spent, label %yield, label %done
        yield:
        call void @__oxide_yield(i32 %a1)
        br label %done
        done:
        ret void",
        addresses.concat()
    )
}

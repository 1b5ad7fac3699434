//! The function that the runtime calls: a loop over a block's threads, around the kernel.

use std::fmt::Write;
use std::mem::offset_of;

use oxide_simt::abi::Registers;

use super::{read_register, register_address};
use crate::Module;
use crate::edit::Value;

pub(super) const NAME: &str = "__oxide_entry";
pub(super) const CALLEE: &str = "__oxide_callee";

/// `may_wait` says that a thread may leave the threads after it to another coroutine.
pub(super) fn text(module: &Module, callee: Value, may_wait: bool) -> String {
    callee.remove_attribute("noinline");
    callee.add_attribute("alwaysinline", "");
    let (mut set_up, mut each_thread, mut args) = (String::new(), String::new(), Vec::new());
    let params = callee.params();
    for at in 0..=params.len() {
        let _ = writeln!(set_up, "%slot{at} = getelementptr ptr, ptr %params, i64 {at}");
        let _ = writeln!(set_up, "%address{at} = load ptr, ptr %slot{at}");
    }
    for (at, ty) in params.iter().map(|param| param.ty()).enumerate() {
        args.push(format!("{ty} %arg{at}"));
        let _ = if let Some(value) = callee.param_by_value(at) {
            // Each thread has its own copy, which it may change.
            let size = module.size_of(value);
            let align = callee.param_alignment(at).unwrap_or(1).max(module.align_of(value).into());
            callee.remove_param_attribute(at, "byval");
            let _ = writeln!(
                each_thread,
                "call void @llvm.memcpy(ptr %arg{at}, ptr %address{at}, i64 {size}, i1 false)"
            );
            writeln!(set_up, "%arg{at} = alloca [{size} x i8], align {align}")
        } else if ty.bits().is_some_and(|bits| u64::from(bits) < 8 * module.size_of(ty)) {
            let whole = format!("i{}", 8 * module.size_of(ty));
            writeln!(
                set_up,
                "%whole{at} = load {whole}, ptr %address{at}, align 1\n%arg{at} = trunc {whole} %whole{at} to {ty}"
            )
        } else {
            writeln!(set_up, "%arg{at} = load {ty}, ptr %address{at}, align 1")
        };
    }

    let (result, args, room) =
        (callee.value_type().result(), args.join(", "), format!("%address{}", params.len()));
    let call = format!("call {result} @{CALLEE}({args})");
    each_thread += &match result.bits() {
        _ if result == module.void_type() => call,
        Some(bits @ ..128) => {
            let extend = if bits == 1 { "zext" } else { "sext" };
            format!(
                "%result = {call}\n%wide = {extend} {result} %result to i128\nstore i128 %wide, ptr {room}, align 1"
            )
        }
        _ => format!("%result = {call}\nstore {result} %result, ptr {room}, align 1"),
    };

    for (axis, offset) in [("x", 0), ("y", 4), ("z", 8)] {
        set_up += &read_register(
            &format!("{axis}.first"),
            "i32",
            offset_of!(Registers, thread.index) + offset,
            false,
        );
        set_up += &read_register(
            &format!("{axis}.size"),
            "i32",
            offset_of!(Registers, launch.block_size) + offset,
            true,
        );
    }
    set_up += &register_address("alone.address", offset_of!(Registers, alone));
    let alone = if may_wait { "load volatile i32, ptr %alone.address" } else { "freeze i32 0" };
    // The stores are volatile so that a fault, too, finds the right thread in the registers.
    format!(
        "declare {result} @{CALLEE}({args})
        define void @{NAME}(ptr %params) {{
        entry:
          {set_up}
          %x.from = zext i32 %x.first to i64
          %x.end = zext i32 %x.size to i64
          br label %row
        row:
          %x.start = phi i64 [%x.from, %entry], [0, %next.row]
          %y = phi i32 [%y.first, %entry], [%y.next, %next.row]
          %z = phi i32 [%z.first, %entry], [%z.next, %next.row]
          store volatile i32 %y, ptr %y.first.address
          store volatile i32 %z, ptr %z.first.address
          br label %thread
        thread:
          %x = phi i64 [%x.start, %row], [%x.next, %next.thread]
          %x.small = icmp ult i64 %x, 1024
          call void @llvm.assume(i1 %x.small)
          %x.narrow = trunc nuw i64 %x to i32
          store volatile i32 %x.narrow, ptr %x.first.address
          {each_thread}
          %alone = {alone}
          %is.alone = icmp ne i32 %alone, 0
          br i1 %is.alone, label %exit, label %next.thread
        next.thread:
          %x.next = add nuw nsw i64 %x, 1
          %x.more = icmp ult i64 %x.next, %x.end
          br i1 %x.more, label %thread, label %next.row
        next.row:
          %y.after = add i32 %y, 1
          %y.wraps = icmp eq i32 %y.after, %y.size
          %y.next = select i1 %y.wraps, i32 0, i32 %y.after
          %carry = zext i1 %y.wraps to i32
          %z.next = add i32 %z, %carry
          %z.more = icmp ult i32 %z.next, %z.size
          br i1 %z.more, label %row, label %exit
        exit:
          ret void
        }}\n"
    )
}

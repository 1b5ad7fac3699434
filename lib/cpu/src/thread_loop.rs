//! `cpu-thread-loop`: adds the function that the scheduler calls, a loop over a block's threads.
//!
//! ```text
//! for (x, y, z) from the current thread to the block's last {
//!     registers.thread = (x, y, z); kernel(arguments…); if registers.alone { break }
//! }
//! ```
//!
//! A thread is `alone` once it has stopped for another, and the threads after it have gone to other
//! coroutines. The kernel is marked to be inlined.

use crate::runtime::{Runtime, may_wait};
use crate::{CALLEE, ENTRY};
use oxide_dialects::llvm::{self, build, layout};
use oxide_ir::{Attr, Diagnostic, Ir, Loc, Op, SymbolTable, Type, Value};
use oxide_passes::llvm_ir::*;
use oxide_passes::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_simt::abi::Registers;
use std::mem::offset_of;

pub(crate) static PASS: Pass = Pass::module(
    "cpu-thread-loop",
    "Adds the scheduler's entry point, which calls the kernel for each thread of a block.",
    &run,
)
.options(&[PassOption::flag(
    "vector",
    "Let LLVM vectorise the loop, though a fault then finds no thread.",
)]);

const THREAD: usize = offset_of!(Registers, thread.index);
const MAX_THREADS_IN_ROW: u32 = 1024;

/// The kernel that `cpu-isolate` has left.
pub(crate) fn callee(ir: &Ir, module: Op) -> Result<Op, Diagnostic> {
    let callee = SymbolTable::new(ir, module).get(CALLEE);
    let callee = callee.filter(|&it| it.is(ir, &llvm::FUNC) && !is_declaration(ir, it));
    callee.ok_or_else(|| {
        Diagnostic::error(Loc::UNKNOWN, "there is no kernel to call: run `cpu-isolate` first")
    })
}

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let (callee, may_wait) = (callee(ir, module)?, may_wait(ir, module));
    let mut rt = Runtime::new(ir, module);
    let params = rt.define(ENTRY, &[Type::ptr()]).1[0];
    let call = Call::prepare(&mut rt, callee, params);
    emit_loop(&mut rt, &call, may_wait, context.flag("vector"));
    rt.finish();
    change_params(ir, callee, |_, attrs| attrs.without("llvm.byval"));
    set_linkage(ir, callee, "internal");
    if callee.attr(ir, "optimize_none").is_none() {
        inline_always(ir, callee, &[]);
    }
    for function in functions_of(ir, module) {
        // A large frame must not step over the stack's guard.
        add_attribute(ir, function, Attr::array(["probe-stack", "inline-asm"].map(Attr::string)));
        // With cold functions there too, one address tells where all the code is.
        function.set_attr(ir, "section", Attr::string(".text"));
    }
    Ok(Preserved::Cfg)
}

/// What all threads share of the kernel's call.
struct Call {
    arguments: Vec<Value>,
    /// For each `byval` parameter: the thread's own copy, the launch's value, and its size.
    copies: Vec<[Value; 3]>,
    /// The result's type, and where it goes.
    result: Option<(Type, Value)>,
}

impl Call {
    /// `params` holds a pointer to each parameter, and then one to room for a result.
    fn prepare(rt: &mut Runtime, callee: Op, params: Value) -> Self {
        let (inputs, results) = callee.signature(rt.b.ir).unwrap_or_default();
        let address_of = |rt: &mut Runtime, at: usize| {
            let slot = build::byte_offset(&mut rt.b, params, 8 * at as i64, 0);
            build::load(Type::ptr(), slot, 8).value(&mut rt.b)
        };
        let result = results.first().map(|&ty| (ty, address_of(rt, inputs.len())));
        let mut call = Self { arguments: Vec::new(), copies: Vec::new(), result };
        for (at, &ty) in inputs.iter().enumerate() {
            let (address, attrs) = (address_of(rt, at), param_attrs(rt.b.ir, callee, at));
            let argument = if let Some(value) = attrs.get("llvm.byval").and_then(Attr::as_type) {
                let align =
                    attrs.get("llvm.align").and_then(Attr::as_u64).max(layout::align_of(value));
                let copy = build::alloca(&mut rt.b, value, align.unwrap_or(1));
                call.copies.push([copy, address, rt.i64(layout::size_of(value).unwrap_or(0))]);
                rt.cast(&llvm::ADDRSPACECAST, copy, ty)
            } else if let (Some(bits), Some(bytes)) = (ty.int_width(), layout::size_of(ty)) {
                let whole = build::load(Type::int(8 * bytes as u32), address, 1).value(&mut rt.b);
                rt.resize(whole, bits)
            } else {
                build::load(ty, address, 1).value(&mut rt.b)
            };
            call.arguments.push(argument);
        }
        call
    }

    fn emit(&self, rt: &mut Runtime) {
        for &copy in &self.copies {
            llvm::MEMCPY.with(copy).attr("isVolatile", Attr::bool(false)).build(&mut rt.b);
        }
        let call =
            build::call(CALLEE, &self.arguments, self.result.map(|it| it.0)).build(&mut rt.b);
        if let Some((ty, room)) = self.result {
            let mut result = call.result(rt.b.ir, 0);
            if let Some(bits @ ..128) = ty.int_width() {
                result = build::resize(&mut rt.b, result, Type::int(128), bits > 1);
            }
            build::store(result, room, 1).build(&mut rt.b);
        }
    }
}

fn emit_loop(rt: &mut Runtime, call: &Call, may_wait: bool, is_vector: bool) {
    let (i32, i64) = (Type::i32(), Type::i64());
    let [x_first, y_first, z_first] = [0, 4, 8].map(|axis| rt.read(i32, THREAD + axis));
    let [width, height, depth] =
        [0, 4, 8].map(|axis| rt.read_fixed(i32, offset_of!(Registers, launch.block_size) + axis));
    let (x_first, width) = (rt.resize(x_first, 64), rt.resize(width, 64));
    let [exit, next_row, next_thread, thread, row] =
        [&[][..], &[], &[], &[i64], &[i64, i32, i32]].map(|arguments| rt.new_block(arguments));
    rt.jump(row, &[x_first, y_first, z_first]);

    rt.b.set_at_end(row);
    let [x_start, y, z] = [0, 1, 2].map(|at| row.argument(rt.b.ir, at));
    rt.write_volatile(y, THREAD + 4);
    rt.write_volatile(z, THREAD + 8);
    rt.jump(thread, &[x_start]);

    rt.b.set_at_end(thread);
    let x = thread.argument(rt.b.ir, 0);
    let is_small = rt.compare_constant("ult", x, MAX_THREADS_IN_ROW);
    llvm::ASSUME.with_slots(&[&[is_small], &[]]).build(&mut rt.b);
    let narrow = llvm::TRUNC
        .with([x])
        .attr("overflowFlags", Attr::i32(llvm::NUW))
        .result(i32)
        .value(&mut rt.b);
    if is_vector {
        rt.write(narrow, THREAD);
    } else {
        rt.write_volatile(narrow, THREAD);
    }
    call.emit(rt);
    if may_wait {
        let address = rt.register(offset_of!(Registers, alone));
        let alone = build::load(i32, address, 4).attr("volatile_", Attr::unit()).value(&mut rt.b);
        let is_alone = rt.compare_constant("ne", alone, 0);
        rt.branch(is_alone, (exit, &[]), (next_thread, &[]));
    } else {
        rt.jump(next_thread, &[]);
    }

    rt.b.set_at_end(next_thread);
    let one = rt.i64(1);
    let x_next = llvm::ADD
        .with([x, one])
        .attr("overflowFlags", Attr::i32(llvm::NSW | llvm::NUW))
        .value(&mut rt.b);
    let has_more = rt.compare("ult", x_next, width);
    rt.branch(has_more, (thread, &[x_next]), (next_row, &[]));

    rt.b.set_at_end(next_row);
    let (y_after, y_zero, x_zero) = (rt.with_constant(&llvm::ADD, y, 1), rt.i32(0), rt.i64(0));
    let wraps = rt.compare("eq", y_after, height);
    let (y_next, carry) = (rt.select(wraps, y_zero, y_after), rt.resize(wraps, 32));
    let z_next = rt.binary(&llvm::ADD, z, carry);
    let has_more = rt.compare("ult", z_next, depth);
    rt.branch(has_more, (row, &[x_zero, y_next, z_next]), (exit, &[]));

    rt.b.set_at_end(exit);
    rt.ret(None);
}

//! `cpu-yield-in-polls`: lets other threads run while one repeats an atomic or volatile read, since
//! it may be waiting for them.
//!
//! ```text
//! %flag = llvm.load %p atomic acquire    ──▶    the same; llvm.call @__oxide_poll(%flag, %site)
//! ```
//!
//! It runs after LLVM's optimiser, when few atomics still have their results used.

use crate::runtime::{Hook, Runtime};
use crate::sites::{POLL, Sites};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Builder, Ir, Op, Type, Value};
use oxide_passes::llvm_ir::{Emit, bit_size, inline_always, is_atomic, set_linkage};
use oxide_passes::{Context, Pass, PassResult, Preserved};
use oxide_simt::abi::Registers;
use std::mem::offset_of;

pub(crate) static PASS: Pass = Pass::module(
    "cpu-yield-in-polls",
    "Has a thread that keeps reading an atomic or volatile value let the others run.",
    &run,
);

const HELPER: &str = "__oxide_poll";

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let mut reads = module.descendants(ir);
    reads.retain(|&op| (is_atomic(ir, op) || op.attr(ir, "volatile_").is_some()) && op.is_used(ir));
    if reads.is_empty() {
        return Ok(Preserved::All);
    }
    context.count("reads watched", reads.len());
    let mut sites = Sites::read(ir, module);
    for read in reads {
        let b = &mut Builder::after(ir, read);
        let site = b.i32(sites.add(POLL, b.loc));
        let digest = digest(b, read.result(b.ir, 0));
        build::call(HELPER, &[digest, site], None).build(b);
    }
    sites.write(ir, module);
    define_helper(Runtime::new(ir, module));
    Ok(Preserved::Cfg)
}

/// 32 bits that are likely to change when the first bytes of a value do.
fn digest(b: &mut Builder, value: Value) -> Value {
    let ty = value.ty(b.ir);
    if bit_size(ty).is_none() {
        let first = llvm::member(ty, &[0]).map(|_| build::extract(b, value, &[0]));
        return if let Some(first) = first { digest(b, first) } else { b.i32(0) };
    }
    let word = crate::words::pack(b, value);
    let word = b.unary(&llvm::FREEZE, word);
    let high = b.with_constant(&llvm::LSHR, word, 32);
    let sum = b.binary(&llvm::ADD, word, high);
    b.resize(sum, 32)
}

/// The helper notes whether the value is news, and now and then yields.
fn define_helper(mut rt: Runtime) {
    let (helper, arguments) = rt.define(HELPER, &[Type::i32(); 2]);
    set_linkage(rt.b.ir, helper, "internal");
    inline_always(rt.b.ir, helper, &[]);
    let (value, site) = (arguments[0], arguments[1]);
    let (all_seen, index) =
        (rt.register(offset_of!(Registers, thread.seen)), rt.with_constant(&llvm::AND, site, 3));
    let offset = rt.with_constant(&llvm::MUL, index, 4);
    let seen = rt.offset(all_seen, offset);
    let last = build::load(Type::i32(), seen, 4).value(&mut rt.b);
    build::store(value, seen, 4).build(&mut rt.b);
    let (change, news) =
        (rt.binary(&llvm::XOR, value, last), rt.read(Type::i32(), offset_of!(Registers, news)));
    let news = rt.binary(&llvm::OR, news, change);
    rt.write(news, offset_of!(Registers, news));

    let patience = rt.read(Type::i32(), offset_of!(Registers, thread.patience));
    let left = rt.with_constant(&llvm::SUB, patience, 1);
    rt.write(left, offset_of!(Registers, thread.patience));
    let (is_spent, done, wait) =
        (rt.compare_constant("eq", left, 0), rt.new_block(&[]), rt.new_block(&[]));
    rt.branch(is_spent, (wait, &[]), (done, &[]));
    rt.b.set_at_end(wait);
    rt.call(Hook::Yield, &[site]);
    rt.jump(done, &[]);
    rt.b.set_at_end(done);
    rt.ret(None);
    rt.finish();
}

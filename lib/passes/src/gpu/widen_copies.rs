//! `widen-copies`: moves a short value that is aligned to 16 bytes in accesses of that width.
//!
//! ```text
//! llvm.intr.memcpy(%to, %from, 16), both aligned to 16
//!     ──▶    llvm.store (llvm.load %from : vector<4xi32>), %to
//! ```
//!
//! NVPTX would move 8 bytes at a time. This runs after LLVM's optimiser, which knows more about a copy.

use crate::llvm_ir::{Emit, param_attrs};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Ir, Op, Type};

pub(super) static PASS: Pass = Pass::function(
    "widen-copies",
    "Copies a short value that is aligned to 16 bytes in accesses of that width.",
    &run,
);

const WIDTH: u64 = 16;
/// NVPTX makes a loop of a longer copy.
const MAX_BYTES: u64 = 128;

fn run(ir: &mut Ir, function: Op, _: &mut Context) -> PassResult {
    let with_size = |op: Op| Some((op, widenable_size(ir, op)?));
    let copies = Vec::from_iter(function.descendants(ir).into_iter().filter_map(with_size));
    for &(copy, size) in &copies {
        let (pointers, b) = ([0, 1].map(|at| copy.operand(ir, at)), &mut Builder::before(ir, copy));
        for offset in (0..size).step_by(WIDTH as usize) {
            let offset = b.i64(offset);
            let [to, from] = pointers.map(|pointer| b.offset(pointer, offset));
            let value = build::load(Type::vector([4], Type::i32()), from, WIDTH).value(b);
            build::store(value, to, WIDTH).build(b);
        }
        copy.erase(ir);
    }
    Ok(Preserved::Cfg.if_changed(!copies.is_empty()))
}

fn widenable_size(ir: &Ir, op: Op) -> Option<u64> {
    if !op.is(ir, &llvm::MEMCPY) || op.attr(ir, "isVolatile") == Some(Attr::bool(true)) {
        return None;
    }
    let is_aligned =
        |at| param_attrs(ir, op, at).get("llvm.align").and_then(Attr::as_u64) >= Some(WIDTH);
    let size = llvm::integer_constant(ir, op.operand(ir, 2))?.as_u64()?;
    (size <= MAX_BYTES && size % WIDTH == 0 && is_aligned(0) && is_aligned(1)).then_some(size)
}

//! Compare-and-swap, which reads, and then writes only if it has succeeded.
//!
//! PTX has no atomics of 8 bits and few of 16, so compilers loop over a `cmpxchg` of the whole word.
//! That word may hold other threads' plain data, or lie partly outside the buffer. So such a loop is
//! taken to touch only the bytes that it changes.

use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Ir, Op, OpDef, Type, Value};
use oxide_passes::llvm_ir::{Emit, bit_size, is_atomic, sources};
use oxide_simt::abi::Access;
use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::{Marker, strength};

/// Adds the `cmpxchg`s that keep part of a word, and the loads that give them their first guess.
pub(super) fn find_widened(ir: &Ir, ops: &[Op], extras: &mut FxHashMap<Op, Access>) {
    let made_by = |value: Value, def: &OpDef| {
        value.op().filter(|op| op.is(ir, def)).map(|op| op.operands(ir)).unwrap_or_default()
    };
    for &op in ops.iter().filter(|op| op.is(ir, &llvm::CMPXCHG)) {
        let (old, new) = (op.operand(ir, 1), op.operand(ir, 2));
        let masks_old = |&part: &Value| made_by(part, &llvm::AND).contains(&old);
        // That is what is left of a loop whose update changes nothing, such as `fetch_min(MAX)`.
        let keeps_all = new == old && old.op().is_none() && !sources(ir, old).is_empty();
        let keeps_part = keeps_all
            || made_by(new, &llvm::XOR).contains(&old)
            || made_by(new, &llvm::OR).iter().any(masks_old);
        if old.ty(ir) != Type::i32() || !keeps_part {
            continue;
        }
        extras.insert(op, Access::WIDENED);
        let (mut pending, mut seen) = (vec![old], FxHashSet::default());
        while let Some(value) = pending.pop() {
            pending.extend(sources(ir, value).into_iter().filter(|&source| seen.insert(source)));
            if let Some(load) = value.op().filter(|&op| op.is(ir, &llvm::LOAD) && is_atomic(ir, op))
            {
                extras.insert(load, Access::WIDENED | Access::UNCOUNTED);
            }
        }
    }
}

pub(super) fn mark(marker: &mut Marker, op: Op, extra: Access) {
    let ir = &*marker.rt.b.ir;
    let [pointer, old, new] = [0, 1, 2].map(|at| op.operand(ir, at));
    if marker.is_private(pointer) {
        return;
    }
    let bytes = u64::from(bit_size(old.ty(ir)).unwrap_or(0) / 8);
    let read = Access::READS | Access::OBSERVES | extra;
    let attempt =
        (read | Access::COMPARES | strength(ir, op, "failure_ordering")).aligned_to(bytes);
    let update = read | Access::WRITES | Access::UNCOUNTED;
    let (ordered, relaxed) = (strength(ir, op, "success_ordering"), strength(ir, op, "ordering"));
    let (len, zero) = (marker.rt.i64(bytes), marker.rt.i64(0));
    marker.access(pointer, len, attempt);

    let (outcome, next) = (op.result(marker.rt.b.ir, 0), op.next(marker.rt.b.ir));
    marker.rt.b.set_before(next.expect("a terminator follows"));
    let has_succeeded = build::extract(&mut marker.rt.b, outcome, &[1]);
    if extra.has(Access::WIDENED) {
        let rt = &mut *marker.rt;
        let (changes, none) = (rt.binary(&llvm::XOR, old, new), rt.i32(0));
        let changes = rt.select(has_succeeded, changes, none);
        let [below, above] = [&llvm::CTTZ, &llvm::CTLZ].map(|def| {
            let bits =
                def.with([changes]).attr("is_zero_poison", Attr::bool(false)).value(&mut rt.b);
            rt.with_constant(&llvm::LSHR, bits, 3)
        });
        let (unchanged, whole) = (rt.binary(&llvm::ADD, below, above), rt.i32(4));
        let (first, len) =
            (rt.offset(pointer, below), rt.binary(&llvm::USUB_SAT, whole, unchanged));
        marker.access(first, len, Access(update.0 & !Access::WIDENED.0) | relaxed);
    }
    let len = marker.rt.select(has_succeeded, len, zero);
    marker.access(pointer, len, update | ordered);
}

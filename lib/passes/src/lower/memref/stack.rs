//! Stack space for the descriptors of unranked memrefs.
//!
//! An op in a loop reuses its space on each trip, unless its result may be wanted after the next trip
//! has begun. That takes a branch, a select or a store, here or in a function that it is passed to.

use super::unranked::is_unranked;
use crate::lower::Lowerer;
use oxide_dialects::llvm::{self, build};
use oxide_dialects::{func, memref};
use oxide_ir::{Attr, Builder, Ir, Op, Type, Value};

/// Whether a function, not yet lowered, may hold on to the descriptor of an unranked parameter.
pub(in crate::lower) fn may_keep_a_descriptor(ir: &Ir, function: Op) -> bool {
    let only_reads = |user: &Op| match user.def(ir) {
        def if def.dialect() == "memref" => def != &memref::STORE,
        def => [&func::CALL, &func::CALL_INDIRECT, &func::RETURN].contains(&def),
    };
    let entries = function.regions(ir).into_iter().filter_map(|region| region.entry(ir));
    let mut parameters = entries.flat_map(|entry| entry.arguments(ir));
    parameters.any(|own| is_unranked(own.ty(ir)) && !own.users(ir).iter().all(only_reads))
}

/// Space for the descriptor of `memref`, which is a `ty`.
pub(super) fn slot(lower: &mut Lowerer, memref: Value, ty: Type) -> Value {
    match reuses_space(lower, memref) {
        true => lower.at_entry(|b| build::alloca(b, ty, 0)),
        false => build::alloca(lower, ty, 0),
    }
}

/// Space for the descriptor of `memref`, whose size is known only at run time. Space that is reused
/// is taken anew only when it is too small.
pub(super) fn bytes(lower: &mut Lowerer, memref: Value, size: Value) -> Value {
    if !reuses_space(lower, memref) {
        return allocate(lower, size);
    }
    let [space_slot, room_slot] = [Type::ptr(), Type::i64()].map(|ty| zeroed_slot(lower, ty));
    let old_space = build::load(Type::ptr(), space_slot, 0).value(lower);
    let old_room = build::load(Type::i64(), room_slot, 0).value(lower);
    let grows = build::icmp(lower, "ugt", size, old_room);
    let taken = llvm::SELECT.with([grows, size, lower.i64(0)]).value(lower);
    let space = llvm::SELECT.with([grows, allocate(lower, taken), old_space]).value(lower);
    let room = llvm::SELECT.with([grows, size, old_room]).value(lower);
    build::store(space, space_slot, 0).build(lower);
    build::store(room, room_slot, 0).build(lower);
    space
}

/// Users are lowered first, and those that only read a descriptor or pass it to a call take it apart.
fn reuses_space(lower: &Lowerer, memref: Value) -> bool {
    let ir = &*lower.ir;
    !lower.block().is_entry(ir)
        && !lower.callees_may_keep_descriptors()
        && memref.users(ir).iter().all(|user| user.is(ir, &llvm::EXTRACTVALUE))
}

fn allocate(b: &mut Builder, size: Value) -> Value {
    let new = llvm::ALLOCA.with([size]).attr("elem_type", Type::i8());
    new.attr("alignment", Attr::i64(8)).result(Type::ptr()).value(b)
}

fn zeroed_slot(lower: &mut Lowerer, ty: Type) -> Value {
    lower.at_entry(|b| {
        let (slot, zero) = (build::alloca(b, ty, 0), llvm::ZERO.with([]).result(ty).value(b));
        build::store(zero, slot, 0).build(b);
        slot
    })
}

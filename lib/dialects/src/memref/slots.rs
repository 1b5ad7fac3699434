//! What `sroa` and `mem2reg` are told about `memref.alloca`. Offsets and sizes count elements.

use super::{ALLOCA, LOAD, STORE, contiguous, type_of};
use crate::interfaces::{Access, Accesses, Allocates, Place, Splitting, constant_of};
use crate::{arith, llvm};
use oxide_ir::{Attr, Dense, Ir, MemRefType, NewOp, Op, Type};

pub(super) const ALLOCATES: Allocates = Allocates {
    content: |ir, op| {
        let ty = op.result_type(ir, 0);
        let memref = ty.as_memref().filter(|memref| !super::is_memref(memref.element))?;
        Some(if count(memref)? == 1 { memref.element } else { ty })
    },
    undefined,
    splitting: Some(&SPLITTING),
};

pub(super) const LOADS: Accesses = Accesses(|ir, op| Some(Access::Load(place(ir, op, 0)?)));
pub(super) const STORES: Accesses =
    Accesses(|ir, op| Some(Access::Store(place(ir, op, 1)?, op.operand(ir, 0))));

/// Elements are never split or copied, so each new slot is only loaded and stored whole.
static SPLITTING: Splitting = Splitting {
    size: |ty| ty.as_memref().map_or(Some(1), count),
    parts: |_| None,
    extract: |_, _, _| unreachable!("no type has parts"),
    assemble: |_, _, _| unreachable!("no type has parts"),
    allocate: |builder, like, _| {
        let scalar = contiguous(&[], type_of(builder.ir, like.result(builder.ir, 0)));
        ALLOCA.with([]).result(scalar).value(builder)
    },
    load: |builder, place, _| LOAD.with([place.pointer]).value(builder),
    store: |builder, place, value| {
        STORE.with([value, place.pointer]).build(builder);
    },
    integer: |_| None,
    filled: |_, _| None,
};

/// The number of elements, if they are dense and it is known.
fn count(memref: &MemRefType) -> Option<u64> {
    let times = |count: u64, &size: &i64| count.checked_mul(size.try_into().ok()?);
    memref.shape.iter().try_fold(1, times).filter(|_| memref.layout.is_none())
}

/// The element that a load or a store names, if that is certain and in bounds.
fn place(ir: &Ir, op: Op, memref: usize) -> Option<Place> {
    let pointer = op.operand(ir, memref);
    let mut offset = 0i64;
    for (dim, &size) in type_of(ir, pointer).shape.iter().enumerate() {
        let index = constant_of(ir, op.operand(ir, memref + 1 + dim)).and_then(Attr::as_i64);
        let index = index.or((size == 1).then_some(0)).filter(|index| (0..size).contains(index))?;
        offset = offset.checked_mul(size)?.checked_add(index)?;
    }
    Some(Place { offset, ..pointer.into() })
}

/// `arith` has no undefined value, so a number starts as zero.
fn undefined(ty: Type) -> Option<NewOp> {
    let zero = match ty.scalar() {
        scalar if scalar.is_float() => Attr::float(scalar, 0.0),
        scalar if arith::is_int_or_index(scalar) => Attr::int(scalar, 0),
        _ => return llvm::is_value_type(ty).then(|| llvm::UNDEF.with([]).result(ty)),
    };
    let value = if ty.scalar() == ty { zero } else { Dense::from_numbers(ty, [zero]).ok()?.into() };
    Some(arith::CONSTANT.with([]).attr("value", value).result(ty))
}

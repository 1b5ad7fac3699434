//! What `sroa` and `mem2reg` are told about `llvm.alloca` and the ops that use its address.

use super::layout::{applies_to, constant_offset, member_at, size_of};
use super::{
    ALLOCA, CONSTANT, LIFETIME_END, LIFETIME_START, LOAD, STORE, UNDEF, ZERO, build, element_type,
    fields, integer_constant, is_plain_access,
};
use crate::interfaces::{Access, Accesses, Allocates, Arithmetic, Place, Splitting};
use oxide_ir::{Attr, BigInt, Builder, Ir, NewOp, Op, Type, TypeKind, Value};

/// A longer array is not split into its elements when it is loaded or stored whole.
const LONGEST_SPLIT_ARRAY: u64 = 32;

pub(super) const ALLOCATES: Allocates = Allocates {
    content: |ir, op| {
        let element = element_type(ir, op).filter(|_| op.attr(ir, "inalloca").is_none())?;
        let count = constant_operand(ir, op, 0)?;
        let content = if count == 1 { element } else { Type::array(count, element) };
        (applies_to(ir, op) || is_used_whole(ir, op, content)).then_some(content)
    },
    undefined: |ty| Some(UNDEF.with([]).result(ty)),
    splitting: Some(&SPLITTING),
};

pub(super) const LOADS: Accesses =
    Accesses(|ir, op| is_plain_access(ir, op).then(|| Access::Load(op.operand(ir, 0).into())));

pub(super) const STORES: Accesses = Accesses(|ir, op| {
    is_plain_access(ir, op).then(|| Access::Store(op.operand(ir, 1).into(), op.operand(ir, 0)))
});

pub(super) const OFFSETS: Accesses = Accesses(|ir, op| {
    let offset = constant_offset(ir, op).filter(|_| op.result_type(ir, 0).is_pointer())?;
    Some(Access::Address(Place { offset, ..op.operand(ir, 0).into() }))
});

pub(super) const MARKS_LIFETIME: Accesses =
    Accesses(|ir, op| Some(Access::Lifetime(op.operand(ir, 0))));

pub(super) const COPIES: Accesses = Accesses(|ir, op| {
    Some(Access::Copy {
        to: end(ir, op, 0)?,
        from: end(ir, op, 1)?,
        size: constant_operand(ir, op, 2)?,
    })
});

pub(super) const FILLS: Accesses = Accesses(|ir, op| {
    let byte = constant_operand(ir, op, 1)?.try_into().ok()?;
    Some(Access::Fill { to: end(ir, op, 0)?, byte, size: constant_operand(ir, op, 2)? })
});

static SPLITTING: Splitting = Splitting {
    size: size_of,
    parts,
    extract: |b, whole, index| build::extract(b, whole, &[index as i64]),
    assemble: build::aggregate,
    allocate: |b, like, ty| {
        let one = build::int(b, Type::i32(), 1);
        ALLOCA.with([one]).attr("elem_type", ty).result(like.result_type(b.ir, 0)).value(b)
    },
    load: |b, place, ty| build::load(ty, address(b, place), place.align.unwrap_or(0)).value(b),
    store: |b, place, value| {
        build::store(value, address(b, place), place.align.unwrap_or(0)).build(b);
    },
    integer: |bytes| Some(Type::int(8 * bytes as u32)),
    filled,
};

/// Whether a slot is only accessed as the type that it holds, so that no size or offset matters.
fn is_used_whole(ir: &Ir, slot: Op, content: Type) -> bool {
    slot.result(ir, 0).users(ir).into_iter().all(|user| match user.def(ir) {
        def if def == &LOAD => user.result_type(ir, 0) == content,
        def if def == &STORE => user.operand(ir, 0).ty(ir) == content,
        def => def == &LIFETIME_START || def == &LIFETIME_END,
    })
}

fn constant_operand(ir: &Ir, op: Op, index: usize) -> Option<u64> {
    integer_constant(ir, op.operand(ir, index))?.as_u64()
}

/// One end of a copy or a fill that is not volatile.
fn end(ir: &Ir, op: Op, index: usize) -> Option<Place> {
    let align =
        || op.attr(ir, "arg_attrs")?.as_array()?.get(index)?.as_dict()?.get("llvm.align")?.as_u64();
    let align = align().filter(|align| align.is_power_of_two());
    let place = Place { align: align.or(Some(1)), ..op.operand(ir, index).into() };
    (!op.attr(ir, "isVolatile")?.as_bool()?).then_some(place)
}

fn parts(ty: Type) -> Option<Vec<(u64, Type)>> {
    let count = match ty.kind() {
        TypeKind::Array { len, .. } => Some(*len).filter(|&len| len <= LONGEST_SPLIT_ARRAY)?,
        _ => fields(ty)?.len() as u64,
    };
    (0..count as i64)
        .map(|index| member_at(ty, index).map(|(at, part)| (at as u64, part)))
        .collect()
}

fn address(b: &mut Builder, place: Place) -> Value {
    build::byte_offset(b, place.pointer, place.offset, 0)
}

fn filled(ty: Type, byte: u8) -> Option<NewOp> {
    let Some(width) = ty.bit_width() else { return (byte == 0).then(|| ZERO.with([]).result(ty)) };
    let bits = BigInt::from_signed_bytes_le(&vec![byte; width.div_ceil(8) as usize]);
    let value = Arithmetic::Bitcast.apply(&[Attr::int(Type::int(width), bits)], ty)?;
    Some(CONSTANT.with([]).attr("value", value).result(ty))
}

//! What `sroa` and `mem2reg` are told about the dialect's stack slots.
//!
//! Records and short arrays split. Enums and unions stay whole: they become SSA values when they
//! are only read and written whole, which is how the importer treats locals.

use super::layout::{Form, Layout, Pointer, unsigned};
use super::{
    ALLOCA, CAST, CONSTANT, CONSTRUCT_ARRAY, CONSTRUCT_STRUCT, EXTRACT_FIELD, LOAD, OFFSET, STORE,
    UNDEF, count, named_field,
};
use crate::interfaces::{Access, Accesses, Allocates, Arithmetic, Place, Splitting};
use oxide_ir::{Attr, BigInt, Builder, Ir, NewOp, Op, Signedness, Type, Value};

/// A longer array is not split into its elements.
const LONGEST_SPLIT_ARRAY: u64 = 32;

pub(super) const ALLOCATES: Allocates = Allocates {
    content: |ir, op| Some(Pointer::of(op.result_type(ir, 0))?.pointee),
    undefined: |ty| Some(UNDEF.with([]).result(ty)),
    splitting: Some(&SPLITTING),
};

pub(super) const MARKS_LIFETIME: Accesses =
    Accesses(|ir, op| Some(Access::Lifetime(op.operand(ir, 0))));
pub(super) const LOADS: Accesses = Accesses(|ir, op| Some(Access::Load(accessed(ir, op, 0)?)));
pub(super) const STORES: Accesses =
    Accesses(|ir, op| Some(Access::Store(accessed(ir, op, 1)?, op.operand(ir, 0))));

pub(super) const COPIES: Accesses = Accesses(|ir, op| {
    Some(Access::Copy {
        from: accessed(ir, op, 0)?,
        to: accessed(ir, op, 1)?,
        size: size_of_run(ir, op)?,
    })
});

pub(super) const FILLS: Accesses = Accesses(|ir, op| {
    let byte = op.operand(ir, 0).constant(ir)?.as_u64()? as u8;
    Some(Access::Fill { to: accessed(ir, op, 1)?, byte, size: size_of_run(ir, op)? })
});

pub(super) const RETYPES: Accesses = Accesses(|ir, op| {
    let pointer = op.operand(ir, 0);
    let (from, to) = (Pointer::of(pointer.ty(ir))?, Pointer::of(op.result_type(ir, 0))?);
    (from.space == to.space).then_some(Access::Address(pointer.into()))
});

pub(super) const SELECTS_FIELD: Accesses = Accesses(|ir, op| {
    let pointer = op.operand(ir, 0);
    let offset = named_field(ir, op, pointee(ir, pointer)?)?.offset as i64;
    Some(Access::Address(Place { offset, ..pointer.into() }))
});

pub(super) const INDEXES: Accesses = Accesses(|ir, op| {
    let stride = pointee(ir, op.result(ir, 0))?.size as i64;
    let offset = op.operand(ir, 1).constant(ir)?.as_i64()?.checked_mul(stride)?;
    Some(Access::Address(Place { offset, ..op.operand(ir, 0).into() }))
});

static SPLITTING: Splitting = Splitting {
    size: |ty| Some(Layout::of(ty)?.size),
    parts,
    extract: |builder, value, index| {
        EXTRACT_FIELD.with([value]).attr("index", Attr::i64(index as i64)).value(builder)
    },
    assemble: |builder, ty, parts| {
        let def =
            if ty.params_of("mir.array").is_some() { &CONSTRUCT_ARRAY } else { &CONSTRUCT_STRUCT };
        def.with(parts.iter().copied()).result(ty).value(builder)
    },
    allocate: |builder, _, ty| ALLOCA.with([]).result(Pointer::to(ty).ty()).value(builder),
    load: |builder, place, ty| {
        let pointer = address(builder, place, ty);
        aligned(LOAD.with([pointer]), place, ty).value(builder)
    },
    store: |builder, place, value| {
        let ty = value.ty(builder.ir);
        let pointer = address(builder, place, ty);
        aligned(STORE.with([value, pointer]), place, ty).build(builder);
    },
    integer: |bytes| Some(unsigned(bytes as u32 * 8)),
    filled: |ty, byte| {
        let width = ty.bit_width().filter(|&width| width > 1)?;
        let bits = BigInt::from_signed_bytes_le(&vec![byte; width as usize / 8]);
        let value = Arithmetic::Bitcast.apply(&[Attr::int(unsigned(width), bits)], ty)?;
        Some(CONSTANT.with([]).attr("value", value).result(ty))
    },
};

pub(super) fn is_plain(ir: &Ir, op: Op) -> bool {
    op.attr(ir, "volatile").is_none() && op.attr(ir, "ordering").is_none()
}

fn pointee(ir: &Ir, pointer: Value) -> Option<&'static Layout> {
    Layout::of(Pointer::of(pointer.ty(ir))?.pointee)
}

/// Where an operand points, unless the access is volatile or atomic.
fn accessed(ir: &Ir, op: Op, operand: usize) -> Option<Place> {
    let pointer = op.operand(ir, operand);
    let align = count(ir, op, "align").map_or(pointee(ir, pointer)?.align, |align| align as u64);
    is_plain(ir, op).then_some(Place { pointer, offset: 0, align: Some(align) })
}

/// The bytes that a copy or a fill writes.
fn size_of_run(ir: &Ir, op: Op) -> Option<u64> {
    op.operand(ir, 2).constant(ir)?.as_u64()?.checked_mul(pointee(ir, op.operand(ir, 1))?.size)
}

fn parts(ty: Type) -> Option<Vec<(u64, Type)>> {
    let layout = Layout::of(ty)?;
    let length = match layout.form {
        Form::Record(ref fields) => fields.len(),
        Form::Array { length, .. } if length <= LONGEST_SPLIT_ARRAY => length as usize,
        _ => return None,
    };
    (0..length)
        .map(|index| layout.field(None, index).map(|field| (field.offset, field.ty)))
        .collect()
}

/// The place's address, as a pointer to `ty`.
fn address(builder: &mut Builder, place: Place, ty: Type) -> Value {
    let retype = |builder: &mut Builder, pointer: Value, pointee| {
        let own = Pointer::of(pointer.ty(builder.ir)).expect("a place's pointer is the dialect's");
        match own.pointee == pointee {
            true => pointer,
            false => CAST.with([pointer]).result(own.retyped(pointee)).value(builder),
        }
    };
    if place.offset == 0 {
        return retype(builder, place.pointer, ty);
    }
    let bytes = retype(builder, place.pointer, unsigned(8));
    let offset = Attr::int(Type::integer(64, Signedness::Signed), place.offset);
    let offset = CONSTANT.with([]).attr("value", offset).value(builder);
    let moved = OFFSET.with([bytes, offset]).value(builder);
    retype(builder, moved, ty)
}

fn aligned(access: NewOp, place: Place, ty: Type) -> NewOp {
    match place.align.filter(|&align| Layout::of(ty).is_some_and(|layout| layout.align != align)) {
        Some(align) => access.attr("align", Attr::i64(align as i64)),
        None => access,
    }
}

//! What the ops' operands, results and properties may be.

use super::as_count;
use super::layout::{Form, Layout, Pointer, unsigned};
use super::types::{LARGEST_ALIGN, LARGEST_SIZE};
use oxide_ir::{Attr, Constraint, Known, Prop, PropKind, Type};

pub(super) const SIZED: Constraint =
    Constraint::new("a Rust type with a size", |ty| Layout::of(ty).is_some());
pub(super) const NUMBER: Constraint = Constraint::new("an integer or a float of Rust's", |ty| {
    Layout::of(ty).is_some_and(|layout| matches!(layout.form, Form::Number))
});
pub(super) const INTEGER: Constraint =
    Constraint::new("an integer of Rust's", |ty| !ty.is_float() && (NUMBER.accepts)(ty));
pub(super) const POINTER: Constraint =
    Constraint::new("a !mir.ptr", |ty| Pointer::of(ty).is_some());
pub(super) const SCALAR: Constraint =
    Constraint::new("a number or a !mir.ptr", |ty| (NUMBER.accepts)(ty) || (POINTER.accepts)(ty));
/// LLVM's pointer is here for the operands of `nvvm` ops.
pub(super) const CASTABLE: Constraint =
    Constraint::new("a number or a pointer", |ty| (SCALAR.accepts)(ty) || ty.is_pointer());
pub(super) const ENUM: Constraint =
    Constraint::new("an enum", |ty| Layout::of(ty).and_then(Layout::as_enum).is_some());
pub(super) const TO_SIZED: Constraint =
    Constraint::new("a !mir.ptr to a type with a size", |ty| points_at(ty, SIZED));
pub(super) const TO_ENUM: Constraint =
    Constraint::new("a !mir.ptr to an enum", |ty| points_at(ty, ENUM));
pub(super) const TO_INTEGER: Constraint = Constraint::new("a !mir.ptr to an integer", |ty| {
    Pointer::of(ty).is_some_and(|pointer| pointer.pointee.int_width() > Some(1))
});

fn points_at(ty: Type, pointee: Constraint) -> bool {
    Pointer::of(ty).is_some_and(|pointer| (pointee.accepts)(pointer.pointee))
}

fn is_up_to(attr: Attr, most: u64) -> bool {
    attr.ty() == Some(Type::i64()) && attr.as_u64().is_some_and(|number| number <= most)
}

pub(super) const INDEX: PropKind = PropKind::Int(64);
pub(super) const POSITION: PropKind = PropKind::Int(64);
pub(super) const SIZE: PropKind =
    PropKind::Other("a number from 0 to 2^61", |attr| is_up_to(attr, LARGEST_SIZE));
pub(super) const ALIGNMENT: PropKind = PropKind::Other("a power of two up to 2^29", |attr| {
    is_up_to(attr, LARGEST_ALIGN) && attr.as_u64().is_some_and(u64::is_power_of_two)
});
pub(super) const ORDERING: PropKind =
    PropKind::Word(&["relaxed", "acquire", "release", "acq_rel", "seq_cst"]);

pub(super) const SYMBOL_NAME: Prop = Prop::required("sym_name", PropKind::SymbolName);
/// What the address is known to be a multiple of, where that is not the type's own alignment.
pub(super) const ALIGN: Prop = Prop::optional("align", ALIGNMENT);
pub(super) const ACCESS: &[Prop] = &[ALIGN, flag("volatile"), Prop::optional("ordering", ORDERING)];
pub(super) const FIELD: &[Prop] =
    &[Prop::required("index", INDEX), Prop::optional("variant", INDEX)];

pub(super) const fn flag(name: &'static str) -> Prop {
    Prop::optional(name, PropKind::Flag(name))
}

pub(super) fn usize() -> Type {
    unsigned(64)
}

pub(super) fn text() -> Type {
    Type::dialect("mir.slice", [unsigned(8).into()])
}

fn opaque_pointer(name: &str) -> Type {
    Type::dialect("mir.ptr", [Type::dialect("mir.opaque", [Attr::string(name)]).into()])
}

pub(super) fn location() -> Type {
    opaque_pointer("Location")
}

pub(super) fn function() -> Type {
    opaque_pointer("fn")
}

pub(super) fn pointee(op: &Known) -> Option<Type> {
    Some(Pointer::of(op.ty("pointer")?)?.pointee)
}

pub(super) fn field(op: &Known, aggregate: Type) -> Option<Type> {
    let variant =
        op.attr("variant").map_or(Some(None), |variant| as_count(Some(variant)).map(Some))?;
    Some(Layout::of(aggregate)?.field(variant, as_count(op.attr("index"))?)?.ty)
}

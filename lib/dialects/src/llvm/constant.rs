//! Constants.

use super::types::{VALUE, fields};
use oxide_ir::{
    Attr, AttrKind, Ir, OpDef, Prop, PropKind, Shape, Slot, Traits, Type, TypeKind, Value, ensure,
};

const RESULT: &[Slot] = &[Slot::of("res", VALUE)];

pub static CONSTANT: OpDef =
    OpDef::new("llvm.mlir.constant", "A number, a string, or a vector, array or struct of them.")
        .results(RESULT)
        .props(&[Prop::required("value", PropKind::ANY)])
        .traits(Traits::CONSTANT)
        .shape(Shape::TypedConstant)
        .pure()
        .verify(|ir, op| {
            let (value, ty) = (op.attr(ir, "value").ok_or("needs a value")?, op.result_type(ir, 0));
            ensure!(fits(value, ty), "cannot give {value} the type '{ty}'");
            Ok(())
        });

const fn fill(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary).results(RESULT).format("{} : type(%res)").pure()
}

pub static UNDEF: OpDef = fill("llvm.mlir.undef", "Any value, which may differ at each use.");
pub static POISON: OpDef = fill("llvm.mlir.poison", "A value that spoils whatever depends on it.");
pub static ZERO: OpDef = fill("llvm.mlir.zero", "The value whose bits are all zero.");

/// The constant that an integer value is, in the value's own type.
///
/// The attribute as written may have another, as in `llvm.mlir.constant(1 : index) : i64`.
/// A wider `true` is 1.
pub fn integer_constant(ir: &Ir, value: Value) -> Option<Attr> {
    let (op, ty) = (value.op()?, value.ty(ir));
    ty.int_width()?;
    if op.is(ir, &ZERO) {
        return Some(Attr::int(ty, 0));
    }
    let attr = value.constant(ir)?;
    match attr.ty() {
        Some(written) if written == ty => Some(attr),
        Some(written) if written == Type::i1() => Some(Attr::int(ty, attr.as_unsigned()?)),
        _ => Some(Attr::int(ty, attr.as_int()?.clone())),
    }
}

/// Whether a constant of type `ty` can be written as `value`.
fn fits(value: Attr, ty: Type) -> bool {
    match (value.kind(), ty.kind()) {
        (AttrKind::Int { .. }, TypeKind::Integer { .. }) => true,
        (AttrKind::Float { ty: own, .. } | AttrKind::UnencodedFloat { ty: own, .. }, _) => {
            *own == ty || own.bit_width() == ty.int_width()
        }
        (AttrKind::String(bytes), _) => ty == Type::array(bytes.len() as u64, Type::i8()),
        (AttrKind::Dense(dense), _) => count_elements(ty) == Some(dense.len()),
        (AttrKind::Array(items), TypeKind::Struct(_)) => fields(ty).is_some_and(|fields| {
            items.len() == fields.len() && items.iter().zip(fields).all(|(&a, &ty)| fits(a, ty))
        }),
        (AttrKind::Array(items), TypeKind::Array { len, element }) => {
            items.len() as u64 == *len && items.iter().all(|&item| fits(item, *element))
        }
        (AttrKind::Opaque { name, .. }, _) => name.starts_with("#llvm."),
        _ => false,
    }
}

/// The elements in nested arrays and vectors.
fn count_elements(ty: Type) -> Option<u64> {
    let (len, element) = match ty.kind() {
        TypeKind::Array { len, element } => (*len, *element),
        TypeKind::Vector { shape, element } => (u64::try_from(*shape.first()?).ok()?, *element),
        _ => return None,
    };
    len.checked_mul(count_elements(element).unwrap_or(1))
}

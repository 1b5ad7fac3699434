//! Which types LLVM has, and the sets of them that its ops take.

use oxide_ir::{Constraint, FloatKind, Type, TypeKind};

pub(super) const VALUE: Constraint = Constraint::new("an LLVM type", is_value_type);
pub(crate) const POINTER: Constraint = Constraint::new("an LLVM pointer", Type::is_pointer);
pub(super) const INTEGER: Constraint = Constraint::new("a signless integer", Type::is_signless);
pub(super) const INTEGERS: Constraint =
    Constraint::new("a signless integer or a vector of them", |ty| lane(ty).is_signless());
pub(super) const FLOATS: Constraint =
    Constraint::new("a float or a vector of them", |ty| is_float(lane(ty)));
pub(super) const POINTERS: Constraint =
    Constraint::new("an LLVM pointer or a vector of them", |ty| lane(ty).is_pointer());
pub(super) const VECTOR: Constraint = Constraint::new("an LLVM vector", |ty| lanes(ty).is_some());

/// Whether an LLVM value can have this type. An aggregate's members are not looked at.
pub fn is_value_type(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Array { .. } | TypeKind::Struct(_) => true,
        TypeKind::Opaque { name, .. } => name.trim_start_matches('!').starts_with("llvm"),
        _ => lane(ty).is_signless() || lane(ty).is_pointer() || is_float(lane(ty)),
    }
}

fn is_float(ty: Type) -> bool {
    use FloatKind::{BF16, F16, F32, F64, F80, F128};
    matches!(ty.as_float(), Some(F16 | BF16 | F32 | F64 | F80 | F128))
}

/// The length of a one-dimensional vector.
pub(super) fn lanes(ty: Type) -> Option<i64> {
    match ty.kind() {
        TypeKind::Vector { shape, .. } if shape.len() == 1 => Some(shape[0]),
        _ => None,
    }
}

/// The element of a one-dimensional vector, and any other type itself.
fn lane(ty: Type) -> Type {
    if lanes(ty).is_some() { ty.scalar() } else { ty }
}

/// The fields of a struct that is not opaque.
pub fn fields(ty: Type) -> Option<&'static [Type]> {
    match ty.kind() {
        TypeKind::Struct(body) => body.fields.as_deref(),
        _ => None,
    }
}

/// The type at `position` in nested arrays and structs.
pub fn member(aggregate: Type, position: &[i64]) -> Option<Type> {
    position.iter().try_fold(aggregate, |ty, &index| {
        let index = u64::try_from(index).ok()?;
        match ty.kind() {
            TypeKind::Array { len, element } => (index < *len).then_some(*element),
            _ => fields(ty)?.get(usize::try_from(index).ok()?).copied(),
        }
    })
}

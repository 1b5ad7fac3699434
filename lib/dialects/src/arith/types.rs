//! The types that `arith` and `math` ops take: a number, or a vector or tensor of numbers.

use oxide_ir::{Constraint, DYNAMIC, Ir, Op, Type, TypeKind, ensure};
use std::cmp::Ordering;

pub(crate) const INTEGERS: Constraint =
    Constraint::new("signless-integer-like", |ty| is_int_or_index(number_of(ty)));
pub(super) const SIZED_INTEGERS: Constraint =
    Constraint::new("signless-fixed-width-integer-like", |ty| number_of(ty).is_signless());
pub(crate) const FLOATS: Constraint =
    Constraint::new("floating-point-like", |ty| number_of(ty).is_float());
pub(super) const BOOLS: Constraint = Constraint::new("bool-like", |ty| number_of(ty) == Type::i1());
pub(super) const INDEX_CASTABLE: Constraint =
    Constraint::new("signless-integer-like or a memref of signless integers", |ty| {
        is_int_or_index(ty.element().filter(|_| ty.shape().is_some()).unwrap_or(ty))
    });
pub(super) const BIT_CASTABLE: Constraint =
    Constraint::new("signless-integer-or-float-like or a memref of those", |ty| {
        let number = ty.element().filter(|_| ty.shape().is_some()).unwrap_or(ty);
        number.is_signless() || number.is_float()
    });

pub(crate) fn is_int_or_index(ty: Type) -> bool {
    ty.is_signless() || ty.is_index()
}

/// The element of a vector or tensor, and any other type itself.
fn number_of(ty: Type) -> Type {
    match ty.kind() {
        TypeKind::Tensor { element, .. } => *element,
        _ => ty.scalar(),
    }
}

/// `i1`, in the shape of `ty`.
pub(crate) fn bools_like(ty: Type) -> Type {
    match ty.kind() {
        TypeKind::Tensor { shape, .. } => {
            Type::new(TypeKind::Tensor { shape: shape.clone(), element: Type::i1() })
        }
        _ => ty.with_scalar(Type::i1()),
    }
}

/// Whether two shapes could be the same at run time.
pub(crate) fn shapes_agree(left: &[i64], right: &[i64]) -> bool {
    let agree =
        |(&left, &right): (&i64, &i64)| left == right || left == DYNAMIC || right == DYNAMIC;
    left.len() == right.len() && left.iter().zip(right).all(agree)
}

/// Checks that a cast keeps its operand's shape, and that `allows` the two kinds of number.
pub(super) fn verify_cast(ir: &Ir, op: Op, allows: fn(Type, Type) -> bool) -> Result<(), String> {
    let (from, to) = (op.operand(ir, 0).ty(ir), op.result_type(ir, 0));
    let keeps_shape = match (from.shape(), to.shape()) {
        _ if from.scalar() != from => from.with_scalar(to.scalar()) == to,
        (Some(left), Some(right)) => {
            std::mem::discriminant(from.kind()) == std::mem::discriminant(to.kind())
                && shapes_agree(left, right)
        }
        (left, right) => left == right,
    };
    ensure!(keeps_shape, "requires the same shape for all operands and results");
    ensure!(
        allows(from.element().unwrap_or(from), to.element().unwrap_or(to)),
        "operand type '{from}' and result type '{to}' are cast incompatible"
    );
    Ok(())
}

pub(super) fn compare_widths(from: Type, to: Type) -> Ordering {
    from.bit_width().cmp(&to.bit_width())
}

//! Makes each access to a view an access to the memref under it.
//!
//! ```text
//! %v = memref.subview %m[%o] [4] [2]    ──▶    %j = affine.apply ()[s0, s1] -> (s0 + s1 * 2) [%o, %i]
//! %x = memref.load %v[%i]                      %x = memref.load %m[%j]
//! ```

use crate::{Pass, apply_patterns};
use oxide_dialects::affine::Composer;
use oxide_dialects::memref::{self, Slice};
use oxide_ir::{AffineExpr, AffineOp, Builder, Op, Values};

pub(crate) static PASS: Pass = Pass::function(
    "fold-memref-alias-ops",
    "Makes loads and stores go past subview, expand_shape and collapse_shape, and joins subviews.",
    &|ir, function, context| {
        apply_patterns(
            ir,
            function,
            context,
            &[
                (&memref::LOAD, |b, op| skip_view(b, op, 0).is_some()),
                (&memref::STORE, |b, op| skip_view(b, op, 1).is_some()),
                (&memref::SUBVIEW, |b, op| memref::join_subviews(b, op).is_some()),
            ],
        )
    },
);

/// `position` is that of the memref among the operands, which its indices follow.
fn skip_view(b: &mut Builder, access: Op, position: usize) -> Option<()> {
    let operands = access.operands(b.ir);
    let view = operands[position].op()?;
    let composer = &mut Composer::default();
    let indices: Vec<_> =
        operands[position + 1..].iter().map(|&it| composer.expr(b.ir, it)).collect();
    let indices = match view.def(b.ir) {
        def if def == &memref::SUBVIEW => in_subview(b, composer, view, &indices)?,
        def if def == &memref::EXPAND_SHAPE => linearized(b, composer, view, &indices),
        def if def == &memref::COLLAPSE_SHAPE => delinearized(b, composer, view, &indices)?,
        _ => return None,
    };
    let mut new = Values::from_slice(&operands[..position]);
    new.push(view.operand(b.ir, 0));
    new.extend(indices.into_iter().map(|index| composer.apply(b, index).to_value(b)));
    access.set_operands(b.ir, &new);
    if !view.is_used(b.ir) {
        view.erase(b.ir);
    }
    Some(())
}

fn in_subview(
    b: &Builder,
    composer: &mut Composer,
    view: Op,
    indices: &[AffineExpr],
) -> Option<Vec<AffineExpr>> {
    let slice = Slice::of(b.ir, view);
    let [source, result] =
        [view.operand(b.ir, 0), view.result(b.ir, 0)].map(|it| memref::type_of(b.ir, it));
    let mut whole: Vec<_> = slice.offsets.iter().map(|&it| composer.expr(b.ir, it)).collect();
    for (dim, &index) in slice.kept_dims(source, result)?.into_iter().zip(indices) {
        whole[dim] = multiply_add(index, composer.expr(b.ir, slice.strides[dim]), whole[dim]);
    }
    Some(whole)
}

fn linearized(
    b: &Builder,
    composer: &mut Composer,
    view: Op,
    indices: &[AffineExpr],
) -> Vec<AffineExpr> {
    let sizes = memref::mixed(b.ir, view, "output_shape", "static_output_shape");
    let mut step =
        |outer, dim: usize| multiply_add(outer, composer.expr(b.ir, sizes[dim]), indices[dim]);
    let groups = memref::groups(b.ir, view).into_iter();
    groups.map(|group| group.fold(AffineExpr::constant(0), &mut step)).collect()
}

fn delinearized(
    b: &mut Builder,
    composer: &mut Composer,
    view: Op,
    indices: &[AffineExpr],
) -> Option<Vec<AffineExpr>> {
    let source = view.operand(b.ir, 0);
    // No access to an empty memref runs, and a map must not divide by zero.
    let shape = Some(&memref::type_of(b.ir, source).shape).filter(|shape| !shape.contains(&0))?;
    let mut whole = vec![AffineExpr::constant(0); shape.len()];
    for (group, mut rest) in memref::groups(b.ir, view).into_iter().zip(indices.iter().copied()) {
        for dim in (group.start + 1..group.end).rev() {
            let size = memref::size(b, source, dim);
            let size = composer.expr(b.ir, size);
            [whole[dim], rest] =
                [AffineOp::Mod, AffineOp::FloorDiv].map(|by| AffineExpr::binary(by, rest, size));
        }
        whole[group.start] = rest;
    }
    Some(whole)
}

fn multiply_add(a: AffineExpr, b: AffineExpr, c: AffineExpr) -> AffineExpr {
    AffineExpr::binary(AffineOp::Add, AffineExpr::binary(AffineOp::Mul, a, b), c)
}

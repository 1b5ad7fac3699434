//! One view in place of a view of a view.

use super::{SUBVIEW, Slice, type_of};
use crate::affine::{Composer, Index};
use oxide_ir::{AffineExpr, AffineOp, Builder, Op};

/// Replaces a subview of a subview whose strides are all 1.
#[doc(hidden)]
pub fn join_subviews(b: &mut Builder, op: Op) -> Option<()> {
    let middle = op.operand(b.ir, 0);
    let first = middle.op().filter(|first| first.is(b.ir, &SUBVIEW))?;
    let (source, mut joined, second) =
        (first.operand(b.ir, 0), Slice::of(b.ir, first), Slice::of(b.ir, op));
    let (whole, result) = (type_of(b.ir, source), op.result(b.ir, 0));
    let dims = joined.kept_dims(whole, type_of(b.ir, middle))?;
    joined.strides.iter().all(|&stride| stride == Index::Static(1)).then_some(())?;
    let mut sums = Vec::new();
    for (inner, dim) in dims.into_iter().enumerate() {
        (joined.sizes[dim], joined.strides[dim]) = (second.sizes[inner], second.strides[inner]);
        joined.offsets[dim] = match [joined.offsets[dim], second.offsets[inner]] {
            [Index::Static(outer), Index::Static(own)] => Index::Static(outer.checked_add(own)?),
            terms => {
                // Nothing is built until the type is known to fit, so any value stands in.
                sums.push((dim, terms));
                Index::Dynamic(source)
            }
        };
    }
    joined.kept_dims(whole, type_of(b.ir, result))?;
    joined.check_bounds(&whole.shape).ok()?;
    for (dim, terms) in sums {
        let mut composer = Composer::default();
        let [outer, own] = terms.map(|term| composer.expr(b.ir, term));
        joined.offsets[dim] =
            composer.apply(b, AffineExpr::binary(AffineOp::Add, outer, own)).to_value(b).into();
    }
    let new = joined.op(&SUBVIEW, source, result.ty(b.ir)).value(b);
    op.replace(b.ir, &[new]);
    Some(())
}

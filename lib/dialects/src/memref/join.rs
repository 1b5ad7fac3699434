//! One view in place of a view of a view.

use super::fold::{sharper, source_of, with_constants};
use super::layout::product;
use super::patterns::replace_by_cast;
use super::reshape::{collapsed, expanded};
use super::slice::{dynamic, known};
use super::{
    COLLAPSE_SHAPE, EXPAND_SHAPE, Indices, SUBVIEW, Slice, can_cast, groups, mixed, type_of,
};
use crate::affine::{Composer, Index};
use oxide_ir::{AffineExpr, AffineOp, Attr, Builder, DYNAMIC, Ir, Op, Type, Value};
use std::ops::Range;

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

type Groups = Vec<Range<usize>>;

/// One reshape, or none, for two.
pub(super) fn join_reshapes(b: &mut Builder, op: Op) -> Option<()> {
    let (ir, middle) = (&*b.ir, op.operand(b.ir, 0));
    let (source, first) = (source_of(ir, middle, &[&COLLAPSE_SHAPE, &EXPAND_SHAPE])?, middle.op()?);
    let [from, to] = [source, op.result(ir, 0)].map(|it| &type_of(ir, it).shape[..]);
    let (earlier, later, grows) = (groups(ir, first), groups(ir, op), to.len() > from.len());
    let joined = match [first, op].map(|it| it.is(ir, &EXPAND_SHAPE)) {
        [false, false] => nest(&later, &earlier),
        [true, true] => nest(&earlier, &later),
        // Both group the dimensions of the middle, and one's groups must be runs of the other's.
        [true, false] if grows => runs(&earlier, &later)?,
        [true, false] => runs(&later, &earlier)?,
        [false, true] if grows => match_groups([(from, &earlier), (to, &later)])?,
        [false, true] => match_groups([(to, &later), (from, &earlier)])?,
    };
    if from.len() == to.len() {
        return replace_by_cast(b, op, source);
    }
    let sizes = match (grows, op.is(ir, &EXPAND_SHAPE)) {
        (false, _) => None,
        (true, true) => Some(output_shape(ir, op)),
        (true, false) => {
            let wide = output_shape(ir, first);
            Some(
                later
                    .iter()
                    .map(|group| only_factor(&wide[group.clone()]))
                    .collect::<Option<_>>()?,
            )
        }
    };
    replace_by_reshape(b, op, source, &joined, sizes)
}

/// Moves what a cast had forgotten of the source, and constant sizes, into a reshape's type.
pub(super) fn sharpen_reshape(b: &mut Builder, op: Op) -> Option<()> {
    let (ir, groups) = (&*b.ir, groups(b.ir, op));
    let source = sharper(ir, op.operand(ir, 0))?;
    let sizes = op.is(ir, &EXPAND_SHAPE).then(|| {
        let old = output_shape(ir, op);
        let mut sizes = with_constants(ir, &old, 0);
        for (group, &whole) in groups.iter().zip(&type_of(ir, source).shape) {
            // A dimension is dynamic if and only if its group is.
            if whole == DYNAMIC && !known(&sizes[group.clone()]).contains(&DYNAMIC) {
                sizes[group.clone()].copy_from_slice(&old[group.clone()]);
            }
        }
        sizes
    });
    replace_by_reshape(b, op, source, &groups, sizes)
}

fn output_shape(ir: &Ir, expand: Op) -> Indices {
    mixed(ir, expand, "output_shape", "static_output_shape")
}

/// Replaces `op` with an expansion of `source` to `sizes`, or without those a collapse, if the
/// types allow it.
fn replace_by_reshape(
    b: &mut Builder,
    op: Op,
    source: Value,
    groups: &Groups,
    sizes: Option<Indices>,
) -> Option<()> {
    let memref = type_of(b.ir, source);
    let totals = |wide: &[i64]| -> Vec<i64> {
        let total = |sizes: &[i64]| {
            if sizes.contains(&DYNAMIC) { DYNAMIC } else { sizes.iter().copied().fold(1, product) }
        };
        groups.iter().map(|group| total(&wide[group.clone()])).collect()
    };
    let (new, ty) = match sizes {
        None => (COLLAPSE_SHAPE.with([source]), collapsed(memref, &totals(&memref.shape), groups)?),
        Some(sizes) => {
            let shape = Some(known(&sizes)).filter(|shape| totals(shape) == memref.shape)?;
            let new = EXPAND_SHAPE.with(std::iter::once(source).chain(dynamic(&sizes)));
            let ty = expanded(memref, &shape, groups)?;
            (new.attr("static_output_shape", Attr::int_array(Type::i64(), shape)), ty)
        }
    };
    can_cast(ty, op.result_type(b.ir, 0)).then_some(())?;
    let written =
        groups.iter().map(|group| Attr::array(group.clone().map(|dim| Attr::i64(dim as i64))));
    let new = new.attr("reassociation", Attr::array(written)).result(ty).value(b);
    replace_by_cast(b, op, new)
}

/// Each of the `outer` groups of the `inner` ones, as one group.
fn nest(outer: &Groups, inner: &Groups) -> Groups {
    outer.iter().map(|group| inner[group.start].start..inner[group.end - 1].end).collect()
}

/// The run of `fine` groups that makes up each `coarse` one.
fn runs(coarse: &Groups, fine: &Groups) -> Option<Groups> {
    let run = |group: &Range<usize>| {
        let start = fine.iter().position(|it| it.start == group.start)?;
        Some(start..fine.iter().position(|it| it.end == group.end)? + 1)
    };
    coarse.iter().map(run).collect()
}

/// The product of `sizes`, if that needs no op.
fn only_factor(sizes: &[Index]) -> Option<Index> {
    sizes.iter().try_fold(Index::Static(1), |product, &size| match (product, size) {
        (Index::Static(lhs), Index::Static(rhs)) => lhs.checked_mul(rhs).map(Index::Static),
        (Index::Static(1), other) | (other, Index::Static(1)) => Some(other),
        _ => None,
    })
}

/// For a narrow and a wide shape whose groups have the same products: the wide dimensions that make
/// up each narrow one.
fn match_groups([(narrow, few), (wide, many)]: [(&[i64], &Groups); 2]) -> Option<Groups> {
    if few.is_empty() {
        // All the sizes are 1.
        return Some(
            (0..narrow.len())
                .map(|dim| dim..if dim + 1 == narrow.len() { wide.len() } else { dim + 1 })
                .collect(),
        );
    }
    let mut matched = Groups::new();
    for (few, many) in few.iter().zip(many) {
        let sizes = &narrow[few.clone()];
        // One size follows from the others, so it alone may be dynamic.
        let rest = sizes.iter().position(|&size| size == DYNAMIC).unwrap_or(sizes.len() - 1);
        let (mut left, mut tail) = (many.clone(), Groups::new());
        for &size in &sizes[..rest] {
            let end = left.start + factors(size, wide[left.clone()].iter())?;
            matched.push(std::mem::replace(&mut left.start, end)..end);
        }
        for &size in sizes[rest + 1..].iter().rev() {
            let start = left.end - factors(size, wide[left.clone()].iter().rev())?;
            tail.push(start..std::mem::replace(&mut left.end, start));
        }
        matched.push(Some(left).filter(|left| !left.is_empty())?);
        matched.extend(tail.into_iter().rev());
    }
    Some(matched)
}

/// How few of the first `sizes` multiply to `total`, which must be known and positive.
fn factors<'a>(total: i64, sizes: impl Iterator<Item = &'a i64>) -> Option<usize> {
    let mut products = sizes.scan(1, |so_far, &size| {
        *so_far = product(*so_far, size);
        Some(*so_far)
    });
    Some(products.position(|product| product == total && total > 0)? + 1)
}

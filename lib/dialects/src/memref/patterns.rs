//! Views of casts and of other views, which `canonicalize` tries after an op's own rewrite.

use super::fold::{given_sizes, sharper, source_of};
use super::join::{join_reshapes, sharpen_reshape};
use super::*;
use crate::declare::patterns;
use crate::interfaces::Rewrites;

pub(super) const PATTERNS: Rewrites = patterns! {
    join_reshapes => COLLAPSE_SHAPE, EXPAND_SHAPE;
    sharpen_reshape => COLLAPSE_SHAPE, EXPAND_SHAPE;
    join_transposes => TRANSPOSE;
    rebuild_source => REINTERPRET_CAST;
    take_whole => SUBVIEW;
    simplify_view => VIEW;
    join_space_casts => MEMORY_SPACE_CAST;
    repeat_promise => ASSUME_ALIGNMENT;
};

/// Replaces `op` with `value`, through a cast if their types differ.
pub(super) fn replace_by_cast(b: &mut Builder, op: Op, mut value: Value) -> Option<()> {
    let (from, to) = (value.ty(b.ir), op.result_type(b.ir, 0));
    if from != to {
        value = can_cast(from, to).then(|| CAST.with([value]).result(to).value(b))?;
    }
    op.replace(b.ir, &[value]);
    Some(())
}

fn join_transposes(b: &mut Builder, op: Op) -> Option<()> {
    let middle = op.operand(b.ir, 0);
    let (source, first) =
        (source_of(b.ir, middle, &[&TRANSPOSE])?, permutation(b.ir, middle.op()?));
    let dims: Vec<usize> = permutation(b.ir, op).into_iter().map(|dim| first[dim]).collect();
    let joined = if dims.is_sorted() { source } else { transpose(b, source, &dims) };
    replace_by_cast(b, op, joined)
}

/// A `reinterpret_cast` to the very offset, sizes and strides that a memref has is that memref.
fn rebuild_source(b: &mut Builder, op: Op) -> Option<()> {
    let (ir, operand) = (&*b.ir, op.operand(b.ir, 0));
    let metadata = operand.op().filter(|it| it.is(ir, &EXTRACT_STRIDED_METADATA));
    let source = metadata.map_or(operand, |it| it.operand(ir, 0));
    let memref = source.ty(ir).as_memref()?;
    let Layout { offset, strides } = Layout::of(memref)?;
    let stated = [&[offset][..], &memref.shape, &strides].concat();
    let Slice { offsets, sizes, strides } = Slice::of(ir, op);
    let given = [offsets, sizes, strides].concat();
    let is_same = |(at, &given): (usize, &Index)| match given {
        Index::Static(number) => number == stated[at],
        Index::Dynamic(value) => metadata.is_some_and(|it| it.result(ir, at + 1) == value),
    };
    (given.len() == stated.len() && given.iter().enumerate().all(is_same))
        .then(|| replace_by_cast(b, op, source))?
}

/// A subview from 0 of each whole dimension is its source.
fn take_whole(b: &mut Builder, op: Op) -> Option<()> {
    let (ir, source, slice) = (&*b.ir, op.operand(b.ir, 0), Slice::of(b.ir, op));
    let (shape, given) = (&type_of(ir, source).shape, given_sizes(ir, source));
    let is_whole = |(dim, &size): (usize, &Index)| match size {
        _ if given.as_ref().is_some_and(|given| given[dim] == size) => true,
        Index::Static(size) => size == shape[dim],
        Index::Dynamic(size) => {
            source_of(ir, size, &[&DIM]) == Some(source)
                && size
                    .op()
                    .is_some_and(|it| Index::of(ir, it.operand(ir, 1)).known() == dim as i64)
        }
    };
    let is_all = slice.offsets.iter().all(|&offset| offset == Index::Static(0))
        && slice.strides.iter().all(|&stride| stride == Index::Static(1))
        && slice.sizes.iter().enumerate().all(is_whole);
    is_all.then(|| replace_by_cast(b, op, source))?
}

/// A view takes its bytes as they were before a cast, and from 0 as the same type it is those bytes.
fn simplify_view(b: &mut Builder, op: Op) -> Option<()> {
    let source = op.operand(b.ir, 0);
    if let Some(first) = sharper(b.ir, source).filter(|&it| type_of(b.ir, it).layout.is_none()) {
        op.set_operand(b.ir, 0, first);
        return Some(());
    }
    let is_same = source.ty(b.ir) == op.result_type(b.ir, 0) && op.num_operands(b.ir) == 2;
    (is_same && Index::of(b.ir, op.operand(b.ir, 1)) == Index::Static(0))
        .then(|| replace_by_cast(b, op, source))?
}

fn join_space_casts(b: &mut Builder, op: Op) -> Option<()> {
    let source = source_of(b.ir, op.operand(b.ir, 0), &[&MEMORY_SPACE_CAST])?;
    let joined = MEMORY_SPACE_CAST.with([source]).result(op.result_type(b.ir, 0)).value(b);
    replace_by_cast(b, op, joined)
}

/// A promise of an alignment adds nothing to one of at least as much.
fn repeat_promise(b: &mut Builder, op: Op) -> Option<()> {
    let source = op.operand(b.ir, 0);
    let first = source.op().filter(|it| it.is(b.ir, &ASSUME_ALIGNMENT))?;
    let [old, new] = [first, op].map(|it| it.attr(b.ir, "alignment").and_then(Attr::as_i64));
    (old >= new).then(|| replace_by_cast(b, op, source))?
}

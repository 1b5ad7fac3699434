//! The types that `expand_shape`, `collapse_shape` and `transpose` give.

use super::layout::{Layout, contiguous, is_identity, product};
use super::slice::verify_list;
use super::type_of;
use oxide_ir::{AffineMap, Attr, Builder, DYNAMIC, Ir, MemRefType, Op, Type, Value, ensure};
use std::ops::Range;

type Verdict = Result<(), String>;

/// For each dimension of the side with fewer, the dimensions of the other side that it stands for.
pub fn groups(ir: &Ir, op: Op) -> Vec<Range<usize>> {
    let mut end = 0;
    let range = |group: &[Attr]| {
        end += group.len();
        end - group.len()..end
    };
    written_groups(ir, op).map(range).collect()
}

/// For each dimension of a verified `transpose`'s result, the source's dimension.
pub fn permutation(ir: &Ir, op: Op) -> Vec<usize> {
    op.attr(ir, "permutation").and_then(Attr::as_map).and_then(dims_of).unwrap_or_default()
}

/// Builds a `memref.transpose` of a strided memref, given the source's dimension for each new one.
pub fn transpose(builder: &mut Builder, source: Value, dims: &[usize]) -> Value {
    let map = AffineMap::projection(dims.len(), dims.iter().copied());
    let ty = transposed(type_of(builder.ir, source), dims);
    super::TRANSPOSE.with([source]).attr("permutation", map).result(ty).value(builder)
}

/// The type of a strided `source` expanded or collapsed to `shape`; `None` if its layout rules that out.
pub fn reshaped(source: &MemRefType, shape: &[i64], groups: &[Range<usize>]) -> Option<Type> {
    let reshape = if shape.len() > source.shape.len() { expanded } else { collapsed };
    reshape(source, shape, groups)
}

/// The dimension that each result of a map is, if each is one.
pub(crate) fn dims_of(map: &AffineMap) -> Option<Vec<usize>> {
    map.results.iter().map(|expr| expr.as_dim()).collect()
}

fn written_groups(ir: &Ir, op: Op) -> impl Iterator<Item = &'static [Attr]> + use<> {
    let groups = op.attr(ir, "reassociation").and_then(Attr::as_array).unwrap_or_default();
    groups.iter().filter_map(|group| group.as_array())
}

pub(super) fn verify_expand(ir: &Ir, op: Op) -> Verdict {
    let (source, result) = (type_of(ir, op.operand(ir, 0)), type_of(ir, op.result(ir, 0)));
    verify_groups(ir, op, &source.shape, &result.shape)?;
    expect_result(ir, op, expanded(source, &result.shape, &groups(ir, op)))?;
    verify_list(ir, op, "output_shape", "static_output_shape", result.shape.len())?;
    let written = op.attr(ir, "static_output_shape").and_then(Attr::as_ints).unwrap_or_default();
    for (dim, (&typed, &written)) in result.shape.iter().zip(written).enumerate() {
        ensure!(typed == DYNAMIC || typed == written, "invalid output shape provided at pos {dim}");
    }
    Ok(())
}

pub(super) fn verify_collapse(ir: &Ir, op: Op) -> Verdict {
    let (source, result) = (type_of(ir, op.operand(ir, 0)), type_of(ir, op.result(ir, 0)));
    verify_groups(ir, op, &result.shape, &source.shape)?;
    expect_result(ir, op, collapsed(source, &result.shape, &groups(ir, op)))
}

pub(super) fn verify_reshape(ir: &Ir, op: Op) -> Verdict {
    let [from, to] = [op.operand(ir, 0), op.result(ir, 0)].map(|it| type_of(ir, it));
    ensure!(
        is_identity(from) && is_identity(to),
        "needs the identity layout in its source and its result"
    );
    ensure!(from.space == to.space, "cannot change the memory space");
    crate::tensor::verify_reshape(ir, op)
}

pub(super) fn verify_transpose(ir: &Ir, op: Op) -> Verdict {
    let (source, result) = (type_of(ir, op.operand(ir, 0)), type_of(ir, op.result(ir, 0)));
    let map = op.attr(ir, "permutation").and_then(Attr::as_map).ok_or("needs a map")?;
    let mut sorted = dims_of(map).unwrap_or_default();
    sorted.sort_unstable();
    ensure!(sorted.into_iter().eq(0..map.dims as usize), "expected a permutation map");
    ensure!(
        map.dims as usize == source.shape.len() && map.results.len() == source.shape.len(),
        "expected a permutation map of same rank as the input"
    );
    let wanted = transposed(source, &permutation(ir, op));
    ensure!(
        Layout::of(result).map(|layout| layout.memref(&result.shape, result)) == Some(wanted),
        "result type '{}' is not equivalent to the canonical transposed input type '{wanted}'",
        op.result_type(ir, 0)
    );
    Ok(())
}

fn expect_result(ir: &Ir, op: Op, wanted: Option<Type>) -> Verdict {
    let wanted = wanted.ok_or("invalid source layout map or collapsing non-contiguous dims")?;
    let found = op.result_type(ir, 0);
    ensure!(found == wanted, "expected the result type to be '{wanted}' but found '{found}'");
    Ok(())
}

pub(crate) fn verify_groups(ir: &Ir, op: Op, narrow: &[i64], wide: &[i64]) -> Verdict {
    let groups = groups(ir, op);
    ensure!(
        groups.len() == narrow.len(),
        "invalid number of reassociation groups: found {}, expected {}",
        groups.len(),
        narrow.len()
    );
    if narrow.is_empty() {
        ensure!(
            wide.iter().all(|&size| size == 1),
            "rank 0 memrefs can only be extended/collapsed with/from ones"
        );
        return Ok(());
    }
    let written = written_groups(ir, op).flatten().map(|dim| dim.as_i64());
    ensure!(
        written.eq((0..wide.len() as i64).map(Some)) && !groups.iter().any(Range::is_empty),
        "reassociation indices must be contiguous, and cover all {} dimensions",
        wide.len()
    );
    for (dim, (group, &size)) in groups.into_iter().zip(narrow).enumerate() {
        ensure!(
            wide[group.clone()].contains(&DYNAMIC) == (size == DYNAMIC),
            "collapsed dim ({dim}) must be dynamic if and only if reassociation group is dynamic"
        );
        let total = wide[group].iter().copied().fold(1, product);
        ensure!(
            size == DYNAMIC || size == total,
            "collapsed dim size ({size}) must equal reassociation group size ({total})"
        );
    }
    Ok(())
}

fn transposed(source: &MemRefType, dims: &[usize]) -> Type {
    let Layout { offset, strides } = Layout::of(source).expect("the source is strided");
    let shape: Vec<i64> = dims.iter().map(|&dim| source.shape[dim]).collect();
    Layout { offset, strides: dims.iter().map(|&dim| strides[dim]).collect() }
        .memref(&shape, source)
}

pub(super) fn expanded(
    source: &MemRefType,
    shape: &[i64],
    groups: &[Range<usize>],
) -> Option<Type> {
    if is_identity(source) {
        return Some(contiguous(shape, source));
    }
    let old = Layout::of(source)?;
    let mut new = Layout { offset: old.offset, strides: smallvec::smallvec![1; shape.len()] };
    for (group, mut stride) in groups.iter().zip(old.strides) {
        for dim in group.clone().rev() {
            new.strides[dim] = stride;
            stride = product(stride, shape[dim]);
        }
    }
    Some(new.memref(shape, source))
}

/// `None` if a group is provably not contiguous.
pub(super) fn collapsed(
    source: &MemRefType,
    shape: &[i64],
    groups: &[Range<usize>],
) -> Option<Type> {
    if is_identity(source) {
        return Some(contiguous(shape, source));
    }
    let (old, sizes) = (Layout::of(source)?, &source.shape);
    let group_stride = |group: &Range<usize>| {
        // A dimension of size 1 may have any stride, and a dynamic one may turn out to be that.
        let inner = group.clone().rfind(|&dim| sizes[dim] != 1).unwrap_or(group.start);
        let is_known = sizes[inner] != DYNAMIC || inner == group.start;
        let stride = if is_known { old.strides[inner] } else { DYNAMIC };
        let mut step = stride;
        for dim in (group.start..group.end - 1).rev() {
            step = product(step, sizes[dim + 1]);
            if sizes[dim] != 1 && ![DYNAMIC, step].contains(&old.strides[dim]) && step != DYNAMIC {
                return None;
            }
        }
        Some(stride)
    };
    let strides = groups.iter().map(group_stride).collect::<Option<_>>()?;
    Some(Layout { offset: old.offset, strides }.memref(shape, source))
}

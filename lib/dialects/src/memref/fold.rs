//! Folds sizes and views that change nothing, and moves what constants and casts tell into types.

use super::slice::{dynamic, known};
use super::{
    ALLOC, ALLOCA, CAST, COLLAPSE_SHAPE, COPY, DEALLOC, DIM, EXPAND_SHAPE, Indices, Layout,
    REINTERPRET_CAST, STORE, SUBVIEW, Slice, TRANSPOSE, VIEW, can_cast, contiguous, groups, merge,
    mixed, permutation, type_of,
};
use crate::affine::Index;
use crate::arith::{self, shapes_agree};
use crate::interfaces::{Fold, Folded, Rewrite};
use oxide_ir::{Attr, Builder, DYNAMIC, Ir, NewOp, Op, OpDef, Type, Value};

/// An allocation with more users than this is not searched for a read, each time one of them goes.
const MAX_SEARCHED_USERS: usize = 64;

pub(super) const SIZE: Fold = Fold(|ir, op, constants| {
    let (source, dim) = (op.operand(ir, 0), usize::try_from(constants[1]?.as_i64()?).ok()?);
    let size = match *source.ty(ir).shape()?.get(dim)? {
        DYNAMIC => given_sizes(ir, source)?[dim],
        size => Index::Static(size),
    };
    Some(match size {
        Index::Static(size) => number(size),
        Index::Dynamic(size) => size.into(),
    })
});

pub(super) const RANK: Fold = Fold(|ir, op, _| {
    let source = op.operand(ir, 0);
    Some(number(sharper(ir, source).unwrap_or(source).ty(ir).shape()?.len() as i64))
});

/// For a view that may be its source, or may undo the view that its source is.
pub(super) const IDENTITY: Fold = Fold(|ir, op, _| {
    let (def, source, ty) = (op.def(ir), op.operand(ir, 0), op.result_type(ir, 0));
    let keeps_all = match def {
        _ if def == &SUBVIEW => {
            let Slice { offsets, sizes, strides } = Slice::of(ir, op);
            offsets.iter().all(|&offset| offset == Index::Static(0))
                && strides.iter().all(|&stride| stride == Index::Static(1))
                && dynamic(&sizes).is_empty()
        }
        _ if def == &TRANSPOSE => permutation(ir, op).is_sorted(),
        _ => true,
    };
    if source.ty(ir) == ty && keeps_all {
        return Some(source.into());
    }
    let inner = source.op()?;
    let is_regrouped = |by: &OpDef| inner.is(ir, by) && groups(ir, inner) == groups(ir, op);
    let undoes = match def {
        _ if def == &CAST => inner.is(ir, def),
        _ if def == &COLLAPSE_SHAPE => is_regrouped(&EXPAND_SHAPE),
        _ if def == &EXPAND_SHAPE => {
            is_regrouped(&COLLAPSE_SHAPE) && !ty.shape()?.contains(&DYNAMIC)
        }
        _ => false,
    };
    undoes.then(|| inner.operand(ir, 0)).filter(|first| first.ty(ir) == ty).map(Folded::Value)
});

pub(super) const JOIN_CASTS: Rewrite = Rewrite(|b, op| {
    let first = source_of(b.ir, op.operand(b.ir, 0), &[&CAST]);
    let first = first.filter(|first| can_cast(first.ty(b.ir), op.result_type(b.ir, 0)));
    first.inspect(|&first| op.set_operand(b.ir, 0, first)).is_some()
});

/// For an op whose results' types do not depend on its memrefs': it takes them as they were before
/// a cast that only forgot something.
pub(super) const SKIP_CASTS: Rewrite = Rewrite(|b, op| skip_casts(b.ir, op));

pub(super) const SIMPLIFY_COPY: Rewrite = Rewrite(|b, op| {
    let is_empty =
        op.operand_types(b.ir).iter().any(|ty| ty.shape().is_some_and(|s| s.contains(&0)));
    if is_empty || op.operand(b.ir, 0) == op.operand(b.ir, 1) {
        op.erase(b.ir);
        return true;
    }
    skip_casts(b.ir, op)
});

pub(super) const METADATA: Rewrite = Rewrite(|b, op| {
    let source = type_of(b.ir, op.operand(b.ir, 0));
    let Some(Layout { offset, strides }) = Layout::of(source) else { return false };
    let stated = [offset].into_iter().chain(source.shape.iter().copied()).chain(strides);
    let mut changed = false;
    for (&result, stated) in op.results(b.ir)[1..].iter().zip(stated) {
        if stated != DYNAMIC && result.is_used(b.ir) {
            let constant = arith::index(b, stated);
            result.replace_uses(b.ir, constant);
            changed = true;
        }
    }
    changed || skip_casts(b.ir, op)
});

/// For `alloc`, `alloca` and `view`: constant sizes go into the type, and a buffer that nothing
/// reads goes.
pub(super) const SIMPLIFY_BUFFER: Rewrite =
    Rewrite(|b, op| erase_unread(b.ir, op) || fix_sizes(b, op).is_some());

/// For `subview` and `reinterpret_cast`: constants and a sharper source go into the type.
pub(super) const SHARPEN_SLICE: Rewrite = Rewrite(|b, op| sharpen_slice(b, op).is_some());

fn number(value: i64) -> Folded {
    Attr::int(Type::index(), value).into()
}

/// The sizes that the op that made a memref was given.
pub(super) fn given_sizes(ir: &Ir, memref: Value) -> Option<Indices> {
    let (op, ty) = (memref.op()?, type_of(ir, memref));
    Some(match op.def(ir) {
        def if [&ALLOC, &ALLOCA, &VIEW].contains(&def) => merge(&ty.shape, op.slot(ir, "sizes")),
        def if def == &REINTERPRET_CAST => Slice::of(ir, op).sizes,
        def if def == &EXPAND_SHAPE => mixed(ir, op, "output_shape", "static_output_shape"),
        def if def == &SUBVIEW => {
            let slice = Slice::of(ir, op);
            let kept = slice.kept_dims(type_of(ir, op.operand(ir, 0)), ty)?;
            kept.into_iter().map(|dim| slice.sizes[dim]).collect()
        }
        _ => return None,
    })
}

/// The first operand of the op that made `value`, if that is one of `defs`.
pub(super) fn source_of(ir: &Ir, value: Value, defs: &[&OpDef]) -> Option<Value> {
    let op = value.op().filter(|op| defs.contains(&op.def(ir)))?;
    Some(op.operand(ir, 0)).filter(|&source| source != value)
}

/// The ranked memref that `value` is a cast of, if its type states all that `value`'s does.
pub(super) fn sharper(ir: &Ir, value: Value) -> Option<Value> {
    let source = source_of(ir, value, &[&CAST])?;
    let unknowns = |value: Value| -> Option<Vec<bool>> {
        let memref = value.ty(ir).as_memref()?;
        let numbers = Layout::of(memref)?.parts().chain(memref.shape.clone()).collect::<Vec<_>>();
        Some(numbers.into_iter().map(|number| number == DYNAMIC).collect())
    };
    let (before, after) = (unknowns(source)?, unknowns(value).unwrap_or_default());
    before.into_iter().zip(after).all(|(before, after)| before <= after).then_some(source)
}

fn skip_casts(ir: &mut Ir, op: Op) -> bool {
    // The value that a store writes keeps its type, even if it is a memref.
    let first = usize::from(op.def(ir).operands[0].name == "value");
    let operands = op.operands(ir);
    let found = operands.iter().enumerate().skip(first).find_map(|(index, &operand)| {
        let source = sharper(ir, operand)?;
        let shape = source.ty(ir).shape()?;
        let is_valid = match op.def(ir) {
            def if def == &DIM => !shape.is_empty(),
            def if def == &COPY => {
                operands[1 - index].ty(ir).shape().is_none_or(|other| shapes_agree(shape, other))
            }
            _ => true,
        };
        is_valid.then_some((index, source))
    });
    found.inspect(|&(index, source)| op.set_operand(ir, index, source)).is_some()
}

fn erase_unread(ir: &mut Ir, op: Op) -> bool {
    let buffer = op.result(ir, 0);
    if op.is(ir, &VIEW) || buffer.num_uses(ir) > MAX_SEARCHED_USERS {
        return false;
    }
    let mut users = buffer.users(ir);
    let only_writes =
        |user: &Op| user.is(ir, &DEALLOC) || (user.is(ir, &STORE) && user.operand(ir, 0) != buffer);
    let is_unread = users.iter().all(only_writes);
    if is_unread {
        users.push(op);
        users.into_iter().for_each(|op| op.erase(ir));
    }
    is_unread
}

fn fix_sizes(b: &mut Builder, op: Op) -> Option<()> {
    let result = op.result(b.ir, 0);
    let memref = Some(type_of(b.ir, result)).filter(|memref| memref.layout.is_none())?;
    let old = given_sizes(b.ir, result)?;
    let sizes = Some(with_constants(b.ir, &old, 0)).filter(|sizes| *sizes != old)?;
    let leading = if op.is(b.ir, &VIEW) { &op.operands(b.ir)[..2] } else { &[] };
    let new = op.def(b.ir).with(leading.iter().copied().chain(dynamic(&sizes)));
    let ty = contiguous(&known(&sizes), memref);
    replace_by_sharper(b, op, new.result(ty), ty)
}

fn sharpen_slice(b: &mut Builder, op: Op) -> Option<()> {
    let (ir, def) = (&*b.ir, op.def(b.ir));
    let (old, old_source) = (Slice::of(ir, op), op.operand(ir, 0));
    let new = Slice {
        offsets: with_constants(ir, &old.offsets, 0),
        sizes: with_constants(ir, &old.sizes, 0),
        strides: with_constants(ir, &old.strides, i64::MIN),
    };
    let source = match def == &SUBVIEW {
        true => sharper(ir, old_source),
        false => source_of(ir, old_source, &[&CAST, &SUBVIEW, &REINTERPRET_CAST]),
    };
    let source = source.or((new != old).then_some(old_source))?;
    let result = type_of(ir, op.result(ir, 0));
    let (shape, layout) = if def == &SUBVIEW {
        new.check_bounds(&type_of(ir, source).shape).ok()?;
        let kept = old.kept_dims(type_of(ir, old_source), result)?;
        let whole = new.layout_in(&Layout::of(type_of(ir, source))?);
        let strides = kept.iter().map(|&dim| whole.strides[dim]).collect();
        (kept.iter().map(|&dim| new.sizes[dim].known()).collect(), Layout { strides, ..whole })
    } else {
        let strides = known(&new.strides).into();
        (known(&new.sizes), Layout { offset: new.offsets[0].known(), strides })
    };
    let is_same = result.shape == shape && Layout::of(result).as_ref() == Some(&layout);
    let ty = if is_same { op.result_type(ir, 0) } else { layout.memref(&shape, result) };
    replace_by_sharper(b, op, new.op(def, source, ty), ty)
}

/// `list`, with the number of each constant that is no less than `least`.
pub(super) fn with_constants(ir: &Ir, list: &[Index], least: i64) -> Indices {
    let fold = |&index: &Index| match index {
        Index::Dynamic(value) if Index::of(ir, value).known() >= least => Index::of(ir, value),
        _ => index,
    };
    list.iter().map(fold).collect()
}

/// Replaces `op` by `new`, whose result is a `ty`, and a cast back to the old type.
fn replace_by_sharper(b: &mut Builder, op: Op, new: NewOp, ty: Type) -> Option<()> {
    let old = Some(op.result_type(b.ir, 0)).filter(|&old| can_cast(ty, old))?;
    let mut result = new.attrs(op.attrs(b.ir)).value(b);
    if ty != old {
        result = CAST.with([result]).result(old).value(b);
    }
    op.replace(b.ir, &[result]);
    Some(())
}

//! Finds sizes and elements without their tensors, and folds ops that change nothing.

use super::{
    CAST, COLLAPSE_SHAPE, DIM, EMPTY, EXPAND_SHAPE, EXTRACT_SLICE, FROM_ELEMENTS, GENERATE, INSERT,
    INSERT_SLICE, PAD, SPLAT, kept_dims, shape_of,
};
use crate::affine::{Composer, Index};
use crate::declare::numbers_of;
use crate::interfaces::{Fold, Folded};
use crate::memref::{self, Slice, groups, merge, mixed};
use crate::{arith, linalg};
use oxide_ir::{AffineExpr, AffineOp, Attr, Builder, DYNAMIC, Ir, Type, Value};

/// How many ops back a size is looked for.
const MAX_STEPS: usize = 16;

/// The size of one dimension of a tensor or a ranked memref. Where it can, it takes that from what
/// the tensor was made of, so that asking does not keep the tensor alive.
pub fn size(b: &mut Builder, value: Value, dim: usize) -> Index {
    if !value.ty(b.ir).is_tensor() {
        return memref::size(b, value, dim);
    }
    let source = match given_size(b.ir, value, dim) {
        Ok(size) => return size,
        Err(source) => source,
    };
    let Some(collapse) = source.op().filter(|op| op.is(b.ir, &COLLAPSE_SHAPE)) else {
        return DIM.with([source, arith::index(b, dim as i64)]).value(b).into();
    };
    let (wide, mut composer, mut product) =
        (collapse.operand(b.ir, 0), Composer::default(), AffineExpr::constant(1));
    for part in groups(b.ir, collapse).swap_remove(dim) {
        let factor = given_size(b.ir, wide, part).unwrap_or_else(|source| {
            DIM.with([source, arith::index(b, part as i64)]).value(b).into()
        });
        product = AffineExpr::binary(AffineOp::Mul, product, composer.expr(b.ir, factor));
    }
    composer.apply(b, product)
}

/// The size that a type or an op gives, or else the earliest tensor known to have that size there.
fn given_size(ir: &Ir, mut value: Value, dim: usize) -> Result<Index, Value> {
    for _ in 0..MAX_STEPS {
        let shape = shape_of(ir, value);
        if shape[dim] != DYNAMIC {
            return Ok(shape[dim].into());
        }
        let op = value.op().ok_or(value)?;
        value = match op.def(ir) {
            def if [&EMPTY, &SPLAT, &GENERATE].contains(&def) => {
                return Ok(merge(shape, op.slot(ir, "sizes"))[dim]);
            }
            def if def == &EXPAND_SHAPE => {
                return Ok(mixed(ir, op, "output_shape", "static_output_shape")[dim]);
            }
            def if def == &EXTRACT_SLICE => {
                let slice = Slice::of(ir, op);
                return Ok(slice.sizes[kept_dims(&slice, shape).ok_or(value)?[dim]]);
            }
            def if def == &CAST => op.operand(ir, 0),
            def if def == &INSERT || def == &INSERT_SLICE => op.operand(ir, 1),
            def if def.dialect() == linalg::DIALECT.name => op.slot(ir, "outputs")[value.index(ir)],
            _ => break,
        };
    }
    Err(value)
}

fn number(value: i64) -> Folded {
    Attr::int(Type::index(), value).into()
}

pub(super) const SIZE: Fold = Fold(|ir, op, constants| {
    let (source, dim) = (op.operand(ir, 0), usize::try_from(constants[1]?.as_i64()?).ok()?);
    shape_of(ir, source).get(dim)?;
    Some(match given_size(ir, source, dim).ok()? {
        Index::Static(size) => number(size),
        Index::Dynamic(size) => size.into(),
    })
});

pub(super) const RANK: Fold =
    Fold(|ir, op, _| Some(number(shape_of(ir, op.operand(ir, 0)).len() as i64)));

pub(super) const ELEMENT: Fold = Fold(|ir, op, constants| {
    let tensor = op.operand(ir, 0);
    let position = || {
        let mut indices = constants[1..].iter().zip(shape_of(ir, tensor));
        indices.try_fold(0usize, |at, (index, &size)| {
            let index = (*index)?.as_i64().filter(|index| (0..size).contains(index))?;
            at.checked_mul(size as usize)?.checked_add(index as usize)
        })
    };
    if let Some(dense) = constants[0].and_then(Attr::as_dense) {
        let element = dense.stored().nth(if dense.is_splat() { 0 } else { position()? })?;
        return (element.ty() == Some(op.result_type(ir, 0))).then(|| element.into());
    }
    let maker = tensor.op()?;
    match maker.def(ir) {
        def if def == &SPLAT => Some(maker.operand(ir, 0).into()),
        def if def == &FROM_ELEMENTS => Some(maker.operand(ir, position()?).into()),
        def if def == &INSERT && maker.operands(ir)[2..] == op.operands(ir)[1..] => {
            Some(maker.operand(ir, 0).into())
        }
        _ => linalg::fill_value(ir, maker).map(Folded::Value),
    }
});

/// For an op that may give its source, or may undo the op that gave that.
pub(super) const IDENTITY: Fold = Fold(|ir, op, _| {
    let (def, source, ty) = (op.def(ir), op.operand(ir, 0), op.result_type(ir, 0));
    let is_static = !ty.shape()?.contains(&DYNAMIC);
    let keeps_all = match def {
        _ if def == &EXTRACT_SLICE => is_static && is_dense(&Slice::of(ir, op)),
        _ if def == &PAD => {
            let mut amounts =
                ["static_low", "static_high"].into_iter().flat_map(|prop| numbers_of(ir, op, prop));
            amounts.all(|&amount| amount == 0) && op.attr(ir, "nofold").is_none()
        }
        _ => true,
    };
    if keeps_all && source.ty(ir) == ty {
        return Some(source.into());
    }
    let inner = source.op()?;
    let is_regrouped = |by| inner.is(ir, by) && groups(ir, inner) == groups(ir, op);
    let undoes = match def {
        _ if def == &CAST => inner.is(ir, def),
        _ if def == &EXTRACT_SLICE => {
            inner.is(ir, &INSERT_SLICE) && Slice::of(ir, inner) == Slice::of(ir, op)
        }
        _ if def == &COLLAPSE_SHAPE => is_regrouped(&EXPAND_SHAPE),
        _ => def == &EXPAND_SHAPE && is_static && is_regrouped(&COLLAPSE_SHAPE),
    };
    undoes.then(|| inner.operand(ir, 0)).filter(|first| first.ty(ir) == ty).map(Folded::Value)
});

/// For an `insert_slice` that replaces everything, or puts back what was there.
pub(super) const INSERTION: Fold = Fold(|ir, op, _| {
    let (source, dest, slice) = (op.operand(ir, 0), op.operand(ir, 1), Slice::of(ir, op));
    if source.ty(ir) == dest.ty(ir) && !shape_of(ir, dest).contains(&DYNAMIC) && is_dense(&slice) {
        return Some(source.into());
    }
    let extract = source.op().filter(|inner| inner.is(ir, &EXTRACT_SLICE))?;
    (extract.operand(ir, 0) == dest && Slice::of(ir, extract) == slice).then_some(dest.into())
});

fn is_dense(slice: &Slice) -> bool {
    slice.offsets.iter().all(|&offset| offset == Index::Static(0))
        && slice.strides.iter().all(|&stride| stride == Index::Static(1))
}

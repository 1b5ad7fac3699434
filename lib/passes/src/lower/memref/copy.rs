//! Lowers `memref.copy` with no runtime library. The sweep makes a contiguous one into `memmove`.

use super::{Outcome, unranked};
use crate::lower::Lowerer;
use crate::lower::linalg::enter_loops;
use oxide_dialects::llvm::{self, Index, build};
use oxide_dialects::memref::{self, Indices, Layout};
use oxide_dialects::{arith, scf};
use oxide_ir::{Builder, DYNAMIC, MemRefType, Op, OpDef, Value};
use std::iter::once;

/// Makes a copy into loops, unless both sides are contiguous.
pub(super) fn lower(lower: &mut Lowerer, op: Op) -> Outcome {
    let rank = op.operand_types(lower.ir).iter().find_map(|ty| ty.shape().map(<[i64]>::len));
    let Some(rank) = rank else { return without_ranks(lower, op) };
    (0..2).try_for_each(|operand| unranked::give_rank(lower, op, operand, rank))?;
    let [source, target] = [0, 1].map(|index| op.operand(lower.ir, index));
    if [source, target].iter().all(|&side| is_contiguous(memref::type_of(lower.ir, side))) {
        return Ok(());
    }
    let sizes: Indices = (0..rank).map(|dim| memref::size(lower, source, dim)).collect();
    let indices = enter_loops(lower, sizes.into_iter());
    let element = memref::LOAD.with(once(source).chain(indices.clone())).value(lower);
    memref::STORE.with([element, target].into_iter().chain(indices)).build(lower);
    lower.replace(op, &[])
}

pub(super) fn is_contiguous(memref: &MemRefType) -> bool {
    let Some(layout) = memref.layout.and(Layout::of(memref)) else {
        return memref.layout.is_none();
    };
    let wanted = Layout::row_major(&memref.shape).strides;
    (0..wanted.len()).all(|dim| {
        memref.shape[dim] == 1 || (wanted[dim] != DYNAMIC && layout.strides[dim] == wanted[dim])
    })
}

/// One loop counts the elements, in row-major order.
fn without_ranks(lower: &mut Lowerer, op: Op) -> Outcome {
    let [source, target] = [0, 1].map(|index| op.operand(lower.ir, index));
    let ty = source.ty(lower.ir);
    let element = lower.ty(ty.element().unwrap_or(ty))?;
    let sides = [unranked::Fields::read(lower, source)?, unranked::Fields::read(lower, target)?];
    let [zero, one] = [0, 1].map(|number| lower.i64(number));
    let dims = [zero, sides[0].rank, one];
    let count = scf::fold_loop(lower, dims, one, |b, dim, count| {
        let size = sides[0].size(b, dim);
        arith::MULI.with([count, size]).value(b)
    });
    scf::for_loop(lower, [zero, count, one], |b, number| {
        let [from, to] = sides.each_ref().map(|side| {
            let place = place_of(b, side, dims, [number, count]);
            build::gep(b, side.aligned, element, &[Index::Value(place)], llvm::INBOUNDS)
        });
        let value = build::load(element, from, 0).value(b);
        build::store(value, to, 0).build(b);
    });
    lower.replace(op, &[])
}

/// How many elements past the aligned pointer lies the element with this number, of `count`.
fn place_of(
    b: &mut Builder,
    side: &unranked::Fields,
    dims: [Value; 3],
    [number, count]: [Value; 2],
) -> Value {
    let apply = |b: &mut Builder, def: &'static OpDef, pair: [Value; 2]| def.with(pair).value(b);
    scf::fold_loop(b, dims, side.offset, |b, dim, place| {
        // What one step along this dimension adds to the number.
        let outer = [dims[0], apply(b, &arith::ADDI, [dim, dims[2]]), dims[2]];
        let step = scf::fold_loop(b, outer, count, |b, dim, step| {
            let size = side.size(b, dim);
            apply(b, &arith::DIVUI, [step, size])
        });
        let (size, stride) = (side.size(b, dim), side.stride(b, dim));
        let steps = apply(b, &arith::DIVUI, [number, step]);
        let index = apply(b, &arith::REMUI, [steps, size]);
        let skipped = apply(b, &arith::MULI, [index, stride]);
        apply(b, &arith::ADDI, [place, skipped])
    })
}

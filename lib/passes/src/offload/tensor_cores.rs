//! The inner part of a [product](super::matmul) of `f16` factors, on `mma.sync.m16n8k16`.
//!
//! Four warps each take a quarter of a 64x64 tile. Sums are kept as `f32`, and are not rounded after each term.
//! In the instruction's fragments, lane `4g + t` has rows `g` and `g + 8`, and the `t`-th pair of each 8 along the other dimension.

use super::launch::{WARP, divide, scaled, shared_type};
use super::matmul::Tiling;
use oxide_dialects::llvm::{self, build};
use oxide_dialects::{arith, memref, nvvm};
use oxide_ir::{Attr, Builder, Ir, Type, Value, Values};

const TILE: i64 = 64;
const SLAB: i64 = 32;

/// The factors as `f16`, if they are that or are widened from it to `f32`.
pub(super) fn factors(ir: &Ir, factors: [Value; 2]) -> Option<[Value; 2]> {
    let narrow = |factor: Value| {
        let widened =
            factor.op().filter(|op| op.is(ir, &arith::EXTF) && factor.ty(ir) == Type::f32());
        Some(widened.map_or(factor, |op| op.operand(ir, 0))).filter(|it| it.ty(ir) == Type::f16())
    };
    Some([narrow(factors[0])?, narrow(factors[1])?])
}

pub(super) fn build(b: &mut Builder, tiling: &Tiling, factors: [Value; 2]) {
    let (pair, element) = (Type::vector([2], Type::f16()), tiling.element(b.ir));
    // The padding puts the lanes of a fragment in different banks.
    let shared = [shared_type(&[TILE, SLAB / 2 + 4], pair); 2];
    tiling.launch(b, [TILE, TILE, SLAB], 4 * WARP, &shared, |b, tile| {
        let [warp, lane] = divide(b, tile.thread.index, WARP);
        let ([g, t], corner) =
            (divide(b, lane, 4), divide(b, warp, 2).map(|half| scaled(b, half, TILE / 2, 0)));
        let [rows, columns] = corner.map(|start| {
            [0, 8, 16, 24].map(|offset| {
                let first = scaled(b, start, 1, offset);
                scaled(b, first, 1, g)
            })
        });
        // Four for each instruction, and those in row-major order.
        let mut cells = Vec::new();
        for (down, across) in (0..2).flat_map(|down| (0..4).map(move |across| (down, across))) {
            for at in 0..4 {
                let offset = scaled(b, t, 2, 8 * across + at as i64 % 2);
                cells.push([rows[2 * down + at / 2], scaled(b, offset, 1, corner[1])]);
            }
        }
        let convert = |b: &mut Builder, def: &'static oxide_ir::OpDef, value, ty| {
            if element == Type::f32() { value } else { def.with([value]).result(ty).value(b) }
        };
        let first = cells.iter().map(|&cell| {
            let value = tile.first_value(b, cell);
            convert(b, &arith::EXTF, value, Type::f32())
        });
        let first: Values = first.collect();
        let fill = |b: &mut Builder, side: usize, start: Value| {
            tile.fill_slab(b, side, factors[side], start, 2, |b, [along, k], values| {
                let empty = llvm::POISON.with([]).result(pair).value(b);
                let both = values.iter().zip(0..).fold(empty, |vector, (&value, at)| {
                    llvm::INSERTELEMENT
                        .with([vector, value, arith::constant(b, Attr::i32(at))])
                        .value(b)
                });
                memref::STORE.with([both, tile.thread.shared[side], along, k]).build(b);
            });
        };
        let sums = tile.along_k(b, &first, fill, |b, sums| {
            let mut sums = Values::from_slice(sums);
            for step in 0..SLAB / 16 {
                let halves = [0, 4].map(|half| scaled(b, t, 1, 8 * step + half));
                let [left, right] = [(0, rows), (1, columns)].map(|(side, places)| {
                    places.map(|at| {
                        halves
                            .map(|k| memref::LOAD.with([tile.thread.shared[side], at, k]).value(b))
                    })
                });
                for (at, four) in sums.chunks_mut(4).enumerate() {
                    let (upper, lower) = (left[at / 4 * 2], left[at / 4 * 2 + 1]);
                    let new = nvvm::mma_sync(
                        b.ir,
                        &[upper[0], lower[0], upper[1], lower[1]],
                        &right[at % 4],
                        four,
                    )
                    .value(b);
                    four.iter_mut()
                        .zip(0..)
                        .for_each(|(sum, field)| *sum = build::extract(b, new, &[field]));
                }
            }
            sums
        });
        for (cell, sum) in cells.into_iter().zip(sums) {
            let sum = convert(b, &arith::TRUNCF, sum, element);
            tile.finish(b, cell, sum);
        }
    });
}

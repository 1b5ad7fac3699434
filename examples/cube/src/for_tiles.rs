//! The loop over a matrix's tiles, which `cube.for_tiles` stands for.

use crate::cube::{self, SIDE};
use oxide_opt::dialects::{arith, memref, scf};
use oxide_opt::ir::{Attr, Builder, Op, Value};
use oxide_opt::passes::lower::Lowerer;

/// Builds one `scf.for` over the tiles. `body` gets each one's first row and column.
pub fn build(b: &mut Builder, sizes: [Value; 2], body: impl FnOnce(&mut Builder, [Value; 2])) {
    let [zero, one, side] = [0, 1, SIDE].map(|number| arith::index(b, number));
    let [down, across] = sizes.map(|size| arith::CEILDIVUI.with([size, side]).value(b));
    let tiles = arith::MULI.with([down, across]).value(b);
    let over_tiles = scf::for_loop(b, [zero, tiles, one], |b, tile| {
        let corner = [&arith::DIVUI, &arith::REMUI].map(|divide| {
            let place = divide.with([tile, across]).value(b);
            arith::MULI.with([place, side]).value(b)
        });
        body(b, corner);
    });
    over_tiles.set_attr(b.ir, cube::OVER_TILES, Attr::unit());
}

/// Moves the region of a `cube.for_tiles` into that loop.
pub fn lower(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let matrix = op.operand(lower.ir, 0);
    let sizes = [0, 1].map(|dim| memref::size(lower, matrix, dim).to_value(lower));
    build(lower, sizes, |b, [row, column]| {
        op.slot(b.ir, "row")[0].replace_uses(b.ir, row);
        op.slot(b.ir, "column")[0].replace_uses(b.ir, column);
        if let Some((_end, body)) = op.children(b.ir).split_last() {
            body.iter().for_each(|&inner| b.insert(inner));
        }
    });
    lower.replace(op, &[])
}

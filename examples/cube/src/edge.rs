//! Reading and writing one element of a matrix that may be smaller than a tile.

use oxide_opt::dialects::{arith, memref, scf};
use oxide_opt::ir::{Builder, Value};

/// The element in this row and column, or `padding` if the matrix has none there.
pub fn read(b: &mut Builder, matrix: Value, [row, column]: [Value; 2], padding: Value) -> Value {
    let is_inside = holds(b, matrix, [row, column]);
    scf::value_if(b, is_inside, padding, |b| memref::LOAD.with([matrix, row, column]).value(b))
}

/// Writes the element in this row and column, if the matrix has one there.
pub fn write(b: &mut Builder, matrix: Value, [row, column]: [Value; 2], element: Value) {
    let is_inside = holds(b, matrix, [row, column]);
    scf::if_then(b, is_inside, |b| {
        memref::STORE.with([element, matrix, row, column]).build(b);
    });
}

fn holds(b: &mut Builder, matrix: Value, place: [Value; 2]) -> Value {
    let is_within = [0, 1].map(|dim| {
        let size = memref::size(b, matrix, dim).to_value(b);
        arith::compare(b, "ult", place[dim], size)
    });
    arith::ANDI.with(is_within).value(b)
}

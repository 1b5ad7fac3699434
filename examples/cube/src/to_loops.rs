//! `cube-to-loops`: the unit in plain loops, for any target.
//!
//! A tile becomes a vector of its 256 elements, so it stays a value. Each op works on a copy in a
//! stack buffer, where loops can index it.

use crate::cube::{self, SIDE, Tile, tile};
use crate::{edge, for_tiles};
use oxide_opt::dialects::{arith, linalg, memref, scf};
use oxide_opt::ir::{Attr, Builder, MemRefType, Op, Type, Value};
use oxide_opt::passes::Pass;
use oxide_opt::passes::lower::{Lowerer, Lowering};

pub static PASS: Pass = Pass::module(
    "cube-to-loops",
    "Rewrites cube ops as loops, for any target.",
    &|ir, module, context| LOWERING.run_alone(ir, module, context),
);

pub static LOWERING: Lowering = Lowering::new(&[
    (&cube::LOAD, load),
    (&cube::STORE, store),
    (&cube::MATMUL, matmul),
    (&cube::FOR_TILES, for_tiles::lower),
])
.types(|_, ty| Ok(Tile::of(ty).map_or(ty, |tile| vector_of(tile.element))));

fn load(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let [matrix, padding] = [0, 1].map(|at| op.operand(lower.ir, at));
    let ty = op.result_type(lower.ir, 0);
    let buffer = Buffer::new(lower, ty);
    for_each_place(lower, |b, [row, column]| {
        let element = edge::read(b, matrix, [row, column], padding);
        memref::STORE.with([element, buffer.elements, row, column]).build(b);
    });
    let result = buffer.to_tile(lower, ty);
    lower.replace(op, &[result])
}

fn store(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let [tile, matrix] = [0, 1].map(|at| op.operand(lower.ir, at));
    let buffer = Buffer::holding(lower, tile);
    for_each_place(lower, |b, place| {
        let element = buffer.get(b, place);
        edge::write(b, matrix, place, element);
    });
    lower.replace(op, &[])
}

fn matmul(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let operands = op.operands(lower.ir);
    let [lhs, rhs, acc] = [0, 1, 2].map(|at| Buffer::holding(lower, operands[at]));
    for_each_place(lower, |b, [row, column]| {
        let (side, first) = (along_side(b), acc.get(b, [row, column]));
        let sum = scf::fold_loop(b, side, first, |b, k, sum| {
            let terms = [lhs.get(b, [row, k]), rhs.get(b, [k, column]), sum];
            linalg::multiply_add(b, terms, false).expect("the unit takes these types")
        });
        memref::STORE.with([sum, acc.elements, row, column]).build(b);
    });
    let ty = op.result_type(lower.ir, 0);
    let result = acc.to_tile(lower, ty);
    lower.replace(op, &[result])
}

/// Two views of one piece of the stack.
struct Buffer {
    /// A memref of one vector.
    whole: Value,
    /// A 16x16 memref.
    elements: Value,
}

impl Buffer {
    fn new(lower: &mut Lowerer, tile_type: Type) -> Self {
        let element = tile(tile_type).element;
        let size = SIDE * SIDE * i64::from(element.bit_width().unwrap_or_default() / 8);
        let memref = |shape: &[i64], element| {
            Type::from(MemRefType { shape: shape.into(), element, layout: None, space: None })
        };
        lower.at_entry(|b| {
            let bytes = memref::ALLOCA.with([]).attr("alignment", Attr::i64(size));
            let (bytes, start) =
                (bytes.result(memref(&[size], Type::i8())).value(b), arith::index(b, 0));
            let [whole, elements] = [memref(&[], vector_of(element)), memref(&[SIDE; 2], element)]
                .map(|ty| memref::VIEW.with([bytes, start]).result(ty).value(b));
            Self { whole, elements }
        })
    }

    fn holding(lower: &mut Lowerer, tile: Value) -> Self {
        let ty = tile.ty(lower.ir);
        let buffer = Self::new(lower, ty);
        memref::STORE.with([tile, buffer.whole]).build(lower);
        buffer
    }

    fn to_tile(&self, b: &mut Builder, ty: Type) -> Value {
        memref::LOAD.with([self.whole]).result(ty).value(b)
    }

    fn get(&self, b: &mut Builder, [row, column]: [Value; 2]) -> Value {
        memref::LOAD.with([self.elements, row, column]).value(b)
    }
}

fn vector_of(element: Type) -> Type {
    Type::vector([SIDE * SIDE], element)
}

fn along_side(b: &mut Builder) -> [Value; 3] {
    [0, SIDE, 1].map(|number| arith::index(b, number))
}

fn for_each_place(b: &mut Builder, body: impl FnOnce(&mut Builder, [Value; 2])) {
    let side = along_side(b);
    scf::for_loop(b, side, |b, row| {
        scf::for_loop(b, side, |b, column| body(b, [row, column]));
    });
}

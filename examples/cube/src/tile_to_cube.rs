//! `tile-to-cube`: cuts a `linalg.matmul` into tiles.
//!
//! One loop visits the tiles of the output, and one inside it sums along the inner dimension. A tile
//! at an edge is a smaller subview, which `cube.load` pads. A `linalg.fill` of the output just before
//! becomes each sum's first value, so that every tile is written once, by whoever computes it.

use crate::cube::{self, SIDE, Tile};
use crate::for_tiles;
use oxide_opt::dialects::affine::Index;
use oxide_opt::dialects::{arith, linalg, memref, scf};
use oxide_opt::ir::{Attr, Builder, Effects, Ir, Op, Value};
use oxide_opt::passes::Pass;
use oxide_opt::passes::lower::{Lowerer, Lowering};

pub static PASS: Pass = Pass::function(
    "tile-to-cube",
    "Rewrites linalg.matmul as loops over subviews and cube.matmul.",
    &|ir, function, context| LOWERING.run_alone(ir, function, context),
);

static LOWERING: Lowering = Lowering::new(&[(&linalg::MATMUL, tile_matmul)]);

fn tile_matmul(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let Some([a, b, c]) = matrices(lower, op) else { return Ok(()) };
    let filling = take_fill(lower.ir, op);
    let [rows, columns, depth] =
        [(c, 0), (c, 1), (a, 1)].map(|(of, dim)| memref::size(lower, of, dim).to_value(lower));
    let [zero, side] = [0, SIDE].map(|number| lower.index(number));

    for_tiles::build(lower, [rows, columns], |builder, [row, column]| {
        let (i, j) =
            (Span::new(builder, row, rows, side), Span::new(builder, column, columns, side));
        let output = part(builder, c, [i, j]);
        let first = match filling {
            None => load(builder, output, "acc"),
            Some(value) => {
                let nothing = part(builder, c, [Span { start: zero, len: zero }; 2]);
                load_padded(builder, nothing, value, "acc")
            }
        };
        let sum = scf::fold_loop(builder, [zero, depth, side], first, |builder, start, sum| {
            let k = Span::new(builder, start, depth, side);
            let [lhs, rhs] = [part(builder, a, [i, k]), part(builder, b, [k, j])];
            let [lhs, rhs] = [load(builder, lhs, "lhs"), load(builder, rhs, "rhs")];
            cube::MATMUL.with([lhs, rhs, sum]).value(builder)
        });
        cube::STORE.with([sum, output]).build(builder);
    });
    lower.replace(op, &[])
}

/// The operands as an MxK, a KxN and an MxN matrix, if the unit can take them.
fn matrices(builder: &mut Builder, op: Op) -> Option<[Value; 3]> {
    const PLAIN: [[usize; 2]; 3] = [[0, 2], [2, 1], [0, 1]];
    let (types, indexing) = (op.operand_types(builder.ir), linalg::indexing(builder.ir, op));
    let is_matrix = |at: usize| {
        let [outer, inner] = PLAIN[at];
        (memref::STRIDED.accepts)(types[at])
            && (indexing[at] == [outer, inner] || indexing[at] == [inner, outer])
    };
    let fits = linalg::is_signed_matmul(builder.ir, op)
        && (0..3).all(is_matrix)
        && types[0].element() == types[1].element()
        && cube::takes(types[0].element()?, types[2].element()?);
    fits.then(|| {
        [0, 1, 2].map(|at| match op.operand(builder.ir, at) {
            matrix if indexing[at] == PLAIN[at] => matrix,
            matrix => memref::transpose(builder, matrix, &[1, 0]),
        })
    })
}

/// Erases a fill of the output that nothing else sees before the matmul, and gives its value.
fn take_fill(ir: &mut Ir, matmul: Op) -> Option<Value> {
    let mut earlier = std::iter::successors(matmul.previous(ir), |op| op.previous(ir));
    let fill =
        earlier.find(|op| !op.effects(ir).is_removable() || op.effects(ir).has(Effects::READ))?;
    let value = linalg::fill_value(ir, fill)?;
    let [a, b, c] = [0, 1, 2].map(|at| matmul.operand(ir, at));
    (fill.operand(ir, 1) == c && ![a, b].contains(&c)).then(|| {
        fill.erase(ir);
        value
    })
}

/// The rows or the columns of one tile.
#[derive(Clone, Copy)]
struct Span {
    start: Value,
    len: Value,
}

impl Span {
    fn new(builder: &mut Builder, start: Value, end: Value, side: Value) -> Self {
        let left = arith::SUBI.with([end, start]).value(builder);
        Self { start, len: arith::MINSI.with([left, side]).value(builder) }
    }
}

fn part(builder: &mut Builder, matrix: Value, spans: [Span; 2]) -> Value {
    let slice = memref::Slice {
        offsets: spans.iter().map(|span| span.start.into()).collect(),
        sizes: spans.iter().map(|span| span.len.into()).collect(),
        strides: spans.iter().map(|_| Index::Static(1)).collect(),
    };
    slice.subview(builder, matrix)
}

/// The padding multiplies to -0.0, which alone leaves every float sum as it is.
fn load(builder: &mut Builder, matrix: Value, role: &str) -> Value {
    let element = memref::type_of(builder.ir, matrix).element;
    let zero = match element.is_float() {
        true => Attr::float(element, if role == "lhs" { -0.0 } else { 0.0 }),
        false => Attr::int(element, 0),
    };
    let padding = arith::constant(builder, zero);
    load_padded(builder, matrix, padding, role)
}

fn load_padded(builder: &mut Builder, matrix: Value, padding: Value, role: &str) -> Value {
    let tile = Tile::ty(padding.ty(builder.ir), role);
    cube::LOAD.with([matrix, padding]).result(tile).value(builder)
}

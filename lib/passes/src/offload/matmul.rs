//! A kernel for any reduction of the form `sum += a * b`, where some rows pick only `a` and others only `b`.
//!
//! Those are the M and the N of a matrix product, and the other loops together are its K. So a convolution is one
//! too. A block computes a tile of the output. It goes along K a slab at a time, through shared memory, and each
//! thread keeps its part of the tile in registers. Whatever was fused into a factor is computed as its slab is filled.
//! Each sum takes its terms in the loops' order.

use super::launch::{BLOCK, Thread, divide, guarded, launch, scaled, shared_type, split, within};
use super::rows::volume;
use super::stage::Stage;
use super::tensor_cores;
use crate::linalg::tile::uses_loop;
use crate::linalg::{counted_loop, trip};
use crate::loops::build::{all, compute, product};
use crate::loops::{statements, values_used};
use oxide_dialects::affine::Index;
use oxide_dialects::linalg::Structured;
use oxide_dialects::{arith, gpu, memref, scf};
use oxide_ir::{AffineOp, Attr, Builder, Ir, Op, Type, Value, Values};
use rustc_hash::FxHashMap;

/// A block is a square of threads with this side.
const SIDE: i64 = 16;
/// From this many outputs on, tiles of 128x128 still give a large GPU enough blocks.
const LARGE: i64 = 1 << 21;

pub(super) struct Product {
    factors: [Value; 2],
    /// The multiplication and the addition.
    ops: [Op; 2],
    /// The dimensions of the rows that make up M, N and the batch.
    sides: [Vec<usize>; 3],
}

impl Product {
    pub(super) fn of(ir: &Ir, stage: &Stage) -> Option<Self> {
        let (main, op) = (&stage.main, &stage.main.op);
        let [result] = op.yielded(ir)[..] else { return None };
        let (add, old) =
            (result.op().filter(|_| stage.reduces())?, op.body.argument(ir, op.num_inputs));
        let term = add
            .operands(ir)
            .into_iter()
            .find(|&term| term != old)
            .filter(|_| old.users(ir) == [add])?;
        let multiply = term.op().filter(|it| it.block(ir) == Some(op.body))?;
        let defs = [multiply, add].map(|it| it.def(ir));
        let is_number = old.ty(ir).bit_width().is_some_and(|width| (8..=64).contains(&width));
        if !is_number
            || op.num_loops() > 64
            || ![[&arith::MULF, &arith::ADDF], [&arith::MULI, &arith::ADDI]].contains(&defs)
        {
            return None;
        }
        let (loops, mut factors) = (loops_used(ir, op), [0, 1].map(|at| multiply.operand(ir, at)));
        let uses = |factor: Value, row: usize| {
            loops.get(&factor).is_some_and(|set| set >> main.rows[row] & 1 == 1)
        };
        let rows_of = |wanted: &dyn Fn([bool; 2]) -> bool| {
            Vec::from_iter(
                (0..main.rows.len()).filter(|&row| wanted(factors.map(|factor| uses(factor, row)))),
            )
        };
        let mut sides =
            [rows_of(&|[a, b]| a && !b), rows_of(&|[a, b]| b && !a), rows_of(&|[a, b]| a == b)];
        // Neighbouring threads differ in N, so that should be the output's last dimension.
        if sides[0].last() > sides[1].last() {
            factors.swap(0, 1);
            sides.swap(0, 1);
        }
        (!sides[0].is_empty() && !sides[1].is_empty()).then_some(Self {
            factors,
            ops: [multiply, add],
            sides,
        })
    }

    pub(super) fn build(&self, b: &mut Builder, stage: &Stage, may_use_tensor_cores: bool) {
        let (main, extents) = (&stage.main, stage.main.op.extents(b));
        let boxes = self
            .sides
            .each_ref()
            .map(|side| Vec::from_iter(side.iter().map(|&row| extents[main.rows[row]])));
        let inner: Vec<Index> = main.rest.iter().map(|&at| extents[at]).collect();
        let [m, n, batch, k] = [&boxes[0], &boxes[1], &boxes[2], &inner].map(|it| product(b, it));
        let tiling = Tiling { product: self, stage, boxes, inner, lengths: [m, n], batch, k };
        match tensor_cores::factors(b.ir, self.factors).filter(|_| may_use_tensor_cores) {
            Some(factors) => tensor_cores::build(b, &tiling, factors),
            None => tiling.in_registers(b),
        }
    }
}

/// For each value in the op's region, a bit for each loop that it depends on.
fn loops_used(ir: &Ir, op: &Structured) -> FxHashMap<Value, u64> {
    let of_map = |map: &oxide_ir::AffineMap| {
        (0..op.num_loops())
            .filter(|&at| map.results.iter().any(|&result| uses_loop(result, at)))
            .map(|at| 1 << at)
            .sum()
    };
    let mut loops: FxHashMap<Value, u64> =
        op.body.arguments(ir).into_iter().zip(op.maps.iter().map(of_map)).collect();
    for inner in statements(ir, op.body) {
        let own = counted_loop(ir, inner).map_or(0, |at| 1 << at);
        let set = values_used(ir, inner)
            .iter()
            .filter_map(|value| loops.get(value))
            .fold(own, |all, set| all | set);
        loops.extend(inner.results(ir).into_iter().map(|result| (result, set)));
    }
    loops
}

/// A product with its sizes: the boxes of M, N and the batch, that of K, and the volume of each.
pub(super) struct Tiling<'a> {
    product: &'a Product,
    stage: &'a Stage,
    boxes: [Vec<Index>; 3],
    inner: Vec<Index>,
    lengths: [Index; 2],
    batch: Index,
    k: Index,
}

/// A block's tile: where it starts and how large it is along M and N, and how thick its slabs are.
pub(super) struct Tile<'a> {
    tiling: &'a Tiling<'a>,
    pub thread: Thread,
    threads: i64,
    batch: Values,
    starts: [Value; 2],
    sizes: [i64; 2],
    slab: i64,
}

impl<'a> Tiling<'a> {
    /// The type of the sums.
    pub(super) fn element(&self, ir: &Ir) -> Type {
        self.product.ops[1].result_type(ir, 0)
    }

    pub(super) fn launch(
        &'a self,
        b: &mut Builder,
        [rows, columns, slab]: [i64; 3],
        threads: i64,
        shared: &[Type],
        body: impl FnOnce(&mut Builder, &Tile),
    ) {
        let sizes = [rows, columns];
        let tiles =
            [0, 1].map(|side| compute(b, self.lengths[side], AffineOp::CeilDiv, sizes[side]));
        let grid = [self.batch, tiles[0], tiles[1]];
        let blocks = product(b, &grid);
        launch(b, blocks, threads, shared, |b, thread| {
            let place = split(b, thread.block, &grid);
            let starts = [0, 1].map(|side| scaled(b, place[side + 1], sizes[side], 0));
            let batch = split(b, place[0], &self.boxes[2]);
            body(b, &Tile { tiling: self, thread, threads, batch, starts, sizes, slab });
        });
    }

    fn in_registers(&'a self, b: &mut Builder) {
        let (main, ty) = (&self.stage.main, self.element(b.ir));
        let known = [0, 1].map(|side| {
            volume(
                b.ir,
                main,
                &Vec::from_iter(self.product.sides[side].iter().map(|&row| main.rows[row])),
            )
        });
        let is_large = known[0]
            .zip(known[1])
            .is_some_and(|(m, n)| m.min(n) >= 128 && m.saturating_mul(n) >= LARGE);
        // How many rows and columns each thread has.
        let counts = known.map(|length| match length {
            _ if is_large && ty.bit_width() <= Some(32) => 8,
            Some(..=SIDE) => 1,
            Some(..=32) => 2,
            _ => 4,
        });
        let (sizes, slab) = (counts.map(|count| count * SIDE), if counts[0] == 8 { 8 } else { 16 });
        // The padding spreads a warp's stores along K over all the banks.
        let shared = sizes.map(|size| shared_type(&[slab, size + 32 / slab], ty));
        self.launch(b, [sizes[0], sizes[1], slab], BLOCK, &shared, |b, tile| {
            let [y, x] = divide(b, tile.thread.index, SIDE);
            let rows: Values = (0..counts[0]).map(|row| scaled(b, y, counts[0], row)).collect();
            let columns: Values =
                (0..counts[1]).map(|column| scaled(b, x, 1, column * SIDE)).collect();
            let cells: Vec<[Value; 2]> = rows
                .iter()
                .flat_map(|&row| columns.iter().map(move |&column| [row, column]))
                .collect();
            let first: Values = cells.iter().map(|&cell| tile.first_value(b, cell)).collect();
            let fill = |b: &mut Builder, side: usize, start: Value| {
                tile.fill_slab(
                    b,
                    side,
                    self.product.factors[side],
                    start,
                    1,
                    |b, [along, k], values| {
                        memref::STORE
                            .with([values[0], tile.thread.shared[side], k, along])
                            .build(b);
                    },
                );
            };
            let sums = tile.along_k(b, &first, fill, |b, sums| {
                let bounds = [0, slab, 1].map(|bound| arith::index(b, bound));
                scf::carrying_loop(b, bounds, sums, |b, k, sums| {
                    let [left, right] = [(0, &rows), (1, &columns)].map(|(side, places)| {
                        Values::from_iter(places.iter().map(|&at| {
                            memref::LOAD.with([tile.thread.shared[side], k, at]).value(b)
                        }))
                    });
                    let pairs = left.iter().flat_map(|&a| right.iter().map(move |&b| [a, b]));
                    pairs.zip(sums).map(|(pair, &sum)| self.multiply_add(b, pair, sum)).collect()
                })
            });
            cells.into_iter().zip(sums).for_each(|(cell, sum)| tile.finish(b, cell, sum));
        });
    }

    fn multiply_add(&self, b: &mut Builder, factors: [Value; 2], sum: Value) -> Value {
        let [multiply, add] = self.product.ops;
        let term = multiply.def(b.ir).with(factors).attrs(multiply.attrs(b.ir)).value(b);
        add.def(b.ir).with([sum, term]).attrs(add.attrs(b.ir)).value(b)
    }
}

impl Tile<'_> {
    /// The row of the stage that has these places along M and N. A side without one is at zero.
    fn row(&self, b: &mut Builder, places: [Option<Value>; 2]) -> Values {
        let Tiling { product, stage, boxes, .. } = self.tiling;
        let mut row = Values::from_elem(arith::index(b, 0), stage.main.rows.len());
        let [m, n] = [0, 1].map(|side| {
            places[side].map(|place| split(b, place, &boxes[side])).unwrap_or_default()
        });
        for (side, indices) in product.sides.iter().zip([&m, &n, &self.batch]) {
            side.iter().zip(indices).for_each(|(&dim, &index)| row[dim] = index);
        }
        row
    }

    /// The place along M or N of a place in the tile, and whether the matrix reaches that far.
    fn place(&self, b: &mut Builder, side: usize, offset: Value) -> (Value, Option<Value>) {
        let place = scaled(b, offset, 1, self.starts[side]);
        (place, within(b, place, self.tiling.lengths[side], self.sizes[side]))
    }

    fn cell(&self, b: &mut Builder, cell: [Value; 2]) -> ([Option<Value>; 2], Option<Value>) {
        let [(m, has_m), (n, has_n)] = [0, 1].map(|side| self.place(b, side, cell[side]));
        ([Some(m), Some(n)], all(b, has_m.into_iter().chain(has_n)))
    }

    pub(super) fn first_value(&self, b: &mut Builder, cell: [Value; 2]) -> Value {
        let ((places, exists), ty) = (self.cell(b, cell), self.tiling.element(b.ir));
        or_zero(b, exists, zero(ty, 0.0), |b| {
            let row = self.row(b, places);
            self.tiling.stage.first_values(b, &row)[0]
        })
    }

    pub(super) fn finish(&self, b: &mut Builder, cell: [Value; 2], sum: Value) {
        let (places, exists) = self.cell(b, cell);
        guarded(b, exists, |b| {
            let row = self.row(b, places);
            self.tiling.stage.finish(b, &row, &[sum]);
        });
    }

    /// The loop over slabs. `fill` gets a side and the slab's start, and `add` the sums so far.
    pub(super) fn along_k(
        &self,
        b: &mut Builder,
        first: &[Value],
        fill: impl Fn(&mut Builder, usize, Value),
        add: impl FnOnce(&mut Builder, &[Value]) -> Values,
    ) -> Values {
        let bounds =
            [0.into(), self.tiling.k, self.slab.into()].map(|bound: Index| bound.to_value(b));
        scf::carrying_loop(b, bounds, first, |b, start, sums| {
            (0..2).for_each(|side| fill(b, side, start));
            gpu::BARRIER.with([]).build(b);
            let sums = add(b, sums);
            gpu::BARRIER.with([]).build(b);
            sums
        })
    }

    /// Shares out the elements of one factor's slab, in groups of `width` along K. `store` gets a group's place in
    /// the tile, its number along K, and its values.
    pub(super) fn fill_slab(
        &self,
        b: &mut Builder,
        side: usize,
        factor: Value,
        start: Value,
        width: i64,
        store: impl FnOnce(&mut Builder, [Value; 2], &[Value]),
    ) {
        let (main, groups) = (&self.tiling.stage.main, self.slab / width);
        let rounds =
            [0, groups * self.sizes[side] / self.threads, 1].map(|bound| arith::index(b, bound));
        scf::for_loop(b, rounds, |b, round| {
            let linear = scaled(b, round, self.threads, self.thread.index);
            let [along, group] = match self.is_contiguous_along_k(side) {
                true => divide(b, linear, groups),
                false => {
                    let [group, along] = divide(b, linear, self.sizes[side]);
                    [along, group]
                }
            };
            let (place, exists) = self.place(b, side, along);
            let element = |lane: i64| {
                let offset = scaled(b, group, width, lane);
                let k = scaled(b, offset, 1, start);
                let has_k = within(b, k, self.tiling.k, self.slab);
                // Past the edge the product is -0, which changes no sum.
                let (exists, padding) = (
                    all(b, exists.into_iter().chain(has_k)),
                    zero(factor.ty(b.ir), [-0.0, 0.0][side]),
                );
                or_zero(b, exists, padding, |b| {
                    let (row, rest) = (
                        self.row(b, [0, 1].map(|it| (it == side).then_some(place))),
                        split(b, k, &self.tiling.inner),
                    );
                    let counters = main.counters(b, &row, &rest);
                    trip::evaluate(b, &main.op, &counters, Some(&[factor]), &mut |b, at| {
                        trip::load(b, &main.op, at, &counters)
                    })[0]
                })
            };
            let values: Values = (0..width).map(element).collect();
            store(b, [along, group], &values);
        });
    }

    /// Whether the operand behind a factor has its neighbouring elements along K, so that neighbouring threads should too.
    fn is_contiguous_along_k(&self, side: usize) -> bool {
        let (main, rows) = (&self.tiling.stage.main, &self.tiling.product.sides[side]);
        let on_side = |result: &oxide_ir::AffineExpr| {
            rows.iter().any(|&row| uses_loop(*result, main.rows[row]))
        };
        let on_k =
            |result: &oxide_ir::AffineExpr| main.rest.iter().any(|&at| uses_loop(*result, at));
        let mut inputs = main.op.maps[..main.op.num_inputs].iter().map(|map| &map.results);
        let found = inputs.find(|results| results.iter().any(on_side) && results.iter().any(on_k));
        found.and_then(|results| results.last()).is_none_or(|last| !on_side(last))
    }
}

fn zero(ty: Type, float: f64) -> Attr {
    if ty.is_float() { Attr::float(ty, float) } else { Attr::int(ty, 0) }
}

fn or_zero(
    b: &mut Builder,
    exists: Option<Value>,
    zero: Attr,
    value: impl FnOnce(&mut Builder) -> Value,
) -> Value {
    let Some(exists) = exists else { return value(b) };
    let zero = arith::constant(b, zero);
    scf::value_if(b, exists, zero, value)
}

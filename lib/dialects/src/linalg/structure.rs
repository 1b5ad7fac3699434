//! Any op of the dialect, seen as the `linalg.generic` that it stands for.

use super::body::Body;
use super::{GENERIC, ITERATOR_KINDS, YIELD, element_types, grid_shape};
use crate::affine::{Index, Polynomial};
use crate::declare::numbers_of;
use crate::tensor;
use oxide_ir::{
    AffineExpr, AffineMap, AffineOp, Attr, Block, Builder, DYNAMIC, Ir, Op, Value, Values, ensure,
};

/// An op's row in the table.
pub(super) struct Structure {
    pub loops: Loops,
    pub body: Body,
}

/// Where an op's maps come from. Unless they are written, a loop is a reduction if no output has it.
#[derive(Clone, Copy)]
pub(super) enum Loops {
    Written,
    /// A letter for each loop, and between spaces each operand's subscripts. `H` is `h * stride + y * dilation`,
    /// and `W` is the same of `w` and `x`.
    Letters(&'static str, &'static str),
    Elementwise,
    Reduce,
    Broadcast,
    Transpose,
}

impl Loops {
    pub(super) fn default_maps(self) -> Attr {
        let Self::Letters(loops, operands) = self else { return Attr::array([]) };
        Attr::array(lettered(loops, operands, [[1; 2]; 2]).into_iter().map(Attr::from))
    }
}

fn lettered(loops: &str, operands: &str, [strides, dilations]: [[i64; 2]; 2]) -> Vec<AffineMap> {
    let counter =
        |letter| AffineExpr::dim(loops.find(letter).expect("the row has this loop") as u32);
    let scaled =
        |letter, by| AffineExpr::binary(AffineOp::Mul, counter(letter), AffineExpr::constant(by));
    let window = |outer, inner, at: usize| {
        let sum = AffineExpr::binary(
            AffineOp::Add,
            scaled(outer, strides[at]),
            scaled(inner, dilations[at]),
        );
        Polynomial::new(sum).to_expr()
    };
    let subscript = |letter| match letter {
        'H' => window('h', 'y', 0),
        'W' => window('w', 'x', 1),
        _ => counter(letter),
    };
    let map = |letters: &str| AffineMap {
        dims: loops.len() as u32,
        symbols: 0,
        results: letters.chars().map(subscript).collect(),
    };
    operands.split(' ').map(map).collect()
}

/// Whether `op` is a nest of loops around a region: any `linalg` op but `softmax`, `index` and `yield`.
pub fn is_structured(ir: &Ir, op: Op) -> bool {
    op.def(ir).interface::<Structure>().is_some()
}

/// A structured op's operands, maps and loops.
#[derive(Clone)]
pub struct Structured {
    pub op: Op,
    /// The inputs, then the outputs. The body has an argument for each, and so do the maps.
    pub operands: Values,
    pub num_inputs: usize,
    pub maps: Vec<AffineMap>,
    /// For each loop.
    pub is_reduction: Vec<bool>,
    pub body: Block,
}

impl Structured {
    /// `None` unless `op` is a verified op that [`is_structured`].
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        Self::read(ir, op, op.def(ir).interface::<Structure>()?.loops).ok()
    }

    pub(super) fn read(ir: &Ir, op: Op, loops: Loops) -> Result<Self, String> {
        let (operands, num_inputs) = (op.operands(ir), op.slot(ir, "inputs").len());
        let ranks: Vec<usize> =
            operands.iter().map(|value| grid_shape(value.ty(ir)).map_or(0, <[i64]>::len)).collect();
        let (first, last) =
            (ranks.first().copied().unwrap_or(0), ranks.last().copied().unwrap_or(0));
        let without = |rank: usize| -> Result<AffineMap, String> {
            let dims = numbers_of(ir, op, "dimensions");
            let map =
                AffineMap::projection(rank, (0..rank).filter(|&dim| !dims.contains(&(dim as i64))));
            ensure!(
                map.results.len() + dims.len() == rank,
                "needs distinct dimensions from 0 to {}",
                rank as i64 - 1
            );
            Ok(map)
        };
        let written =
            op.attr(ir, "indexing_maps").filter(|_| op.def(ir).prop("indexing_maps").is_some());
        let maps: Vec<AffineMap> = match (written.and_then(Attr::as_array), loops) {
            (Some(maps), _) => maps.iter().filter_map(|map| map.as_map().cloned()).collect(),
            (_, Loops::Letters(loops, subscripts)) => {
                let pair = |name| {
                    let dense =
                        op.def(ir).prop(name).and(op.attr(ir, name)).and_then(Attr::as_dense);
                    [0, 1].map(|at| {
                        dense.and_then(|dense| dense.numbers().nth(at)?.as_i64()).unwrap_or(1)
                    })
                };
                lettered(loops, subscripts, ["strides", "dilations"].map(pair))
            }
            (_, Loops::Written | Loops::Elementwise) => ranks
                .iter()
                .map(|&rank| AffineMap::projection(last, 0..if rank == 0 { 0 } else { last }))
                .collect(),
            (_, Loops::Reduce) => {
                [vec![AffineMap::identity(first); num_inputs], vec![without(first)?; num_inputs]]
                    .concat()
            }
            (_, Loops::Broadcast) => vec![without(last)?, AffineMap::identity(last)],
            (_, Loops::Transpose) => {
                let order = numbers_of(ir, op, "permutation");
                let inverse =
                    (0..order.len() as i64).map(|dim| order.iter().position(|&from| from == dim));
                let inverse =
                    inverse.collect::<Option<Vec<usize>>>().ok_or("permutation is not valid")?;
                vec![AffineMap::projection(order.len(), inverse), AffineMap::identity(order.len())]
            }
        };
        let is_reduction = match (loops, maps.last()) {
            (Loops::Written, _) => {
                let kinds =
                    op.attr(ir, "iterator_types").and_then(Attr::as_array).unwrap_or_default();
                kinds.iter().map(|&kind| kind == iterator(true)).collect()
            }
            (_, Some(output)) => (0..output.dims)
                .map(|dim| !output.results.contains(&AffineExpr::dim(dim)))
                .collect(),
            (_, None) => Vec::new(),
        };
        let body = op.region(ir, 0).entry(ir).ok_or("expects a region with one block")?;
        Ok(Self { op, operands, num_inputs, maps, is_reduction, body })
    }

    pub fn inputs(&self) -> &[Value] {
        &self.operands[..self.num_inputs]
    }

    pub fn outputs(&self) -> &[Value] {
        &self.operands[self.num_inputs..]
    }

    pub fn num_loops(&self) -> usize {
        self.is_reduction.len()
    }

    /// The outputs' new elements.
    pub fn yielded(&self, ir: &Ir) -> Values {
        self.body.last(ir).map(|end| end.operands(ir)).unwrap_or_default()
    }

    /// Whether the region uses the element of this operand.
    pub fn reads(&self, ir: &Ir, operand: usize) -> bool {
        self.body.argument(ir, operand).is_used(ir)
    }

    /// The loop that each dimension of an operand follows, if they are all different loops.
    pub fn loops_of(&self, operand: usize) -> Option<Vec<usize>> {
        let loops = crate::memref::dims_of(&self.maps[operand])?;
        (1..loops.len()).all(|at| !loops[..at].contains(&loops[at])).then_some(loops)
    }

    /// Whether each trip of the loops has its own element of this operand, and each element a trip.
    pub fn is_one_to_one(&self, operand: usize) -> bool {
        self.loops_of(operand).is_some_and(|loops| loops.len() == self.num_loops())
    }

    /// Whether all outputs are [one to one](Self::is_one_to_one).
    pub fn is_elementwise(&self) -> bool {
        (self.num_inputs..self.operands.len()).all(|output| self.is_one_to_one(output))
    }

    /// An operand and a dimension of it whose size is the loop's number of trips. A static one comes first.
    pub(super) fn source_of_extent(&self, ir: &Ir, counter: usize) -> Option<(usize, usize)> {
        let dims = self.maps.iter().enumerate().rev().flat_map(|(operand, map)| {
            let dims = (0..map.results.len())
                .filter(move |&dim| map.results[dim].as_dim() == Some(counter));
            dims.map(move |dim| (operand, dim))
        });
        dims.min_by_key(|&(operand, dim)| {
            tensor::shape_of(ir, self.operands[operand])[dim] == DYNAMIC
        })
    }

    /// Each loop's number of trips, or [`DYNAMIC`].
    pub fn static_extents(&self, ir: &Ir) -> Vec<i64> {
        let size =
            |(operand, dim): (usize, usize)| tensor::shape_of(ir, self.operands[operand])[dim];
        (0..self.num_loops())
            .map(|counter| self.source_of_extent(ir, counter).map_or(DYNAMIC, size))
            .collect()
    }

    /// Each loop's number of trips.
    pub fn extents(&self, b: &mut Builder) -> Vec<Index> {
        let extent = |counter| {
            let (operand, dim) = self.source_of_extent(b.ir, counter).expect("the op is verified");
            tensor::size(b, self.operands[operand], dim)
        };
        (0..self.num_loops()).map(extent).collect()
    }
}

fn iterator(is_reduction: bool) -> Attr {
    Attr::dialect(
        "linalg.iterator_type",
        [Attr::keyword(ITERATOR_KINDS[usize::from(is_reduction)])],
    )
}

/// Builds a `linalg.generic`. `body` gets an element of each operand, and gives those of the outputs.
pub fn generic(
    b: &mut Builder,
    [inputs, outputs]: [&[Value]; 2],
    maps: Vec<AffineMap>,
    is_reduction: &[bool],
    body: impl FnOnce(&mut Builder, &[Value]) -> Values,
) -> Op {
    let op = GENERIC
        .with_slots(&[inputs, outputs])
        .results(outputs.iter().map(|output| output.ty(b.ir)).filter(|ty| ty.is_tensor()))
        .attr("indexing_maps", Attr::array(maps.into_iter().map(Attr::from)))
        .attr("iterator_types", Attr::array(is_reduction.iter().map(|&reduces| iterator(reduces))))
        .build(b);
    let types = element_types(b.ir, op);
    let block = op.region(b.ir, 0).add_block(b.ir, &types);
    let arguments = block.arguments(b.ir);
    let inner = &mut Builder::at_end(b.ir, block, b.loc);
    YIELD.with(body(inner, &arguments)).build(inner);
    op
}

//! `linalg-tile`: puts a structured op in loops, where it works on one slice of each operand at a time.
//!
//! ```text
//! linalg.matmul ins(%a, %b) outs(%c)    ──▶    scf.for %i, %j, %k step 32 {
//!                                                linalg.matmul ins(%a[%i, %k], %b[%k, %j]) outs(%c[%i, %j])
//!                                              }
//! ```
//!
//! Of the loops that an output element is updated in, only the first is tiled, so its updates keep their order.

use super::counted_loop;
use crate::loops::alias::{Aliases, each_function};
use crate::loops::build::{apply, compute, nest, subtract};
use crate::loops::dependence::{accesses, overlaps_itself};
use crate::loops::tile::{TILE_SIZE, tile_size};
use crate::loops::{body_of, statements};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::affine::{self, Composer, Index};
use oxide_dialects::linalg::Structured;
use oxide_dialects::memref::{self, Layout, Slice};
use oxide_dialects::{arith, tensor};
use oxide_ir::{
    AffineExpr, AffineKind, AffineMap, AffineOp, Builder, DYNAMIC, Ir, Mapping, Op, Type, Value,
    Values,
};

pub(crate) static PASS: Pass =
    Pass::module("linalg-tile", "Tiles linalg ops, on tensors or memrefs, with scf.for.", &run)
        .options(&[TILE_SIZE])
        .within_functions();

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let size = tile_size(ir, module, context)?;
    let count = each_function(ir, module, context, &mut |ir, function, aliases| {
        let ops =
            function.descendants(ir).into_iter().rev().filter_map(|op| Structured::of(ir, op));
        let mut plans: Vec<(Op, Vec<usize>)> =
            ops.map(|op| (op.op, loops_to_tile(ir, &op, size, aliases))).collect();
        plans.retain(|(_, loops)| !loops.is_empty());
        for (op, loops) in &plans {
            let structured = Structured::of(ir, *op).expect("the op is structured");
            let results = tile(&mut Builder::before(ir, *op), &structured, loops, size);
            op.replace(ir, &results);
        }
        plans.len()
    });
    context.count("ops tiled", count);
    Ok(Preserved::Nothing.if_changed(count > 0))
}

fn loops_to_tile(ir: &Ir, op: &Structured, size: i64, aliases: &mut Aliases) -> Vec<usize> {
    let outputs: Option<Vec<Vec<usize>>> =
        (op.num_inputs..op.operands.len()).map(|at| op.loops_of(at)).collect();
    let is_strided =
        |operand: &Value| operand.ty(ir).as_memref().is_none_or(|ty| Layout::of(ty).is_some());
    let only_reads =
        accesses(ir, op.op, aliases).is_ok_and(|all| all.iter().all(|access| !access.is_write));
    let extents = op.static_extents(ir);
    let can_tile = only_reads
        && !extents.contains(&0)
        && op.operands.iter().all(is_strided)
        && !overlaps_itself(ir, op, aliases);
    let Some(outputs) = outputs.filter(|_| can_tile) else { return Vec::new() };
    let is_parallel = |counter: usize| outputs.iter().all(|loops| loops.contains(&counter));
    let first_repeated = (0..op.num_loops()).find(|&counter| !is_parallel(counter));
    let irregular: Vec<_> =
        op.maps.iter().flat_map(|map| &map.results).filter(|&&result| !is_rising(result)).collect();
    let fits = |&counter: &usize| {
        (is_parallel(counter) || Some(counter) == first_repeated)
            && (extents[counter] == DYNAMIC || extents[counter] > size)
            && !irregular.iter().any(|&&result| uses_loop(result, counter))
    };
    (0..op.num_loops()).filter(fits).collect()
}

/// Whether a subscript is a sum of counters and constants, with no negative coefficient.
fn is_rising(expr: AffineExpr) -> bool {
    match expr.kind() {
        AffineKind::Constant(number) => number >= 0,
        AffineKind::Binary(op, lhs, rhs) => {
            matches!(op, AffineOp::Add | AffineOp::Mul) && is_rising(lhs) && is_rising(rhs)
        }
        _ => true,
    }
}

pub(crate) fn uses_loop(expr: AffineExpr, counter: usize) -> bool {
    match expr.kind() {
        AffineKind::Binary(_, lhs, rhs) => uses_loop(lhs, counter) || uses_loop(rhs, counter),
        _ => expr.as_dim() == Some(counter),
    }
}

fn tile(b: &mut Builder, op: &Structured, loops: &[usize], size: i64) -> Values {
    let extents = op.extents(b);
    let bounds: Vec<_> = loops
        .iter()
        .map(|&at| [0.into(), extents[at], size.into()].map(|it: Index| it.to_value(b)))
        .collect();
    let tensors: Values =
        op.outputs().iter().copied().filter(|output| output.ty(b.ir).is_tensor()).collect();
    nest(b, &bounds, &tensors, &mut |b, counters, carried| {
        let (mut starts, mut sizes) = (vec![Index::Static(0); extents.len()], extents.clone());
        for (&at, &counter) in loops.iter().zip(counters) {
            (starts[at], sizes[at]) =
                (counter.into(), trips_in_tile(b, extents[at], counter, size));
        }
        let wholes = [&op.operands[..op.operands.len() - carried.len()], carried].concat();
        let slices: Vec<Option<Slice>> = wholes
            .iter()
            .zip(&op.maps)
            .map(|(&whole, map)| slice_of(b, whole, map, loops, [&starts, &sizes]))
            .collect();
        let parts: Values = wholes
            .iter()
            .zip(&slices)
            .map(|(&whole, slice)| slice.as_ref().map_or(whole, |it| take(b, whole, it)))
            .collect();
        let copy = Mapping::default().clone_op(b, op.op);
        copy.set_operands(b.ir, &parts);
        shift_counters(b.ir, copy, &starts);
        let mut results = copy.results(b.ir);
        for (result, at) in results.iter_mut().zip(op.num_inputs..) {
            result.set_type(b.ir, parts[at].ty(b.ir));
            *result = slices[at].as_ref().map_or(*result, |it| {
                it.start(&tensor::INSERT_SLICE, &[*result, wholes[at]]).value(b)
            });
        }
        results
    })
}

fn trips_in_tile(b: &mut Builder, extent: Index, start: Value, size: i64) -> Index {
    if matches!(extent, Index::Static(extent) if extent % size == 0) {
        return size.into();
    }
    let mut composer = Composer::default();
    let left = AffineExpr::binary(
        AffineOp::Add,
        composer.expr(b.ir, extent),
        composer.expr(b.ir, start).negated(),
    );
    let (map, operands) = composer.map(&[left, AffineExpr::constant(size)]);
    affine::MIN.with(operands).attr("map", map).value(b).into()
}

/// The part of an operand that a tile reaches, unless that is all of it.
fn slice_of(
    b: &mut Builder,
    whole: Value,
    map: &AffineMap,
    loops: &[usize],
    [starts, sizes]: [&[Index]; 2],
) -> Option<Slice> {
    let is_cut = |result: AffineExpr| loops.iter().any(|&counter| uses_loop(result, counter));
    if !map.results.iter().copied().any(is_cut) {
        return None;
    }
    let mut slice = Slice {
        offsets: Default::default(),
        sizes: Default::default(),
        strides: vec![1.into(); map.results.len()].into(),
    };
    for (dim, &result) in map.results.iter().enumerate() {
        let (offset, size) = match result.as_dim() {
            _ if !is_cut(result) => (0.into(), tensor::size(b, whole, dim)),
            Some(counter) => (starts[counter], sizes[counter]),
            // The op keeps its map, so the slice starts as far before its first element as the operand did.
            None => {
                let one = AffineMap { results: vec![result], ..*map };
                let lasts: Vec<Index> = sizes.iter().map(|&size| subtract(b, size, 1)).collect();
                let [first, origin, last] = [starts, &vec![0.into(); starts.len()], &lasts]
                    .map(|trip| apply(b, &one, trip)[0]);
                (subtract(b, first, origin), compute(b, last, AffineOp::Add, 1))
            }
        };
        slice.offsets.push(offset);
        slice.sizes.push(size);
    }
    Some(slice)
}

fn take(b: &mut Builder, whole: Value, slice: &Slice) -> Value {
    if !whole.ty(b.ir).is_tensor() {
        return slice.subview(b, whole);
    }
    let ty = Type::tensor(memref::known(&slice.sizes), tensor::element_of(b.ir, whole));
    slice.start(&tensor::EXTRACT_SLICE, &[whole]).result(ty).value(b)
}

/// Adds the tile's start to each `linalg.index`.
fn shift_counters(ir: &mut Ir, op: Op, starts: &[Index]) {
    for inner in statements(ir, body_of(ir, op)) {
        if let Some(Index::Dynamic(start)) = counted_loop(ir, inner).map(|dim| starts[dim]) {
            let (counter, uses) = (inner.result(ir, 0), inner.result(ir, 0).uses(ir));
            let shifted = arith::ADDI.with([counter, start]).value(&mut Builder::after(ir, inner));
            uses.into_iter().for_each(|used| used.set(ir, shifted));
        }
    }
}

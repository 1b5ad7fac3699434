//! Building a `gpu.launch` along one dimension, and a thread's indices inside it.

use crate::loops::build::{compute, is_below, product};
use oxide_dialects::affine::Index;
use oxide_dialects::{arith, gpu, scf};
use oxide_ir::{AffineOp, Attr, Builder, MemRefType, Type, Value, Values};

pub(super) const WARP: i64 = 32;
pub(super) const BLOCK: i64 = 256;

/// What a kernel's body is given.
pub(super) struct Thread {
    pub block: Value,
    pub index: Value,
    pub shared: Values,
}

/// A buffer in a block's shared memory.
pub(super) fn shared_type(shape: &[i64], element: Type) -> Type {
    MemRefType { shape: shape.to_vec(), element, layout: None, space: Some(Attr::i64(3)) }.into()
}

/// Launches `blocks` blocks, unless that is none.
pub(super) fn launch(
    b: &mut Builder,
    blocks: Index,
    threads: i64,
    shared: &[Type],
    body: impl FnOnce(&mut Builder, Thread),
) {
    let build = |b: &mut Builder| {
        let [blocks, threads, one] =
            [blocks, threads.into(), 1.into()].map(|size| size.to_value(b));
        let new = gpu::LAUNCH.with([blocks, one, one, threads, one, one]);
        let op = new.attr("workgroup_attributions", Attr::i64(shared.len() as i64)).build(b);
        let block = op.region(b.ir, 0).add_block(b.ir, &[&[Type::index(); 12], shared].concat());
        let (arguments, inner) = (block.arguments(b.ir), &mut Builder::at_end(b.ir, block, b.loc));
        body(
            inner,
            Thread { block: arguments[0], index: arguments[3], shared: arguments[12..].into() },
        );
        gpu::TERMINATOR.with([]).build(inner);
    };
    match blocks {
        Index::Static(..=0) => {}
        Index::Static(_) => build(b),
        Index::Dynamic(_) => {
            let has_work = is_below(b, 0, blocks);
            scf::if_then(b, has_work, build);
        }
    }
}

/// Launches a thread for each point of a box. Neighbouring threads differ in the last index.
pub(super) fn for_each_point(
    b: &mut Builder,
    extents: &[Index],
    body: impl FnOnce(&mut Builder, &[Value]),
) {
    let count = product(b, extents);
    let threads = match count {
        Index::Static(count) => count.clamp(1, BLOCK),
        Index::Dynamic(_) => BLOCK,
    };
    let blocks = compute(b, count, AffineOp::CeilDiv, threads);
    launch(b, blocks, threads, &[], |b, thread| {
        let linear = scaled(b, thread.block, threads, thread.index);
        let is_inside = within(b, linear, count, threads);
        guarded(b, is_inside, |b| {
            let point = split(b, linear, extents);
            body(b, &point);
        });
    });
}

/// Whether `index` is below `extent`; `None` if it must be, since tiles of this size cover that exactly.
pub(super) fn within(b: &mut Builder, index: Value, extent: Index, tile: i64) -> Option<Value> {
    (!matches!(extent, Index::Static(extent) if extent % tile == 0))
        .then(|| is_below(b, index, extent))
}

pub(super) fn guarded(b: &mut Builder, condition: Option<Value>, body: impl FnOnce(&mut Builder)) {
    match condition {
        Some(condition) => _ = scf::if_then(b, condition, body),
        None => body(b),
    }
}

/// `value * scale + offset`
pub(super) fn scaled(b: &mut Builder, value: Value, scale: i64, offset: impl Into<Index>) -> Value {
    let product = compute(b, value, AffineOp::Mul, scale);
    compute(b, product, AffineOp::Add, offset).to_value(b)
}

/// The indices of the point of a box that has this place in row-major order.
pub(super) fn split(b: &mut Builder, mut linear: Value, extents: &[Index]) -> Values {
    let mut point = Values::new();
    for extent in extents.iter().skip(1).rev() {
        let extent = extent.to_value(b);
        point.insert(0, arith::REMUI.with([linear, extent]).value(b));
        linear = arith::DIVUI.with([linear, extent]).value(b);
    }
    point.insert_many(0, extents.first().map(|_| linear));
    point
}

/// The quotient and the remainder.
pub(super) fn divide(b: &mut Builder, value: Value, by: i64) -> [Value; 2] {
    let parts = split(b, value, &[0.into(), by.into()]);
    [parts[0], parts[1]]
}

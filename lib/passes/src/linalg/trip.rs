//! One trip of the loops of a structured op on memrefs: loads, a copy of its region, and stores.

use super::counted_loop;
use crate::loops::build::{apply, to_values};
use crate::loops::{statements, values_used};
use oxide_dialects::linalg::Structured;
use oxide_dialects::memref;
use oxide_ir::{Builder, Ir, Mapping, Value, Values};
use rustc_hash::FxHashSet;
use std::iter::once;

/// Tensors have no loads and stores.
pub(crate) fn is_on_buffers(ir: &Ir, op: &Structured) -> bool {
    op.operands.iter().all(|operand| !operand.ty(ir).is_tensor())
}

/// The whole of the trip with these counters.
pub(crate) fn run(b: &mut Builder, op: &Structured, counters: &[Value]) {
    let results = evaluate(b, op, counters, None, &mut |b, operand| load(b, op, operand, counters));
    (op.num_inputs..)
        .zip(results)
        .for_each(|(output, result)| store(b, op, output, counters, result));
}

pub(crate) fn load(b: &mut Builder, op: &Structured, operand: usize, counters: &[Value]) -> Value {
    memref::LOAD.with(place(b, op, operand, counters)).value(b)
}

pub(crate) fn store(
    b: &mut Builder,
    op: &Structured,
    operand: usize,
    counters: &[Value],
    value: Value,
) {
    memref::STORE.with(once(value).chain(place(b, op, operand, counters))).build(b);
}

/// An operand, and then the indices of its element.
fn place(b: &mut Builder, op: &Structured, operand: usize, counters: &[Value]) -> Values {
    let indices = apply(b, &op.maps[operand], counters);
    once(op.operands[operand]).chain(to_values(b, &indices)).collect()
}

/// Copies the region and gives what it yields, or else copies only as much as the `wanted` values need.
/// `element` gives that of a memref operand.
pub(crate) fn evaluate(
    b: &mut Builder,
    op: &Structured,
    counters: &[Value],
    wanted: Option<&[Value]>,
    element: &mut dyn FnMut(&mut Builder, usize) -> Value,
) -> Values {
    let results = wanted.map_or_else(|| op.yielded(b.ir), Values::from_slice);
    let (mut needed, mut ops) = (FxHashSet::from_iter(results.iter().copied()), Vec::new());
    for inner in statements(b.ir, op.body).into_iter().rev() {
        if wanted.is_none() || inner.results(b.ir).iter().any(|result| needed.contains(result)) {
            needed.extend(values_used(b.ir, inner));
            ops.push(inner);
        }
    }
    let mut mapping = Mapping::default();
    for (position, (argument, &operand)) in
        op.body.arguments(b.ir).into_iter().zip(&op.operands).enumerate()
    {
        if needed.contains(&argument) {
            let is_scalar = operand.ty(b.ir).as_memref().is_none();
            mapping.insert(argument, if is_scalar { operand } else { element(b, position) });
        }
    }
    for inner in ops.into_iter().rev() {
        match counted_loop(b.ir, inner) {
            Some(dim) => mapping.insert(inner.result(b.ir, 0), counters[dim]),
            None => _ = mapping.clone_op(b, inner),
        }
    }
    results.into_iter().map(|result| mapping.value(result)).collect()
}

//! Transforms of `linalg` ops.

pub(crate) mod decompose;
pub(crate) mod fuse;
pub(crate) mod generalize;
pub(crate) mod tile;
pub(crate) mod to_affine;
pub(crate) mod trip;

use oxide_dialects::linalg;
use oxide_ir::{Attr, Builder, Ir, Op, Value};

/// Builds a `linalg.index`.
fn counter(b: &mut Builder, dim: usize) -> Value {
    linalg::INDEX.with([]).attr("dim", Attr::i64(dim as i64)).value(b)
}

/// The loop whose counter `op` gives, if it is a `linalg.index`.
pub(crate) fn counted_loop(ir: &Ir, op: Op) -> Option<usize> {
    op.is(ir, &linalg::INDEX).then(|| op.attr(ir, "dim")?.as_u64())?.map(|dim| dim as usize)
}

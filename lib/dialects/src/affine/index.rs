//! `linearize_index` and `delinearize_index`.

use super::Index;
use crate::declare::{Verdict, numbers_of};
use crate::interfaces::{Fold, Folded};
use crate::memref::{Indices, mixed, verify_list};
use oxide_ir::{Attr, DYNAMIC, Ir, Op, Type, ensure};

/// The sizes of all but the outermost of `count` dimensions. That one's size changes no result.
pub fn basis(ir: &Ir, op: Op, count: usize) -> Indices {
    let sizes = mixed(ir, op, "dynamic_basis", "static_basis");
    sizes[sizes.len() + 1 - count..].into()
}

pub(super) fn verify(ir: &Ir, op: Op, count: usize) -> Verdict {
    let sizes = numbers_of(ir, op, "static_basis");
    ensure!(
        count > 0 && [count, count - 1].contains(&sizes.len()),
        "needs a basis element for each index, except perhaps the first"
    );
    ensure!(
        sizes.iter().all(|&size| size > 0 || size == DYNAMIC),
        "no basis element may be statically non-positive"
    );
    verify_list(ir, op, "dynamic_basis", "static_basis", sizes.len())
}

fn fixed(size: Index) -> Option<i64> {
    Some(size.known()).filter(|&size| size != DYNAMIC)
}

pub(super) const LINEARIZE: Fold = Fold(|ir, op, constants| {
    let count = op.slot(ir, "multi_index").len();
    if count == 1 {
        return Some(op.operand(ir, 0).into());
    }
    let mut sum = constants[0]?.as_i64()?;
    for (size, index) in basis(ir, op, count).into_iter().zip(&constants[1..]) {
        sum = sum.checked_mul(fixed(size)?)?.checked_add((*index)?.as_i64()?)?;
    }
    Some(Attr::int(Type::index(), sum).into())
});

pub(super) const DELINEARIZE: Fold = Fold(|ir, op, constants| {
    if op.num_results(ir) == 1 {
        return Some(op.operand(ir, 0).into());
    }
    let (mut rest, mut parts) = (constants[0]?.as_i64()?, Vec::new());
    for size in basis(ir, op, op.num_results(ir)).into_iter().rev() {
        parts.push(rest.rem_euclid(fixed(size)?));
        rest = rest.div_euclid(fixed(size)?);
    }
    parts.push(rest);
    Some(Folded::Results(
        parts.iter().rev().map(|&part| Attr::int(Type::index(), part).into()).collect(),
    ))
});

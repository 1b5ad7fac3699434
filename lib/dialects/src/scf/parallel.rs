//! The rules of `scf.parallel` and `scf.forall`.

use super::{FORALL, IN_PARALLEL, PARALLEL, REDUCE, REDUCE_RETURN};
use crate::affine::{Index, ranges};
use crate::declare::{Verdict, expect_body, expect_parent, numbers_of};
use crate::tensor::PARALLEL_INSERT_SLICE;
use oxide_ir::{Attr, DYNAMIC, Ir, Op, Type, ensure};

/// The slot and the property of each mixed list of an `scf.forall`.
pub(crate) const FORALL_LISTS: [(&str, &str); 3] =
    [("lower", "staticLowerBound"), ("upper", "staticUpperBound"), ("step", "staticStep")];

pub(super) fn verify_parallel(ir: &Ir, op: Op) -> Verdict {
    ensure!(
        !op.slot(ir, "step").is_empty(),
        "needs at least one tuple element for lowerBound, upperBound and step"
    );
    verify_body(ir, op, &[], &REDUCE, &op.result_types(ir))
}

fn verify_body(
    ir: &Ir,
    op: Op,
    carried: &[Type],
    end: &oxide_ir::OpDef,
    yielded: &[Type],
) -> Verdict {
    let ranges = ranges(ir, op).unwrap_or_default();
    let is_positive = |step| !matches!(step, Index::Static(..=0));
    ensure!(
        ranges.iter().all(|range| is_positive(range.step)),
        "constant step operand must be positive"
    );
    expect_body(ir, (op, 0), &[&vec![Type::index(); ranges.len()], carried].concat(), end, yielded)
}

pub(super) fn verify_reduce(ir: &Ir, op: Op) -> Verdict {
    expect_parent(ir, op, &[&PARALLEL])?;
    ensure!(op.num_regions(ir) == op.num_operands(ir), "expects one region for each operand");
    let mut types = op.operand_types(ir).into_iter().enumerate();
    types.try_for_each(|(region, ty)| {
        expect_body(ir, (op, region), &[ty, ty], &REDUCE_RETURN, &[ty])
    })
}

pub(super) fn complete_forall(ir: &mut Ir, op: Op) -> Verdict {
    let rank = numbers_of(ir, op, "staticUpperBound").len();
    for (name, number) in [("staticLowerBound", 0), ("staticStep", 1)] {
        if op.attr(ir, name).is_none() {
            op.set_attr(ir, name, Attr::int_array(Type::i64(), vec![number; rank]));
        }
    }
    Ok(())
}

pub(super) fn verify_forall(ir: &Ir, op: Op) -> Verdict {
    let rank = op.slot(ir, "counters").len();
    for (slot, prop) in FORALL_LISTS {
        let numbers = numbers_of(ir, op, prop);
        let dynamic = numbers.iter().filter(|&&number| number == DYNAMIC).count();
        ensure!(
            numbers.len() == rank && dynamic == op.slot(ir, slot).len(),
            "expected {rank} {slot} values"
        );
    }
    let results = op.result_types(ir);
    ensure!(results.iter().all(|ty| ty.is_tensor()), "can share only tensors");
    verify_body(ir, op, &results, &IN_PARALLEL, &[])
}

pub(super) fn verify_in_parallel(ir: &Ir, op: Op) -> Verdict {
    expect_parent(ir, op, &[&FORALL])?;
    let shared = op.parent(ir).map(|forall| forall.slot(ir, "shared")).unwrap_or_default();
    for insert in op.children(ir) {
        ensure!(
            insert.is(ir, &PARALLEL_INSERT_SLICE),
            "expected only tensor.parallel_insert_slice ops"
        );
        ensure!(
            shared.contains(&insert.operand(ir, 1)),
            "may only insert into an output block argument"
        );
    }
    Ok(())
}

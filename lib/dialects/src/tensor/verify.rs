//! Checks that shapes and element types agree.

use super::{PARALLEL_INSERT_SLICE, YIELD, element_of, kept_dims, shape_of};
use crate::arith::{is_int_or_index, shapes_agree};
use crate::declare::{Verdict, expect_body, expect_parent, numbers_of};
use crate::memref::{known, verified_slice, verify_groups, verify_list};
use oxide_ir::{Attr, DYNAMIC, Ir, Op, Type, Value, ensure};

/// For an op that is given the dynamic sizes of its result.
pub(crate) fn sizes(ir: &Ir, op: Op) -> Verdict {
    let wanted = shape_of(ir, op.result(ir, 0)).iter().filter(|&&size| size == DYNAMIC).count();
    let given = op.slot(ir, "sizes").len();
    ensure!(given == wanted, "incorrect number of dynamic sizes, has {given}, expected {wanted}");
    Ok(())
}

pub(super) fn from_elements(ir: &Ir, op: Op) -> Verdict {
    let wanted = count(shape_of(ir, op.result(ir, 0))).ok_or("needs a static shape")?;
    ensure!(
        op.num_operands(ir) as i64 == wanted,
        "has {} elements, but its type has {wanted}",
        op.num_operands(ir)
    );
    Ok(())
}

pub(super) fn body(ir: &Ir, op: Op) -> Verdict {
    let result = op.result(ir, 0);
    let indices = vec![Type::index(); shape_of(ir, result).len()];
    expect_body(ir, (op, 0), &indices, &YIELD, &[element_of(ir, result)])
}

pub(super) fn indices(ir: &Ir, op: Op, tensor: &str) -> Verdict {
    let rank = shape_of(ir, op.slot(ir, tensor)[0]).len();
    ensure!(
        op.slot(ir, "indices").len() == rank,
        "incorrect number of indices for a tensor of rank {rank}"
    );
    Ok(())
}

pub(super) fn cast(ir: &Ir, op: Op) -> Verdict {
    agree(ir, op.operand(ir, 0), op.result(ir, 0))
}

/// Checks that two tensors or memrefs could be the same at run time.
pub(crate) fn agree(ir: &Ir, first: Value, second: Value) -> Verdict {
    same_element(ir, first, second)?;
    let shapes = first.ty(ir).shape().zip(second.ty(ir).shape());
    ensure!(
        shapes.is_some_and(|(first, second)| shapes_agree(first, second)),
        "the shapes of '{}' and '{}' disagree",
        first.ty(ir),
        second.ty(ir)
    );
    Ok(())
}

pub(super) fn pad(ir: &Ir, op: Op) -> Verdict {
    let source = op.operand(ir, 0);
    let mut shape = shape_of(ir, source).to_vec();
    for (slot, prop) in [("low", "static_low"), ("high", "static_high")] {
        verify_list(ir, op, slot, prop, shape.len())?;
        shape
            .iter_mut()
            .zip(numbers_of(ir, op, prop))
            .for_each(|(size, &more)| *size = sum(*size, more));
    }
    expect_result(ir, op, &shape, source)?;
    body(ir, op)
}

pub(super) fn concat(ir: &Ir, op: Op) -> Verdict {
    let inputs = op.operands(ir);
    let first = *inputs.first().ok_or("requires at least one input")?;
    let mut shape = shape_of(ir, first).to_vec();
    let along = op.attr(ir, "dim").and_then(Attr::as_u64).filter(|&dim| dim < shape.len() as u64);
    let along = along.ok_or("concatenation dim must be less than the tensor rank")? as usize;
    for &input in &inputs[1..] {
        same_element(ir, first, input)?;
        ensure!(shape_of(ir, input).len() == shape.len(), "rank of concatenated inputs must match");
        for (dim, (size, &other)) in shape.iter_mut().zip(shape_of(ir, input)).enumerate() {
            ensure!(
                dim == along || shapes_agree(&[*size], &[other]),
                "static concatenation size mismatch along non-concatenated dimension {dim}"
            );
            *size = if dim == along { sum(*size, other) } else { other.max(*size) };
        }
    }
    expect_result(ir, op, &shape, first)
}

pub(super) fn slice(ir: &Ir, op: Op, whole: Value, part: Value) -> Verdict {
    let slice = verified_slice(ir, op, [shape_of(ir, whole).len(); 3])?;
    same_element(ir, whole, part)?;
    ensure!(
        kept_dims(&slice, shape_of(ir, part)).is_some(),
        "expected type to be '{}' or a rank-reduced version. (size mismatch)",
        Type::tensor(known(&slice.sizes), element_of(ir, whole))
    );
    slice.check_bounds(shape_of(ir, whole))
}

pub(super) fn insertion(ir: &Ir, op: Op) -> Verdict {
    if op.is(ir, &PARALLEL_INSERT_SLICE) {
        expect_parent(ir, op, &[&crate::scf::IN_PARALLEL])?;
    }
    slice(ir, op, op.operand(ir, 1), op.operand(ir, 0))
}

pub(crate) fn reshape(ir: &Ir, op: Op) -> Verdict {
    let (source, sizes, result) = (op.operand(ir, 0), op.operand(ir, 1), op.result(ir, 0));
    same_element(ir, source, result)?;
    ensure!(
        shape_of(ir, sizes) == [shape_of(ir, result).len() as i64]
            && is_int_or_index(element_of(ir, sizes)),
        "needs a shape of one integer for each of the result's dimensions"
    );
    let counts = count(shape_of(ir, source)).zip(count(shape_of(ir, result)));
    ensure!(
        counts.is_none_or(|(before, after)| before == after),
        "source and destination tensor should have the same number of elements"
    );
    Ok(())
}

pub(super) fn expand(ir: &Ir, op: Op) -> Verdict {
    let result = op.result(ir, 0);
    verify_list(ir, op, "output_shape", "static_output_shape", shape_of(ir, result).len())?;
    ensure!(
        shapes_agree(numbers_of(ir, op, "static_output_shape"), shape_of(ir, result)),
        "has an output shape that disagrees with its type"
    );
    regrouping(ir, op, op.operand(ir, 0), result)
}

pub(super) fn regrouping(ir: &Ir, op: Op, narrow: Value, wide: Value) -> Verdict {
    same_element(ir, narrow, wide)?;
    // Any size of a scalar is 1, so the type need not say so.
    let is_scalar = shape_of(ir, narrow).is_empty();
    let sizes =
        shape_of(ir, wide).iter().map(|&size| if is_scalar && size == DYNAMIC { 1 } else { size });
    verify_groups(ir, op, shape_of(ir, narrow), &Vec::from_iter(sizes))
}

fn expect_result(ir: &Ir, op: Op, shape: &[i64], like: Value) -> Verdict {
    let (result, wanted) = (op.result(ir, 0), Type::tensor(shape, element_of(ir, like)));
    same_element(ir, like, result)?;
    ensure!(
        shapes_agree(shape, shape_of(ir, result)),
        "specified type '{}' does not match the inferred type '{wanted}'",
        result.ty(ir)
    );
    Ok(())
}

fn same_element(ir: &Ir, first: Value, second: Value) -> Verdict {
    let [first, second] = [first, second].map(|value| element_of(ir, value));
    ensure!(first == second, "has elements of both '{first}' and '{second}'");
    Ok(())
}

fn count(shape: &[i64]) -> Option<i64> {
    shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size).filter(|_| size != DYNAMIC))
}

fn sum(left: i64, right: i64) -> i64 {
    if left == DYNAMIC || right == DYNAMIC { DYNAMIC } else { left.saturating_add(right) }
}

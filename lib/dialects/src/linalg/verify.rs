//! Checks that an op's operands, maps and region fit each other.

use super::structure::{Loops, Structure, Structured, is_structured};
use super::{FILL, YIELD, element_types, grid_shape};
use crate::affine::substitute;
use crate::declare::{Verdict, expect_body};
use crate::tensor;
use oxide_ir::{AffineExpr, Attr, DYNAMIC, Ir, Op, ensure};

pub(super) fn structured(ir: &Ir, op: Op) -> Verdict {
    let row = op.def(ir).interface::<Structure>().ok_or("is not structured")?;
    row.body.expect_operands(ir, op)?;
    results(ir, op)?;
    let structured = Structured::read(ir, op, row.loops)?;
    let elements = element_types(ir, op);
    expect_body(ir, (op, 0), &elements, &YIELD, &elements[structured.num_inputs..])?;
    ensure!(
        !op.is(ir, &FILL) || grid_shape(op.operand(ir, 0).ty(ir)).is_none(),
        "expected op with scalar input"
    );
    if let Some(plain) = op.attr(ir, "indexing_maps").and(row.loops.default_maps().as_array())
        && matches!(row.loops, Loops::Letters(..))
    {
        rearranged(&structured, plain)?;
    }
    shapes(ir, &structured)
}

fn results(ir: &Ir, op: Op) -> Verdict {
    let types = op.operand_types(ir);
    ensure!(
        !types.iter().any(|ty| ty.is_tensor()) || types.iter().all(|ty| ty.as_memref().is_none()),
        "expected to have pure tensor or buffer semantics"
    );
    let tensors =
        op.slot(ir, "outputs").into_iter().map(|output| output.ty(ir)).filter(|ty| ty.is_tensor());
    ensure!(
        tensors.eq(op.result_types(ir)),
        "expects one result of its output's type if that is a tensor, and else none"
    );
    Ok(())
}

/// The maps of a matmul may reorder an operand's loops, and drop any of an input's but the inner one.
fn rearranged(op: &Structured, plain: &[Attr]) -> Verdict {
    ensure!(op.maps.len() == plain.len(), "needs {} indexing maps", plain.len());
    for (operand, plain) in plain.iter().filter_map(|map| map.as_map()).enumerate() {
        let (map, inner) = (&op.maps[operand], plain.dims - 1);
        let is_part = map.dims == plain.dims
            && op.loops_of(operand).is_some()
            && map.results.iter().all(|result| plain.results.contains(result));
        if operand < op.num_inputs {
            ensure!(
                is_part && map.results.contains(&AffineExpr::dim(inner)),
                "can only transpose input #{operand}, or broadcast it along d{inner}"
            );
        } else {
            ensure!(
                is_part && map.results.len() == plain.results.len(),
                "can only transpose its output"
            );
        }
    }
    Ok(())
}

fn shapes(ir: &Ir, op: &Structured) -> Verdict {
    let (maps, operands, loops) = (op.maps.len(), op.operands.len(), op.num_loops());
    ensure!(
        maps == operands,
        "expected the number of indexing_map ({maps}) to be equal to the number of operands ({operands})"
    );
    let shape_of = |operand: usize| grid_shape(op.operands[operand].ty(ir)).unwrap_or_default();
    for (operand, map) in op.maps.iter().enumerate() {
        ensure!(
            map.dims as usize == loops,
            "expected indexing_map #{operand} to have {loops} dim(s) to match the number of loops"
        );
        ensure!(
            shape_of(operand).len() == map.results.len(),
            "expected operand #{operand} to have rank {}, but got '{}'",
            map.results.len(),
            op.operands[operand].ty(ir)
        );
    }
    ensure!(
        (0..loops).all(|counter| op.source_of_extent(ir, counter).is_some()),
        "has a loop whose size no operand gives"
    );
    let mut extents = vec![DYNAMIC; loops];
    for (operand, map) in op.maps.iter().enumerate() {
        for (dim, (&size, result)) in shape_of(operand).iter().zip(&map.results).enumerate() {
            let Some(extent) =
                result.as_dim().filter(|_| size != DYNAMIC).map(|at| &mut extents[at])
            else {
                continue;
            };
            ensure!(
                [DYNAMIC, size].contains(extent),
                "inferred input/output operand #{operand} has shape's dimension #{dim} to be {extent}, but found {size}"
            );
            *extent = size;
        }
    }
    if extents.contains(&0) {
        return Ok(());
    }
    // As in MLIR, other subscripts are tried on the first trip and on the last.
    let last = |(&extent, at)| {
        if extent == DYNAMIC { AffineExpr::dim(at) } else { AffineExpr::constant(extent - 1) }
    };
    for trip in [vec![AffineExpr::constant(0); loops], extents.iter().zip(0..).map(last).collect()]
    {
        let computed = op
            .maps
            .iter()
            .enumerate()
            .filter(|(_, map)| map.results.iter().any(|it| it.as_dim().is_none()));
        for (operand, map) in computed {
            for (dim, (index, &size)) in
                substitute(map, &trip).into_iter().zip(shape_of(operand)).enumerate()
            {
                let Some(index) = index.as_constant().filter(|_| size != DYNAMIC) else { continue };
                ensure!(
                    (0..size).contains(&index),
                    "takes index {index} in dimension #{dim} of operand #{operand}, whose size is {size}"
                );
            }
        }
    }
    Ok(())
}

pub(super) fn softmax(ir: &Ir, op: Op) -> Verdict {
    let (input, output) = (op.operand(ir, 0), op.operand(ir, 1));
    tensor::agree(ir, input, output)?;
    ensure!(tensor::element_of(ir, input).is_float(), "takes only floats");
    let rank = tensor::shape_of(ir, input).len() as u64;
    ensure!(
        op.attr(ir, "dimension").and_then(Attr::as_u64).is_some_and(|dim| dim < rank),
        "incorrect dimension specified"
    );
    results(ir, op)
}

pub(super) fn in_structured_op(ir: &Ir, op: Op) -> Verdict {
    ensure!(
        op.parent(ir).is_some_and(|parent| is_structured(ir, parent)),
        "expects a structured linalg op as its parent"
    );
    Ok(())
}

pub(super) fn index(ir: &Ir, op: Op) -> Verdict {
    in_structured_op(ir, op)?;
    let loops = op
        .parent(ir)
        .and_then(|parent| Structured::of(ir, parent))
        .map(|parent| parent.num_loops() as u64);
    let dim = op.attr(ir, "dim").and_then(Attr::as_u64);
    ensure!(
        loops.is_none() || dim < loops,
        "expected dim to be lower than the number of loops of the enclosing op"
    );
    Ok(())
}

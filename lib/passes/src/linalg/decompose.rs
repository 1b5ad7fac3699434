//! `convert-tensor-to-linalg`: rewrites the other ops that compute a whole tensor as structured ops,
//! so that fusion, bufferization and offloading have only those to know.
//!
//! ```text
//! tensor.pad %t low[1] high[1]    ──▶    linalg.generic outs(%empty) {
//!                                          %i = linalg.index 0
//!                                          scf.if 1 <= %i < 1 + size { tensor.extract %t[%i - 1] } else { padding }
//!                                        }
//! ```

use super::counter;
use crate::loops::body_of;
use crate::loops::build::{all, allocate, compute, inline_block, is_below, subtract, to_values};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::affine::Index;
use oxide_dialects::memref::{self, mixed};
use oxide_dialects::{arith, linalg, math, scf, tensor};
use oxide_ir::{
    AffineMap, AffineOp, Attr, Builder, DYNAMIC, Ir, NewOp, Op, OpDef, Type, Value, Values,
};
use std::iter::once;

pub(crate) static PASS: Pass = Pass::function(
    "convert-tensor-to-linalg",
    "Rewrites pads, concatenations, softmax and arithmetic on tensors as linalg.generic.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let count = decompose_all(ir, function);
    context.count("ops decomposed", count);
    Ok(Preserved::Nothing.if_changed(count > 0))
}

/// Gives how many ops it has replaced.
pub(crate) fn decompose_all(ir: &mut Ir, function: Op) -> usize {
    let mut count = 0;
    for op in function.descendants(ir).into_iter().rev() {
        if let Some(results) = decompose(&mut Builder::before(ir, op), op) {
            op.replace(ir, &results);
            count += 1;
        }
    }
    count
}

fn decompose(b: &mut Builder, op: Op) -> Option<Values> {
    let def = op.def(b.ir);
    if def == &linalg::SOFTMAX {
        return Some(softmax(b, op));
    }
    let ty = op.result_types(b.ir).first().copied().filter(|ty| ty.is_tensor())?;
    let given_sizes = |ir: &Ir| memref::merge(ty.shape().unwrap_or_default(), op.slot(ir, "sizes"));
    let result = match def {
        _ if def == &arith::CONSTANT => {
            let dense = op.attr(b.ir, "value")?.as_dense().filter(|dense| dense.is_splat())?;
            let number = dense
                .stored()
                .next()
                .filter(|it| it.ty() == ty.element() && it.ty().is_some_and(is_arithmetic))?;
            let value = arith::constant(b, number);
            generate(b, ty, &memref::merge(ty.shape()?, []), |_, _| value)
        }
        _ if def == &tensor::SPLAT => {
            generate(b, ty, &given_sizes(b.ir), |b, _| op.operand(b.ir, 0))
        }
        _ if def == &tensor::GENERATE => generate(b, ty, &given_sizes(b.ir), |b, indices| {
            inline_block(b, body_of(b.ir, op), indices)[0]
        }),
        _ if def == &tensor::PAD => pad(b, op, ty),
        _ if def == &tensor::CONCAT => concat(b, op, ty),
        _ if def == &arith::SELECT && op.operand(b.ir, 0).ty(b.ir) == Type::i1() => {
            let operands = op.operands(b.ir);
            scf::choose(b, operands[0], ty, |_, holds| operands[if holds { 1 } else { 2 }])
        }
        _ if [arith::DIALECT.name, math::DIALECT.name].contains(&def.dialect()) => {
            return Some(elementwise(b, op));
        }
        _ => return None,
    };
    Some(Values::from_slice(&[result]))
}

fn is_arithmetic(ty: Type) -> bool {
    ty.is_float() || ty.is_signless() || ty.is_index()
}

/// An empty tensor of type `ty`, which may know more or fewer sizes than these.
pub(super) fn empty_of(b: &mut Builder, ty: Type, sizes: &[Index]) -> Value {
    let unknown =
        sizes.iter().zip(ty.shape().unwrap_or_default()).filter(|pair| *pair.1 == DYNAMIC);
    let sizes: Vec<Index> = unknown.map(|pair| *pair.0).collect();
    tensor::EMPTY.with(to_values(b, &sizes)).result(ty).value(b)
}

/// A tensor whose elements `element` gives from their indices.
fn generate(
    b: &mut Builder,
    ty: Type,
    sizes: &[Index],
    element: impl FnOnce(&mut Builder, &[Value]) -> Value,
) -> Value {
    let (output, rank) = (empty_of(b, ty, sizes), sizes.len());
    let op = linalg::generic(
        b,
        [&[], &[output]],
        vec![AffineMap::identity(rank)],
        &vec![false; rank],
        |b, _| {
            let indices: Values = (0..rank).map(|dim| counter(b, dim)).collect();
            let result = element(b, &indices);
            for index in indices.into_iter().filter(|&index| index != result) {
                index.op().filter(|op| !op.is_used(b.ir)).inspect(|op| op.erase(b.ir));
            }
            Values::from_slice(&[result])
        },
    );
    op.result(b.ir, 0)
}

fn extract(b: &mut Builder, source: Value, indices: &[Index]) -> Value {
    tensor::EXTRACT.with(once(source).chain(to_values(b, indices))).value(b)
}

fn pad(b: &mut Builder, op: Op, ty: Type) -> Value {
    let source = op.operand(b.ir, 0);
    let (low, high) =
        (mixed(b.ir, op, "low", "static_low"), mixed(b.ir, op, "high", "static_high"));
    let inner = tensor::sizes(b, source);
    let mut sums = |lhs: &[Index], rhs: &[Index]| -> Vec<Index> {
        lhs.iter().zip(rhs).map(|(&lhs, &rhs)| compute(b, lhs, AffineOp::Add, rhs)).collect()
    };
    let ends = sums(&low, &inner);
    let sizes = sums(&ends, &high);
    generate(b, ty, &sizes, |b, indices| {
        let mut tests = Values::new();
        for (dim, &index) in indices.iter().enumerate() {
            if low[dim] != 0.into() {
                let first = low[dim].to_value(b);
                tests.push(arith::compare(b, "sge", index, first));
            }
            if high[dim] != 0.into() {
                tests.push(is_below(b, index, ends[dim]));
            }
        }
        let element = |b: &mut Builder, is_inside: bool| {
            if !is_inside {
                return inline_block(b, body_of(b.ir, op), indices)[0];
            }
            let shifted: Vec<Index> =
                indices.iter().zip(&low).map(|(&index, &low)| subtract(b, index, low)).collect();
            extract(b, source, &shifted)
        };
        match all(b, tests) {
            Some(is_inside) => scf::choose(b, is_inside, tensor::element_of(b.ir, source), element),
            None => element(b, true),
        }
    })
}

fn concat(b: &mut Builder, op: Op, ty: Type) -> Value {
    let inputs = op.operands(b.ir);
    let along = op.attr(b.ir, "dim").and_then(Attr::as_u64).expect("the op is verified") as usize;
    let (mut sizes, mut parts) = (tensor::sizes(b, inputs[0]), Vec::new());
    sizes[along] = 0.into();
    for input in inputs {
        parts.push((input, sizes[along]));
        let size = tensor::size(b, input, along);
        sizes[along] = compute(b, sizes[along], AffineOp::Add, size);
    }
    generate(b, ty, &sizes, |b, indices| search(b, &parts, along, indices))
}

/// The element at `indices`, by a binary search among parts and their first indices along one dimension.
fn search(b: &mut Builder, parts: &[(Value, Index)], along: usize, indices: &[Value]) -> Value {
    if let [(part, start)] = *parts {
        let mut shifted: Vec<Index> = indices.iter().map(|&index| index.into()).collect();
        shifted[along] = subtract(b, indices[along], start);
        return extract(b, part, &shifted);
    }
    let (early, late) = parts.split_at(parts.len() / 2);
    let (is_early, ty) =
        (is_below(b, indices[along], late[0].1), tensor::element_of(b.ir, parts[0].0));
    scf::choose(b, is_early, ty, |b, is_early| {
        search(b, if is_early { early } else { late }, along, indices)
    })
}

fn elementwise(b: &mut Builder, op: Op) -> Values {
    let (inputs, types) = (op.operands(b.ir), op.result_types(b.ir));
    let sizes = tensor::sizes(b, inputs[0]);
    let outputs: Values = types.iter().map(|&ty| empty_of(b, ty, &sizes)).collect();
    let maps = vec![AffineMap::identity(sizes.len()); inputs.len() + outputs.len()];
    let generic =
        linalg::generic(b, [&inputs, &outputs], maps, &vec![false; sizes.len()], |b, elements| {
            let scalar = NewOp::new(op.def(b.ir), elements[..inputs.len()].iter().copied())
                .attrs(op.attrs(b.ir));
            scalar.results(types.iter().filter_map(|ty| ty.element())).build(b).results(b.ir)
        });
    generic.results(b.ir)
}

/// Builds the maximum of each row, the sum of its exponentials, and then the quotients. Gives the op's results.
pub(crate) fn softmax(b: &mut Builder, op: Op) -> Values {
    let (input, output) = (op.operand(b.ir, 0), op.operand(b.ir, 1));
    let along =
        op.attr(b.ir, "dimension").and_then(Attr::as_u64).expect("the op is verified") as usize;
    let (mut sizes, element, is_tensor) =
        (tensor::sizes(b, input), tensor::element_of(b.ir, input), op.num_results(b.ir) > 0);
    let rank = sizes.len();
    sizes.remove(along);
    let (whole, row) = (
        AffineMap::identity(rank),
        AffineMap::projection(rank, (0..rank).filter(|&dim| dim != along)),
    );
    let result_of =
        |b: &Builder, op: Op, buffer: Value| op.results(b.ir).first().copied().unwrap_or(buffer);
    let exponential = |b: &mut Builder, elements: &[Value]| {
        math::EXP.with([arith::SUBF.with([elements[0], elements[1]]).value(b)]).value(b)
    };
    let reduce = |b: &mut Builder, inputs: &[Value], first: f64, combine: &'static OpDef| {
        let buffer = match is_tensor {
            true => tensor::empty(b, &sizes, element),
            false => allocate(b, &sizes, element),
        };
        let (first, maps) =
            (arith::constant(b, Attr::float(element, first)), vec![AffineMap::identity(rank - 1)]);
        let fill = linalg::generic(b, [&[], &[buffer]], maps, &vec![false; rank - 1], |_, _| {
            [first][..].into()
        });
        let maps = once(whole.clone()).chain(vec![row.clone(); inputs.len()]).collect();
        let (filled, kinds) =
            (result_of(b, fill, buffer), Vec::from_iter((0..rank).map(|dim| dim == along)));
        let reduction = linalg::generic(b, [inputs, &[filled]], maps, &kinds, |b, elements| {
            let term = if inputs.len() == 1 { elements[0] } else { exponential(b, elements) };
            [combine.with([elements[inputs.len()], term]).value(b)][..].into()
        });
        result_of(b, reduction, buffer)
    };
    let greatest = reduce(b, &[input], f64::NEG_INFINITY, &arith::MAXIMUMF);
    let sum = reduce(b, &[input, greatest], 0.0, &arith::ADDF);
    let maps = vec![whole.clone(), row.clone(), row.clone(), whole.clone()];
    let quotients = linalg::generic(
        b,
        [&[input, greatest, sum], &[output]],
        maps,
        &vec![false; rank],
        |b, elements| {
            [arith::DIVF.with([exponential(b, elements), elements[2]]).value(b)][..].into()
        },
    );
    if !is_tensor {
        [greatest, sum].into_iter().for_each(|buffer| _ = memref::DEALLOC.with([buffer]).build(b));
    }
    quotients.results(b.ir)
}

//! `linalg-fuse-elementwise-ops`: computes an element of a tensor where it is used, in place of storing it.
//!
//! ```text
//! %t = linalg.generic ins(%a) { exp }             ──▶    linalg.generic ins(%a) outs(%sum) { exp; addf }
//! linalg.generic ins(%t) outs(%sum) { addf }
//! ```
//!
//! A producer that has one trip for each element can be computed at any index, since tensors never change.
//! That holds through slices and reshapes, and for a `tensor.extract` under a condition, as in a pad.
//! [`plan`] says which producers are worth it, and [`inline`] rebuilds their consumers.

mod inline;
mod plan;

use super::decompose::empty_of;
use crate::transforms::support::blocks::erase_unreachable;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::affine::Index;
use oxide_dialects::linalg::Structured;
use oxide_dialects::{affine, scf, tensor};
use oxide_ir::{Builder, Ir, Mapping, Op, Value};
use plan::{Plan, is_free, on_tensors};

pub(crate) static PASS: Pass = Pass::function(
    "linalg-fuse-elementwise-ops",
    "Computes element-wise ops on tensors inside the linalg ops that use them.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    if !function.descendants(ir).into_iter().any(|op| on_tensors(ir, op).is_some()) {
        return Ok(Preserved::All);
    }
    erase_unreachable(ir, function, context.analyses);
    for op in function.descendants(ir) {
        resolve_size(ir, op);
    }
    let (plan, ops) = (Plan::new(ir, function), function.descendants(ir));
    for &op in &ops {
        if op.is_live(ir) && !plan.inlines(op) {
            inline::rebuild(ir, op, &plan);
        }
    }
    let mut fused = 0;
    for op in ops.into_iter().rev() {
        let is_dead =
            op.is_live(ir) && (plan.inlines(op) || op.is(ir, &tensor::EMPTY)) && !op.is_used(ir);
        if is_dead {
            fused += usize::from(op.num_regions(ir) > 0);
            op.erase(ir);
        }
    }
    for op in function.descendants(ir).into_iter().rev() {
        if plan.inlines(op) && !op.is_used(ir) {
            op.erase(ir);
        } else if let Some(structured) = on_tensors(ir, op) {
            bring_close(ir, &structured);
        } else if [&scf::FOR, &scf::FORALL, &affine::FOR].contains(&op.def(ir)) {
            (0..op.num_operands(ir)).for_each(|at| fill_again(ir, op, at));
        }
    }
    context.count("ops fused", fused);
    Ok(Preserved::Nothing)
}

/// Asks for a size where it came from, so that the question keeps no producer alive.
fn resolve_size(ir: &mut Ir, op: Op) {
    if !op.is(ir, &tensor::DIM) {
        return;
    }
    let (source, dim) = (op.operand(ir, 0), Index::of(ir, op.operand(ir, 1)).known());
    if source.op().is_some() && (0..tensor::shape_of(ir, source).len() as i64).contains(&dim) {
        let b = &mut Builder::before(ir, op);
        let size = tensor::size(b, source, dim as usize).to_value(b);
        op.replace(ir, &[size]);
    }
}

/// Puts a reduction just before its element-wise consumer, and its first values just before itself.
/// Such neighbours can share a kernel.
fn bring_close(ir: &mut Ir, op: &Structured) {
    let only_here = |ir: &Ir, value: Value| {
        let producer =
            on_tensors(ir, value.op()?).filter(|it| it.op.block(ir) == op.op.block(ir))?;
        let mut users = producer.op.results(ir).into_iter().flat_map(|result| result.users(ir));
        (plan::is_pure(ir, producer.op) && users.all(|user| user == op.op)).then_some(producer)
    };
    if op.is_elementwise() {
        let mut producers = op.inputs().iter().rev().filter_map(|&input| only_here(ir, input));
        if let Some(reduction) = producers.find(|it| !it.is_elementwise()) {
            reduction.op.move_before(ir, op.op);
        }
        return;
    }
    for (at, &output) in op.operands.iter().enumerate().skip(op.num_inputs) {
        if let Some(first) = only_here(ir, output).filter(Structured::is_elementwise) {
            first.op.move_before(ir, op.op);
        } else {
            fill_again(ir, op.op, at);
        }
    }
}

/// If an operand that `user` updates is a fill, gives it one of its own. That is cheaper than a copy.
fn fill_again(ir: &mut Ir, user: Op, at: usize) {
    let filled = user.operand(ir, at);
    let Some(fill) = filled.op().and_then(|it| on_tensors(ir, it)).filter(|it| is_free(ir, it))
    else {
        return;
    };
    let b = &mut Builder::before(ir, user);
    let (sizes, ty) = (tensor::sizes(b, filled), filled.ty(b.ir));
    let own = empty_of(b, ty, &sizes);
    let copy = Mapping::default().clone_op(b, fill.op);
    copy.set_operand(ir, fill.num_inputs, own);
    user.set_operand(ir, at, copy.result(ir, 0));
}

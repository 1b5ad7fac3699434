//! `convert-linalg-to-affine-loops`: as `convert-linalg-to-loops`, but in the ops that the affine passes take.
//!
//! ```text
//! linalg.copy ins(%a) outs(%b)    ──▶    affine.for %i = 0 to 8 {
//!                                          %x = affine.load %a[%i]
//!                                          affine.store %x, %b[%i]
//!                                        }
//! ```

use super::{decompose, trip};
use crate::loops::{body_of, end_of};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::affine::{self, Index, Range};
use oxide_dialects::linalg::{self, Structured};
use oxide_ir::{Builder, Ir, Op, Values};
use std::iter::once;

pub(crate) static PASS: Pass = Pass::function(
    "convert-linalg-to-affine-loops",
    "Rewrites linalg ops on memrefs as affine loops around loads and stores.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    for op in function.descendants(ir) {
        if op.is(ir, &linalg::SOFTMAX) && op.num_results(ir) == 0 {
            decompose::softmax(&mut Builder::before(ir, op), op);
            op.erase(ir);
        }
    }
    let mut lowered = 0;
    for op in function.descendants(ir).into_iter().rev() {
        if let Some(structured) = Structured::of(ir, op).filter(|it| trip::is_on_buffers(ir, it)) {
            to_loops(&mut Builder::before(ir, op), &structured);
            op.erase(ir);
            lowered += 1;
        }
    }
    context.count("ops lowered", lowered);
    Ok(Preserved::Nothing.if_changed(lowered > 0))
}

fn to_loops(b: &mut Builder, op: &Structured) {
    let mut counters = Values::new();
    for extent in op.extents(b) {
        let range = Range { lower: Index::Static(0).into(), upper: extent.into(), step: 1.into() };
        let new = affine::build_for(b, range);
        let body = body_of(b.ir, new);
        counters.push(body.argument(b.ir, 0));
        b.set_before(end_of(b.ir, body));
    }
    let place = |operand: usize| once(op.operands[operand]).chain(counters.iter().copied());
    let results = trip::evaluate(b, op, &counters, None, &mut |b, operand| {
        affine::LOAD.with(place(operand)).attr("map", op.maps[operand].clone()).value(b)
    });
    for (output, result) in (op.num_inputs..).zip(results) {
        affine::STORE
            .with(once(result).chain(place(output)))
            .attr("map", op.maps[output].clone())
            .build(b);
    }
}

//! `affine-parallelize`: makes an `affine.parallel` of each `affine.for` whose trips are proved independent.

use super::alias::each_function;
use super::body_of;
use super::dependence::why_serial;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::affine;
use oxide_ir::{Builder, Ir, Op};

pub(crate) static PASS: Pass = Pass::module(
    "affine-parallelize",
    "Rewrites affine.for as affine.parallel where no trip depends on another.",
    &run,
)
.within_functions();

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let count = each_function(ir, module, context, &mut |ir, function, aliases| {
        let mut loops = function.descendants(ir);
        loops.retain(|&op| op.is(ir, &affine::FOR) && why_serial(ir, op, aliases).is_none());
        for &op in &loops {
            let range = affine::ranges(ir, op)
                .and_then(|mut ranges| ranges.pop())
                .expect("the op is verified");
            let region = affine::build_parallel(&mut Builder::before(ir, op), range).region(ir, 0);
            body_of(ir, op).move_to_end(ir, region);
            op.erase(ir);
        }
        loops.len()
    });
    context.count("loops made parallel", count);
    Ok(Preserved::Nothing.if_changed(count > 0))
}

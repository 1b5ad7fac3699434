//! Makes the location of every op unknown. A panic's place is data, and stays.

use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Ir, Loc, Op};

pub(crate) static PASS: Pass =
    Pass::module("strip-debuginfo", "Makes the location of every op unknown.", &run)
        .within_functions();

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    for root in context.chosen(ir, module) {
        for op in root.descendants(ir).into_iter().chain([root]) {
            op.set_loc(ir, Loc::UNKNOWN);
        }
    }
    Ok(Preserved::Cfg)
}

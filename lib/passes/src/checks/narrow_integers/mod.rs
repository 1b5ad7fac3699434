//! `narrow-integers`: computes in 32 bits what loops compute in 64, where that is proved to fit.
//!
//! A GPU has no 64-bit integer unit, so each such op is two or more instructions, and each value two
//! registers.

mod ceilings;
mod extended_indices;
mod values;

use crate::checks::support::natural_loop::Nest;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Ir, Op};

pub(crate) static PASS: Pass = Pass::function(
    "narrow-integers",
    "Computes in 32 bits the counters, indices and checks that fit.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let nest = Nest::new(ir, function);
    let is_cold = nest.cold_loops(ir);
    let values = values::narrow(ir, &nest, &is_cold);
    let checks = extended_indices::narrow(ir, &nest, &is_cold);
    context.count("values narrowed", values);
    context.count("checks narrowed", checks);
    Ok(Preserved::Cfg.if_changed(values + checks > 0))
}

//! `narrow-integers`: computes in 32 bits the 64-bit values of loops that are proved to fit.
//!
//! ```text
//! ^loop(%i: i64):                     ^loop(%i: i32):
//!   %next = add %i, 1           =>      %next = add %i, 1
//!   icmp ult %next, (zext %n)           icmp ult %next, %n
//! ```
//!
//! A GPU has no 64-bit integer unit, so each such op takes two or more instructions, and each value
//! two registers. Narrowing [a value](values) is sound if its upper bound is below 2^32. A check of
//! [an index that was extended](extended_indices) from 32 bits can be narrowed for any length. Outside loops,
//! only [products] are worth narrowing.

mod extended_indices;
mod products;
mod values;

use super::support::natural_loop::LoopInfo;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Ir, Op};

pub(crate) static PASS: Pass = Pass::function(
    "narrow-integers",
    "Computes in 32 bits the counters, indices and checks that fit.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let info = LoopInfo::new(ir, function);
    let is_cold = info.cold_loops(ir);
    let values = values::narrow(ir, &info, &is_cold) + products::narrow(ir, &info);
    let checks = extended_indices::narrow(ir, &info, &is_cold);
    context.count("values narrowed", values);
    context.count("checks narrowed", checks);
    Ok(Preserved::Cfg.if_changed(values + checks > 0))
}

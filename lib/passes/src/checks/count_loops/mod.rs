//! `count-loops`: makes the loops of Rust's costlier iterators plain counted ones.
//!
//! Those are [`step_by` on a range](range_steps), [`step_by` on a slice](slice_steps) and
//! [inclusive ranges](inclusive).

mod inclusive;
mod range_steps;
mod slice_steps;

use crate::checks::support::conditions::Facts;
use crate::checks::support::natural_loop::{NaturalLoop, Nest};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Ir, Op};

pub(crate) static PASS: Pass = Pass::function(
    "count-loops",
    "Makes `step_by`, `skip` and `..=` loops compare a counter once, with no division.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let nest = Nest::new(ir, function);
    let facts = Facts::new(ir, &nest.dominators);
    let (mut counted, mut quotients) = (0, Vec::new());
    for id in 0..nest.loops.all().len() {
        let Some(own) = NaturalLoop::new(ir, &nest, id) else { continue };
        let quotient = range_steps::count(ir, own, &facts);
        let is_counted = quotient.is_some()
            || slice_steps::count(ir, own).is_some()
            || inclusive::count(ir, own).is_some();
        counted += usize::from(is_counted);
        quotients.extend(quotient);
    }
    // Last, since the facts rest on these tests.
    quotients.into_iter().for_each(|quotient| quotient.replace_zero_tests(ir));
    context.count("loops counted", counted);
    Ok(Preserved::Cfg.if_changed(counted > 0))
}

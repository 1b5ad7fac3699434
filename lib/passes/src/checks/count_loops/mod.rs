//! `count-loops`: turns the loops of Rust's costlier iterators into plain counted loops.
//!
//! ```text
//! for i in (a..b).step_by(s)       no division:       go on while i < b - s
//! for x in xs.iter().step_by(s)    no subtraction:    go on while x < end - s * size
//! for i in a..=b                   one comparison:    go on while i < b
//! ```
//!
//! [`range_steps`], [`slice_steps`] and [`inclusive`] each show their IR and why the new exit test
//! holds in exactly the same iterations as the old one.

mod inclusive;
mod range_steps;
mod slice_steps;

use super::support::conditions::Facts;
use super::support::natural_loop::{LoopInfo, NaturalLoop};
use super::support::upper_bounds::UpperBounds;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Ir, Op};

pub(crate) static PASS: Pass = Pass::function(
    "count-loops",
    "Makes `step_by`, `skip` and `..=` loops compare a counter once, with no division.",
    &run,
);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let info = LoopInfo::new(ir, function);
    if info.loops.all().is_empty() {
        return Ok(Preserved::All);
    }
    let (facts, bounds) = (Facts::new(ir, &info.dominators), UpperBounds::new(ir, info.cfg()));
    let (mut rewritten, mut trip_counts) = (0, Vec::new());
    for id in 0..info.loops.all().len() {
        let Some(loop_) = NaturalLoop::new(ir, &info, id) else { continue };
        let trip_count = range_steps::rewrite(ir, loop_, &facts, &bounds);
        let is_rewritten = trip_count.is_some()
            || slice_steps::rewrite(ir, loop_).is_some()
            || inclusive::rewrite(ir, loop_).is_some();
        rewritten += usize::from(is_rewritten);
        trip_counts.extend(trip_count);
    }
    // This comes last because `facts` refers to the tests that it erases.
    trip_counts.into_iter().for_each(|trip_count| trip_count.replace_zero_tests(ir));
    context.count("loops counted", rewritten);
    Ok(Preserved::Cfg.if_changed(rewritten > 0))
}

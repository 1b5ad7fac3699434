//! Checks that the values passed into, between and out of regions have the types expected there.

use super::{CONDITION, YIELD};
use crate::declare::{Verdict, body, same_types};
use oxide_ir::{Attr, Ir, Op, ensure};
use rustc_hash::FxHashSet;

pub(super) fn for_loop(ir: &Ir, op: Op) -> Verdict {
    same_types("yielded values", &body(ir, op, 0, &YIELD)?.1, "results", &op.result_types(ir))
}

pub(super) fn conditional(ir: &Ir, op: Op) -> Verdict {
    alternative(ir, op, 0)?;
    if op.region(ir, 1).entry(ir).is_some() {
        return alternative(ir, op, 1);
    }
    ensure!(op.num_results(ir) == 0, "must have an else block if defining values");
    Ok(())
}

pub(super) fn while_loop(ir: &Ir, op: Op) -> Verdict {
    let (before, passed) = body(ir, op, 0, &CONDITION)?;
    let (after, yielded) = body(ir, op, 1, &YIELD)?;
    let (carried, passed) = (before.argument_types(ir), &passed[1..]);
    same_types("condition's values", passed, "'after' arguments", &after.argument_types(ir))?;
    same_types("condition's values", passed, "results", &op.result_types(ir))?;
    same_types("yielded values", &yielded, "'before' arguments", &carried)
}

pub(super) fn execute_region(ir: &Ir, op: Op) -> Verdict {
    let region = op.region(ir, 0);
    let entry = region.entry(ir).ok_or("region needs to have at least one block")?;
    ensure!(entry.num_arguments(ir) == 0, "region cannot have any arguments");
    let results = op.result_types(ir);
    let mut exits = region.blocks(ir).filter_map(|b| b.last(ir)).filter(|end| end.is(ir, &YIELD));
    exits.try_for_each(|exit| {
        same_types("yielded values", &exit.operand_types(ir), "results", &results)
    })
}

pub(super) fn index_switch(ir: &Ir, op: Op) -> Verdict {
    let cases = op.attr(ir, "cases").and_then(Attr::as_ints).unwrap_or_default();
    let regions = op.num_regions(ir) - 1;
    ensure!(cases.len() == regions, "has {regions} case regions but {} case values", cases.len());
    let mut seen = FxHashSet::default();
    for case in cases {
        ensure!(seen.insert(case), "has duplicate case value: {case}");
    }
    (0..=regions).try_for_each(|index| alternative(ir, op, index))
}

/// A region that takes nothing and yields the op's results.
fn alternative(ir: &Ir, op: Op, index: usize) -> Verdict {
    let (block, yielded) = body(ir, op, index, &YIELD)?;
    ensure!(block.num_arguments(ir) == 0, "region #{index} should have no arguments");
    same_types("yielded values", &yielded, "results", &op.result_types(ir))
}

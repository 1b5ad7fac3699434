//! Where control goes in each op, for `mem2reg`, `sccp` and `dce`.

use crate::interfaces::RegionFlow;
use crate::interfaces::Target::{Region, Results};
use oxide_ir::Attr;

pub(super) const FOR: RegionFlow = RegionFlow(|_, _, _, _| vec![Region(0), Results]);

pub(super) const IF: RegionFlow =
    RegionFlow(|_, _, from, condition| match (from, condition.and_then(Attr::as_bool)) {
        (Some(_), _) => vec![Results],
        (None, Some(holds)) => vec![Region(usize::from(!holds))],
        (None, None) => vec![Region(0), Region(1)],
    });

pub(super) const WHILE: RegionFlow =
    RegionFlow(|_, _, from, condition| match (from, condition.and_then(Attr::as_bool)) {
        (Some(0), Some(true)) => vec![Region(1)],
        (Some(0), Some(false)) => vec![Results],
        (Some(0), None) => vec![Region(1), Results],
        _ => vec![Region(0)],
    });

pub(super) const EXECUTE_REGION: RegionFlow =
    RegionFlow(|_, _, from, _| vec![from.map_or(Region(0), |_| Results)]);

pub(super) const INDEX_SWITCH: RegionFlow =
    RegionFlow(|ir, op, from, selector| match (from, selector.and_then(Attr::as_i64)) {
        (Some(_), _) => vec![Results],
        (None, Some(selector)) => {
            let cases = op.attr(ir, "cases").and_then(Attr::as_ints).unwrap_or_default();
            vec![Region(cases.iter().position(|&case| case == selector).map_or(0, |case| case + 1))]
        }
        (None, None) => (0..op.num_regions(ir)).map(Region).collect(),
    });

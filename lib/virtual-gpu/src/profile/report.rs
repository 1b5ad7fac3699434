//! A kernel's profile as a person reads it: a summary, a table of lines, and advice on the worst.

use std::fmt::Write;

use oxide_ir::{Diagnostic, Loc, Severity};
use oxide_simt::{Counts, Location};

use super::{Profile, divergence, wasted_instructions, wasted_sectors};

/// The most lines that get advice.
const MAX_ADVISED: usize = 5;

pub(super) fn write(profile: &Profile) -> String {
    let totals = profile.totals.lock();
    let (lines, total) = (totals.lines.ranked(), totals.lines.total());
    let launches = if totals.launches == 1 { "launch" } else { "launches" };
    let mut text = format!(
        "profile of `{}`: {} {launches}, {} threads (counts, not times)\n",
        profile.name, totals.launches, totals.threads
    );
    if let (Some(Some(resources)), Some(occupancy)) = (profile.resources.get(), totals.occupancy) {
        let _ = writeln!(
            text,
            "on an H100: {} registers, {} bytes spilled, {:.0}% occupancy",
            resources.registers,
            resources.spill_store_bytes,
            100.0 * occupancy
        );
    }
    text += "warp instructions  divergence  sectors used/moved  bank conflicts  line\n";
    for (place, counts) in &lines {
        let place =
            place.as_ref().map_or("(no line)".into(), |at| format!("{}:{}", at.file, at.line));
        text += &row(*counts, &place);
    }
    text += &row(total, "(all)");
    let advise = |(place, counts): &(Option<Location>, Counts)| {
        let (at, advice) = (place.as_ref()?, advice(*counts, total)?);
        Some(Diagnostic::new(Severity::Warning, Loc::file(&at.file, at.line, at.column), advice))
    };
    let warnings = Vec::from_iter(lines.iter().filter_map(advise).take(MAX_ADVISED));
    let warnings = oxide_parser::render(&warnings, &[&profile.ptx], false);
    if warnings.is_empty() { text } else { format!("{text}\n{}\n", warnings.trim_end()) }
}

fn row(counts: Counts, place: &str) -> String {
    let unless_none = |count: u64, text: String| if count == 0 { "-".into() } else { text };
    let moved = counts.global_sectors();
    format!(
        "{:>17}  {:>9.0}%  {:>18}  {:>14}  {place}\n",
        counts.warp_instructions,
        100.0 * divergence(counts),
        unless_none(moved, format!("{}/{moved}", counts.global_sectors_used)),
        unless_none(counts.shared_accesses, counts.shared_bank_conflicts.to_string()),
    )
}

/// What a line wastes most, if that is much for the line and counts in the whole kernel.
fn advice(counts: Counts, total: Counts) -> Option<String> {
    let (moved, used) = (counts.global_sectors(), counts.global_sectors_used);
    let sectors = format!(
        "{moved} global sectors are moved for {used} that are used: have neighbouring lanes access \
         neighbouring addresses, through a tile of shared memory if need be"
    );
    let conflicts = format!(
        "{} bank conflicts in {} shared accesses: pad each row by one element, or swizzle the index, \
         so that a warp's lanes fall in different banks",
        counts.shared_bank_conflicts, counts.shared_accesses
    );
    let branches = format!(
        "{:.0}% of the lanes are idle here: branch on what a whole warp shares, or give neighbouring \
         threads alike work",
        100.0 * divergence(counts)
    );
    let candidates = [
        (wasted_sectors(counts), moved, total.global_sectors(), sectors),
        (counts.shared_bank_conflicts, counts.shared_accesses, total.shared_accesses, conflicts),
        (wasted_instructions(counts), counts.warp_instructions, total.warp_instructions, branches),
    ];
    let is_much =
        |&(wasted, own, all, _): &(u64, u64, u64, String)| 4 * wasted > own && 20 * wasted > all;
    candidates.into_iter().filter(is_much).max_by_key(|it| it.0).map(|it| it.3)
}

//! Gathers the profiler's counts by source line, and writes them as JSON or as a report.

mod ptxas;
mod report;

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::sync::{Arc, OnceLock};

use oxide_parser::Source;
use oxide_simt::abi::Site;
use oxide_simt::settings::ProfileOutput;
use oxide_simt::{Counts, Location};
use parking_lot::Mutex;
use ptxas::Resources;
use serde_json::{Value, json};

use crate::api::{at_exit, blocks_that_fit, warps_share};
use crate::device::Launch;

/// The kernels that have run, in that order, for the report at the end.
static KERNELS: Mutex<Vec<Arc<Profile>>> = Mutex::new(Vec::new());

/// One kernel's profile.
pub(crate) struct Profile {
    name: String,
    /// Its module.
    ptx: Source,
    static_shared_bytes: usize,
    resources: OnceLock<Option<Resources>>,
    totals: Mutex<Totals>,
}

#[derive(Default)]
struct Totals {
    launches: u64,
    threads: u64,
    /// The least of any launch.
    occupancy: Option<f64>,
    lines: Lines,
}

/// Counts by file and line, each with the first column that has any. Code without a line has `None`.
#[derive(Default)]
struct Lines(BTreeMap<Option<(String, u32)>, (u32, Counts)>);

impl Lines {
    fn add(&mut self, sites: &[Site], counts: &[Counts]) {
        let has_source = sites.iter().any(|site| site.in_ptx.is_some());
        for (site, &counts) in sites.iter().zip(counts).filter(|it| *it.1 != Counts::default()) {
            let place = site.location.as_ref().filter(|_| site.in_ptx.is_some() || !has_source);
            let key = place.map(|at| (at.file.clone(), at.line));
            let column = place.map_or(0, |&Location { column, .. }| column);
            let (shown, total) = self.0.entry(key).or_insert((column, Counts::default()));
            // The column that a report points to is that of an access, if the line has one.
            if counts.global_sectors() + counts.shared_accesses > 0
                && waste(counts) >= waste(*total)
            {
                *shown = column;
            }
            *total += counts;
        }
    }

    fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.0.values().for_each(|&(_, counts)| total += counts);
        total
    }

    /// Worst first: by what is wasted, and then by the work that is done.
    fn ranked(&self) -> Vec<(Option<Location>, Counts)> {
        let line = |(key, &(column, counts)): (&Option<(String, u32)>, &(u32, Counts))| {
            (key.clone().map(|(file, line)| Location { file, line, column }), counts)
        };
        let mut lines = Vec::from_iter(self.0.iter().map(line));
        lines.sort_by_key(|(_, it)| std::cmp::Reverse((waste(*it), it.warp_instructions)));
        lines
    }
}

/// The sectors, passes and instructions that a line takes beyond those that its work needs.
fn waste(counts: Counts) -> u64 {
    wasted_sectors(counts) + counts.shared_bank_conflicts + wasted_instructions(counts)
}

fn wasted_sectors(counts: Counts) -> u64 {
    counts.global_sectors() - counts.global_sectors_used
}

fn wasted_instructions(counts: Counts) -> u64 {
    (counts.warp_instructions as f64 * divergence(counts)) as u64
}

/// The share of lanes that sit out an instruction of their warp.
fn divergence(counts: Counts) -> f64 {
    (counts.lane_slots - counts.thread_instructions) as f64 / counts.lane_slots.max(1) as f64
}

fn to_json(counts: Counts) -> Value {
    json!({
        "warp_instructions": counts.warp_instructions,
        "thread_instructions": counts.thread_instructions,
        "divergence": divergence(counts),
        "global_load_sectors": counts.global_load_sectors,
        "global_store_sectors": counts.global_store_sectors,
        "global_atomic_sectors": counts.global_atomic_sectors,
        "global_sectors_used": counts.global_sectors_used,
        "shared_accesses": counts.shared_accesses,
        "shared_bank_conflicts": counts.shared_bank_conflicts,
    })
}

impl Profile {
    pub(crate) fn new(name: &str, ptx: Source, static_shared_bytes: usize) -> Arc<Self> {
        let (resources, totals) = Default::default();
        Arc::new(Self { name: name.into(), ptx, static_shared_bytes, resources, totals })
    }

    /// Takes a launch's counts, which are by site.
    pub(crate) fn add(
        self: &Arc<Self>,
        launch: &Launch,
        sites: &[Site],
        counts: &[Counts],
        output: &ProfileOutput,
    ) -> io::Result<()> {
        let resources =
            *self.resources.get_or_init(|| ptxas::resources(self.ptx.text(), &self.name));
        let (threads, block) =
            (launch.grid.volume() * launch.block.volume(), launch.block.volume() as u32);
        let occupancy = resources.map(|resources| {
            let shared_bytes = self.static_shared_bytes + launch.shared_bytes as usize;
            warps_share(blocks_that_fit(block, shared_bytes, resources.registers), block)
        });
        let ProfileOutput::File(path) = output else {
            let mut totals = self.totals.lock();
            if totals.launches == 0 {
                let mut kernels = KERNELS.lock();
                if kernels.is_empty() {
                    at_exit(print_reports);
                }
                kernels.push(self.clone());
            }
            (totals.launches, totals.threads) = (totals.launches + 1, totals.threads + threads);
            totals.occupancy = totals.occupancy.into_iter().chain(occupancy).reduce(f64::min);
            totals.lines.add(sites, counts);
            return Ok(());
        };
        let mut lines = Lines::default();
        lines.add(sites, counts);
        let line = |(place, counts): (Option<Location>, Counts)| {
            let mut line = to_json(counts);
            (line["line"], line["file"]) =
                (json!(place.as_ref().map(|at| at.line)), json!(place.map(|at| at.file)));
            line
        };
        let mut object = to_json(lines.total());
        (object["kernel"], object["threads"]) = (json!(self.name), json!(threads));
        (object["grid"], object["block"]) = (json!(launch.grid.0), json!(launch.block.0));
        object["lines"] = lines.ranked().into_iter().map(line).collect();
        if let Some(Resources { registers, spill_store_bytes, spill_load_bytes }) = resources {
            (object["registers"], object["occupancy"]) = (json!(registers), json!(occupancy));
            object["spill_store_bytes"] = json!(spill_store_bytes);
            object["spill_load_bytes"] = json!(spill_load_bytes);
        }
        // One write, since several processes may add to the file.
        let (text, mut options) = (format!("{object}\n"), OpenOptions::new());
        if path == "-" {
            return io::stdout().write_all(text.as_bytes());
        }
        let file = options.append(true).create(true).open(path);
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(|error| io::Error::other(format!("cannot write {}: {error}", path.display())))
    }
}

pub(crate) extern "C" fn print_reports() {
    let kernels = std::mem::take(&mut *KERNELS.lock());
    let reports = Vec::from_iter(kernels.iter().map(|kernel| report::write(kernel)));
    let _ = io::stderr().write_all(reports.join("\n").as_bytes());
}

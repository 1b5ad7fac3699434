//! The kit's one command.

mod table;
mod worker;

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use oxide_cli::{Error, Result};
use oxide_gpu_kit::{Manifest, Outcome, Sizes, Task, Verdict, is_selected};
use table::Table;
use worker::Worker;

/// The most that one job may take, so that a kernel that hangs leaves time for the rest.
const JOB_LIMIT: Duration = Duration::from_secs(60);

const EXAMPLES: &str = "\
Examples:
  ./oxide-gpu-kit | tee report.md
  CUDA_VISIBLE_DEVICES=1 ./oxide-gpu-kit bench/gemm corpus/
  oxide-virtual ./oxide-gpu-kit --small

Exit codes: 0 no job failed, 1 one did or there is no GPU, 2 bad usage.";

/// Checks Oxide's PTX and the virtual GPU's results on a GPU, and times Oxide's kernels beside nvcc's.
#[derive(clap::Parser)]
#[command(after_help = EXAMPLES)]
struct Flags {
    /// Run only the jobs whose names hold one of these texts
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Give the benchmarks small sizes, as the virtual GPU needs
    #[arg(long)]
    small: bool,
    /// Stop after this long; the jobs that are left fail
    #[arg(long, value_name = "N", default_value_t = 470)]
    seconds: u32,
    /// The kit's folder [default: this program's]
    #[arg(long, value_name = "FOLDER")]
    kit: Option<PathBuf>,
    #[arg(long, hide = true)]
    worker: bool,
}

fn main() -> ExitCode {
    oxide_cli::main(|flags: Flags| {
        let folder = flags.kit.clone().unwrap_or(env::current_exe()?.with_file_name(""));
        let manifest = Manifest::read(&folder)?;
        if flags.worker {
            let sizes = if flags.small { Sizes::Small } else { Sizes::Full };
            return worker::serve(&manifest, &folder, sizes);
        }
        run(&manifest, &flags)
    })
}

fn run(manifest: &Manifest, flags: &Flags) -> Result {
    let start = Instant::now();
    let time_left = || Duration::from_secs(flags.seconds.into()).saturating_sub(start.elapsed());
    let jobs: Vec<_> = manifest
        .jobs
        .iter()
        .enumerate()
        .filter(|(_, job)| is_selected(&job.name, &flags.filters))
        .collect();
    if jobs.is_empty() {
        return Err(Error::usage("no job's name holds any of the filters"));
    }

    let (first, device) = Worker::start(Instant::now() + JOB_LIMIT)?;
    let sizes = if flags.small { "small" } else { "full" };
    let heading = format!("{device}; {sizes} sizes\nPTX from {}", manifest.made_by);
    let mut table = Table::start(&heading, jobs.iter().map(|(_, job)| job.name.as_str()))?;
    let mut worker = Some(first);
    for (index, job) in jobs {
        if time_left().is_zero() {
            table.add(&job.name, Outcome::new(Verdict::Failed, "no time was left"))?;
            continue;
        }
        // A fault spoils its process for good. So a trap has one to itself, and none outlives a failure.
        let traps = matches!(job.task, Task::Trap(_));
        let deadline = Instant::now() + time_left().min(JOB_LIMIT);
        let attempt = || {
            let mut used = match worker.take().filter(|_| !traps) {
                Some(running) => running,
                None => Worker::start(deadline)?.0,
            };
            let outcome = used.run(index, deadline)?;
            worker = (!traps && outcome.verdict != Verdict::Failed).then_some(used);
            Ok::<_, Error>(outcome)
        };
        table.add(&job.name, { attempt }().unwrap_or_else(Outcome::error))?;
    }
    table.finish(start.elapsed())
}

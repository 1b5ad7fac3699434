//! The kit's list of jobs. Each is one row of the table.

use std::path::Path;

use oxide_cli::{Error, Result};
use oxide_runtime::Gpu;
use serde::{Deserialize, Serialize};

use crate::{Call, Entry, Instruction, Outcome, Sizes, Verdict, benchmark};

pub const MANIFEST: &str = "manifest.json";

/// The most differing elements that one job lists.
const MAX_LISTED: usize = 16;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// The compilers that made the PTX.
    pub made_by: String,
    pub jobs: Vec<Job>,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub name: String,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Oxide's kernel and nvcc's must agree, and are timed.
    Benchmark([Entry; 2]),
    /// A benchmark whose sizes are compiled in.
    Offloaded {
        full: [Entry; 2],
        small: [Entry; 2],
    },
    /// The writable buffers must end as `expected`, unless the ISA leaves them open.
    Output {
        call: Call,
        expected: Vec<String>,
        is_open: bool,
    },
    Trap(Call),
    /// The cases must give what they gave on the virtual GPU.
    Instruction {
        instruction: Instruction,
        recorded: Vec<u64>,
    },
}

pub fn is_selected(job: &str, filters: &[String]) -> bool {
    filters.is_empty() || filters.iter().any(|filter| job.contains(filter))
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let file = oxide_cli::read_text(&folder.join(MANIFEST))?;
        serde_json::from_str(&file.content)
            .map_err(|error| Error::input(format!("{} is damaged: {error}", file.name)))
    }
}

impl Task {
    pub fn run(&self, gpu: &Gpu, folder: &Path, sizes: Sizes) -> Result<Outcome> {
        Ok(match self {
            Self::Benchmark(entries) => benchmark::run(entries, gpu, folder, sizes)?,
            Self::Offloaded { full, small } => {
                benchmark::run(if sizes == Sizes::Full { full } else { small }, gpu, folder, sizes)?
            }
            Self::Output { call, expected, is_open } => {
                compare(expected, &call.run(gpu, folder)??, *is_open)
            }
            Self::Instruction { instruction, recorded } => {
                instruction.check(recorded, gpu, folder)?
            }
            Self::Trap(call) => match call.run(gpu, folder)? {
                Err(oxide_runtime::Error::Panic(_)) => Outcome::new(Verdict::Passed, "trapped"),
                Err(other) => Outcome::error(other),
                Ok(_) => Outcome::new(Verdict::Failed, "did not trap"),
            },
        })
    }
}

fn compare(expected: &[String], found: &[String], is_open: bool) -> Outcome {
    fn elements(lines: &[String]) -> Vec<Vec<&str>> {
        lines.iter().map(|line| line.split_whitespace().collect()).collect()
    }
    let (expected, found) = (elements(expected), elements(found));
    let [wanted, given] = [&expected, &found].map(|it| it.iter().map(Vec::len).collect::<Vec<_>>());
    if wanted != given {
        return Outcome::error(format!("expected buffers of {wanted:?} elements, found {given:?}"));
    }
    let mut differences = Vec::new();
    for (buffer, (expected, found)) in expected.iter().zip(&found).enumerate() {
        let differing = expected.iter().zip(found).enumerate().filter(|(_, (a, b))| a != b);
        differences.extend(differing.map(|(at, (expected, found))| {
            format!("buffer {buffer}, element {at}: expected {expected}, found {found}")
        }));
    }
    if differences.is_empty() {
        return Outcome::new(Verdict::Passed, "");
    }
    let verdict = if is_open { Verdict::Differs } else { Verdict::Failed };
    let summary = format!("{} of {} differ", differences.len(), wanted.iter().sum::<usize>());
    Outcome::new(verdict, summary).with_details(differences.into_iter().take(MAX_LISTED))
}

//! The launches in launches.txt, with what the virtual GPU gives for them.

use clap::Parser;
use oxide_cli::{Error, Result, read_text};
use oxide_gpu_kit::{Call, Entry, Task};
use oxide_runtime::{Dim3, Gpu};

use crate::kit::Kit;

const TABLE: &str = "bench/gpu-kit/launches.txt";

/// The flags of `oxide-run` that describe a launch.
#[derive(Parser)]
#[command(no_binary_name = true)]
pub(crate) struct LaunchFlags {
    #[arg(long)]
    pub(crate) kernel: String,
    #[arg(long, default_value = "1")]
    grid: Dim3,
    #[arg(long, default_value = "1")]
    block: Dim3,
    #[arg(long, default_value_t = 0)]
    shared_bytes: u32,
    #[arg(long = "arg")]
    arguments: Vec<String>,
}

impl LaunchFlags {
    pub(crate) fn read(text: &str) -> Result<Self> {
        Ok(Self::try_parse_from(text.split_whitespace())?)
    }

    pub(crate) fn call(&self, entry: Entry) -> Call {
        let Self { grid: Dim3(grid), block: Dim3(block), shared_bytes, .. } = *self;
        Call { entry, grid, block, shared_bytes, arguments: self.arguments.clone() }
    }
}

pub(crate) fn add_recorded(kit: &mut Kit, gpu: &Gpu) -> Result {
    let table = read_text(&kit.root.join(TABLE))?.content;
    let mut ptx = String::new();
    for (line, number) in table.lines().zip(1..) {
        let malformed = || {
            Error::input(format!(
                "{TABLE}:{number}: expected `from FILE`, or `exact` or `open`, a name and flags"
            ))
        };
        match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            [""] | ["#", ..] => {}
            ["from", file] => ptx = ptx_in(&read_text(&kit.root.join(file))?.content),
            [kind @ ("exact" | "open"), name, flags] => {
                let job = format!("launch/{name}");
                kit.add(&job, |kit| {
                    let flags = LaunchFlags::read(flags)?;
                    let call = flags.call(kit.add_ptx(&job, &ptx, &flags.kernel)?);
                    let expected = call.run(gpu, &kit.folder)??;
                    Ok(Task::Output { call, expected, is_open: kind == "open" })
                })?;
            }
            _ => return Err(malformed()),
        }
    }
    Ok(())
}

/// A PTX file's text, or the part `k.ptx` of a lit test.
fn ptx_in(text: &str) -> String {
    let part = text.split_once("//--- k.ptx\n").map_or(text, |(_, rest)| rest);
    part.split("\n//--- ").next().unwrap_or_default().to_owned()
}

//! Makes the kit for real hardware: the runner, the PTX, and a manifest of what each must give.

mod instructions;
mod kit;
mod launches;
mod rust;

use std::path::PathBuf;
use std::process::ExitCode;

use kit::Kit;
use oxide_cli::{Result, write_stderr};

/// Makes the kit for real hardware. It needs nvcc and ptxas on PATH.
#[derive(clap::Parser)]
#[command(
    after_help = "Examples:\n  oxide-gpu-kit-pack -o target/gpu-kit\n  oxide-gpu-kit-pack -o kit bench/gemm"
)]
struct Flags {
    /// Pack only the jobs whose names hold one of these texts
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// The kit's folder
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// Oxide's checkout
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    root: PathBuf,
}

fn main() -> ExitCode {
    oxide_cli::main(|flags: Flags| -> Result {
        let mut kit = Kit::new(flags.root, flags.output, flags.filters)?;
        let gpu = oxide_compiler::virtual_gpu()?;
        // Jobs run in this order, so those that are likeliest to hang come last.
        rust::add_benchmarks(&mut kit)?;
        rust::add_corpus(&mut kit)?;
        instructions::add_recorded(&mut kit, &gpu)?;
        launches::add_recorded(&mut kit, &gpu)?;
        write_stderr(kit.finish()?);
        Ok(())
    })
}

//! Compiles Rust kernels, or IR at any level, to PTX.

use std::path::PathBuf;
use std::process::ExitCode;

use oxide_cli::{Result, write_output, write_stderr};
use oxide_compiler::{Arch, InputOptions, Program, PtxFlags};

const EXAMPLES: &str = "\
Examples:
  oxide-ptxgen kernels.rs --arch=sm_80 -o kernels.ptx
  oxide-ptxgen my-package --features fast --instantiate 'scale::<f32>'
  oxide-translate --from-rustc kernels.rs | oxide-opt -passes=mem2reg,lower-to-llvm | oxide-ptxgen";

/// Compiles Rust kernels, or IR at any level, to PTX.
#[derive(clap::Parser)]
#[command(after_help = EXAMPLES)]
struct Flags {
    /// A Rust file, a cargo package, LLVM IR, Oxide's IR, or - for that on stdin
    #[arg(value_name = "FILE", default_value = "-")]
    input: PathBuf,
    /// The output, or - for stdout
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// The GPU to compile for, from sm_75 up
    #[arg(long, default_value_t)]
    arch: Arch,
    /// Say on stderr which checks remain in loops, and which locals remain in `.local` memory
    #[arg(long)]
    remarks: bool,

    #[command(flatten)]
    ptx: PtxFlags,
    #[command(flatten)]
    rust: InputOptions,
}

fn main() -> ExitCode {
    oxide_cli::main(|mut flags: Flags| -> Result {
        oxide_cli::check_output(&flags.output, &flags.input)?;
        flags.rust.drop_panic_messages = true;
        let input = oxide_compiler::load(&flags.input, &flags.rust)?;
        write_stderr(input.notice.unwrap_or_default());
        let mut options = flags.ptx.options();
        options.arch = flags.arch;
        // Freeing a large module takes time that the end of the process does not.
        let program = std::mem::ManuallyDrop::new(Program::new(input)?);
        let ptx = program.to_ptx(&options)?;
        if flags.remarks {
            write_stderr(program.remarks(&options)?);
        }
        write_output(&flags.output, ptx)
    })
}

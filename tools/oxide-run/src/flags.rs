//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use oxide_compiler::{InputOptions, PtxFlags};
use oxide_opt::WatchFlags;
use oxide_runtime::{Dim3, Spec};

const EXAMPLES: &str = "\
Arguments, one for each parameter:
  u32:7              a scalar
  u64[16], f32[4x8]  a buffer of zeros
  f32[64]=iota       0, 1, 2 and so on
  f32[64]=all:1.5    one value throughout
  i32[3]=5,-1,3      these values
  @data.npy          the array in a NumPy file

Examples:
  oxide-run program.mlir
  oxide-run model.mlir --call model --arg @x.npy --save result=y.npy --device=cuda
  oxide-run add.rs --kernel add --grid 2 --block 4 --arg 'i32[8]=iota' --arg 'i32[8]=all:1' --arg 'i32[8]'
  oxide-run add.ptx --kernel add --block 4 --arg 'f32[4]=iota' --arg 'f32[4]' --arg i32:4
  oxide-run blur.rs --kernel blur --grid 64,64 --block 16,16 --arg @in.npy --arg 'f32[1024x1024]' \\
      --save out=out.npy --quiet --device=cuda --time

Exit codes: 0 success, 1 bad input, 2 bad usage, 101 a kernel panicked or the sanitiser reported.";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Device {
    /// This machine's cores
    Cpu,
    /// The PTX that a GPU would get, executed on this machine's cores
    Virtual,
    /// The first GPU, through NVIDIA's driver
    Cuda,
}

/// Calls @main and prints its result, or launches a kernel and prints its writable buffers.
#[derive(clap::Parser)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Flags {
    /// A Rust file, a cargo package, LLVM IR, PTX, Oxide's IR, or - for that on stdin
    #[arg(value_name = "FILE", default_value = "-")]
    pub input: PathBuf,
    /// Launch this kernel
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// Call this function, in place of @main
    #[arg(long, value_name = "NAME", conflicts_with = "kernel")]
    pub call: Option<String>,
    /// The number of blocks
    #[arg(long, value_name = "X[,Y,Z]", default_value = "1", requires = "kernel")]
    pub grid: Dim3,
    /// The number of threads in each block
    #[arg(long, value_name = "X[,Y,Z]", default_value = "1", requires = "kernel")]
    pub block: Dim3,
    /// The number of blocks in each cluster
    #[arg(long, value_name = "X[,Y,Z]", requires = "kernel")]
    pub cluster: Option<Dim3>,
    /// Run all blocks at once, so that they can wait for each other
    #[arg(long, requires = "kernel")]
    pub cooperative: bool,
    /// The dynamic shared memory of each block
    #[arg(long, value_name = "N", default_value_t = 0, requires = "kernel")]
    pub shared_bytes: u32,
    /// The next argument
    #[arg(long = "arg", value_name = "SPEC")]
    pub arguments: Vec<Spec>,
    /// Afterwards, write a parameter's buffer to a .npy file, or a function's `result`, `result1`, …
    #[arg(long, value_name = "PARAM=FILE", value_parser = parse_save)]
    pub save: Vec<(String, PathBuf)>,
    /// Do not print the buffers
    #[arg(short, long)]
    pub quiet: bool,
    /// Where kernels run [default: virtual for a .ptx file or a profile, and otherwise cpu]
    #[arg(long, value_enum)]
    pub device: Option<Device>,
    /// On a GPU, the stack of each thread [default: 16384 if the kernel may recurse]
    #[arg(long, value_name = "N", requires = "kernel")]
    pub stack_bytes: Option<u32>,
    /// Print on stderr how long the kernel ran, without compiling and copying
    #[arg(long)]
    pub time: bool,
    /// Report races, uninitialised reads, and accesses that are out of bounds or misaligned
    #[arg(long)]
    pub sanitize: bool,
    /// Count each line's instructions and memory traffic: on stderr, or as JSON lines in FILE
    #[arg(long, value_name = "FILE", require_equals = true)]
    pub profile: Option<Option<PathBuf>>,
    /// Stop a launch that runs for longer, and say where its threads are
    #[arg(long, value_name = "SECONDS", value_parser = oxide_runtime::settings::parse_seconds)]
    pub timeout: Option<Duration>,
    /// On the CPU, use this many cores [default: all]
    #[arg(long, value_name = "N")]
    pub cores: Option<NonZeroUsize>,
    /// Run these passes first; on a GPU, in place of gpu-pipeline
    #[arg(long, alias = "pass-pipeline", value_name = "PIPELINE")]
    pub passes: Vec<String>,
    /// On the CPU, first run gpu-pipeline up to the passes on checks; a panic is then a bare trap
    #[arg(long, requires = "kernel")]
    pub gpu_passes: bool,

    #[command(flatten)]
    pub ptx: PtxFlags,
    #[command(flatten)]
    pub rust: InputOptions,
    #[command(flatten)]
    pub watch: WatchFlags,
}

fn parse_save(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (param, file) = text
        .split_once('=')
        .ok_or("expected a parameter's name and a file, as in out=result.npy")?;
    Ok((param.into(), file.into()))
}

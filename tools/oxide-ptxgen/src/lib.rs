//! Compiles Rust kernels, or IR at any level, to PTX.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use oxide_cli::{Error, Result, check_output, is_same_output, write_output, write_stderr};
use oxide_compiler::{Arch, Compilation, InputOptions, PtxFlags};
use oxide_opt::{WatchFlags, Watcher};

const EXAMPLES: &str = "\
Examples:
  oxide-ptxgen kernels.rs --arch=sm_80 -o kernels.ptx
  oxide-ptxgen kernels.rs -o kernels.ptx --manifest=kernels.json
  oxide-ptxgen my-package --features fast --instantiate 'scale::<f32>'
  oxide-ptxgen kernels.rs --print-ir-after=version-loops --timing
  oxide-translate --from-rustc kernels.rs | oxide-opt -passes=gpu-pipeline | oxide-ptxgen -passes=";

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
    /// Describe the kernels' parameters as JSON: in FILE, or else in place of the PTX
    #[arg(long, value_name = "FILE", require_equals = true)]
    manifest: Option<Option<PathBuf>>,
    /// The GPU to compile for, from sm_75 up
    #[arg(long, default_value_t)]
    arch: Arch,
    /// Say on stderr which checks remain in loops, and which locals remain in `.local` memory
    #[arg(long, conflicts_with = "passes")]
    remarks: bool,
    /// Run these passes in place of gpu-pipeline; with none, only LLVM's code generator runs
    #[arg(long, alias = "pass-pipeline", value_name = "PIPELINE")]
    passes: Vec<String>,

    #[command(flatten)]
    ptx: PtxFlags,
    #[command(flatten)]
    rust: InputOptions,
    #[command(flatten)]
    watch: WatchFlags,
}

#[doc(hidden)]
pub fn main() -> ExitCode {
    oxide_cli::main(|mut flags: Flags| -> Result {
        check_outputs(&flags)?;
        flags.rust.drop_panic_messages = true;
        let pipeline = flags.watch.pipeline(&flags.passes, oxide_compiler::passes())?;
        let mut watcher = Watcher::new(&flags.watch);
        let mut input =
            watcher.timed("(read)", || oxide_compiler::load(&flags.input, &flags.rust))?;
        watcher.start_on(input.original_text(&flags.input, &flags.rust));
        write_stderr(input.notice.unwrap_or_default());
        let mut options = flags.ptx.options();
        options.arch = flags.arch;

        // Freeing a large module takes time that the end of the process does not.
        let mut compilation =
            std::mem::ManuallyDrop::new(Compilation::new(&mut input, &mut watcher));
        if flags.passes.is_empty() {
            compilation.offload_if_needed(flags.arch)?;
            compilation.lower()?;
            if flags.remarks {
                write_stderr(compilation.remarks(&options)?);
            }
            compilation.finish_gpu_pipeline(&options, None)?;
        } else {
            compilation.lineinfo = options.lineinfo;
            compilation.run(&pipeline)?;
        }
        let start = Instant::now();
        let ptx = compilation.emit_ptx(flags.arch)?;
        let elapsed = start.elapsed();
        let mut outputs = Vec::new();
        if let Some(file) = &flags.manifest {
            let file = file.as_ref().unwrap_or(&flags.output);
            outputs.push((file, compilation.manifest(&ptx, flags.arch)?));
        }
        if flags.manifest != Some(None) {
            outputs.push((&flags.output, ptx));
        }
        watcher.add_time("(generate code)", elapsed);
        write_stderr(input.render(&watcher.diagnostics));
        watcher.print_summaries();
        // Stdout comes last, since a closed pipe ends the tool.
        outputs.sort_by_key(|(file, _)| is_same_output(file, "-".as_ref()));
        outputs.into_iter().try_for_each(|(file, text)| write_output(file, text))
    })
}

fn check_outputs(flags: &Flags) -> Result {
    check_output(&flags.output, &flags.input)?;
    let Some(Some(manifest)) = &flags.manifest else { return Ok(()) };
    check_output(manifest, &flags.input)?;
    if is_same_output(manifest, &flags.output) {
        return Err(Error::usage(
            "the PTX and the manifest have one output: name another, or pass --manifest alone for only the manifest",
        ));
    }
    Ok(())
}

//! Runs a program or launches a kernel, on the CPU or a GPU.

mod flags;
mod watching;

use std::fmt::Write;
use std::process::ExitCode;

use flags::{Device, Flags};
use oxide_cli::{Error, Result, write_output, write_stderr, write_stdout};
use oxide_compiler::{Compilation, Language};
use oxide_opt::Watcher;
use oxide_runtime::{Argument, Buffer, Gpu, HostProgram, Launch, Signature, Spec, Value};

const PIECE_BYTES: usize = 1 << 16;

#[doc(hidden)]
pub fn main() -> ExitCode {
    let mut notice = None;
    let status = oxide_cli::main(|flags: Flags| run(flags, &mut notice));
    // Last, so that a panic's place comes first.
    write_stderr(notice.unwrap_or_default());
    status
}

fn run(mut flags: Flags, notice: &mut Option<&'static str>) -> Result {
    watching::configure(&mut flags)?;
    let mut launch = Launch::new(flags.grid, flags.block)
        .and_then(|it| it.with_shared_bytes(flags.shared_bytes))
        .map_err(classify)?;
    if let Some(bytes) = flags.stack_bytes {
        launch = launch.with_stack_bytes(bytes).map_err(classify)?;
    }
    if let Some(cluster) = flags.cluster {
        launch = launch.with_cluster(cluster).map_err(classify)?;
    }
    if flags.cooperative {
        launch = launch.cooperative();
    }
    if let Some(cores) = flags.cores {
        launch = launch.with_cores(cores);
    }
    for (_, path) in &flags.save {
        oxide_cli::check_output(path, &flags.input)?;
    }
    let mut values =
        flags.arguments.iter().map(Spec::load).collect::<oxide_runtime::Result<Vec<_>>>()?;
    let program = compile(&mut flags, notice)?;
    let (signature, num_results) = (program.function.signature(), program.results.len());
    for (name, _) in flags.save.iter().filter(|(name, _)| result_named(name, num_results).is_none())
    {
        buffer_of(signature, &values, name)?;
    }

    let (finished, results) =
        program.run(&launch, values.iter_mut().map(Argument::from)).map_err(classify)?;
    if flags.time {
        write_stderr(format!(
            "{}: {:.3} ms\n",
            signature.name.escape_debug(),
            finished.elapsed.as_secs_f64() * 1e3
        ));
    }
    for (param, path) in &flags.save {
        let mut file = Vec::new();
        let result = result_named(param, num_results).map(|at| Ok(&results[at]));
        result.unwrap_or_else(|| buffer_of(signature, &values, param))?.write_npy(&mut file)?;
        write_output(path, file)?;
    }
    if let Some(result) = finished.result {
        write_stdout(format!("{result}\n"))?;
    }
    results.iter().filter(|_| !flags.quiet).try_for_each(print_line)?;
    for (param, value) in signature.passed_params().zip(&values).filter(|_| results.is_empty()) {
        if let (Value::Buffer(buffer), true) = (value, param.writable && !flags.quiet) {
            print_line(buffer)?;
        }
    }
    Ok(())
}

/// Prints in pieces, since a buffer's text is several times its size.
fn print_line(buffer: &Buffer) -> Result {
    let mut text = String::new();
    for (index, value) in buffer.scalars().enumerate() {
        write!(text, "{}{value}", if index == 0 { "" } else { " " })?;
        if text.len() >= PIECE_BYTES {
            write_stdout(&text)?;
            text.clear();
        }
    }
    write_stdout(text + "\n")
}

fn compile(flags: &mut Flags, notice: &mut Option<&'static str>) -> Result<HostProgram> {
    let alone =
        |function| HostProgram { function, kernels: [].into(), gpu: None, results: Vec::new() };
    let pipeline = flags.watch.pipeline(&flags.passes, oxide_compiler::passes())?;
    let is_ptx = Language::of(&flags.input) == Language::Ptx;
    let gpu = match flags.device.unwrap_or(if is_ptx { Device::Virtual } else { Device::Cpu }) {
        Device::Cpu => None,
        Device::Virtual => Some(oxide_compiler::virtual_gpu()?),
        Device::Cuda => Some(Gpu::open(0)?),
    };
    if let (Some(gpu), true) = (&gpu, is_ptx) {
        if !flags.passes.is_empty() {
            return Err(Error::usage("a GPU takes PTX as it is, so no passes can run on it"));
        }
        let name =
            flags.kernel.as_ref().ok_or(Error::usage("PTX has no @main: name a --kernel"))?;
        return oxide_compiler::ptx_kernel(gpu, &flags.input, name).map(alone);
    }
    let symbol = flags.kernel.as_ref().map(|name| flags.rust.kernel(name));
    flags.rust.drop_panic_messages = gpu.is_some() || flags.gpu_passes;
    let mut watcher = Watcher::new(&flags.watch);
    let mut input = watcher.timed("(read)", || oxide_compiler::load(&flags.input, &flags.rust))?;
    watcher.start_on(input.original_text(&flags.input, &flags.rust));
    *notice = input.notice;

    // Freeing a large module takes time that the end of the process does not.
    let mut compilation = std::mem::ManuallyDrop::new(Compilation::new(&mut input, &mut watcher));
    compilation.lineinfo = flags.ptx.options().lineinfo;
    let has_passes = !flags.passes.is_empty();
    if has_passes {
        compilation.run(&pipeline)?;
    }
    let program = match (symbol, gpu) {
        (Some(symbol), Some(gpu)) => {
            if !has_passes {
                let mut options = flags.ptx.options();
                options.lineinfo |= gpu.is_virtual();
                options.arch = compilation.architecture_on(&gpu)?;
                compilation.lower()?;
                compilation.finish_gpu_pipeline(&options, Some(&symbol))?;
            }
            alone(compilation.load_kernel(&gpu, &symbol)?)
        }
        (Some(symbol), None) => {
            compilation.lower()?;
            if flags.gpu_passes {
                compilation.simplify_for_gpu(&symbol)?;
            }
            alone(compilation.cpu_kernel(&symbol)?)
        }
        (None, gpu) => compilation.host_program(
            flags.call.as_deref().unwrap_or("main"),
            gpu,
            &flags.ptx.options(),
        )?,
    };
    // The pipeline's own warnings are about launchers that give a kernel less stack than this one.
    if has_passes {
        write_stderr(input.render(&watcher.diagnostics));
    }
    watcher.print_summaries();
    Ok(program)
}

/// The place of `result0`, `result1` and so on among `count` results. `result` is the first.
fn result_named(name: &str, count: usize) -> Option<usize> {
    let number = name.strip_prefix("result")?;
    if number.is_empty() { Some(0) } else { number.parse().ok() }.filter(|&at| at < count)
}

fn buffer_of<'a>(signature: &Signature, values: &'a [Value], name: &str) -> Result<&'a Buffer> {
    match signature.passed_params().zip(values).find(|(param, _)| param.name == name) {
        Some((_, Value::Buffer(buffer))) => Ok(buffer),
        _ => Err(Error::usage(format!(
            "there is no buffer for `{}` to save\n  the signature is {signature}",
            name.escape_debug()
        ))),
    }
}

fn classify(error: oxide_runtime::Error) -> Error {
    match error {
        oxide_runtime::Error::Usage(message) => Error::usage(message),
        oxide_runtime::Error::Panic(report) => Error::kernel_panic(report),
        oxide_runtime::Error::Fault(report) => Error::rendered(report),
        other => other.into(),
    }
}

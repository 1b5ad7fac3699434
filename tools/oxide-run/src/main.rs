//! Runs a program or launches a kernel, on the CPU or a GPU.

mod flags;

use std::fmt::Write;
use std::process::ExitCode;

use flags::{Device, Flags};
use oxide_cli::{Error, Result, write_output, write_stderr, write_stdout};
use oxide_compiler::{Language, Program};
use oxide_runtime::{Argument, Buffer, Gpu, Kernel, Launch, Signature, Spec, Value};

const PIECE_BYTES: usize = 1 << 16;

fn main() -> ExitCode {
    let mut notice = None;
    let status = oxide_cli::main(|flags: Flags| run(flags, &mut notice));
    // Last, so that a panic's place comes first.
    write_stderr(notice.unwrap_or_default());
    status
}

fn run(mut flags: Flags, notice: &mut Option<&'static str>) -> Result {
    let mut launch = Launch::new(flags.grid, flags.block)
        .and_then(|it| it.with_shared_bytes(flags.shared_bytes))
        .map_err(classify)?;
    if let Some(bytes) = flags.stack_bytes {
        launch = launch.with_stack_bytes(bytes).map_err(classify)?;
    }
    if let Some(cores) = flags.cores {
        launch = launch.with_cores(cores);
    }
    for (_, path) in &flags.save {
        oxide_cli::check_output(path, &flags.input)?;
    }
    let mut values =
        flags.arguments.iter().map(Spec::load).collect::<oxide_runtime::Result<Vec<_>>>()?;
    let kernel = compile(&mut flags, notice)?;
    let signature = kernel.signature();
    for (param, _) in &flags.save {
        buffer_of(signature, &values, param)?;
    }

    let finished =
        kernel.launch(&launch, values.iter_mut().map(Argument::from)).map_err(classify)?;
    if flags.time {
        write_stderr(format!(
            "{}: {:.3} ms\n",
            signature.name.escape_debug(),
            finished.elapsed.as_secs_f64() * 1e3
        ));
    }
    for (param, path) in &flags.save {
        let mut file = Vec::new();
        buffer_of(signature, &values, param)?.write_npy(&mut file)?;
        write_output(path, file)?;
    }
    if let Some(result) = finished.result {
        write_stdout(format!("{result}\n"))?;
    }
    for (param, value) in signature.passed_params().zip(&values) {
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

fn compile(flags: &mut Flags, notice: &mut Option<&'static str>) -> Result<Kernel> {
    let is_ptx = Language::of(&flags.input) == Language::Ptx;
    let gpu = match flags.device.unwrap_or(if is_ptx { Device::Virtual } else { Device::Cpu }) {
        Device::Cpu => None,
        Device::Virtual => Some(oxide_compiler::virtual_gpu()?),
        Device::Cuda => Some(Gpu::open(0)?),
    };
    if let (Some(gpu), true) = (&gpu, is_ptx) {
        let name =
            flags.kernel.as_ref().ok_or(Error::usage("PTX has no @main: name a --kernel"))?;
        return oxide_compiler::ptx_kernel(gpu, &flags.input, name);
    }
    let symbol = flags.kernel.as_ref().map(|name| flags.rust.kernel(name));
    flags.rust.drop_panic_messages = gpu.is_some() || flags.gpu_passes;
    let input = oxide_compiler::load(&flags.input, &flags.rust)?;
    *notice = input.notice;
    // Freeing a large module takes time that the end of the process does not.
    let program = std::mem::ManuallyDrop::new(Program::new(input)?);
    match (symbol, gpu) {
        (None, _) => program.cpu_function(flags.call.as_deref().unwrap_or("main")),
        (Some(symbol), Some(gpu)) => program.gpu_kernel(&gpu, &symbol, &flags.ptx.options()),
        (Some(symbol), None) if flags.gpu_passes => program.cpu_kernel_after_gpu_passes(&symbol),
        (Some(symbol), None) => program.cpu_kernel(&symbol),
    }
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

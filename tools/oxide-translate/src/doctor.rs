//! `--doctor`: what Oxide finds on this machine, and how to mend what it does not.

use std::path::Path;

use clap::ValueEnum;
use oxide_cli::{Error, write_stdout};
use oxide_compiler::{InputOptions, Program, PtxOptions};
use oxide_frontend::{MirToolchain, Rustc};
use oxide_runtime::{Buffer, Gpu, Launch};

/// Something outside the tools that they use.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Part {
    /// The Rust compiler, for the llvm front end
    Rustc,
    /// libLLVM, for PTX and for running
    Llvm,
    /// The MIR front end's driver
    Mir,
    /// A Rust kernel, compiled to PTX and run on the virtual GPU
    Kernel,
    /// NVIDIA's math library
    Libdevice,
    /// The CUDA driver and a GPU
    Cuda,
}

/// Without these no kernel compiles.
const ESSENTIAL: [Part; 3] = [Part::Rustc, Part::Llvm, Part::Kernel];

/// Reports on the `required` parts, or else on all, and fails if one that is needed is missing.
pub(crate) fn run(required: &[Part]) -> oxide_cli::Result {
    let (shown, needed) = if required.is_empty() {
        (Part::value_variants(), &ESSENTIAL[..])
    } else {
        (required, required)
    };
    let mut is_healthy = true;
    for part in shown {
        let (state, text) = match part.examine() {
            Ok(found) => (if *part == Part::Kernel { "ran" } else { "found" }, found),
            Err(advice) => {
                is_healthy &= !needed.contains(part);
                (if *part == Part::Kernel { "failed" } else { "missing" }, advice.to_string())
            }
        };
        let text = text.replace('\n', &format!("\n{:20}", ""));
        write_stdout(format!("{:11}{state:9}{text}\n", part.label()))?;
    }
    if is_healthy { Ok(()) } else { Err(Error::reported()) }
}

impl Part {
    fn label(self) -> &'static str {
        match self {
            Self::Rustc => "rustc",
            Self::Llvm => "libLLVM",
            Self::Mir => "MIR driver",
            Self::Kernel => "a kernel",
            Self::Libdevice => "libdevice",
            Self::Cuda => "CUDA",
        }
    }

    /// What was found, or else what is wrong and what to do.
    fn examine(self) -> oxide_cli::Result<String> {
        match self {
            Self::Rustc => {
                let rustc = Rustc::find(Path::new("."))?;
                Ok(format!("{} at {}", rustc.version()?, rustc.path().display()))
            }
            Self::Llvm => {
                if let Ok(rustc) = Rustc::find(Path::new(".")) {
                    oxide_llvm::Library::prefer_sysroot(rustc.sysroot());
                }
                let library = oxide_llvm::Library::get()?;
                let warning = "\nwarning: Oxide has not been tested with this version; OXIDE_LLVM names another";
                let warning = if library.is_tested() { "" } else { warning };
                let (major, minor, patch) = library.version();
                Ok(format!("{major}.{minor}.{patch} at {}{warning}", library.path().display()))
            }
            Self::Mir => {
                let advice = "run `oxide-translate --setup`; until then Rust goes through the llvm front end";
                let toolchain = MirToolchain::find().ok_or_else(|| Error::input(advice))?;
                let (version, driver) = (toolchain.rustc().version()?, toolchain.driver()?);
                let release = version.split(' ').next().unwrap_or_default();
                Ok(format!("for Rust {release} at {}", driver.display()))
            }
            Self::Kernel => run_kernel(),
            Self::Libdevice => {
                let advice = "optional: without it float functions come from the built-in library\n\
                    to use it, set CUDA_HOME to a CUDA toolkit, or OXIDE_LIBDEVICE to the file";
                let file = oxide_llvm::find_libdevice().filter(|file| file.is_file());
                Ok(file.ok_or_else(|| Error::input(advice))?.display().to_string())
            }
            Self::Cuda => {
                let advice = |error| {
                    Error::input(format!("{error}\nonly `oxide-run --device=cuda` needs it"))
                };
                let gpu = Gpu::open(0).map_err(advice)?;
                let (major, minor) = gpu.compute_capability()?;
                Ok(format!("{} (sm_{major}{minor})", gpu.name()?))
            }
        }
    }
}

/// It has a check, a float constant and a call of the math library.
const KERNEL: &str = "
#[oxide_device::kernel]
pub fn doctor(x: &mut [f32]) {
    x[0] = (x[1] * core::f32::consts::PI).cos();
}";

fn run_kernel() -> oxide_cli::Result<String> {
    let folder = oxide_scratch::Folder::new()?;
    let file = folder.path().join("doctor.rs");
    std::fs::write(&file, KERNEL)?;
    let mut options = InputOptions::default();
    options.drop_panic_messages = true;
    let (program, gpu) = (Program::load(&file, &options)?, oxide_compiler::virtual_gpu()?);
    let mut x = Buffer::from_slice(&[0.0f32, 1.0])?;
    program
        .gpu_kernel(&gpu, "doctor", &PtxOptions::default())?
        .launch(&Launch::default(), [(&mut x).into()])?;
    match x.as_slice::<f32>()?[0] {
        cosine if (cosine + 1.0).abs() < 1e-6 => Ok("from Rust to PTX, on the virtual GPU".into()),
        wrong => Err(Error::input(format!(
            "it gave {wrong} for the cosine of pi: do not trust these tools' PTX"
        ))),
    }
}

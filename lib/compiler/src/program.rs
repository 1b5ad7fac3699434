//! From a module at any level to PTX, or to a kernel that can be launched.

use std::path::Path;

use oxide_cli::Result;
use oxide_llvm::ptx;
use oxide_passes::llvm_ir::copy_module;
use oxide_runtime::{Gpu, Kernel, Signature};

use crate::compilation::{self, Compilation};
use crate::{Input, InputOptions, params};

/// A program lowered to the `llvm` and `nvvm` dialects, from which PTX and kernels are made.
///
/// ```no_run
/// # fn main() -> oxide_compiler::Result<()> {
/// use oxide_compiler::{Program, PtxOptions};
///
/// let program = Program::load("kernels.rs", &Default::default())?;
/// let ptx = program.to_ptx(&PtxOptions::default())?;
/// let saxpy = program.cpu_kernel("saxpy")?;
/// # Ok(()) }
/// ```
pub struct Program {
    input: Input,
}

impl Program {
    /// Reads and lowers a Rust file, a cargo package, LLVM IR or Oxide's text.
    pub fn load(path: impl AsRef<Path>, options: &InputOptions) -> Result<Self> {
        Self::new(crate::load(path.as_ref(), options)?)
    }

    /// Lowers a module that has been read.
    pub fn new(mut input: Input) -> Result<Self> {
        let reports = &mut Vec::new();
        let mut compilation = Compilation::new(&mut input, reports);
        compilation.lower()?;
        input.module = compilation.module;
        for op in input.module.root.children(&input.module.ir) {
            params::read(&input.module.ir, op).map_err(|error| input.report(&[error]))?;
        }
        Ok(Self { input })
    }

    /// The signature of each kernel, in order.
    pub fn kernels(&self) -> Result<Vec<Signature>> {
        let module = &self.input.module;
        let signatures =
            compilation::kernels(module).into_iter().map(|it| compilation::signature(module, it));
        signatures.map(|it| it.map_err(|error| compilation::report(&self.input, error))).collect()
    }

    /// The PTX of all kernels.
    pub fn to_ptx(&self, options: &ptx::Options) -> Result<String> {
        self.on_copy(|copy| {
            copy.finish_gpu_pipeline(options, None)?;
            copy.emit_ptx(options.arch)
        })
    }

    /// What still costs time in the PTX, by source line: checks in loops, and locals in memory.
    pub fn remarks(&self, options: &ptx::Options) -> Result<String> {
        self.on_copy(|copy| copy.remarks(options))
    }

    /// Compiles one kernel for the CPU.
    pub fn cpu_kernel(&self, name: &str) -> Result<Kernel> {
        self.on_copy(|copy| copy.cpu_kernel(name))
    }

    /// Compiles one kernel for the CPU after the passes on checks that its PTX goes through, to
    /// test those. As on a GPU, a panic is then a trap with no message.
    pub fn cpu_kernel_after_gpu_passes(&self, name: &str) -> Result<Kernel> {
        self.on_copy(|copy| {
            copy.simplify_for_gpu(name)?;
            copy.cpu_kernel(name)
        })
    }

    /// Compiles a function that is not a kernel, such as `main`, to be launched as one thread.
    pub fn cpu_function(&self, name: &str) -> Result<Kernel> {
        self.on_copy(|copy| copy.cpu_function(name))
    }

    /// Compiles one kernel for `gpu`. That GPU's architecture replaces the one in `options`.
    pub fn gpu_kernel(&self, gpu: &Gpu, name: &str, options: &ptx::Options) -> Result<Kernel> {
        let mut options = options.clone();
        self.on_copy(|copy| {
            options.arch = copy.architecture_on(gpu)?;
            copy.finish_gpu_pipeline(&options, Some(name))?;
            copy.load_kernel(gpu, name)
        })
    }

    fn on_copy<T>(&self, route: impl FnOnce(&mut Compilation) -> Result<T>) -> Result<T> {
        let (input, observer) = (&self.input, &mut Vec::new());
        route(&mut Compilation::of(copy_module(&input.module), input, observer))
    }
}

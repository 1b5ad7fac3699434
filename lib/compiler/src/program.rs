//! From a module at any level to PTX, or to a kernel that can be launched.

use std::collections::HashSet;
use std::path::Path;

use oxide_cli::{Error, Result};
use oxide_ir::{Attr, Diagnostic, Loc};
use oxide_llvm::{ExportOptions, cpu, ptx};
use oxide_runtime::{Gpu, Kernel, Signature};

use crate::params::{self, ParamLists};
use crate::{Input, InputOptions};

/// Every route takes these, since a slot that is left over is `.local` memory on a GPU.
const LOWERING: &str = "sroa,mem2reg,expand-strided-metadata,lower-to-llvm";

/// The most kernels that a message lists.
const MAX_LISTED: usize = 20;

/// A program lowered to LLVM IR, from which PTX and kernels are made.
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
    llvm: oxide_llvm::Module,
    params: ParamLists,
}

impl Program {
    /// Reads and lowers a Rust file, a cargo package, LLVM IR or Oxide's text.
    pub fn load(path: impl AsRef<Path>, options: &InputOptions) -> Result<Self> {
        Self::new(crate::load(path.as_ref(), options)?)
    }

    /// Lowers a module that has been read.
    pub fn new(mut input: Input) -> Result<Self> {
        let lower = |module: &mut oxide_ir::Module| {
            check_target(module)?;
            oxide_passes::run(module, LOWERING)?;
            log::info!("exporting LLVM IR");
            let text = oxide_llvm::export(module, &ExportOptions::default().line_tables(true))?;
            Ok((text, params::read(module)?))
        };
        let (text, params) = lower(&mut input.module).map_err(|error| input.report(&[error]))?;
        log::info!("reading it into LLVM");
        let read = || {
            let mut llvm = oxide_llvm::Module::parse(text.as_bytes(), "<exported LLVM IR>")?;
            oxide_llvm::expand_device_calls(&mut llvm)?;
            Ok(llvm)
        };
        let llvm = read().map_err(|error| report(&input, error))?;
        Ok(Self { input, llvm, params })
    }

    /// The signature of each kernel, in order.
    pub fn kernels(&self) -> Result<Vec<Signature>> {
        self.llvm.kernels().iter().map(|name| self.signature(name)).collect()
    }

    /// The PTX of all kernels.
    pub fn to_ptx(&self, options: &ptx::Options) -> Result<String> {
        self.generate(options, None)
    }

    /// What still costs time in the PTX, by source line: checks in loops, and locals in memory.
    pub fn remarks(&self, options: &ptx::Options) -> Result<String> {
        let stages = ptx::preview(self.after_gpu_passes(options, None)?, options);
        let [before, after] = stages.map_err(|error| report(&self.input, error))?.map(|module| {
            oxide_llvm::import(&module)
                .and_then(|mut imported| oxide_passes::run(&mut imported, "remark-costs"))
                .map_err(|error| self.input.report(&[error]))
        });
        // LLVM removes more checks, but may forget which loops are only fallbacks.
        let (before, mut remarks) = (before?, after?);
        let before: HashSet<_> = before.iter().map(Diagnostic::to_string).collect();
        remarks.retain(|remark| {
            remark.message.contains("`.local`") || before.contains(&remark.to_string())
        });
        remarks.sort_by_key(|remark| remark.loc.position());
        Ok(remarks.iter().map(|remark| format!("{remark}\n")).collect())
    }

    /// Compiles one kernel for the CPU.
    pub fn cpu_kernel(&self, name: &str) -> Result<Kernel> {
        self.for_cpu(self.llvm.detached_copy()?, self.kernel_signature(name)?)
    }

    /// Compiles one kernel for the CPU after the passes that its PTX goes through, to check those.
    /// As on a GPU, a panic is then a trap with no message.
    pub fn cpu_kernel_after_gpu_passes(&self, name: &str) -> Result<Kernel> {
        let signature = self.kernel_signature(name)?;
        self.for_cpu(self.after_gpu_passes(&ptx::Options::default(), Some(name))?, signature)
    }

    /// Compiles a function that is not a kernel, such as `main`, to be launched as one thread.
    pub fn cpu_function(&self, name: &str) -> Result<Kernel> {
        if !self.llvm.defines(name) {
            return Err(self.not_found("function", name));
        }
        self.for_cpu(self.llvm.detached_copy()?, self.signature(name)?)
    }

    /// Compiles one kernel for `gpu`. That GPU's architecture replaces the one in `options`.
    pub fn gpu_kernel(&self, gpu: &Gpu, name: &str, options: &ptx::Options) -> Result<Kernel> {
        let mut signature = self.kernel_signature(name)?;
        let (major, minor) = gpu.compute_capability()?;
        let too_old = || {
            Error::input(format!(
                "the GPU has compute capability {major}.{minor}, and 7.5 is the least"
            ))
        };
        let mut options = options.clone();
        options.arch = ptx::Arch::for_capability(major, minor).ok_or_else(too_old)?;
        let ptx = self.generate(&options, Some(name))?;
        // Inline PTX may be past reading. Then it is for the driver to say what is wrong.
        let entries = oxide_ptx::read_entries("<PTX>", &ptx);
        signature.may_recurse = entries.map_or(true, |all| all.iter().any(|it| it.may_recurse));
        log::info!("loading PTX for {}", options.arch);
        // SAFETY: the signature was checked against the function that the entry was made from.
        Ok(unsafe { gpu.load(&ptx, &ptx::kernel_symbol(name), signature) }?)
    }

    fn generate(&self, options: &ptx::Options, only: Option<&str>) -> Result<String> {
        let module = self.after_gpu_passes(options, only)?;
        ptx::generate(module, options).map_err(|error| report(&self.input, error))
    }

    /// What both the PTX and its check on the CPU start from.
    fn after_gpu_passes(
        &self,
        options: &ptx::Options,
        only: Option<&str>,
    ) -> Result<oxide_llvm::Module> {
        let mut module = self.llvm.detached_copy()?;
        if let Some(name) = only {
            ptx::keep_only_kernel(&mut module, name);
        }
        ptx::prepare(&mut module, options).map_err(|error| report(&self.input, error))?;
        let mut imported = match oxide_llvm::import(&module) {
            Ok(imported) => imported,
            Err(error) => {
                log::warn!("the checks are left as they are: {error}");
                return Ok(module);
            }
        };
        log::trace!("before the passes on checks:\n{}", module.to_text());
        let mut optimise = || {
            oxide_passes::run(&mut imported, "cheap-checks")?;
            oxide_llvm::export(&imported, &ExportOptions::default().line_tables(true))
        };
        let text = optimise().map_err(|error| self.input.report(&[error]))?;
        log::trace!("after them:\n{text}");
        Ok(oxide_llvm::Module::parse(text.as_bytes(), "<exported LLVM IR>")?)
    }

    fn for_cpu(&self, module: oxide_llvm::Module, signature: Signature) -> Result<Kernel> {
        log::info!("compiling `{}` for the CPU", signature.name.escape_debug());
        cpu::compile(module, signature).map_err(|error| report(&self.input, error))
    }

    fn signature(&self, name: &str) -> Result<Signature> {
        self.llvm
            .signature(name, self.params.get(name).cloned())
            .map_err(|error| report(&self.input, error))
    }

    fn kernel_signature(&self, name: &str) -> Result<Signature> {
        if !self.llvm.kernels().iter().any(|kernel| kernel == name) {
            return Err(self.not_found("kernel", name));
        }
        self.signature(name)
    }

    fn not_found(&self, what: &str, name: &str) -> Error {
        let describe = |kernel: String| {
            self.signature(&kernel).map_or(kernel.escape_debug().to_string(), |it| it.to_string())
        };
        not_found(what, name, self.llvm.kernels().into_iter().map(describe))
    }
}

/// The error for a name that is not there, which lists the kernels.
pub(crate) fn not_found(
    what: &str,
    name: &str,
    kernels: impl ExactSizeIterator<Item = String>,
) -> Error {
    let count = kernels.len();
    let mut message = format!("there is no {what} `{}`", name.escape_debug());
    message += if count == 0 { ", and no kernel at all" } else { "; the kernels are" };
    kernels.take(MAX_LISTED).for_each(|kernel| message += &format!("\n  {kernel}"));
    if count > MAX_LISTED {
        message += &format!("\n  and {} more", count - MAX_LISTED);
    }
    Error::input(message)
}

/// Both back ends are little-endian with 64-bit pointers. A module for another kind of machine has
/// that machine's sizes and offsets in its code.
fn check_target(module: &oxide_ir::Module) -> std::result::Result<(), Diagnostic> {
    let layout = module.root.attr(&module.ir, "llvm.data_layout").and_then(Attr::as_str);
    let unlike = layout.unwrap_or_default().split('-').find_map(|spec| {
        match spec.split(':').collect::<Vec<_>>()[..] {
            ["E"] => Some("is big-endian".to_owned()),
            ["p" | "p0", bits, ..] if bits != "64" => Some(format!("has {bits}-bit pointers")),
            _ => None,
        }
    });
    let Some(unlike) = unlike else { return Ok(()) };
    let message = format!(
        "this module is for a target that {unlike}; compile it for a 64-bit, little-endian one"
    );
    Err(Diagnostic::error(module.root.loc(&module.ir), message))
}

/// Shows an error that has a place with its line of source.
fn report(input: &Input, error: oxide_llvm::Error) -> Error {
    match error {
        oxide_llvm::Error::Unsupported { location: Some(at), message } => {
            input.report(&[Diagnostic::error(Loc::file(&at.file, at.line, at.column), message)])
        }
        other => other.into(),
    }
}

//! One module's way through the passes, to PTX or to a kernel that can be launched.

use std::collections::{HashMap, HashSet};

use oxide_cli::{Error, Result};
use oxide_dialects::nvvm;
use oxide_ir::{Diagnostic, Loc, Module, Op};
use oxide_llvm::ptx::{self, LOWER, Stages};
use oxide_llvm::{cpu, signature_of};
use oxide_passes::gpu::{check_machine, source_name};
use oxide_passes::llvm_ir::{copy_module, error_at, functions_of, name_of, pointer_space, space};
use oxide_passes::{Observer, Pipeline, Report, Runner};
use oxide_runtime::{Gpu, Kernel, Signature};

use crate::{Input, params, passes};

/// The most kernels that a message lists.
const MAX_LISTED: usize = 20;

/// What the tools have in place of a [`Program`](crate::Program): it shows each pass to an observer,
/// and changes its module rather than a copy. So only one route can be taken.
pub struct Compilation<'a> {
    /// What the module came from, for reports.
    input: &'a Input,
    pub(crate) module: Module,
    observer: &'a mut dyn Observer,
    /// Which parameters of each kernel were writable as written, before LLVM inferred more.
    writable: HashMap<String, Vec<bool>>,
    /// Whether its PTX gets lines, and the source's names of parameters.
    pub lineinfo: bool,
}

impl<'a> Compilation<'a> {
    /// Takes the module out of `input`.
    pub fn new(input: &'a mut Input, observer: &'a mut dyn Observer) -> Self {
        let module = std::mem::take(&mut input.module);
        Self::of(module, input, observer)
    }

    pub(crate) fn of(module: Module, input: &'a Input, observer: &'a mut dyn Observer) -> Self {
        Self { input, module, observer, writable: HashMap::new(), lineinfo: false }
    }

    /// Goes on with another module, for the same input and observer.
    pub(crate) fn with<T>(
        &mut self,
        module: Module,
        route: impl FnOnce(&mut Compilation) -> Result<T>,
    ) -> Result<T> {
        route(&mut Compilation::of(module, self.input, self.observer))
    }

    /// Runs passes that a user has chosen.
    pub fn run(&mut self, pipeline: &Pipeline) -> Result<()> {
        self.run_trusted(pipeline)?;
        oxide_ir::verify(&self.module.ir, self.module.root)
            .map_err(|errors| self.input.report(&errors))
    }

    /// Takes the module to the `llvm` and `nvvm` dialects, where each route below starts.
    pub fn lower(&mut self) -> Result<()> {
        check_machine(&self.module.ir, self.module.root).map_err(|error| self.report(error))?;
        self.run_named(LOWER)
    }

    /// The rest of `gpu-pipeline`, for all kernels or for one.
    pub fn finish_gpu_pipeline(
        &mut self,
        options: &ptx::Options,
        kernel: Option<&str>,
    ) -> Result<()> {
        kernel.map(|name| self.kernel(name)).transpose()?;
        self.lineinfo = options.lineinfo;
        let stages = Stages::new(options, kernel);
        self.run_named(&[stages.simplify(), stages.optimise(), stages.legalise()].join(","))
    }

    /// Only the part of it whose result means the same on a CPU.
    pub fn simplify_for_gpu(&mut self, kernel: &str) -> Result<()> {
        self.kernel(kernel)?;
        self.run_named(&Stages::new(&ptx::Options::default(), Some(kernel)).simplify())
    }

    /// What LLVM's code generator makes of the module as it is.
    pub fn emit_ptx(&self, arch: ptx::Arch) -> Result<String> {
        let mut text =
            ptx::emit(&self.module, arch, self.lineinfo).map_err(|it| self.report(it))?;
        for kernel in kernels(&self.module).into_iter().filter(|_| self.lineinfo) {
            let Ok(signature) = signature(&self.module, kernel) else { continue };
            let names =
                signature.params.iter().flat_map(|it| vec![&it.name; it.machine_sizes().len()]);
            for (number, name) in names.enumerate() {
                let (start, symbol) =
                    (oxide_ptx::PARAMETER_COMMENT, name_of(&self.module.ir, kernel));
                // ptxas takes only ASCII.
                text += &format!("{start}{symbol}_param_{number} {}\n", name.escape_default());
            }
        }
        Ok(text)
    }

    /// The architecture to compile this module for, to run on `gpu`.
    pub fn architecture_on(&self, gpu: &Gpu) -> Result<ptx::Arch> {
        Ok(ptx::specialise(architecture_of(gpu)?, &self.module))
    }

    /// Loads one kernel of that PTX onto a GPU.
    pub fn load_kernel(&self, gpu: &Gpu, name: &str) -> Result<Kernel> {
        let arch = self.architecture_on(gpu)?;
        let (ptx, kernel) = (self.emit_ptx(arch)?, self.kernel(name)?);
        let mut signature = self.signature(kernel)?;
        self.check_buffer_spaces(kernel)?;
        // Inline PTX may be past reading. Then it is for the driver to say what is wrong.
        let entries = oxide_ptx::read_entries("<PTX>", &ptx);
        signature.may_recurse = entries.map_or(true, |all| all.iter().any(|it| it.may_recurse));
        log::info!("loading PTX for {arch}");
        // SAFETY: the signature was checked against the function that the entry was made from.
        Ok(unsafe { gpu.load(&ptx, name_of(&self.module.ir, kernel), signature) }?)
    }

    /// Compiles a kernel for the CPU.
    pub fn cpu_kernel(&mut self, name: &str) -> Result<Kernel> {
        self.for_cpu(self.kernel(name)?)
    }

    /// Compiles a function that is not a kernel, to be launched as one thread.
    pub fn cpu_function(&mut self, name: &str) -> Result<Kernel> {
        let function = self.function(name).ok_or_else(|| self.not_found("function", name))?;
        self.for_cpu(function)
    }

    /// What will still cost time in the PTX, by source line. It leaves the module as it is.
    pub fn remarks(&self, options: &ptx::Options) -> Result<String> {
        let (mut module, stages) = (copy_module(&self.module), Stages::new(options, None));
        let [before, after] = [stages.simplify(), stages.optimise()].map(|stage| {
            let mut reports = Vec::new();
            oxide_llvm::run_passes(&mut module, &format!("{stage},remark-costs"), &mut reports)
                .map_err(|error| self.report(error))?;
            let remark =
                |report| if let Report::Diagnostic(remark) = report { Some(remark) } else { None };
            Ok::<Vec<Diagnostic>, Error>(reports.into_iter().filter_map(remark).collect())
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

    pub(crate) fn run_named(&mut self, passes_text: &str) -> Result<()> {
        self.run_trusted(&Pipeline::parse(passes_text, passes())?)
    }

    fn run_trusted(&mut self, pipeline: &Pipeline) -> Result<()> {
        for kernel in kernels(&self.module) {
            let name = source_name(&self.module.ir, kernel);
            if !self.writable.contains_key(name)
                && let Ok(signature) = signature(&self.module, kernel)
            {
                let writable = signature.params.iter().map(|param| param.writable).collect();
                self.writable.insert(name.to_owned(), writable);
            }
        }
        let outcome =
            Runner::new(&self.input.registry, self.observer).run(pipeline, &mut self.module);
        outcome.map_err(|error| self.report(error))
    }

    fn for_cpu(&mut self, function: Op) -> Result<Kernel> {
        let signature = self.signature(function)?;
        log::info!("compiling `{}` for the CPU", signature.name.escape_debug());
        cpu::compile_lowered(&mut self.module, signature, self.observer)
            .map_err(|error| self.report(error))
    }

    fn function(&self, name: &str) -> Option<Op> {
        let ir = &self.module.ir;
        functions_of(ir, self.module.root).into_iter().find(|&it| source_name(ir, it) == name)
    }

    pub(crate) fn kernel(&self, name: &str) -> Result<Op> {
        let kernel = self.function(name).filter(|&it| nvvm::is_kernel(&self.module.ir, it));
        kernel.ok_or_else(|| self.not_found("kernel", name))
    }

    pub(crate) fn signature(&self, function: Op) -> Result<Signature> {
        let mut signature =
            signature(&self.module, function).map_err(|error| self.report(error))?;
        let written = self.writable.get(source_name(&self.module.ir, function));
        if let Some(written) = written.filter(|it| it.len() == signature.params.len()) {
            signature.params.iter_mut().zip(written).for_each(|(param, &it)| param.writable = it);
        }
        Ok(signature)
    }

    /// A launch can pass only global memory, and its address is valid in no other space.
    fn check_buffer_spaces(&self, kernel: Op) -> Result<()> {
        let ir = &self.module.ir;
        let mut spaces =
            kernel.signature(ir).unwrap_or_default().0.iter().filter_map(|&ty| pointer_space(ty));
        let Some(other) = spaces.find(|it| ![space::GENERIC, space::GLOBAL].contains(it)) else {
            return Ok(());
        };
        let message = format!(
            "`{}` takes a buffer in address space {other}, but a launch on a GPU can pass only global memory",
            source_name(ir, kernel).escape_debug()
        );
        Err(self.report(error_at(ir, kernel, message)))
    }

    fn not_found(&self, what: &str, name: &str) -> Error {
        let describe = |kernel: Op| {
            let name = || source_name(&self.module.ir, kernel).escape_debug().to_string();
            signature(&self.module, kernel).map_or_else(|_| name(), |it| it.to_string())
        };
        not_found(what, name, kernels(&self.module).into_iter().map(describe))
    }

    fn report(&self, error: Diagnostic) -> Error {
        report(self.input, error)
    }
}

/// The architecture to compile for, to run on `gpu`.
pub fn architecture_of(gpu: &Gpu) -> Result<ptx::Arch> {
    let (major, minor) = gpu.compute_capability()?;
    let too_old =
        || format!("the GPU has compute capability {major}.{minor}, and 7.5 is the least");
    ptx::Arch::for_capability(major, minor).ok_or_else(|| Error::input(too_old()))
}

pub(crate) fn kernels(module: &Module) -> Vec<Op> {
    let functions = functions_of(&module.ir, module.root).into_iter();
    functions.filter(|&function| nvvm::is_kernel(&module.ir, function)).collect()
}

pub(crate) fn signature(
    module: &Module,
    function: Op,
) -> std::result::Result<Signature, Diagnostic> {
    signature_of(&module.ir, function, params::read(&module.ir, function)?)
}

/// Shows an error that has a place with its line of source.
pub(crate) fn report(input: &Input, error: Diagnostic) -> Error {
    match error.loc == Loc::UNKNOWN && error.notes.is_empty() {
        true => Error::input(error.message),
        false => input.report(&[error]),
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

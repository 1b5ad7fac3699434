//! From cargo's build of a program to the PTX of all its kernels.

use std::path::PathBuf;

use oxide_cli::Result;
use oxide_frontend::program::Invocation;
use oxide_llvm::ptx::{Arch, Options};
use oxide_passes::Report;
use oxide_passes::llvm_ir::copy_module;

use crate::compilation::kernels;
use crate::{Compilation, Frontend, input};

/// Without a choice, the first of these that has all that the kernels use. The driver compiles its PTX
/// for any later GPU.
const ARCHITECTURES: [&str; 4] = ["sm_80", "sm_89", "sm_90", "sm_90a"];

pub struct ProgramPtx {
    pub ptx: String,
    /// Laid out for stderr.
    pub warnings: String,
    /// The files that only the device's side read.
    pub device_sources: Vec<PathBuf>,
}

/// Compiles the kernels of a crate and its dependencies. `arch` replaces the one in `options`.
pub fn compile_program(
    root: &Invocation,
    frontend: Frontend,
    arch: Option<Arch>,
    options: &Options,
) -> Result<ProgramPtx> {
    let (mut input, device_sources) = input::load_program(root, frontend)?;
    let reports = &mut Vec::new();
    let mut compilation = Compilation::new(&mut input, reports);
    compilation.lower()?;
    let lowered = compilation.module;
    // The host may load a module whose generic kernels it never launches.
    let is_empty = kernels(&lowered).is_empty();

    let compile = |arch: Arch| -> Result<(String, String)> {
        let (mut options, mut reports) = (options.clone(), Vec::new());
        options.arch = arch;
        let module = if is_empty { Default::default() } else { copy_module(&lowered) };
        let mut compilation = Compilation::of(module, &input, &mut reports);
        if !is_empty {
            compilation.finish_gpu_pipeline(&options, None)?;
        }
        let ptx = compilation.emit_ptx(arch)?;
        let warning = |report| if let Report::Diagnostic(it) = report { Some(it) } else { None };
        Ok((ptx, input.render(&Vec::from_iter(reports.into_iter().filter_map(warning)))))
    };
    let [oldest, later @ ..] =
        ARCHITECTURES.map(|name| name.parse().expect("it is an architecture"));
    let mut compiled = compile(arch.unwrap_or(oldest));
    for arch in later.into_iter().filter(|_| arch.is_none()) {
        compiled = compiled.or_else(|_| compile(arch));
    }
    compiled.map(|(ptx, warnings)| ProgramPtx { ptx, warnings, device_sources })
}

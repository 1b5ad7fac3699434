//! From the `llvm` and `nvvm` dialects to PTX: the pass `gpu-pipeline`, and then [`emit`].

mod inline;
mod pipeline;
mod version;

use oxide_ir::Diagnostic;

pub(crate) use inline::PASS as VERIFY_INLINE_PTX;
pub use inline::specialise;
pub use oxide_passes::gpu::{Arch, kernel_symbol};
pub(crate) use pipeline::GPU_PIPELINE;
#[doc(hidden)]
pub use pipeline::{LOWER, Stages};

use crate::passes::{run_on_llvm, to_llvm};
use crate::target::{Machine, Output};
use crate::{MathLibrary, Module, Result, run_passes};

/// How to generate PTX.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The GPU to generate for.
    pub arch: Arch,
    /// Whether `a * b + c` may become one fused multiply-add, which rounds once.
    pub contract: bool,
    /// Where float functions come from.
    pub math: MathLibrary,
    /// Whether the PTX has `.file` and `.loc`, which give each instruction's place in the source.
    pub lineinfo: bool,
    /// Whether a panic prints its place and thread, as CUDA's `assert` does, and is no bare trap.
    pub panic_messages: bool,
    /// Whether the PTX is for the sanitiser, and so must load nothing that the source does not.
    pub sanitize: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            arch: Arch::default(),
            contract: true,
            math: MathLibrary::default(),
            lineinfo: false,
            panic_messages: false,
            sanitize: false,
        }
    }
}

/// Runs LLVM's code generator on a module as it is, as `llc` would.
#[doc(hidden)]
pub fn emit(
    module: &oxide_ir::Module,
    arch: Arch,
    lineinfo: bool,
) -> std::result::Result<String, Diagnostic> {
    let mut llvm = to_llvm(module, lineinfo)?;
    let machine = Machine::nvptx(arch, version::needed_by(&module.ir, module.root))?;
    machine.adopt(&mut llvm);
    Ok(String::from_utf8_lossy(&machine.emit(llvm, Output::Assembly)?).into_owned())
}

/// The first part of `gpu-pipeline`, for a module that is in libLLVM: it turns panics into traps,
/// drops what no kernel reaches, and cleans up. The result still means the same on a CPU.
pub fn prepare(module: &mut Module, options: &Options) -> Result<()> {
    run_on_llvm(module, &Stages::new(options, None).simplify())
}

/// The rest of it and the code generator, for a module that has been through [`prepare`].
pub fn generate(module: Module, options: &Options) -> Result<String> {
    let (mut module, stages) = (crate::import(&module)?, Stages::new(options, None));
    run_passes(&mut module, &[stages.optimise(), stages.legalise()].join(","), &mut Vec::new())?;
    Ok(emit(&module, options.arch, options.lineinfo)?)
}

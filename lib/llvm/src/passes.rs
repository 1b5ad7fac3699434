//! The passes that need libLLVM, and running any pass by its name.

use oxide_ir::{Diagnostic, Loc};
use oxide_passes::{Observer, Pass, Pipeline, Runner};
use std::sync::LazyLock;

use crate::{ExportOptions, Module, Result, cpu, libraries, optimiser, ptx};

/// All of Oxide's passes: those of `oxide-passes`, the CPU runner's, and those that need libLLVM.
/// It is loaded only when one of the last runs.
pub fn passes() -> &'static [&'static Pass] {
    static OWN: &[&Pass] = &[
        &optimiser::PASS,
        &libraries::PASS,
        &ptx::GPU_PIPELINE,
        &ptx::VERIFY_INLINE_PTX,
        &cpu::RAISE_INLINE_PTX,
    ];
    static ALL: LazyLock<Vec<&Pass>> =
        LazyLock::new(|| [oxide_passes::passes(), oxide_cpu::PASSES, OWN].concat());
    &ALL
}

/// Runs a pipeline of those on a verified module.
#[doc(hidden)]
pub fn run_passes(
    module: &mut oxide_ir::Module,
    pipeline: &str,
    observer: &mut dyn Observer,
) -> std::result::Result<(), Diagnostic> {
    let pipeline = Pipeline::parse(pipeline, passes());
    let pipeline = pipeline.map_err(|error| Diagnostic::error(Loc::UNKNOWN, error.to_string()))?;
    Runner::new(&oxide_dialects::registry(), observer).run(&pipeline, module)
}

/// Reads a module of the `llvm` and `nvvm` dialects into libLLVM.
pub(crate) fn to_llvm(
    module: &oxide_ir::Module,
    line_tables: bool,
) -> std::result::Result<Module, Diagnostic> {
    oxide_passes::gpu::check_machine(&module.ir, module.root)?;
    let text = crate::export(module, &ExportOptions::default().line_tables(line_tables))?;
    Ok(Module::parse(text.as_bytes(), "<exported LLVM IR>")?)
}

/// Runs a pipeline on a module that is in libLLVM.
pub(crate) fn run_on_llvm(module: &mut Module, pipeline: &str) -> Result<()> {
    let mut imported = crate::import(module)?;
    run_passes(&mut imported, pipeline, &mut Vec::new())?;
    *module = to_llvm(&imported, true)?;
    Ok(())
}

/// Expands scoped atomics, inline PTX and dynamic shared memory, and then keeps LLVM's optimiser
/// from moving code across barriers. These are the passes `expand-device-calls` and `mark-convergent`.
pub fn expand_device_calls(module: &mut Module) -> Result<()> {
    run_on_llvm(module, "expand-device-calls,mark-convergent")
}

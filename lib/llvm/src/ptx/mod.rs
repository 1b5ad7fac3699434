//! From LLVM IR to PTX, in two stages.
//!
//! [`prepare`] leaves small, clean IR that still means the same on a CPU, so that other passes can
//! work on it and the result can be run. [`generate`] adds what only a GPU needs, optimises at O3
//! and prints PTX.

mod arch;
mod atomics;
mod clean_up;
mod libcalls;
mod local_atomics;
mod read_only;
mod shared;
mod statics;
mod symbols;
mod wide_casts;

pub use arch::Arch;
pub(crate) use shared::check_shared;
pub use symbols::kernel_symbol;

use crate::edit::Value;
use crate::math::{self, MathLibrary};
use crate::target::Output;
use crate::{Error, Module, Result};

/// The functions that end a kernel with a message.
const PANICS: [&str; 4] = ["__oxide_panic", "__oxide_panic_values", "__oxide_panic_fmt", "abort"];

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
}

impl Default for Options {
    fn default() -> Self {
        Self { arch: Arch::default(), contract: true, math: MathLibrary::default() }
    }
}

/// Makes every other kernel a plain function, which [`prepare`] then drops.
#[doc(hidden)]
pub fn keep_only_kernel(module: &mut Module, name: &str) {
    let others = module.functions().into_iter().filter(|it| it.is_kernel() && it.name() != name);
    others.for_each(Value::demote_kernel);
}

/// The first stage: turns panics into traps, drops what no kernel reaches, and cleans up.
pub fn prepare(module: &mut Module, options: &Options) -> Result<()> {
    let mut kernels = module.functions();
    kernels.retain(|function| function.is_kernel() && !function.is_declaration());
    if kernels.is_empty() {
        let message =
            "there is no kernel: mark a function with `#[kernel]`, or in IR with `nvvm.kernel`";
        return Err(Error::Unsupported { location: None, message: message.into() });
    }
    kernels.into_iter().try_for_each(symbols::check_params)?;
    let machine = options.arch.machine()?;
    machine.adopt(module);
    module.drop_panic_fallback();
    for panic in PANICS
        .iter()
        .filter_map(|name| module.function(name))
        .filter(|panic| panic.is_declaration())
    {
        module.trap_instead_of(panic);
    }
    // What is left of `core`'s panicking functions is a trap, which is smaller than a call.
    for function in module.functions() {
        if function.has_attribute("noreturn") && function.has_attribute("cold") {
            function.inline_always();
        }
    }
    module.internalise(Value::is_kernel);
    clean_up::run(module, &machine)
}

/// The module before and after [`generate`] optimises it, with each instruction at a user's line.
#[doc(hidden)]
pub fn preview(mut module: Module, options: &Options) -> Result<[Module; 2]> {
    let before = module.clone();
    optimise(&mut module, options)?;
    let both = [before, module];
    both.iter().for_each(Module::skip_library_locations);
    Ok(both)
}

fn optimise(module: &mut Module, options: &Options) -> Result<()> {
    let machine = options.arch.machine()?;
    machine.adopt(module);
    // Before the math library comes in, whose error bounds count on each rounding.
    if options.contract {
        module
            .instructions()
            .into_iter()
            .filter(|it| it.is_float_arithmetic())
            .for_each(Value::allow_contraction);
    }
    math::link(module, &options.math)?;
    wide_casts::expand(module)?;
    libcalls::link(module)?;
    module.internalise(Value::is_kernel);
    machine.run_passes(module, "default<O3>")
}

/// The second stage, for a module that has been through [`prepare`].
pub fn generate(mut module: Module, options: &Options) -> Result<String> {
    optimise(&mut module, options)?;
    read_only::mark_loads(&module);
    symbols::check_resolved(&module)?;
    options.arch.check_instructions(&module)?;
    check_shared(&module)?;
    shared::check_size(&module, options.arch)?;
    local_atomics::expand(&mut module)?;
    atomics::keep_orderings(&module);
    module.strip_debug_info();
    symbols::rename(&module)?;
    let cycles = statics::cut_cycles(&module);
    let ptx = options.arch.fitted_to(&module).machine()?.emit(module, Output::Assembly)?;
    Ok(cycles.mend(String::from_utf8_lossy(&ptx).into_owned()))
}

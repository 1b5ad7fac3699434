//! From LLVM IR to code that `oxide_simt` runs on this machine's CPU.
//!
//! What a GPU has in hardware becomes loads from the runtime's registers and calls of its hooks. The
//! kernel is optimised, inlined into a loop over a block's threads, and linked into this process.
//! Floats are not contracted, and math comes from the system's library, as in native Rust.

mod entry;
mod intrinsics;
mod jit;
mod polling;
mod runtime_calls;
mod shared;
mod sites;
mod through_ptx;
mod uniform_rows;
mod vectorise;
mod words;

use oxide_runtime::{Kernel, Signature};
use oxide_simt::abi::{Code, Entry, Registers};

use crate::edit::{Helpers, Kind, Value};
use crate::target::{Machine, Output};
use crate::{Error, Module, Result, math};

const HOOKS: &str = "
declare dereferenceable(336) align 8 ptr @__oxide_registers() memory(none) nounwind willreturn speculatable
declare i32 @__oxide_barrier(i32, i32, i32, i32) nounwind
declare void @__oxide_request(i32, i32, ptr captures(none), i32) nounwind
declare i64 @__oxide_compute(i32, i64, i64, i64) memory(none) nounwind willreturn
declare void @__oxide_yield(i32) nounwind cold
declare void @__oxide_stop(i32, i64) nounwind noreturn cold
declare i64 @__oxide_clock() nounwind
";
const _: () = assert!(size_of::<Registers>() == 336);

/// What was true of a function on a GPU, and is not once it reads memory for a register and lets
/// other threads run inside it.
const STALE_ATTRIBUTES: [&str; 7] =
    ["memory", "speculatable", "nosync", "nofree", "norecurse", "willreturn", "nocallback"];

/// Inlines the kernel, and hoists what all its threads share.
const AFTER_THREAD_LOOP: &str = "always-inline,function(sroa,early-cse<memssa>,\
    instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))";

/// Compiles the function that `signature` names, a kernel or not.
pub fn compile(module: Module, signature: Signature) -> Result<Kernel> {
    let function = module.check_signature(&signature)?;
    let code = generate(module, function, false)?;
    // SAFETY: this module keeps the runtime's rules, and the signature was checked above.
    Ok(unsafe { Kernel::on_cpu(code, signature) })
}

/// Compiles a kernel that was raised from PTX.
#[doc(hidden)]
pub fn compile_for_virtual_gpu(module: Module, name: &str) -> Result<Code> {
    let function = module.definition(name)?;
    generate(module, function, true)
}

/// Code for the virtual GPU has its own shared addresses.
fn generate(mut module: Module, function: Value, is_virtual: bool) -> Result<Code> {
    let is_kernel = function.is_kernel();
    if module.variables().into_iter().any(|variable| variable.name() == "llvm.global_ctors") {
        return Err(Error::Unsupported {
            location: None,
            message: "global constructors are not supported".into(),
        });
    }
    let machine = Machine::host()?;
    machine.adopt(&mut module);
    module.drop_panic_fallback();
    module.internalise(|symbol| symbol == function);
    rename_symbols(&module, function);
    machine.run_passes(&mut module, "globaldce")?;
    if through_ptx::translate(&mut module, is_kernel)? {
        module.internalise(|symbol| symbol == function);
        machine.run_passes(&mut module, "always-inline,globaldce")?;
    }
    sites::inline_library_wrappers(&module);
    machine.run_passes(&mut module, "always-inline,globaldce")?;
    crate::ptx::check_shared(&module)?;
    forget_the_gpu(&module);

    let mut helpers = Helpers::new(&module, HOOKS);
    let mut sites = sites::lower(&module, &mut helpers);
    if !is_virtual {
        shared::widen_addresses(&module, &mut helpers);
    }
    let shared = shared::relocate(&module, &mut helpers)?;
    let helpers = helpers.finish()?;
    module.link(helpers)?;
    module.internalise(|symbol| symbol == function);
    machine.run_passes(&mut module, "default<O2>")?;
    jit::check_resolved(&module)?;

    if is_kernel {
        polling::add_yields(&mut module, &mut sites)?;
    }
    module.strip_debug_info();
    let vectorised =
        if is_kernel && !sites.any_wait { vectorise::attempt(&module, &machine)? } else { None };
    let (vector_owner, vector_entry) = vectorised.map(|it| load(it, &machine)).transpose()?.unzip();
    add_thread_loop(&mut module, &machine, sites.any_wait)?;
    let (owner, entry) = load(module, &machine)?;
    Ok(Code {
        entry,
        vector_entry,
        sites: sites.list,
        static_shared_bytes: shared.static_bytes,
        shared_alignment: shared.alignment,
        may_wait: sites.any_wait,
        is_kernel,
        owner: Box::new((owner, vector_owner)),
    })
}

fn load(module: Module, machine: &Machine) -> Result<(jit::Jit, Entry)> {
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        // A large frame must not step over the stack's guard.
        function.add_attribute("probe-stack", "inline-asm");
    }
    log::trace!("for the CPU:\n{}", module.to_text());
    jit::load(&machine.emit(module, Output::Object)?, entry::NAME)
}

/// Leaves C's names to the system's library, which also stands in for libdevice.
fn rename_symbols(module: &Module, callee: Value) {
    // A program's own `exp` or `memcpy` must not stand in for the one that LLVM calls.
    for symbol in module.symbols().into_iter().filter(|symbol| !symbol.is_declaration()) {
        symbol.set_name(&format!("own.{}", symbol.name()));
    }
    callee.set_name(entry::CALLEE);
    for (name, import) in module.imports() {
        if let Some(name) = name.strip_prefix("__nv_").filter(|_| math::supplies(import)) {
            import.replace_uses(module.declare_function(name, import.value_type()));
        }
    }
}

fn forget_the_gpu(module: &Module) {
    let system = module.sync_scope("");
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        if function.is_kernel() {
            function.demote_kernel();
        }
        STALE_ATTRIBUTES.iter().for_each(|name| function.remove_attribute(name));
        for instruction in function.instructions() {
            if instruction.is(Kind::Call) {
                STALE_ATTRIBUTES.iter().for_each(|name| instruction.remove_attribute(name));
            } else if instruction.is_atomic() {
                instruction.set_sync_scope(system);
            }
        }
    }
}

/// Adds the runtime's entry point. `may_wait` says whether a thread can stop for another.
fn add_thread_loop(module: &mut Module, machine: &Machine, may_wait: bool) -> Result<()> {
    let mut helpers = Helpers::new(module, HOOKS);
    let callee = module.function(entry::CALLEE).expect("the optimiser keeps an external function");
    helpers.add_text(&entry::text(module, callee, may_wait));
    let helpers = helpers.finish()?;
    module.link(helpers)?;
    module.internalise(|symbol| symbol.name() == entry::NAME);
    machine.run_passes(module, AFTER_THREAD_LOOP)
}

/// Instructions that leave the address of one of the runtime's registers in `%name`.
fn register_address(name: &str, offset: usize) -> String {
    format!(
        "%{name}.base = call ptr @__oxide_registers()
        %{name} = getelementptr inbounds i8, ptr %{name}.base, i64 {offset}\n"
    )
}

/// Instructions that leave a register in `%name`. One that is `fixed` is so for a whole block.
fn read_register(name: &str, ty: &str, offset: usize, fixed: bool) -> String {
    let invariant = if fixed { ", !invariant.load !{}" } else { "" };
    let address = register_address(&format!("{name}.address"), offset);
    format!("{address}%{name} = load {ty}, ptr %{name}.address{invariant}\n")
}

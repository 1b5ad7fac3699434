//! From LLVM IR to code that `oxide_runtime` runs on this machine's CPU.
//!
//! What a GPU has in hardware becomes loads from the runtime's registers and calls of its hooks. The
//! kernel is optimised, inlined into a loop over a block's threads, and linked into this process.
//! Floats are not contracted, and math comes from the system's library, as in native Rust.

mod entry;
mod inline_ptx;
mod intrinsics;
mod jit;
mod matrix;
mod shared;
mod sites;
mod vectorise;

use std::mem::offset_of;

use oxide_runtime::abi::{Code, Registers};
use oxide_runtime::{Kernel, Signature};

use crate::edit::{Helpers, Kind, Value};
use crate::target::{Machine, Output};
use crate::{Error, Module, Result, math};

const HOOKS: &str = "
declare dereferenceable(72) align 8 ptr @__oxide_registers() memory(none) nounwind willreturn speculatable
declare i32 @__oxide_barrier(i32, i32, i32, i32) nounwind
declare void @__oxide_warp(i32, i32, ptr captures(none)) nounwind
declare void @__oxide_yield() nounwind cold
declare void @__oxide_stop(i32) nounwind noreturn cold
declare i64 @__oxide_clock() nounwind
";
const _: () = assert!(size_of::<Registers>() == 72);

/// What was true of a function on a GPU, and is not once it reads memory for a register and lets
/// other threads run inside it.
const STALE_ATTRIBUTES: [&str; 7] =
    ["memory", "speculatable", "nosync", "nofree", "norecurse", "willreturn", "nocallback"];

/// Inlines the kernel, and hoists what all its threads share. It leaves out `indvars`, which would
/// turn the loop's test into one that `vectorise` cannot split.
const AFTER_THREAD_LOOP: &str = "always-inline,function(sroa,early-cse<memssa>,\
    instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))";

/// Compiles the function that `signature` names, a kernel or not.
pub fn compile(mut module: Module, signature: Signature) -> Result<Kernel> {
    let function = module.check_signature(&signature)?;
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
    if is_kernel {
        inline_ptx::translate(&mut module)?;
    }
    module.internalise(|symbol| symbol == function);
    rename_symbols(&module, function);
    machine.run_passes(&mut module, "globaldce")?;
    sites::inline_library_wrappers(&module);
    machine.run_passes(&mut module, "always-inline,globaldce")?;
    crate::ptx::check_shared(&module)?;
    forget_the_gpu(&module);

    let mut helpers = Helpers::new(&module, HOOKS);
    let sites = sites::lower(&module, &mut helpers, is_kernel);
    let shared = shared::relocate(&module, &mut helpers)?;
    let helpers = helpers.finish()?;
    module.link(helpers)?;
    module.internalise(|symbol| symbol == function);
    machine.run_passes(&mut module, "default<O2>")?;
    jit::check_resolved(&module)?;
    module.strip_debug_info();

    let cooperative = add_thread_loop(&mut module, is_kernel, sites.any_wait)?;
    machine.run_passes(&mut module, AFTER_THREAD_LOOP)?;
    let vectorised =
        if is_kernel && !cooperative { vectorise::attempt(&module, &machine)? } else { None };
    let is_vectorised = vectorised.is_some();
    let module = vectorised.unwrap_or(module);
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        // A large frame must not step over the stack's guard.
        function.add_attribute("probe-stack", "inline-asm");
    }
    log::trace!("for the CPU:\n{}", module.to_text());
    let (owner, entry) = jit::load(&machine.emit(module, Output::Object)?, entry::NAME)?;
    let code = Code {
        entry,
        cooperative,
        sites: sites.list,
        static_shared_bytes: shared.static_bytes,
        shared_alignment: shared.alignment,
        is_kernel,
        is_vectorised,
        owner: Box::new(owner),
    };
    // SAFETY: this module keeps the runtime's rules, and the signature was checked above.
    Ok(unsafe { code.into_kernel(signature) })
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

/// Adds the runtime's entry point, and returns whether a thread can stop for another. This comes
/// after the optimiser, when few atomics still have their results used.
fn add_thread_loop(module: &mut Module, is_kernel: bool, has_waits: bool) -> Result<bool> {
    let give_way = register_address("patience", offset_of!(Registers, patience))
        + "%before = load i32, ptr %patience
        %left = sub i32 %before, 1
        store i32 %left, ptr %patience
        %spent = icmp eq i32 %left, 0
        br i1 %spent, label %yield, label %done
        yield:
        call void @__oxide_yield()
        br label %done
        done:
        ret void";
    let mut helpers = Helpers::new(module, HOOKS);
    for read in module.instructions().into_iter().filter(|read| is_kernel && may_be_polled(*read)) {
        helpers.call_before(read, module.void_type(), &[], give_way.clone());
    }
    let cooperative = has_waits || !helpers.is_empty();
    let callee = module.function(entry::CALLEE).expect("the optimiser keeps an external function");
    helpers.add_text(&entry::text(module, callee, cooperative));
    let helpers = helpers.finish()?;
    module.link(helpers)?;
    module.internalise(|symbol| symbol.name() == entry::NAME);
    Ok(cooperative)
}

/// Whether a thread could wait for another by repeating this instruction.
fn may_be_polled(instruction: Value) -> bool {
    let is_volatile_load = instruction.is(Kind::Load) && instruction.is_volatile();
    (instruction.is_atomic() || is_volatile_load) && instruction.is_used()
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

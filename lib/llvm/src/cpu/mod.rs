//! From the `llvm` and `nvvm` dialects to code that `oxide_simt` runs on this machine's CPU.
//!
//! The passes are those of `oxide-cpu`, and the result is linked into this process. Floats are not
//! contracted, and math comes from the system's library, as in native Rust.

mod jit;
mod lines;

use oxide_dialects::nvvm;
use oxide_ir::{Diagnostic, Loc};
use oxide_passes::llvm_ir::{HUGE, copy_module, functions_of, has_attribute};
use oxide_passes::{Observer, Pass, Preserved, quoted};
use oxide_runtime::{Kernel, Signature};
use oxide_simt::Settings;
use oxide_simt::abi::{Code, Entry, MachineCode};

use crate::optimiser::{CFG, COMBINE, inline_around};
use crate::passes::to_llvm;
use crate::target::{Machine, Output};
use crate::{Module, Result, run_passes, signature};

type Fallible<T> = std::result::Result<T, Diagnostic>;

/// Gives the device calls of a kernel from source their meaning.
const FROM_SOURCE: &str = "expand-device-calls,mark-convergent,defer-read-only,expand-bfloat{fma},\
    fill-shared-tables,verify-device-code,cpu-raise-inline-ptx";
const INLINE_WRAPPERS: &str =
    "cpu-inline-wrappers,llvm-opt{arch=host pipeline=always-inline,globaldce}";
/// In its place: puts a thread's own values in registers, and settles each atomic's ordering and
/// scope. None of these passes adds, merges or moves an access to any other memory.
const BEFORE_SANITIZER: &str = "cpu-inline-wrappers{only},llvm-opt{arch=host pipeline=always-inline,\
    function(sroa),cgscc(inline,function(sroa,sccp,adce)),globaldce}";

/// LLVM's passes that inline the kernel into its loop, and hoist what all its threads share.
const INLINE_KERNEL: &str = "always-inline,function(sroa,early-cse<memssa>,\
    instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))";
const VECTORISE: &str = "function(loop-mssa(licm,simple-loop-unswitch<nontrivial>),\
    instcombine<no-verify-fixpoint>,simplifycfg,loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg)";

pub(crate) static RAISE_INLINE_PTX: Pass = Pass::module(
    "cpu-raise-inline-ptx",
    "Replaces inline PTX, and intrinsics that the CPU runner lacks, with what the PTX reader makes of them.",
    &|ir, module, _| {
        oxide_cpu::raise_inline_ptx(ir, module, &|source| {
            let mut llvm = to_llvm(source, false).ok()?;
            // The newest that the reader knows, so that NVPTX refuses as little as it can.
            let machine = Machine::nvptx("sm_90a".parse().ok()?, 87).ok()?;
            machine.adopt(&mut llvm);
            String::from_utf8(machine.emit(llvm, Output::Assembly).ok()?).ok()
        });
        Ok(Preserved::Nothing)
    },
);

/// Compiles the function that `signature` names, a kernel or not.
pub fn compile(module: Module, signature: Signature) -> Result<Kernel> {
    Ok(compile_lowered(&mut crate::import(&module)?, signature, &mut Vec::new())?)
}

/// The same for a module of the `llvm` and `nvvm` dialects, which it uses up.
#[doc(hidden)]
pub fn compile_lowered(
    module: &mut oxide_ir::Module,
    signature: Signature,
    observer: &mut dyn Observer,
) -> Fallible<Kernel> {
    signature::check(module, &signature)?;
    let is_kernel = nvvm::is_kernel(&module.ir, signature::definition(module, &signature.name)?);
    let is_sanitized = is_kernel && Settings::get().sanitize;
    let (prepare, gaps) = match is_sanitized {
        true => (format!("{BEFORE_SANITIZER},cpu-instrument"), "{gaps}"),
        false => (INLINE_WRAPPERS.into(), ""),
    };
    let lowering = format!(
        "{FROM_SOURCE},{prepare},cpu-isolate,cpu-lower-to-hooks,cpu-widen-shared,cpu-relocate-shared{gaps},\
         skip-huge-functions{{branches=1024 quiet}}"
    );
    let code = Code { is_sanitized, ..generate(module, &signature.name, &lowering, observer)? };
    // SAFETY: the passes keep the runtime's rules, and the signature was checked above.
    Ok(unsafe { Kernel::on_cpu(code, signature) })
}

/// Compiles a kernel that was raised from PTX, to which the virtual GPU has given its own addresses.
#[doc(hidden)]
pub fn compile_for_virtual_gpu(module: &mut oxide_ir::Module, name: &str) -> Fallible<Code> {
    let (is_sanitized, is_profiled) = (Settings::get().sanitize, Settings::get().profile.is_some());
    let instrument = match (is_profiled, is_sanitized) {
        (true, _) => "cpu-instrument{profile},",
        (false, true) => "cpu-instrument,",
        (false, false) => "",
    };
    // Here each access has a branch of its own.
    let lowering = format!(
        "cpu-raise-inline-ptx,{instrument}cpu-isolate,cpu-lower-to-hooks,skip-huge-functions{{quiet}}"
    );
    Ok(Code { is_sanitized, is_profiled, ..generate(module, name, &lowering, &mut Vec::new())? })
}

fn generate(
    module: &mut oxide_ir::Module,
    name: &str,
    lowering: &str,
    observer: &mut dyn Observer,
) -> Fallible<Code> {
    let is_kernel = nvvm::is_kernel(&module.ir, signature::definition(module, name)?);
    let yields = if is_kernel { ",cpu-yield-in-polls" } else { "" };
    let invokes = if is_kernel { "lower-invoke," } else { "" };
    let inline = inline_around(&format!("function({COMBINE},{CFG})"));
    let optimise = format!(
        "drop-result-ranges,llvm-opt{{arch=host pipeline={inline}}},\
         forbid-integer-inlining,llvm-opt{{arch=host pipeline=default<O2>}}"
    );
    let passes = format!(
        "{invokes}internalize{{keep={}}},{lowering},{optimise},prove-read-only{yields},keep-user-lines",
        quoted(name)
    );
    run_passes(module, &passes, observer)?;
    let (ir, root) = (&module.ir, module.root);
    jit::check_resolved(ir, root)?;
    let sites = oxide_cpu::sites(ir, root);
    let sites =
        sites.ok_or(Diagnostic::error(Loc::UNKNOWN, "the module's 'oxide.sites' is malformed"))?;
    let (shared, may_wait) = (oxide_cpu::shared_layout(ir, root), oxide_cpu::may_wait(ir, root));

    let is_huge = functions_of(ir, root).into_iter().any(|it| has_attribute(ir, it, HUGE));
    let machine = if is_huge { Machine::hasty_host()? } else { Machine::host()? };
    let mut vector = None;
    if is_kernel && oxide_cpu::is_vectorisable(ir, root) {
        let mut copy = copy_module(module);
        run_passes(&mut copy, "cpu-specialize-rows,cpu-thread-loop{vector}", observer)?;
        let llvm = optimised(&copy, &machine, &format!("{INLINE_KERNEL},{VECTORISE}"))?;
        if llvm.to_text().contains("llvm.loop.isvectorized") {
            vector = Some(load(llvm, &machine)?);
        }
    }
    let (vector_owner, vector_entry) = vector.unzip();
    run_passes(module, "cpu-thread-loop", observer)?;
    let (owner, entry) = load(optimised(module, &machine, INLINE_KERNEL)?, &machine)?;
    Ok(Code {
        entry,
        vector_entry,
        sites,
        static_shared_bytes: shared.static_bytes,
        shared_alignment: shared.alignment,
        shared_variables: shared.variables,
        has_dynamic_shared: shared.has_dynamic,
        may_wait,
        is_kernel,
        is_sanitized: false,
        is_profiled: false,
        machine_code: [owner].into_iter().chain(vector_owner).collect(),
    })
}

fn optimised(module: &oxide_ir::Module, machine: &Machine, passes: &str) -> Fallible<Module> {
    let mut llvm = to_llvm(module, true)?;
    machine.run_passes(&mut llvm, passes)?;
    Ok(llvm)
}

fn load(module: Module, machine: &Machine) -> Result<(Box<dyn MachineCode>, Entry)> {
    log::trace!("for the CPU:\n{}", module.to_text());
    let object = machine.emit(module, Output::Object)?;
    let (jit, entry) = jit::load(&object, oxide_cpu::ENTRY)?;
    Ok((Box::new(lines::Loaded::new(jit, &object, oxide_cpu::ENTRY, entry as usize)), entry))
}

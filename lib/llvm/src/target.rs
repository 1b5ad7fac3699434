//! LLVM's target machines: NVPTX, and the CPU that this process runs on.

use std::ffi::{c_char, c_int};
use std::ptr;
use std::sync::Once;

use crate::ptx::Arch;
use crate::sys::{
    self, Bool, BufferRef, ModuleRef, TargetMachineRef, c_api, c_handles, c_string, take_message,
};
use crate::{Error, Library, Module, Result};

c_handles!(TargetRef, LayoutRef);

pub(crate) const NVPTX_TRIPLE: &str = "nvptx64-nvidia-cuda";
const HOST_BACK_END: &str = if cfg!(target_arch = "aarch64") { "AArch64" } else { "X86" };

const LEVEL_NONE: c_int = 0;
const LEVEL_DEFAULT: c_int = 2;
const LEVEL_AGGRESSIVE: c_int = 3;
const RELOCATION_PIC: c_int = 2;
const CODE_MODEL_SMALL: c_int = 3;

c_api! {
    fn LLVMGetTargetFromTriple(triple: *const c_char, target: *mut TargetRef, message: *mut *mut c_char) -> Bool;
    fn LLVMCreateTargetMachine(target: TargetRef, triple: *const c_char, cpu: *const c_char, features: *const c_char, level: c_int, relocation: c_int, code_model: c_int) -> TargetMachineRef;
    fn LLVMDisposeTargetMachine(machine: TargetMachineRef);
    fn LLVMGetDefaultTargetTriple() -> *mut c_char;
    fn LLVMGetHostCPUName() -> *mut c_char;
    fn LLVMGetHostCPUFeatures() -> *mut c_char;
    fn LLVMCreateTargetDataLayout(machine: TargetMachineRef) -> LayoutRef;
    fn LLVMCopyStringRepOfTargetData(layout: LayoutRef) -> *mut c_char;
    fn LLVMDisposeTargetData(layout: LayoutRef);
    fn LLVMTargetMachineEmitToMemoryBuffer(machine: TargetMachineRef, module: ModuleRef, output: Output, message: *mut *mut c_char, buffer: *mut BufferRef) -> Bool;
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) enum Output {
    Assembly,
    Object,
}

/// A code generator, with the data layout and cost model that the optimiser needs.
pub(crate) struct Machine {
    raw: TargetMachineRef,
    triple: String,
}

impl Machine {
    /// It writes at least the architecture's own PTX version.
    pub(crate) fn nvptx(arch: Arch, ptx_version: u32) -> Result<Self> {
        static REGISTERED: Once = Once::new();
        register("NVPTX", &REGISTERED)?;
        let features = format!("+ptx{}", ptx_version.max(arch.ptx_version()));
        Self::new(NVPTX_TRIPLE.into(), &arch.to_string(), &features, LEVEL_AGGRESSIVE)
    }

    pub(crate) fn host() -> Result<Self> {
        Self::host_at(LEVEL_DEFAULT)
    }

    /// Makes slower code, in linear time.
    pub(crate) fn hasty_host() -> Result<Self> {
        Self::host_at(LEVEL_NONE)
    }

    fn host_at(level: c_int) -> Result<Self> {
        static REGISTERED: Once = Once::new();
        register(HOST_BACK_END, &REGISTERED)?;
        // SAFETY: each call returns a string for its caller to free.
        let [triple, cpu, features] = unsafe {
            [LLVMGetDefaultTargetTriple(), LLVMGetHostCPUName(), LLVMGetHostCPUFeatures()]
                .map(|text| take_message(text))
        };
        Self::new(triple, &cpu, &features, level)
    }

    fn new(triple: String, cpu: &str, features: &str, level: c_int) -> Result<Self> {
        let [c_triple, cpu, features] = [&triple, cpu, features].map(c_string);
        let (mut target, mut message) = (TargetRef::NULL, ptr::null_mut());
        // SAFETY: LLVM copies the strings, and the machine is ours.
        unsafe {
            if LLVMGetTargetFromTriple(c_triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(Error::Library(take_message(message)));
            }
            let (cpu, features) = (cpu.as_ptr(), features.as_ptr());
            let raw = LLVMCreateTargetMachine(
                target,
                c_triple.as_ptr(),
                cpu,
                features,
                level,
                RELOCATION_PIC,
                CODE_MODEL_SMALL,
            );
            Ok(Self { raw, triple })
        }
    }

    /// Gives `module` this machine's triple and data layout, whatever it was made for.
    pub(crate) fn adopt(&self, module: &mut Module) {
        // SAFETY: the machine is live, and the layout and its text are freed once.
        let layout = unsafe {
            let layout = LLVMCreateTargetDataLayout(self.raw);
            let text = take_message(LLVMCopyStringRepOfTargetData(layout));
            LLVMDisposeTargetData(layout);
            text
        };
        module.set_target(&self.triple, &layout);
        module.remove_foreign_attributes();
    }

    pub(crate) fn run_passes(&self, module: &mut Module, pipeline: &str) -> Result<()> {
        log::info!("running LLVM's {pipeline} for {}", self.triple);
        module.run_passes_for(pipeline, self.raw)
    }

    /// Generates code. That uses up the module, since the code generator changes it.
    pub(crate) fn emit(&self, module: Module, output: Output) -> Result<Vec<u8>> {
        log::info!("generating code for {}", self.triple);
        let (mut buffer, mut message) = (BufferRef::NULL, ptr::null_mut());
        // SAFETY: the machine and module are live, and the message or the buffer is ours.
        module.context().step(|| unsafe {
            match LLVMTargetMachineEmitToMemoryBuffer(
                self.raw,
                module.raw(),
                output,
                &mut message,
                &mut buffer,
            ) {
                0 => Ok(sys::take_buffer(buffer)),
                _ => Err(Error::Llvm(take_message(message))),
            }
        })?
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: this is the machine's one owner.
        unsafe { LLVMDisposeTargetMachine(self.raw) }
    }
}

/// Registers the parts of a back end that the library has. NVPTX has no assembler.
fn register(back_end: &str, once: &Once) -> Result<()> {
    let library = Library::get()?;
    once.call_once(|| {
        for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
            if let Some(address) = library.symbol(&format!("LLVMInitialize{back_end}{part}")) {
                // SAFETY: these functions take and return nothing.
                unsafe { std::mem::transmute::<usize, unsafe extern "C" fn()>(address)() }
            }
        }
    });
    Ok(())
}

//! Links an object file into this process with LLVM's ORC JIT.

use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::Mutex;

use oxide_ir::{Diagnostic, Ir, Op};
use oxide_passes::llvm_ir::{Symbols, name_of};
use oxide_simt::abi::{Entry, hook_addresses};

use crate::module::buffer_of;
use crate::sys::{BufferRef, ErrorRef, c_api, c_handles, c_string, take_error};
use crate::{Error, Result};

c_handles!(JitRef, DylibRef, SessionRef, NameRef, UnitRef);

/// `LLVMOrcCSymbolMapPair`.
#[repr(C)]
pub(crate) struct Definition {
    name: NameRef,
    address: u64,
    flags: [u8; 2],
}

const EXPORTED_AND_CALLABLE: [u8; 2] = [1 | 4, 0];

c_api! {
    fn LLVMOrcCreateLLJIT(jit: *mut JitRef, builder: *mut c_void) -> ErrorRef;
    fn LLVMOrcDisposeLLJIT(jit: JitRef) -> ErrorRef;
    fn LLVMOrcLLJITGetMainJITDylib(jit: JitRef) -> DylibRef;
    fn LLVMOrcLLJITGetExecutionSession(jit: JitRef) -> SessionRef;
    fn LLVMOrcExecutionSessionSetErrorReporter(session: SessionRef, report: unsafe extern "C" fn(*mut c_void, ErrorRef), data: *mut c_void);
    fn LLVMOrcLLJITMangleAndIntern(jit: JitRef, name: *const c_char) -> NameRef;
    fn LLVMOrcAbsoluteSymbols(definitions: *mut Definition, count: usize) -> UnitRef;
    fn LLVMOrcJITDylibDefine(dylib: DylibRef, unit: UnitRef) -> ErrorRef;
    fn LLVMOrcLLJITAddObjectFile(jit: JitRef, dylib: DylibRef, object: BufferRef) -> ErrorRef;
    fn LLVMOrcLLJITLookup(jit: JitRef, address: *mut u64, name: *const c_char) -> ErrorRef;
}

/// The names and addresses of functions as this program is linked with them.
macro_rules! linked {
    ($($name:ident)*) => {{
        // They are never called through these declarations.
        unsafe extern "C" { $(fn $name();)* }
        [$((stringify!($name), $name as *const () as usize)),*]
    }};
}

/// What compiled code may call besides the process's dynamic symbols: the runtime's hooks, and what
/// rustc links statically into a native program.
fn own_symbols() -> impl Iterator<Item = (&'static str, usize)> {
    let builtins = linked!(
        __divti3 __modti3 __udivti3 __umodti3 __muloti4 __multi3 __ashlti3 __ashrti3 __lshrti3
        __floattisf __floattidf __floatuntisf __floatuntidf __fixsfti __fixdfti __fixunssfti __fixunsdfti
        __powisf2 __powidf2 __extendhfsf2 __truncsfhf2 __truncdfhf2 cbrt cbrtf
    );
    // What LLVM calls for its intrinsics. A program that loads the virtual GPU may lack C's math library.
    let math = linked!(
        exp expf exp2 exp2f log logf log2 log2f log10 log10f sin sinf cos cosf sincos sincosf tanh tanhf
        pow powf ldexp ldexpf fma fmaf fmod fmodf fmin fminf fmax fmaxf
        ceil ceilf floor floorf trunc truncf rint rintf nearbyint nearbyintf round roundf
    );
    let bf16 = [
        ("__truncsfbf2", f32_to_bf16 as *const () as usize),
        ("__truncdfbf2", f64_to_bf16 as *const () as usize),
    ];
    hook_addresses()
        .into_iter()
        .chain(oxide_runtime::host_hooks())
        .chain(builtins)
        .chain(math)
        .chain(bf16)
}

/// A `bf16` is returned in the low bits of a float register.
extern "C" fn f32_to_bf16(value: f32) -> f32 {
    let bits = value.to_bits();
    f32::from_bits(if value.is_nan() {
        // LLVM also moves a `bf16` through this function, and a move must keep a signalling NaN.
        bits >> 16 | if bits & 0xffff == 0 { 0 } else { 0x40 }
    } else {
        (bits + 0x7fff + (bits >> 16 & 1)) >> 16
    })
}

/// Rounds to an odd `f32` first, so that the second rounding cannot meet a false tie.
extern "C" fn f64_to_bf16(value: f64) -> f32 {
    let nearest = value as f32;
    let towards_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32_to_bf16(f32::from_bits(towards_zero | u32::from(f64::from(nearest) != value)))
}

/// Finds, with its line, a use of something that the linker would not find.
pub(super) fn check_resolved(ir: &Ir, module: Op) -> std::result::Result<(), Diagnostic> {
    let (process, symbols) = (libloading::os::unix::Library::this(), Symbols::new(ir, module));
    for symbol in symbols.imports(ir) {
        let name = name_of(ir, symbol);
        // SAFETY: only the symbol's address is taken.
        let in_process = unsafe { process.get::<*const c_void>(name) }.is_ok();
        if !in_process && own_symbols().all(|(own, _)| own != name) {
            return Err(symbols.error(
                ir,
                symbol,
                format!("`{}` is not defined", name.escape_debug()),
            ));
        }
    }
    Ok(())
}

/// The owner of loaded code.
pub(super) struct Jit {
    raw: JitRef,
    /// What the linker has reported. A failed lookup itself does not say why.
    errors: Box<Mutex<Vec<String>>>,
}

// SAFETY: ORC locks for itself, and after loading nothing is called but its destructor.
unsafe impl Send for Jit {}
// SAFETY: as above.
unsafe impl Sync for Jit {}

impl Drop for Jit {
    fn drop(&mut self) {
        // SAFETY: this is the JIT's one owner, and the kernel that ran its code is going too.
        let _ = unsafe { take_error(LLVMOrcDisposeLLJIT(self.raw)) };
    }
}

unsafe extern "C" fn on_error(errors: *mut c_void, error: ErrorRef) {
    // SAFETY: the error is ours, and the list is the one that `load` registered.
    let (errors, error) = unsafe { (&*errors.cast::<Mutex<Vec<String>>>(), take_error(error)) };
    if let (Ok(mut errors), Err(Error::Llvm(message))) = (errors.lock(), error) {
        errors.push(message);
    }
}

/// Links `object`, whose function `entry` is an [`Entry`].
pub(super) fn load(object: &[u8], entry: &str) -> Result<(Jit, Entry)> {
    log::info!("loading {} bytes of machine code", object.len());
    let (mut raw, mut address) = (JitRef::NULL, 0);
    // SAFETY: the JIT takes over the names, the unit and the buffer, and the list of errors outlives it.
    unsafe {
        take_error(LLVMOrcCreateLLJIT(&mut raw, ptr::null_mut()))?;
        let jit = Jit { raw, errors: Box::default() };
        let errors = ptr::from_ref(&*jit.errors).cast_mut().cast();
        LLVMOrcExecutionSessionSetErrorReporter(
            LLVMOrcLLJITGetExecutionSession(raw),
            on_error,
            errors,
        );
        let define = |(name, address)| Definition {
            name: LLVMOrcLLJITMangleAndIntern(raw, c_string(name).as_ptr()),
            address: address as u64,
            flags: EXPORTED_AND_CALLABLE,
        };
        let mut definitions: Vec<_> = own_symbols().map(define).collect();
        let dylib = LLVMOrcLLJITGetMainJITDylib(raw);
        take_error(LLVMOrcJITDylibDefine(
            dylib,
            LLVMOrcAbsoluteSymbols(definitions.as_mut_ptr(), definitions.len()),
        ))?;
        take_error(LLVMOrcLLJITAddObjectFile(raw, dylib, buffer_of(object, "kernel.o")))?;
        take_error(LLVMOrcLLJITLookup(raw, &mut address, c_string(entry).as_ptr())).map_err(
            |error| {
                jit.errors
                    .lock()
                    .ok()
                    .and_then(|mut errors| errors.pop())
                    .map_or(error, Error::Llvm)
            },
        )?;
        Ok((jit, std::mem::transmute::<usize, Entry>(address as usize)))
    }
}

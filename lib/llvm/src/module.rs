//! Safe owners of LLVM's contexts and modules, and the steps that take a module whole.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_void};
use std::ptr;
use std::rc::Rc;

use crate::edit::Value;
use crate::sys::{
    self, Bool, BufferRef, ContextRef, ErrorRef, ModuleRef, TargetMachineRef, c_api, c_handles,
    c_string, take_message,
};
use crate::{Error, Library, Result};

c_handles!(DiagnosticRef, PassOptionsRef);

type DiagnosticHandler = unsafe extern "C" fn(DiagnosticRef, *mut c_void);

const SEVERITY_ERROR: c_int = 0;
const VERIFIER_RETURNS_STATUS: c_int = 2;

c_api! {
    fn LLVMContextCreate() -> ContextRef;
    fn LLVMContextDispose(context: ContextRef);
    fn LLVMContextSetDiagnosticHandler(context: ContextRef, handler: DiagnosticHandler, data: *mut c_void);
    fn LLVMGetDiagInfoSeverity(diagnostic: DiagnosticRef) -> c_int;
    fn LLVMGetDiagInfoDescription(diagnostic: DiagnosticRef) -> *mut c_char;
    fn LLVMParseIRInContext2(context: ContextRef, buffer: BufferRef, module: *mut ModuleRef, message: *mut *mut c_char) -> Bool;
    fn LLVMGetBitcodeModuleInContext2(context: ContextRef, buffer: BufferRef, module: *mut ModuleRef) -> Bool;
    fn LLVMDisposeModule(module: ModuleRef);
    fn LLVMCloneModule(module: ModuleRef) -> ModuleRef;
    fn LLVMPrintModuleToString(module: ModuleRef) -> *mut c_char;
    fn LLVMWriteBitcodeToMemoryBuffer(module: ModuleRef) -> BufferRef;
    fn LLVMVerifyModule(module: ModuleRef, action: c_int, message: *mut *mut c_char) -> Bool;
    fn LLVMLinkModules2(into: ModuleRef, from: ModuleRef) -> Bool;
    fn LLVMSetTarget(module: ModuleRef, triple: *const c_char);
    fn LLVMSetDataLayout(module: ModuleRef, layout: *const c_char);
    fn LLVMCreatePassBuilderOptions() -> PassOptionsRef;
    fn LLVMDisposePassBuilderOptions(options: PassOptionsRef);
    fn LLVMPassBuilderOptionsSetSLPVectorization(options: PassOptionsRef, on: Bool);
    fn LLVMRunPasses(module: ModuleRef, pipeline: *const c_char, machine: TargetMachineRef, options: PassOptionsRef) -> ErrorRef;
    fn LLVMRunPassesOnFunction(function: Value, pipeline: *const c_char, machine: TargetMachineRef, options: PassOptionsRef) -> ErrorRef;
}

/// The owner of LLVM's types and constants. Modules can be linked only within one context.
#[derive(Clone)]
pub struct Context(Rc<ContextState>);

struct ContextState {
    raw: ContextRef,
    /// What LLVM has reported since the last step ended.
    errors: RefCell<Vec<String>>,
    /// A fatal error left the context half changed, so it is never used or freed again.
    abandoned: Cell<bool>,
}

impl Context {
    /// Makes a context, and loads libLLVM if this is the first.
    pub fn new() -> Result<Self> {
        Library::get()?;
        // SAFETY: the state outlives the context that points to it, which it frees.
        unsafe {
            let raw = LLVMContextCreate();
            let state = Rc::new(ContextState {
                raw,
                errors: RefCell::default(),
                abandoned: Cell::new(false),
            });
            LLVMContextSetDiagnosticHandler(
                raw,
                on_diagnostic,
                Rc::as_ptr(&state).cast_mut().cast(),
            );
            Ok(Self(state))
        }
    }

    /// Reads LLVM IR, as text or bitcode, without verifying it. Errors call the input `name`.
    pub fn parse(&self, input: &[u8], name: &str) -> Result<Module> {
        let (mut raw, mut message) = (ModuleRef::NULL, ptr::null_mut());
        // SAFETY: the reader borrows the buffer, and on success the module is ours.
        let (failed, message) = self.step(|| unsafe {
            let buffer = buffer_of(input, name);
            let failed = LLVMParseIRInContext2(self.raw(), buffer, &mut raw, &mut message);
            sys::LLVMDisposeMemoryBuffer(buffer);
            (failed != 0, take_message(message))
        })?;
        if failed {
            return Err(Error::Parse(message.trim_end().to_owned()));
        }
        Ok(Module { raw, context: self.clone() })
    }

    /// Opens bitcode whose functions are read only when the linker takes them.
    pub(crate) fn parse_lazily(&self, bitcode: &[u8], name: &str) -> Result<Module> {
        let mut raw = ModuleRef::NULL;
        // SAFETY: on success the module is ours and owns the buffer.
        self.step(|| unsafe {
            LLVMGetBitcodeModuleInContext2(self.raw(), buffer_of(bitcode, name), &mut raw)
        })
        .map_err(|error| Error::Parse(format!("{name}: {error}")))?;
        let raw = raw.non_null().ok_or_else(|| Error::Parse(format!("{name} is not bitcode")))?;
        Ok(Module { raw, context: self.clone() })
    }

    pub(crate) fn raw(&self) -> ContextRef {
        assert!(!self.0.abandoned.get(), "an LLVM context was used after a fatal error");
        self.0.raw
    }

    /// Runs calls into LLVM, and fails if LLVM reports an error or a fatal error meanwhile.
    pub(crate) fn step<T>(&self, calls: impl FnOnce() -> T) -> Result<T> {
        // SAFETY: a context may be used from any one thread, and this one waits.
        let result = unsafe { sys::survive_fatal_error(calls) };
        let result = result.inspect_err(|_| self.0.abandoned.set(true))?;
        let errors = self.0.errors.take();
        if errors.is_empty() { Ok(result) } else { Err(Error::Llvm(errors.join("\n"))) }
    }
}

impl Drop for ContextState {
    fn drop(&mut self) {
        if !self.abandoned.get() {
            // SAFETY: every module holds this state, so none is left.
            unsafe { LLVMContextDispose(self.raw) }
        }
    }
}

unsafe extern "C" fn on_diagnostic(diagnostic: DiagnosticRef, state: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and the state that `Context::new` registered.
    unsafe {
        let text = take_message(LLVMGetDiagInfoDescription(diagnostic)).trim_end().to_owned();
        if LLVMGetDiagInfoSeverity(diagnostic) == SEVERITY_ERROR {
            (*state.cast::<ContextState>()).errors.borrow_mut().push(text);
        } else {
            log::debug!("LLVM: {text}");
        }
    }
}

/// A copy of `bytes` that the caller must free or hand to LLVM.
pub(crate) fn buffer_of(bytes: &[u8], name: &str) -> BufferRef {
    let name = c_string(name);
    // SAFETY: LLVM copies both the bytes and the name.
    unsafe {
        sys::LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr(), bytes.len(), name.as_ptr())
    }
}

/// A module of LLVM IR, in libLLVM's memory. After a step fails with [`Error::Llvm`], drop it.
pub struct Module {
    raw: ModuleRef,
    context: Context,
}

impl Module {
    /// Reads and verifies LLVM IR, as text or bitcode, in a context of its own.
    pub fn parse(input: &[u8], name: &str) -> Result<Self> {
        let module = Context::new()?.parse(input, name)?;
        module.verify()?;
        Ok(module)
    }

    /// The context that the module lives in.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Runs LLVM's verifier.
    pub fn verify(&self) -> Result<()> {
        let mut message = ptr::null_mut();
        // SAFETY: the module is live, and the message is ours.
        let (failed, message) = self.context.step(|| unsafe {
            let failed = LLVMVerifyModule(self.raw(), VERIFIER_RETURNS_STATUS, &mut message);
            (failed != 0, take_message(message))
        })?;
        if failed { Err(Error::Invalid(message.trim_end().to_owned())) } else { Ok(()) }
    }

    /// The module as `.ll` text.
    pub fn to_text(&self) -> String {
        // SAFETY: the module is live, and the string is ours.
        unsafe { take_message(LLVMPrintModuleToString(self.raw())) }
    }

    /// The module as bitcode.
    pub fn to_bitcode(&self) -> Vec<u8> {
        // SAFETY: the module is live, and the buffer is ours.
        unsafe { sys::take_buffer(LLVMWriteBitcodeToMemoryBuffer(self.raw())) }
    }

    /// A copy in a context of its own, so that a fatal error in the copy leaves this module usable.
    pub fn detached_copy(&self) -> Result<Self> {
        Context::new()?.parse(&self.to_bitcode(), "<copy>")
    }

    /// Links `other` into this module. Its `linkonce` and internal definitions come only if used.
    pub fn link(&mut self, mut other: Module) -> Result<()> {
        if other.context.raw() != self.context.raw() {
            other = self.context.parse(&other.to_bitcode(), "linked module")?;
        }
        let from = std::mem::replace(&mut other.raw, ModuleRef::NULL);
        // SAFETY: both modules are in one context, and the linker frees `from`.
        match self.context.step(|| unsafe { LLVMLinkModules2(self.raw(), from) })? {
            0 => Ok(()),
            _ => Err(Error::Llvm("cannot link the modules".into())),
        }
    }

    /// Sets the target triple and the data layout.
    pub(crate) fn set_target(&mut self, triple: &str, data_layout: &str) {
        // SAFETY: the module is live, and LLVM copies the strings.
        unsafe {
            LLVMSetTarget(self.raw(), c_string(triple).as_ptr());
            LLVMSetDataLayout(self.raw(), c_string(data_layout).as_ptr());
        }
    }

    /// Runs a pipeline in the syntax of `opt -passes=`, with no target's cost model.
    pub(crate) fn run_passes(&mut self, pipeline: &str) -> Result<()> {
        self.run_passes_for(pipeline, TargetMachineRef::NULL)
    }

    pub(crate) fn run_passes_for(
        &mut self,
        pipeline: &str,
        machine: TargetMachineRef,
    ) -> Result<()> {
        let pipeline = c_string(pipeline);
        // SAFETY: the module and the options are live, and the machine is live or null.
        self.with_pass_options(|options| unsafe {
            LLVMRunPasses(self.raw(), pipeline.as_ptr(), machine, options)
        })
    }

    /// Runs a pipeline of function passes on one function of this module.
    pub(crate) fn run_passes_on(&mut self, function: Value, pipeline: &str) -> Result<()> {
        let pipeline = c_string(pipeline);
        // SAFETY: the function and the options are live, and the machine may be null.
        self.with_pass_options(|options| unsafe {
            LLVMRunPassesOnFunction(function, pipeline.as_ptr(), TargetMachineRef::NULL, options)
        })
    }

    fn with_pass_options(&self, run: impl FnOnce(PassOptionsRef) -> ErrorRef) -> Result<()> {
        // SAFETY: the options are freed once, and the error is ours.
        self.context.step(|| unsafe {
            let options = LLVMCreatePassBuilderOptions();
            LLVMPassBuilderOptionsSetSLPVectorization(options, 1);
            let error = run(options);
            LLVMDisposePassBuilderOptions(options);
            sys::take_error(error)
        })?
    }

    pub(crate) fn raw(&self) -> ModuleRef {
        self.context.raw();
        self.raw
    }
}

impl Clone for Module {
    fn clone(&self) -> Self {
        // SAFETY: the module is live, and the copy is ours.
        Self { raw: unsafe { LLVMCloneModule(self.raw()) }, context: self.context.clone() }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if let Some(raw) = self.raw.non_null().filter(|_| !self.context.0.abandoned.get()) {
            // SAFETY: this is the module's one owner, and its context is still there.
            unsafe { LLVMDisposeModule(raw) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Module> {
        Module::parse(text.as_bytes(), "in.ll")
    }

    #[test]
    fn links_optimises_and_rereads_bitcode() {
        let caller = "declare i32 @f()\ndefine i32 @main() {\n%r = call i32 @f()\nret i32 %r\n}";
        let mut module = parse(caller).unwrap();
        module.link(parse("define i32 @f() { ret i32 7 }").unwrap()).unwrap();
        module.run_passes("default<O2>").unwrap();
        let text = Module::parse(&module.to_bitcode(), "in.bc").unwrap().to_text();
        assert_eq!(text.matches("ret i32 7").count(), 2, "{text}");
    }

    #[test]
    fn a_crash_is_an_error() {
        // SAFETY: the read faults, and the thread that makes it never goes on.
        let crash = || unsafe { ptr::without_provenance::<u8>(8).read_volatile() };
        let error = Context::new().unwrap().step(crash).unwrap_err();
        assert!(error.to_string().contains("crashed with signal"), "{error}");
    }

    #[test]
    fn failures_are_errors() {
        let message = |result: Result<()>| result.unwrap_err().to_string();
        assert!(message(parse("\n nonsense").map(drop)).starts_with("in.ll:2:2"));
        let cyclic = "define i32 @f() {\n%a = add i32 %a, 1\nret i32 %a\n}";
        assert!(message(parse(cyclic).map(drop)).starts_with("invalid LLVM IR"));
        let module = || parse("define void @f() { ret void }").unwrap();
        assert!(message(module().link(module())).contains("multiply defined"));
        assert!(message(module().run_passes("nonsense")).contains("unknown pass"));
        let mut broken = Context::new().unwrap().parse(cyclic.as_bytes(), "in.ll").unwrap();
        assert!(message(broken.run_passes("verify")).contains("Broken module"));
    }
}

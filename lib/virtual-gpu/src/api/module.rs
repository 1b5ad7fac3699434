//! Modules: a program loaded into a context, with handles for its kernels and regions for its variables.

use std::sync::Arc;

use super::context::{self, Context};
use super::error::{Code, Result};
use super::ffi::{Handle, Out, Text};
use super::function::{self, Kernel};
use super::handles::Handles;
use super::image::{Options, Program, Source};
use super::memory::{self, Kind, Owner, Region};
use crate::device::Variable;

/// The `CUmoduleLoadingMode`: a kernel is compiled at its first launch.
pub(super) const LAZY_LOADING: u32 = 2;

static MODULES: Handles<Module> = Handles::new();

pub(super) struct Module {
    pub(super) handle: Handle,
    pub(super) context: Arc<Context>,
    pub(super) program: Arc<Program>,
    /// One for each of the program's kernels.
    pub(super) functions: Vec<Handle>,
    is_in_library: bool,
}

impl Module {
    /// `library` holds the kernels of the library that this is an instance of, if it is one.
    pub(super) fn create(
        context: Arc<Context>,
        program: Arc<Program>,
        library: Option<&[Arc<Kernel>]>,
    ) -> Arc<Self> {
        let handle = Handle::fresh();
        for variable in program.variables().iter().filter(|variable| variable.size > 0) {
            let kind = if variable.is_managed { Kind::Managed } else { Kind::Device };
            let place = (variable.address, variable.size);
            Region::new(place, kind, Owner::Module(handle), Some(&context), program.clone()).add();
        }
        let functions = (0..program.kernels().len()).map(|index| {
            let parent = library.map(|kernels| kernels[index].clone());
            function::add(context.clone(), Kernel::new(handle, program.clone(), index, parent))
        });
        let (functions, is_in_library) = (functions.collect(), library.is_some());
        MODULES.insert(handle, Self { handle, context, program, functions, is_in_library })
    }

    /// Waits for the context's work, so that no stream's thread is left to free compiled code.
    pub(super) fn unload(&self) -> Result {
        let _ = MODULES.remove(self.handle);
        let status = self.context.synchronize();
        function::remove_all(self.handle);
        memory::remove_if(|region| region.owner == Owner::Module(self.handle));
        status
    }
}

pub(super) fn get(handle: Handle) -> Result<Arc<Module>> {
    let module = MODULES.get(handle)?;
    module.context.check()?;
    Ok(module)
}

pub(super) fn exists(handle: Handle) -> Option<Arc<Module>> {
    MODULES.get(handle).ok()
}

pub(super) fn load(options: &Options, source: impl FnOnce() -> Result<Source>) -> Result<Handle> {
    let context = context::current()?;
    Ok(Module::create(context, options.logged(|| source()?.load())?, None).handle)
}

pub(super) fn unload(handle: Handle) -> Result {
    let module = MODULES.get(handle)?;
    Code::NOT_PERMITTED.unless(!module.is_in_library)?;
    module.unload()
}

pub(super) fn remove_all(context: &Context) {
    for module in MODULES.remove_if(|module| module.context.id == context.id) {
        let _ = module.unload();
    }
}

pub(super) fn function(module: Handle, name: Text) -> Result<Handle> {
    let module = get(module)?;
    Ok(module.functions[module.program.kernel_index(name)?])
}

/// Gives as many of the handles as there is room for.
pub(super) fn enumerate(handles: &[Handle], out: Out<Handle>, capacity: u32) -> Result {
    out.set_all(&handles[..handles.len().min(capacity as usize)])
}

impl Program {
    pub(super) fn kernel_index(&self, name: Text) -> Result<usize> {
        let name = name.text()?;
        Ok(self
            .kernels()
            .iter()
            .position(|kernel| kernel.entry.name == name)
            .ok_or(Code::NOT_FOUND)?)
    }

    pub(super) fn variable(&self, name: Text) -> Result<&Variable> {
        let name = name.text()?;
        Ok(self.variables().iter().find(|variable| variable.name == name).ok_or(Code::NOT_FOUND)?)
    }
}

pub(super) fn locate(variable: &Variable, address: Out<u64>, bytes: Out<usize>) -> Result {
    Code::INVALID_VALUE.unless(!(address.is_null() && bytes.is_null()))?;
    address.offer(variable.address)?;
    bytes.offer(variable.size)
}

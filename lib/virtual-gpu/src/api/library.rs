//! Libraries, which belong to no context. One becomes a module in each context that uses it.

use std::sync::Arc;

use parking_lot::Mutex;

use super::context::{self, Context};
use super::error::{Code, Result, unsupported};
use super::ffi::{Handle, In, Out, Text};
use super::function::Kernel;
use super::handles::Handles;
use super::image::{Options, Program, Source};
use super::module::{self, Module};

static LIBRARIES: Handles<Library> = Handles::new();
static KERNELS: Handles<Kernel> = Handles::new();

pub(super) struct Library {
    source: Source,
    /// The first context takes this over, and each later one loads the source again.
    program: Arc<Program>,
    pub(super) kernels: Vec<Handle>,
    /// Includes those whose contexts have gone.
    modules: Mutex<Vec<Handle>>,
}

impl Library {
    pub(super) fn module_in(&self, context: Arc<Context>) -> Result<Arc<Module>> {
        let mut handles = self.modules.lock();
        let modules: Vec<_> = handles.iter().copied().filter_map(module::exists).collect();
        if let Some(module) = modules.iter().find(|module| module.context.id == context.id) {
            return Ok(module.clone());
        }
        if !modules.is_empty() && self.program.variables().iter().any(|it| it.is_managed) {
            return Err(unsupported("a library with managed variables in two contexts at once"));
        }
        let program = if handles.is_empty() { self.program.clone() } else { self.source.load()? };
        let kernels = self.kernels.iter().map(|&handle| kernel(handle));
        let module = Module::create(context, program, Some(&kernels.collect::<Result<Vec<_>>>()?));
        handles.push(module.handle);
        Ok(module)
    }

    pub(super) fn current_module(&self) -> Result<Arc<Module>> {
        self.module_in(context::current()?)
    }

    pub(super) fn kernel(&self, name: Text) -> Result<Handle> {
        Ok(self.kernels[self.program.kernel_index(name)?])
    }

    /// This alone of the queries of variables works without a context.
    pub(super) fn managed(&self, name: Text, address: Out<u64>, bytes: Out<usize>) -> Result {
        let program = match context::current() {
            Ok(context) => self.module_in(context)?.program.clone(),
            Err(_) => self.program.clone(),
        };
        let variable = program.variable(name)?;
        Code::NOT_FOUND.unless(variable.is_managed)?;
        module::locate(variable, address, bytes)
    }
}

pub(super) fn get(handle: Handle) -> Result<Arc<Library>> {
    LIBRARIES.get(handle)
}

pub(super) fn kernel(handle: Handle) -> Result<Arc<Kernel>> {
    KERNELS.get(handle)
}

/// The function that a library's kernel is in a context.
pub(super) fn function(kernel: &Kernel, context: Arc<Context>) -> Result<Handle> {
    Ok(get(kernel.owner)?.module_in(context)?.functions[kernel.index])
}

pub(super) fn load(
    options: &Options,
    (library_options, count): (In<u32>, u32),
    source: impl FnOnce() -> Result<Source>,
) -> Result<Handle> {
    // Both of the `CUlibraryOption`s are of use only to machine code.
    Code::INVALID_VALUE
        .unless(library_options.to_vec(count as usize)?.iter().all(|&key| key < 2))?;
    let (program, source) = options.logged(|| source().and_then(|it| Ok((it.load()?, it))))?;
    let handle = Handle::fresh();
    let add_kernel = |index| KERNELS.add(Kernel::new(handle, program.clone(), index, None));
    let kernels = (0..program.kernels().len()).map(add_kernel).collect();
    LIBRARIES.insert(handle, Library { source, program, kernels, modules: Mutex::default() });
    Ok(handle)
}

pub(super) fn unload(handle: Handle) -> Result {
    let library = LIBRARIES.remove(handle)?;
    KERNELS.remove_if(|kernel| kernel.owner == handle);
    for module in library.modules.lock().iter().copied().filter_map(module::exists) {
        // A context's sticky error is not the library's.
        let _ = module.unload();
    }
    Ok(())
}

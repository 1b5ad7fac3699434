//! Kernels and their attributes. A function is a kernel in a context.

use std::collections::BTreeMap;
use std::ffi::{CString, c_char};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::context::{self, Context};
use super::error::{Code, Result, require};
use super::ffi::{Handle, Out};
use super::handles::Handles;
use super::image::Program;
use super::properties::{
    COMPUTE_CAPABILITY, MAX_BLOCK_THREADS, MAX_SHARED_BYTES, PORTABLE_SHARED_BYTES,
};
use super::{call, legacy_launch, library};
use crate::device::{self, Executable};

// The values of `CUfunction_attribute` that can be set.
const MAX_DYNAMIC_SHARED: u32 = 8;
const CARVEOUT: u32 = 9;
const CLUSTER_WIDTH: u32 = 11;
const CLUSTER_DEPTH: u32 = 13;
const NON_PORTABLE_CLUSTER: u32 = 14;
const CLUSTER_POLICY: u32 = 15;

/// Only ptxas knows a kernel's registers. This many never limit a launch.
const ASSUMED_REGISTERS: u32 = 32;

static FUNCTIONS: Handles<Function> = Handles::new();

pub(super) struct Kernel {
    /// Its module or its library.
    pub(super) owner: Handle,
    pub(super) index: usize,
    program: Arc<Program>,
    name: CString,
    attributes: Mutex<BTreeMap<u32, i32>>,
    /// The library's kernel, whose attributes hold unless they are set here.
    parent: Option<Arc<Self>>,
}

pub(super) struct Function {
    pub(super) kernel: Kernel,
    pub(super) context: Arc<Context>,
    pub(super) stored: Mutex<legacy_launch::Stored>,
    executable: OnceLock<Arc<Executable>>,
}

impl Kernel {
    pub(super) fn new(
        owner: Handle,
        program: Arc<Program>,
        index: usize,
        parent: Option<Arc<Self>>,
    ) -> Self {
        let name = CString::new(&*program.kernels()[index].entry.name).unwrap_or_default();
        Self { owner, index, program, name, attributes: Mutex::default(), parent }
    }

    pub(super) fn info(&self) -> &device::Kernel {
        &self.program.kernels()[self.index]
    }

    pub(super) fn name(&self) -> *const c_char {
        self.name.as_ptr()
    }

    pub(super) fn param(&self, index: usize, offset: Out<usize>, size: Out<usize>) -> Result {
        let param = self.info().entry.params.get(index).ok_or(Code::INVALID_VALUE)?;
        offset.set(param.offset)?;
        size.offer(param.size)
    }

    fn setting(&self, attribute: u32) -> Option<i32> {
        let own = self.attributes.lock().get(&attribute).copied();
        own.or_else(|| self.parent.as_ref()?.setting(attribute))
    }

    pub(super) fn max_threads(&self) -> u32 {
        let entry = &self.info().entry;
        let bound = entry.required_threads.or(entry.max_threads);
        bound.map_or(u32::MAX, product).min(MAX_BLOCK_THREADS)
    }

    /// What is left for dynamic shared memory of a block's `limit`.
    pub(super) fn dynamic_shared_within(&self, limit: usize) -> usize {
        limit.saturating_sub(self.info().static_shared_bytes)
    }

    pub(super) fn max_dynamic_shared(&self) -> usize {
        let default = self.dynamic_shared_within(PORTABLE_SHARED_BYTES);
        self.setting(MAX_DYNAMIC_SHARED).map_or(default, |bytes| bytes as usize)
    }

    /// The size of cluster that the PTX or the attributes fix.
    pub(super) fn required_cluster(&self) -> Option<[u32; 3]> {
        let set = [0, 1, 2].map(|axis| self.setting(CLUSTER_WIDTH + axis).unwrap_or(0) as u32);
        self.info().entry.required_cluster.or((set != [0; 3]).then_some(set))
    }

    pub(super) fn allows_large_clusters(&self) -> bool {
        self.setting(NON_PORTABLE_CLUSTER) == Some(1)
    }

    pub(super) fn attribute(&self, attribute: u32) -> Result<i32> {
        let info = self.info();
        Ok(match attribute {
            0 => self.max_threads() as i32,
            1 => info.static_shared_bytes as i32,
            2 => self.program.const_bytes() as i32,
            3 => info.local_bytes as i32,
            4 => info.entry.max_registers.unwrap_or(u32::MAX).min(ASSUMED_REGISTERS) as i32,
            // PTX_VERSION is the `.target`, in spite of its name.
            5 => self.program.target() as i32,
            6 => COMPUTE_CAPABILITY,
            7 => 0, // CACHE_MODE_CA
            MAX_DYNAMIC_SHARED => self.max_dynamic_shared() as i32,
            CARVEOUT => self.setting(CARVEOUT).unwrap_or(-1),
            10 => info.entry.explicit_cluster.into(),
            CLUSTER_WIDTH..=CLUSTER_DEPTH => {
                let cluster = self.required_cluster().unwrap_or_default();
                cluster[(attribute - CLUSTER_WIDTH) as usize] as i32
            }
            NON_PORTABLE_CLUSTER | CLUSTER_POLICY => self.setting(attribute).unwrap_or(0),
            _ => return Err(Code::INVALID_VALUE.into()),
        })
    }

    pub(super) fn set_attribute(&self, attribute: u32, value: i32) -> Result {
        let allowed = match attribute {
            MAX_DYNAMIC_SHARED => 0..=self.dynamic_shared_within(MAX_SHARED_BYTES) as i32,
            CARVEOUT => -1..=100,
            CLUSTER_WIDTH..=CLUSTER_DEPTH => {
                Code::NOT_PERMITTED.unless(self.info().entry.required_cluster.is_none())?;
                0..=i32::MAX
            }
            NON_PORTABLE_CLUSTER => 0..=1,
            CLUSTER_POLICY => 0..=2,
            _ => return Err(Code::INVALID_VALUE.into()),
        };
        Code::INVALID_VALUE.unless(allowed.contains(&value))?;
        self.attributes.lock().insert(attribute, value);
        Ok(())
    }
}

impl Function {
    pub(super) fn is_compiled(&self) -> bool {
        self.executable.get().is_some()
    }

    pub(super) fn compile(&self) -> Result<Arc<Executable>> {
        if let Some(executable) = self.executable.get() {
            return Ok(executable.clone());
        }
        require!(!call::is_exiting(), DEINITIALIZED, "cannot compile while the process exits");
        let compile = || self.kernel.program.compile(self.kernel.index);
        let compiled = self.context.queues.off_the_clock(|| call::on_large_stack(compile))?;
        call::watch_for_exit();
        let executable = compiled.map_err(|message| Code::INVALID_PTX.because(message))?;
        Ok(self.executable.get_or_init(|| executable).clone())
    }
}

/// The number of threads or blocks in a box, saturated.
pub(super) fn product(sizes: [u32; 3]) -> u32 {
    sizes.into_iter().fold(1, u32::saturating_mul)
}

pub(super) fn add(context: Arc<Context>, kernel: Kernel) -> Handle {
    FUNCTIONS.add(Function {
        kernel,
        context,
        stored: Mutex::default(),
        executable: OnceLock::new(),
    })
}

pub(super) fn remove_all(module: Handle) {
    FUNCTIONS.remove_if(|function| function.kernel.owner == module);
}

pub(super) fn get(handle: Handle) -> Result<Arc<Function>> {
    get_in(handle, context::current)
}

/// A function, or a library's kernel as a function of the given context.
pub(super) fn get_in(
    handle: Handle,
    context: impl FnOnce() -> Result<Arc<Context>>,
) -> Result<Arc<Function>> {
    let function = FUNCTIONS.get(handle).or_else(|_| {
        let kernel = library::kernel(handle)?;
        FUNCTIONS.get(library::function(&kernel, context()?)?)
    })?;
    function.context.check()?;
    Ok(function)
}

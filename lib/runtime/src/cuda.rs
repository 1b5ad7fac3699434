//! Launches through the CUDA driver, which is loaded when a GPU is first asked for.

use std::ffi::{CString, c_void};
use std::sync::Arc;
use std::time::Duration;

use cudarc::driver::result::{self as driver, DriverError};
use cudarc::driver::sys::{
    self, CUdevice_attribute as Attribute, CUjit_option as JitOption, CUresult,
};

use crate::arguments::Bound;
use crate::kernel::Code;
use crate::{Error, Kernel, Launch, Result, Signature};

const LOG_BYTES: usize = 16 << 10;

/// Calls the driver, and names the step if that fails.
macro_rules! cuda {
    ($step:literal, $call:expr) => {
        // SAFETY: each handle here is freed only when its owner is dropped, each owner keeps the
        // context alive, and each copy stays within both its buffers.
        unsafe { $call }.map_err(|error| failure($step, error))
    };
}

fn failure(step: &str, error: DriverError) -> Error {
    let description =
        error.error_string().map_or("no description".into(), |text| text.to_string_lossy());
    let text = format!("CUDA could not {step}: {description} ({:?})", error.0);
    let advice = "run it on the CPU to see the line and the message";
    match error.0 {
        CUresult::CUDA_ERROR_LAUNCH_FAILED
        | CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION
        | CUresult::CUDA_ERROR_ASSERT => Error::Panic(format!(
            "the kernel trapped, as it does when it panics: {advice}\n  {text}"
        )),
        _ => Error::Cuda(text),
    }
}

/// A GPU, with its primary context.
#[derive(Clone)]
pub struct Gpu(Arc<Context>);

struct Context {
    device: sys::CUdevice,
    raw: sys::CUcontext,
}

// SAFETY: the driver's handles may be used from any thread that has made their context current.
unsafe impl Send for Context {}
// SAFETY: as above; the driver locks for itself.
unsafe impl Sync for Context {}

impl Drop for Context {
    fn drop(&mut self) {
        let _ = cuda!("release the GPU", driver::primary_ctx::release(self.device));
    }
}

impl Gpu {
    /// Opens the GPU with this number, from 0. Fails if there is no driver or no such GPU.
    pub fn open(ordinal: u16) -> Result<Self> {
        // SAFETY: the system vouches for its libcuda and that library's initialisers.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::Cuda(
                "found no CUDA driver (libcuda.so.1): install NVIDIA's driver, or run on the CPU"
                    .into(),
            ));
        }
        driver::init().map_err(|error| failure("start", error))?;
        let device =
            driver::device::get(ordinal.into()).map_err(|error| failure("find that GPU", error))?;
        let raw = cuda!("open the GPU", driver::primary_ctx::retain(device))?;
        Ok(Self(Arc::new(Context { device, raw })))
    }

    /// The product's name.
    pub fn name(&self) -> Result<String> {
        driver::device::get_name(self.0.device).map_err(|error| failure("name the GPU", error))
    }

    /// Its major and minor compute capability.
    pub fn compute_capability(&self) -> Result<(u32, u32)> {
        let get = |attribute| {
            cuda!("describe the GPU", driver::device::get_attribute(self.0.device, attribute))
        };
        let major = get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        Ok((major as u32, get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)? as u32))
    }

    /// Loads the entry named `symbol` of a PTX module.
    ///
    /// # Safety
    /// `signature` describes that entry's parameters, since the driver reads as many as it has.
    pub unsafe fn load(&self, ptx: &str, symbol: &str, signature: Signature) -> Result<Kernel> {
        let c_string = |text: &str| {
            CString::new(text).map_err(|_| Error::Usage("PTX cannot hold a NUL".into()))
        };
        let (ptx, symbol) = (c_string(ptx)?, c_string(symbol)?);
        self.make_current()?;
        let mut log = vec![0u8; LOG_BYTES];
        let mut options =
            [JitOption::CU_JIT_ERROR_LOG_BUFFER, JitOption::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), LOG_BYTES as *mut c_void];
        let mut module = std::ptr::null_mut();
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        cuda!(
            "load the PTX",
            sys::cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 2, options, values).result()
        )
        .map_err(|error| {
            let log =
                String::from_utf8_lossy(log.split(|&byte| byte == 0).next().unwrap_or_default());
            Error::Cuda(format!("{error}\n{log}"))
        })?;
        let mut function = Function { gpu: self.clone(), module, raw: std::ptr::null_mut() };
        function.raw = cuda!("find the kernel", driver::module::get_function(module, symbol))?;
        Ok(Kernel { signature, code: Code::Cuda(function) })
    }

    fn make_current(&self) -> Result<()> {
        cuda!("use the GPU", driver::ctx::set_current(self.0.raw))
    }
}

pub(crate) struct Function {
    gpu: Gpu,
    module: sys::CUmodule,
    raw: sys::CUfunction,
}

// SAFETY: see `Context`.
unsafe impl Send for Function {}
// SAFETY: see `Context`.
unsafe impl Sync for Function {}

impl Drop for Function {
    fn drop(&mut self) {
        let _ = self
            .gpu
            .make_current()
            .and_then(|()| cuda!("unload the PTX", driver::module::unload(self.module)));
    }
}

impl Function {
    /// Copies the buffers in, runs the kernel between two events, and copies the writable ones out.
    pub(crate) fn launch(&self, launch: &Launch, arguments: &Bound) -> Result<Duration> {
        self.gpu.make_current()?;
        if launch.shared_bytes > 0 {
            // More than 48 KiB in all is given only to a kernel that asks.
            let attribute =
                sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            let bytes = launch.shared_bytes as i32;
            cuda!(
                "reserve shared memory",
                driver::function::set_function_attribute(self.raw, attribute, bytes)
            )?;
        }
        let copies = arguments.buffers.iter().map(|(buffer, _)| Memory::copy_of(buffer.as_bytes()));
        let copies = copies.collect::<Result<Vec<_>>>()?;
        let addresses: Vec<_> = copies.iter().map(|copy| copy.0).collect();

        let (start, end, stream) = (Event::new()?, Event::new()?, driver::stream::null());
        let (grid, block) = (launch.grid.0.into(), launch.block.0.into());
        cuda!("time the kernel", driver::event::record(start.0, stream))?;
        arguments.with_pointers(&addresses, &mut [0; 16], |params| {
            cuda!(
                "launch the kernel",
                driver::launch_kernel(self.raw, grid, block, launch.shared_bytes, stream, params)
            )
        })?;
        cuda!("time the kernel", driver::event::record(end.0, stream))?;
        driver::ctx::synchronize().map_err(|error| failure("finish the kernel", error))?;
        let milliseconds = cuda!("time the kernel", driver::event::elapsed(start.0, end.0))?;
        oxide_simt::flush_c_output();

        for ((buffer, writable), copy) in arguments.buffers.iter().zip(&copies) {
            if *writable && !buffer.is_empty() {
                let (to, len) = (buffer.pages.start().cast(), buffer.as_bytes().len());
                cuda!("copy from the GPU", sys::cuMemcpyDtoH_v2(to, copy.0, len).result())?;
            }
        }
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }
}

struct Memory(sys::CUdeviceptr);

impl Memory {
    fn copy_of(bytes: &[u8]) -> Result<Self> {
        // An empty slice needs an address too.
        let memory = Self(cuda!("allocate a buffer", driver::malloc_sync(bytes.len().max(1)))?);
        if !bytes.is_empty() {
            cuda!("copy to the GPU", driver::memcpy_htod_sync(memory.0, bytes))?;
        }
        Ok(memory)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let _ = cuda!("free a buffer", driver::free_sync(self.0));
    }
}

struct Event(sys::CUevent);

impl Event {
    fn new() -> Result<Self> {
        let event = driver::event::create(sys::CUevent_flags::CU_EVENT_DEFAULT);
        event.map(Self).map_err(|error| failure("time the kernel", error))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let _ = cuda!("free an event", driver::event::destroy(self.0));
    }
}

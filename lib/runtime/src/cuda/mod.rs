//! The one launch path for hardware and the virtual GPU: the CUDA driver API.

mod driver;

use std::ffi::{CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUjit_option as JitOption};
use driver::Driver;

use crate::arguments::Bound;
use crate::kernel::Code;
use crate::{Dim3, Error, Kernel, Launch, Result, Signature};

const LOG_BYTES: usize = 16 << 10;

/// The stack of a kernel that may recurse. An H100 sets aside 4 GiB for this much.
const GENEROUS_STACK_BYTES: u32 = 16 << 10;

/// Calls the driver, and names the step if that fails.
macro_rules! cuda {
    ($driver:expr, $step:literal, $name:ident($($arg:expr),*)) => {
        // SAFETY: each handle here is freed only when its owner is dropped, each owner keeps the
        // context alive, and each copy stays within both its buffers.
        unsafe { $driver.$name($step, $($arg),*) }
    };
}

/// A GPU, with its primary context.
#[derive(Clone)]
pub struct Gpu(Arc<Context>);

struct Context {
    driver: Driver,
    device: sys::CUdevice,
    raw: sys::CUcontext,
    /// The kernel whose failure left the context unusable.
    failed: OnceLock<String>,
}

// SAFETY: the driver's handles may be used from any thread that has made their context current.
unsafe impl Send for Context {}
// SAFETY: as above; the driver locks for itself.
unsafe impl Sync for Context {}

impl Drop for Context {
    fn drop(&mut self) {
        let _ = cuda!(self.driver, "release the GPU", cuDevicePrimaryCtxRelease_v2(self.device));
    }
}

impl Gpu {
    /// Opens the GPU with this number, from 0. Fails if there is no driver or no such GPU.
    pub fn open(ordinal: u16) -> Result<Self> {
        Self::open_with(Driver::system()?, ordinal)
    }

    /// # Safety
    /// `lookup` gives functions that keep the driver API's contracts.
    #[doc(hidden)]
    pub unsafe fn open_virtual(lookup: fn(&str) -> Option<*const c_void>) -> Result<Self> {
        Self::open_with(Driver { lookup, is_virtual: true }, 0)
    }

    #[doc(hidden)]
    pub fn is_virtual(&self) -> bool {
        self.0.driver.is_virtual
    }

    fn open_with(driver: Driver, ordinal: u16) -> Result<Self> {
        let (mut device, mut raw) = (0, null_mut());
        cuda!(driver, "start", cuInit(0))?;
        cuda!(driver, "find that GPU", cuDeviceGet(&mut device, ordinal.into()))?;
        cuda!(driver, "open the GPU", cuDevicePrimaryCtxRetain(&mut raw, device))?;
        Ok(Self(Arc::new(Context { driver, device, raw, failed: OnceLock::new() })))
    }

    /// The product's name.
    pub fn name(&self) -> Result<String> {
        let mut name = [0u8; 256];
        let (start, len) = (name.as_mut_ptr().cast(), name.len() as i32);
        cuda!(self.0.driver, "name the GPU", cuDeviceGetName(start, len, self.0.device))?;
        Ok(text_in(&name))
    }

    /// Its major and minor compute capability.
    pub fn compute_capability(&self) -> Result<(u32, u32)> {
        let get = |attribute| {
            let (mut value, Context { driver, device, .. }) = (0, &*self.0);
            cuda!(driver, "describe the GPU", cuDeviceGetAttribute(&mut value, attribute, *device))
                .map(|()| value as u32)
        };
        let major = get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        Ok((major, get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?))
    }

    /// Loads the entry named `symbol` of a PTX module.
    ///
    /// # Safety
    /// `signature` describes that entry's parameters, since the driver reads as many as it has.
    pub unsafe fn load(&self, ptx: &str, symbol: &str, signature: Signature) -> Result<Kernel> {
        let (ptx, driver) = (c_string(ptx.as_bytes())?, self.for_work()?);
        let mut log = vec![0u8; LOG_BYTES];
        let mut options =
            [JitOption::CU_JIT_ERROR_LOG_BUFFER, JitOption::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), LOG_BYTES as *mut c_void];
        let (mut module, image) = (null_mut(), ptx.as_ptr().cast());
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        cuda!(driver, "load the PTX", cuModuleLoadDataEx(&mut module, image, 2, options, values))
            .map_err(|error| Error::Cuda(format!("{error}\n{}", text_in(&log))))?;
        self.kernel_in(module, symbol, signature)
    }

    /// [`Self::load`] for a file, whose name the virtual GPU's reports then have.
    ///
    /// # Safety
    /// As for that.
    #[doc(hidden)]
    pub unsafe fn load_file(&self, path: &Path, signature: Signature) -> Result<Kernel> {
        let (path, mut module) = (c_string(path.as_os_str().as_bytes())?, null_mut());
        cuda!(self.for_work()?, "load the PTX", cuModuleLoad(&mut module, path.as_ptr()))?;
        self.kernel_in(module, &signature.name.clone(), signature)
    }

    fn kernel_in(&self, module: sys::CUmodule, name: &str, signature: Signature) -> Result<Kernel> {
        let mut function = Function { gpu: self.clone(), module, raw: null_mut() };
        let (driver, name) = (self.0.driver, c_string(name.as_bytes())?);
        cuda!(
            driver,
            "find the kernel",
            cuModuleGetFunction(&mut function.raw, module, name.as_ptr())
        )?;
        // Otherwise the first launch would do this, and be timed with it.
        if (driver.lookup)("cuFuncLoad").is_some() {
            cuda!(driver, "compile the kernel", cuFuncLoad(function.raw))?;
        }
        Ok(Kernel { signature, code: Code::Cuda(function) })
    }

    /// CUDA repeats a kernel's error for every later call, which would blame the wrong kernel.
    fn for_work(&self) -> Result<Driver> {
        match self.0.failed.get() {
            Some(name) => Err(Error::Cuda(format!(
                "an earlier launch, of `{name}`, failed, and CUDA cannot use the GPU again until it is reopened"
            ))),
            None => self.make_current(),
        }
    }

    fn make_current(&self) -> Result<Driver> {
        cuda!(self.0.driver, "use the GPU", cuCtxSetCurrent(self.0.raw)).map(|()| self.0.driver)
    }
}

fn c_string(text: &[u8]) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Usage("PTX cannot hold a NUL".into()))
}

/// The C string at the start of a buffer.
fn text_in(buffer: &[u8]) -> String {
    String::from_utf8_lossy(buffer.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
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
        if let Ok(driver) = self.gpu.make_current() {
            let _ = cuda!(driver, "unload the PTX", cuModuleUnload(self.module));
        }
    }
}

impl Function {
    /// Copies the buffers in, runs the kernel between two events, and copies the writable ones out.
    pub(crate) fn launch(
        &self,
        launch: &Launch,
        arguments: &Bound,
        signature: &Signature,
    ) -> Result<Duration> {
        let driver = self.gpu.for_work()?;
        if launch.shared_bytes > 0 {
            // More than 48 KiB in all is given only to a kernel that asks.
            let attribute =
                sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            let bytes = launch.shared_bytes as i32;
            cuda!(driver, "reserve shared memory", cuFuncSetAttribute(self.raw, attribute, bytes))?;
        }
        if let Some(bytes) =
            launch.stack_bytes.or(signature.may_recurse.then_some(GENEROUS_STACK_BYTES))
        {
            let limit = sys::CUlimit::CU_LIMIT_STACK_SIZE;
            cuda!(driver, "reserve the threads' stacks", cuCtxSetLimit(limit, bytes as usize))?;
        }
        let copy = |(buffer, _): &(&crate::Buffer, _)| Memory::copy_of(driver, buffer.as_bytes());
        let copies = arguments.buffers.iter().map(copy).collect::<Result<Vec<_>>>()?;
        let addresses: Vec<_> = copies.iter().map(|copy| copy.address).collect();

        let (start, end, stream) = (Event::new(driver)?, Event::new(driver)?, null_mut());
        let (Dim3([gx, gy, gz]), Dim3([bx, by, bz])) = (launch.grid, launch.block);
        cuda!(driver, "time the kernel", cuEventRecord(start.raw, stream))?;
        arguments.with_pointers(&addresses, &mut [0; 16], |params| {
            let (shared, params) = (launch.shared_bytes, params.as_mut_ptr());
            cuda!(
                driver,
                "launch the kernel",
                cuLaunchKernel(
                    self.raw,
                    gx,
                    gy,
                    gz,
                    bx,
                    by,
                    bz,
                    shared,
                    stream,
                    params,
                    null_mut()
                )
            )
        })?;
        // A kernel that has failed by now fails this call too.
        cuda!(driver, "finish the kernel", cuEventRecord(end.raw, stream))
            .and_then(|()| cuda!(driver, "finish the kernel", cuCtxSynchronize()))
            .inspect_err(|_| {
                _ = self.gpu.0.failed.set(signature.name.escape_debug().to_string())
            })?;
        let mut milliseconds = 0.0;
        cuda!(
            driver,
            "time the kernel",
            cuEventElapsedTime(&mut milliseconds, start.raw, end.raw)
        )?;
        oxide_simt::flush_c_output();

        for ((buffer, writable), copy) in arguments.buffers.iter().zip(&copies) {
            if *writable && !buffer.is_empty() {
                let (to, len) = (buffer.pages.start().cast(), buffer.as_bytes().len());
                cuda!(driver, "copy from the GPU", cuMemcpyDtoH_v2(to, copy.address, len))?;
            }
        }
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }
}

struct Memory {
    driver: Driver,
    address: sys::CUdeviceptr,
}

impl Memory {
    fn copy_of(driver: Driver, bytes: &[u8]) -> Result<Self> {
        let (mut address, from, len) = (0, bytes.as_ptr().cast(), bytes.len());
        // An empty slice needs an address too.
        cuda!(driver, "allocate a buffer", cuMemAlloc_v2(&mut address, len.max(1)))?;
        let memory = Self { driver, address };
        if len > 0 {
            cuda!(driver, "copy to the GPU", cuMemcpyHtoD_v2(address, from, len))?;
        }
        Ok(memory)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let _ = cuda!(self.driver, "free a buffer", cuMemFree_v2(self.address));
    }
}

struct Event {
    driver: Driver,
    raw: sys::CUevent,
}

impl Event {
    fn new(driver: Driver) -> Result<Self> {
        let mut raw = null_mut();
        cuda!(driver, "time the kernel", cuEventCreate(&mut raw, 0)).map(|()| Self { driver, raw })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let _ = cuda!(self.driver, "free an event", cuEventDestroy_v2(self.raw));
    }
}

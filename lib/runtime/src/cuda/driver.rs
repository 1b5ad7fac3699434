//! The calls of the CUDA driver API that a launch needs, in NVIDIA's driver or the virtual GPU.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;

use cudarc::driver::sys::{
    self, CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUfunction,
    CUfunction_attribute, CUjit_option, CUlimit, CUmodule, CUresult, CUstream,
};

use crate::{Error, Result};

/// Finds a function by its exported name.
pub(super) type Lookup = fn(&str) -> Option<*const c_void>;

#[derive(Clone, Copy)]
pub(super) struct Driver {
    pub(super) lookup: Lookup,
    pub(super) is_virtual: bool,
}

/// Declares methods that take, ahead of a function's own arguments, the step to name if it fails.
macro_rules! driver_api {
    ($($(#[$check:meta])? fn $name:ident($($arg:ident: $ty:ty),*);)*) => {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Driver {$(
            pub(super) unsafe fn $name(self, step: &str, $($arg: $ty),*) -> Result<()> {
                $(#[$check])?
                const _: unsafe fn($($ty),*) -> CUresult = sys::$name;
                type Function = unsafe extern "C" fn($($ty),*) -> c_uint;
                let name = stringify!($name);
                let lacking = || Error::Cuda(format!("CUDA could not {step}: the driver lacks {name}"));
                let function = (self.lookup)(name).ok_or_else(lacking)?;
                // SAFETY: the signature is the header's, and the caller keeps the function's contract.
                match unsafe { std::mem::transmute::<*const c_void, Function>(function)($($arg),*) } {
                    0 => Ok(()),
                    status => Err(self.failure(step, status)),
                }
            }
        )*}
    };
}

driver_api! {
    fn cuInit(flags: c_uint);
    fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    fn cuDeviceGetName(name: *mut c_char, len: c_int, device: CUdevice);
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    fn cuDevicePrimaryCtxRelease_v2(device: CUdevice);
    fn cuCtxSetCurrent(context: CUcontext);
    fn cuCtxSetLimit(limit: CUlimit, value: usize);
    fn cuCtxSynchronize();
    fn cuModuleLoad(module: *mut CUmodule, path: *const c_char);
    fn cuModuleLoadDataEx(module: *mut CUmodule, image: *const c_void, count: c_uint, options: *mut CUjit_option, values: *mut *mut c_void);
    fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    fn cuModuleUnload(module: CUmodule);
    fn cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int);
    // It came with CUDA 12.4, so the bindings have no signature to hold this one against.
    #[cfg(any())]
    fn cuFuncLoad(function: CUfunction);
    fn cuMemAlloc_v2(address: *mut CUdeviceptr, len: usize);
    fn cuMemFree_v2(address: CUdeviceptr);
    fn cuMemcpyHtoD_v2(to: CUdeviceptr, from: *const c_void, len: usize);
    fn cuMemcpyDtoH_v2(to: *mut c_void, from: CUdeviceptr, len: usize);
    fn cuEventCreate(event: *mut CUevent, flags: c_uint);
    fn cuEventRecord(event: CUevent, stream: CUstream);
    fn cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
    fn cuEventDestroy_v2(event: CUevent);
    fn cuLaunchKernel(function: CUfunction, gx: c_uint, gy: c_uint, gz: c_uint, bx: c_uint, by: c_uint, bz: c_uint, shared_bytes: c_uint, stream: CUstream, params: *mut *mut c_void, extra: *mut *mut c_void);
}

impl Driver {
    /// NVIDIA's, which is loaded now.
    pub(super) fn system() -> Result<Self> {
        // SAFETY: the system vouches for its libcuda and that library's initialisers.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::Cuda(
                "found no CUDA driver (libcuda.so.1): install NVIDIA's driver, or run on the CPU"
                    .into(),
            ));
        }
        // SAFETY: as above, and only the symbol's address is taken.
        let lookup = |name: &str| unsafe { sys::culib().get(name).ok().map(|symbol| *symbol) };
        Ok(Self { lookup, is_virtual: false })
    }

    fn failure(self, step: &str, status: c_uint) -> Error {
        let name = self.describe("cuGetErrorName", status).unwrap_or(status.to_string());
        let description = self.describe("cuGetErrorString", status);
        let description = description.as_deref().unwrap_or("no description");
        let text = format!("CUDA could not {step}: {description} ({name})");
        let is = |result: CUresult| status == result as c_uint;
        // Some GPUs report a trap as an illegal instruction.
        if is(CUresult::CUDA_ERROR_LAUNCH_FAILED)
            || is(CUresult::CUDA_ERROR_ASSERT)
            || is(CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION) && !self.is_virtual
        {
            let advice = "run it on the CPU to see the line and the message";
            return Error::Panic(format!(
                "the kernel trapped, as it does when it panics: {advice}\n  {text}"
            ));
        }
        Error::Cuda(text)
    }

    fn describe(self, function: &str, status: c_uint) -> Option<String> {
        type Function = unsafe extern "C" fn(c_uint, *mut *const c_char) -> c_uint;
        let (function, mut text) = ((self.lookup)(function)?, ptr::null());
        // SAFETY: both functions have this signature, and on success give a static C string.
        unsafe {
            let failed =
                std::mem::transmute::<*const c_void, Function>(function)(status, &mut text);
            (failed == 0).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
        }
    }
}

//! The functions of the CUDA driver API, resolved once for NVIDIA's library or the virtual GPU.
//!
//! Each is named by its exact symbol, whose signature no version of CUDA changes. So the version
//! that cudarc is built for does not matter here.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::{mem, ptr};

use crate::error::{DriverError, Result};
use crate::sys::*;

/// Finds a function by its exported name.
pub(crate) type Lookup = fn(&str) -> Option<*const c_void>;

type Describe = unsafe extern "C" fn(CUresult, *mut *const c_char) -> CUresult;

thread_local! {
    /// The driver of the context that this thread bound last, for calls that take raw handles.
    static CURRENT: Cell<Option<&'static Driver>> = const { Cell::new(None) };
}

/// Declares each function with the step that an error names: "CUDA could not {step}".
macro_rules! driver_api {
    ($($(#[$check:meta])? $step:literal $name:ident($($arg:ident: $ty:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub(crate) struct Driver {
            pub(crate) is_virtual: bool,
            error_name: Option<Describe>,
            error_string: Option<Describe>,
            $($name: Option<unsafe extern "C" fn($($ty),*) -> CUresult>,)*
        }

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Driver {
            /// # Safety
            /// `lookup` gives functions that keep the driver API's contracts.
            unsafe fn resolve(lookup: Lookup, is_virtual: bool) -> Self {
                // SAFETY: each field has the header's signature.
                unsafe {
                    Self {
                        is_virtual,
                        error_name: find(lookup, "cuGetErrorName"),
                        error_string: find(lookup, "cuGetErrorString"),
                        $($name: find(lookup, stringify!($name)),)*
                    }
                }
            }

            $(#[inline]
            pub(crate) unsafe fn $name(&'static self, $($arg: $ty),*) -> Result {
                let Some(function) = self.$name else {
                    return Err(lacking($step, stringify!($name)));
                };
                // SAFETY: the caller keeps the function's contract.
                match unsafe { function($($arg),*) } {
                    0 => Ok(()),
                    code => Err(DriverError::from_driver(self, $step, code)),
                }
            })*
        }

        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub(crate) mod functions {
            use super::*;

            $(#[doc = concat!("The driver's call to ", $step, ".")]
            ///
            /// # Safety
            /// As CUDA's manual says for the function of this name.
            #[inline]
            pub unsafe fn $name($($arg: $ty),*) -> CUresult {
                match Driver::current() {
                    // SAFETY: the caller keeps the function's contract.
                    Ok(driver) => unsafe { driver.$name($($arg),*) }.err().map_or(0, |error| error.0),
                    Err(error) => error.0,
                }
            })*
        }

        // This compiles only if cudarc's bindings have as many parameters, of the same sizes.
        $(#[cfg(test)]
        $(#[$check])?
        #[allow(clippy::useless_transmute, clippy::missing_transmute_annotations)]
        const _: fn($($ty),*) = |$($arg),*| {
            // SAFETY: it is never called.
            _ = unsafe { cudarc::driver::sys::$name($(mem::transmute($arg)),*) }
        };)*
    };
}

driver_api! {
    "start" cuInit(flags: c_uint);
    "give its version" cuDriverGetVersion(version: *mut c_int);
    "count the GPUs" cuDeviceGetCount(count: *mut c_int);
    "find that GPU" cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    "name the GPU" cuDeviceGetName(name: *mut c_char, len: c_int, device: CUdevice);
    "describe the GPU" cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    "describe the GPUs' link" cuDeviceCanAccessPeer(can: *mut c_int, device: CUdevice, peer: CUdevice);
    "open the GPU" cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    "release the GPU" cuDevicePrimaryCtxRelease_v2(device: CUdevice);
    "read the context's flags" cuDevicePrimaryCtxGetState(device: CUdevice, flags: *mut c_uint, active: *mut c_int);
    "set the context's flags" cuDevicePrimaryCtxSetFlags_v2(device: CUdevice, flags: c_uint);
    "use the GPU" cuCtxSetCurrent(context: CUcontext);
    "read a limit" cuCtxGetLimit(value: *mut usize, limit: CUlimit);
    "set a limit" cuCtxSetLimit(limit: CUlimit, value: usize);
    "wait for the GPU" cuCtxSynchronize();
    "enable peer access" cuCtxEnablePeerAccess(peer: CUcontext, flags: c_uint);
    "disable peer access" cuCtxDisablePeerAccess(peer: CUcontext);

    "create a stream" cuStreamCreate(stream: *mut CUstream, flags: CUstream_flags);
    "free a stream" cuStreamDestroy_v2(stream: CUstream);
    "wait for a stream" cuStreamSynchronize(stream: CUstream);
    "make a stream wait" cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
    "queue a host function" cuLaunchHostFunc(stream: CUstream, function: CUhostFn, data: *mut c_void);
    "create an event" cuEventCreate(event: *mut CUevent, flags: CUevent_flags);
    "free an event" cuEventDestroy_v2(event: CUevent);
    "record an event" cuEventRecord(event: CUevent, stream: CUstream);
    "query an event" cuEventQuery(event: CUevent);
    "wait for an event" cuEventSynchronize(event: CUevent);
    #[cfg(any())] // The bindings for CUDA 13 have only its `_v2`.
    "time two events" cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);

    "measure the GPU's memory" cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    "allocate a buffer" cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    "allocate a buffer" cuMemAllocAsync(address: *mut CUdeviceptr, bytes: usize, stream: CUstream);
    "allocate a buffer" cuMemAllocManaged(address: *mut CUdeviceptr, bytes: usize, flags: c_uint);
    "allocate pinned memory" cuMemAllocHost_v2(address: *mut *mut c_void, bytes: usize);
    "free a buffer" cuMemFree_v2(address: CUdeviceptr);
    "free a buffer" cuMemFreeAsync(address: CUdeviceptr, stream: CUstream);
    "free pinned memory" cuMemFreeHost(address: *mut c_void);
    "copy to the GPU" cuMemcpyHtoD_v2(to: CUdeviceptr, from: *const c_void, bytes: usize);
    "copy to the GPU" cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream);
    "copy from the GPU" cuMemcpyDtoH_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize);
    "copy from the GPU" cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream);
    "copy on the GPU" cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
    "fill a buffer" cuMemsetD8Async(to: CUdeviceptr, value: u8, bytes: usize, stream: CUstream);
    "encode a tensor map" cuTensorMapEncodeTiled(map: *mut CUtensorMap, element: CUtensorMapDataType, rank: u32, address: *mut c_void, sizes: *const u64, strides: *const u64, box_sizes: *const u32, element_strides: *const u32, interleave: CUtensorMapInterleave, swizzle: CUtensorMapSwizzle, promotion: CUtensorMapL2promotion, fill: CUtensorMapFloatOOBfill);

    "load the PTX" cuModuleLoad(module: *mut CUmodule, path: *const c_char);
    "load the PTX" cuModuleLoadDataEx(module: *mut CUmodule, image: *const c_void, count: c_uint, options: *mut CUjit_option, values: *mut *mut c_void);
    "unload the PTX" cuModuleUnload(module: CUmodule);
    "find the kernel" cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    "find the variable" cuModuleGetGlobal_v2(address: *mut CUdeviceptr, bytes: *mut usize, module: CUmodule, name: *const c_char);
    "describe the kernel" cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute, function: CUfunction);
    "configure the kernel" cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int);
    #[cfg(any())] // The bindings have it only from CUDA 12.4.
    "compile the kernel" cuFuncLoad(function: CUfunction);
    "compute the occupancy" cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut c_int, function: CUfunction, threads: c_int, shared_bytes: usize);
    "compute the occupancy" cuOccupancyMaxPotentialClusterSize(blocks: *mut c_int, function: CUfunction, config: *const CUlaunchConfig);
    "compute the occupancy" cuOccupancyMaxActiveClusters(clusters: *mut c_int, function: CUfunction, config: *const CUlaunchConfig);
    "launch the kernel" cuLaunchKernel(function: CUfunction, gx: c_uint, gy: c_uint, gz: c_uint, bx: c_uint, by: c_uint, bz: c_uint, shared_bytes: c_uint, stream: CUstream, params: *mut *mut c_void, extra: *mut *mut c_void);
    "launch the kernel" cuLaunchKernelEx(config: *const CUlaunchConfig, function: CUfunction, params: *mut *mut c_void, extra: *mut *mut c_void);
}

/// # Safety
/// `F` is a pointer to the function of this name.
#[inline(always)]
unsafe fn find<F>(lookup: Lookup, name: &str) -> Option<F> {
    match lookup(name) {
        // SAFETY: the caller's promise.
        Some(address) if !address.is_null() => Some(unsafe { mem::transmute_copy(&address) }),
        _ => None,
    }
}

#[cold]
fn lacking(step: &str, name: &str) -> DriverError {
    let text = format!("CUDA could not {step}: the driver lacks {name}");
    DriverError::new(cudaError_enum_CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, text)
}

impl Driver {
    /// NVIDIA's, which the first call loads.
    pub(crate) fn system() -> Result<&'static Self> {
        Self::installed().ok_or_else(|| {
            let text = "found no CUDA driver (libcuda.so.1)".into();
            DriverError::new(cudaError_enum_CUDA_ERROR_NO_DEVICE, text)
        })
    }

    pub(crate) fn installed() -> Option<&'static Self> {
        static SYSTEM: OnceLock<Option<Driver>> = OnceLock::new();
        // SAFETY: the library is the driver.
        let open = || Some(unsafe { Self::resolve(crate::library::open()?, false) });
        SYSTEM.get_or_init(open).as_ref()
    }

    /// A driver inside this process. One `lookup` always gives the same one.
    ///
    /// # Safety
    /// `lookup` gives functions that keep the driver API's contracts.
    pub(crate) unsafe fn in_process(lookup: Lookup) -> &'static Self {
        static KNOWN: Mutex<Vec<(Lookup, &Driver)>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, driver)) = known.iter().find(|(key, _)| ptr::fn_addr_eq(*key, lookup)) {
            return driver;
        }
        // SAFETY: the caller's promise.
        let driver = Box::leak(Box::new(unsafe { Self::resolve(lookup, true) }));
        known.push((lookup, driver));
        driver
    }

    #[inline]
    pub(crate) fn current() -> Result<&'static Self> {
        match CURRENT.get() {
            Some(driver) => Ok(driver),
            None => Self::system(),
        }
    }

    #[inline]
    pub(crate) fn make_current(&'static self) {
        CURRENT.set(Some(self));
    }

    pub(crate) fn can_compile_early(&self) -> bool {
        self.cuFuncLoad.is_some()
    }

    pub(crate) fn error_name(&self, code: CUresult) -> Option<&'static CStr> {
        describe(self.error_name?, code)
    }

    pub(crate) fn error_string(&self, code: CUresult) -> Option<&'static CStr> {
        describe(self.error_string?, code)
    }
}

fn describe(function: Describe, code: CUresult) -> Option<&'static CStr> {
    let mut text = ptr::null();
    // SAFETY: on success both such functions give a static C string.
    unsafe { (function(code, &mut text) == 0).then(|| CStr::from_ptr(text)) }
}

/// The C string at the start of a buffer.
pub(crate) fn text_in(buffer: &[u8]) -> String {
    String::from_utf8_lossy(buffer.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

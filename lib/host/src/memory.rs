//! Raw allocations and copies, in the context that the calling thread used last.
//!
//! [`DeviceBuffer`](crate::DeviceBuffer) is the safe way. Sizes are in bytes, and a copy of none
//! does nothing.

use std::ffi::c_void;
use std::ptr;

use crate::driver::Driver;
use crate::error::{DriverError, Result};
use crate::sys::{CUdeviceptr, CUstream};

/// The alignment of every allocation that CUDA makes.
pub(crate) const ALIGNMENT: usize = 256;

/// The size of an allocation for `len` elements, if there can be one.
pub(crate) fn bytes_for(len: usize, size: usize, alignment: usize) -> Result<usize> {
    if alignment > ALIGNMENT {
        let text = format!("elements may be aligned to {ALIGNMENT} bytes at most, not {alignment}");
        return Err(DriverError::invalid(text));
    }
    len.checked_mul(size).filter(|&bytes| bytes <= isize::MAX as usize).ok_or_else(|| {
        let text = format!("{len} elements of {size} bytes do not fit in memory");
        DriverError::new(crate::sys::cudaError_enum_CUDA_ERROR_OUT_OF_MEMORY, text)
    })
}

fn note_size(error: DriverError, bytes: usize) -> DriverError {
    error.note(&format!("it was to have {bytes} bytes"))
}

/// Allocates on the GPU.
///
/// # Safety
/// A context is current.
pub unsafe fn malloc_sync(num_bytes: usize) -> Result<CUdeviceptr> {
    let mut address = 0;
    // SAFETY: the pointer is to a local.
    let result = unsafe { Driver::current()?.cuMemAlloc_v2(&mut address, num_bytes) };
    result.map(|()| address).map_err(|error| note_size(error, num_bytes))
}

/// Allocates memory that the driver moves between the host and the GPU as they use it.
///
/// # Safety
/// A context is current.
#[doc(hidden)]
pub unsafe fn malloc_managed(num_bytes: usize) -> Result<CUdeviceptr> {
    const ATTACH_GLOBAL: u32 = 1;
    let mut address = 0;
    // SAFETY: the pointer is to a local.
    let result =
        unsafe { Driver::current()?.cuMemAllocManaged(&mut address, num_bytes, ATTACH_GLOBAL) };
    result.map(|()| address).map_err(|error| note_size(error, num_bytes))
}

/// Allocates on the GPU, for work that follows in the stream.
///
/// # Safety
/// The stream is alive.
pub unsafe fn malloc_async(stream: CUstream, num_bytes: usize) -> Result<CUdeviceptr> {
    let mut address = 0;
    // SAFETY: the caller's promise, and the pointer is to a local.
    let result = unsafe { Driver::current()?.cuMemAllocAsync(&mut address, num_bytes, stream) };
    result.map(|()| address).map_err(|error| note_size(error, num_bytes))
}

/// Allocates pinned memory on the host.
///
/// # Safety
/// A context is current.
pub unsafe fn malloc_host(num_bytes: usize) -> Result<*mut c_void> {
    let mut address = ptr::null_mut();
    // SAFETY: the pointer is to a local.
    let result = unsafe { Driver::current()?.cuMemAllocHost_v2(&mut address, num_bytes) };
    result.map(|()| address).map_err(|error| note_size(error, num_bytes))
}

/// # Safety
/// The caller owns the allocation, and no work uses it any more.
pub unsafe fn free_sync(dptr: CUdeviceptr) -> Result {
    // SAFETY: the caller's promise.
    unsafe { Driver::current()?.cuMemFree_v2(dptr) }
}

/// # Safety
/// The caller owns the allocation, and the stream is alive and follows all work that uses it.
pub unsafe fn free_async(dptr: CUdeviceptr, stream: CUstream) -> Result {
    // SAFETY: the caller's promise.
    unsafe { Driver::current()?.cuMemFreeAsync(dptr, stream) }
}

/// # Safety
/// The caller owns the pinned allocation, and no work uses it any more.
pub unsafe fn free_host(ptr: *mut c_void) -> Result {
    // SAFETY: the caller's promise.
    unsafe { Driver::current()?.cuMemFreeHost(ptr) }
}

macro_rules! transfers {
    ($(#[doc = $doc:literal] $name:ident$(<$t:ident>)?(dst: $to:ty, $from:ident: $from_ty:ty $(, $stream:ident)?) = $call:ident;)*) => {$(
        #[doc = $doc]
        ///
        /// # Safety
        /// Each address has `num_bytes` bytes, which stay allocated until the work is done. Until
        /// then the host neither writes the source nor uses the destination. Any stream is alive.
        pub unsafe fn $name$(<$t>)?(dst: $to, $from: $from_ty, num_bytes: usize $(, $stream: CUstream)?) -> Result {
            if num_bytes == 0 {
                return Ok(());
            }
            // SAFETY: the caller's promise.
            unsafe { Driver::current()?.$call(dst as _, $from as _, num_bytes $(, $stream)?) }
        }
    )*};
}

transfers! {
    /// Copies to the GPU in the default stream, and returns once the source has been read.
    memcpy_htod_sync<T>(dst: CUdeviceptr, src: *const T) = cuMemcpyHtoD_v2;
    /// Copies from the GPU in the default stream, and waits.
    memcpy_dtoh_sync<T>(dst: *mut T, src: CUdeviceptr) = cuMemcpyDtoH_v2;
    /// Queues a copy to the GPU.
    memcpy_htod_async<T>(dst: CUdeviceptr, src: *const T, stream) = cuMemcpyHtoDAsync_v2;
    /// Queues a copy from the GPU.
    memcpy_dtoh_async<T>(dst: *mut T, src: CUdeviceptr, stream) = cuMemcpyDtoHAsync_v2;
    /// Queues a copy on a GPU, or between two.
    memcpy_dtod_async(dst: CUdeviceptr, src: CUdeviceptr, stream) = cuMemcpyDtoDAsync_v2;
    /// Queues the filling of memory with one byte.
    memset_d8_async(dst: CUdeviceptr, value: u8, stream) = cuMemsetD8Async;
}

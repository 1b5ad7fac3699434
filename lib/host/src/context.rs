//! A GPU's primary context, which all other objects belong to and keep alive.

use std::ffi::c_uint;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{fmt, ptr};

use crate::driver::{Driver, Lookup, text_in};
use crate::error::{DriverError, IntoResult, Result};
use crate::sys::*;

/// Starts the driver. [`CudaContext::new`] does so itself.
///
/// # Safety
/// It has no conditions, and is `unsafe` only as cuda-oxide's is.
pub unsafe fn init(flags: c_uint) -> Result {
    // SAFETY: it takes no pointer.
    unsafe { Driver::current()?.cuInit(flags) }
}

/// A GPU's primary context, which cudarc and CUDA's libraries share.
///
/// Any thread may use it. Two that are opened for the same GPU are equal.
pub struct CudaContext {
    pub(crate) driver: &'static Driver,
    device: CUdevice,
    raw: CUcontext,
    ordinal: usize,
    /// The failure of a `drop`, which had no way to return it.
    deferred: AtomicU32,
}

// SAFETY: the driver's handles may be used from any thread that has made their context current.
unsafe impl Send for CudaContext {}
// SAFETY: as above; the driver locks for itself.
unsafe impl Sync for CudaContext {}

/// How a thread waits for the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum SyncPolicy {
    /// The driver chooses.
    Auto = CUctx_flags_enum_CU_CTX_SCHED_AUTO,
    /// It spins, for the least latency.
    Spin = CUctx_flags_enum_CU_CTX_SCHED_SPIN,
    /// It yields to other threads.
    Yield = CUctx_flags_enum_CU_CTX_SCHED_YIELD,
    /// It sleeps.
    BlockingSync = CUctx_flags_enum_CU_CTX_SCHED_BLOCKING_SYNC,
}

impl CudaContext {
    /// Opens the GPU with this number, from 0. Fails if there is no driver or no such GPU.
    pub fn new(ordinal: usize) -> Result<Arc<Self>> {
        Self::open(Driver::system()?, ordinal)
    }

    /// Opens the virtual GPU inside this process.
    ///
    /// # Safety
    /// `lookup` gives functions that keep the driver API's contracts.
    #[doc(hidden)]
    pub unsafe fn new_virtual(lookup: Lookup) -> Result<Arc<Self>> {
        // SAFETY: the caller's promise.
        Self::open(unsafe { Driver::in_process(lookup) }, 0)
    }

    /// Whether NVIDIA's library, or one in its place, can be loaded.
    #[doc(hidden)]
    pub fn has_driver() -> bool {
        Driver::installed().is_some()
    }

    #[doc(hidden)]
    pub fn is_virtual(&self) -> bool {
        self.driver.is_virtual
    }

    fn open(driver: &'static Driver, ordinal: usize) -> Result<Arc<Self>> {
        let (mut device, mut raw) = (0, ptr::null_mut());
        // SAFETY: the pointers are to locals.
        unsafe {
            driver.cuInit(0)?;
            driver.cuDeviceGet(&mut device, ordinal.try_into().unwrap_or(i32::MAX)).map_err(
                |error| error.note(&format!("there is no GPU {ordinal}; they count from 0")),
            )?;
            driver.cuDevicePrimaryCtxRetain(&mut raw, device)?;
        }
        let context = Self { driver, device, raw, ordinal, deferred: AtomicU32::new(0) };
        context.bind_to_thread()?;
        Ok(Arc::new(context))
    }

    /// The number that it was opened with.
    pub fn ordinal(&self) -> usize {
        self.ordinal
    }

    pub fn cu_device(&self) -> CUdevice {
        self.device
    }

    pub fn cu_ctx(&self) -> CUcontext {
        self.raw
    }

    /// Makes this the calling thread's context. Only calls that take raw handles need that.
    #[inline]
    pub fn bind_to_thread(&self) -> Result {
        self.driver.make_current();
        // SAFETY: the context lives as long as `self`.
        unsafe { self.driver.cuCtxSetCurrent(self.raw) }
    }

    /// Waits for the work of all streams, and reports any kernel that failed.
    pub fn synchronize(&self) -> Result {
        self.wait()?;
        self.check_err()
    }

    /// The product's name.
    pub fn device_name(&self) -> Result<String> {
        let mut name = [0u8; 256];
        // SAFETY: the length is the buffer's.
        unsafe { self.driver.cuDeviceGetName(name.as_mut_ptr().cast(), 256, self.device) }?;
        Ok(text_in(&name))
    }

    /// The major and minor compute capability.
    pub fn compute_capability(&self) -> Result<(i32, i32)> {
        let major =
            self.attribute(CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor =
            self.attribute(CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        Ok((major as i32, minor as i32))
    }

    pub fn multiprocessor_count(&self) -> Result<u32> {
        self.attribute(CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
    }

    pub fn max_threads_per_multiprocessor(&self) -> Result<u32> {
        self.attribute(CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)
    }

    /// The most bytes of shared memory that a block can have, static and dynamic together.
    pub fn max_opt_in_shared_memory_per_block(&self) -> Result<u32> {
        self.attribute(
            CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
        )
    }

    pub fn supports_cooperative_launch(&self) -> Result<bool> {
        Ok(self.attribute(CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0)
    }

    pub fn supports_cluster_launch(&self) -> Result<bool> {
        Ok(self.attribute(CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH)? != 0)
    }

    /// The bytes of each thread's stack.
    pub fn stack_size(&self) -> Result<usize> {
        let mut bytes = 0;
        // SAFETY: the pointer is to a local.
        unsafe { self.bind()?.cuCtxGetLimit(&mut bytes, CUlimit_enum_CU_LIMIT_STACK_SIZE) }?;
        Ok(bytes)
    }

    /// Sets the bytes of each thread's stack, as a kernel that recurses needs.
    pub fn set_stack_size(&self, bytes: usize) -> Result {
        // SAFETY: it takes no pointer.
        unsafe { self.bind()?.cuCtxSetLimit(CUlimit_enum_CU_LIMIT_STACK_SIZE, bytes) }
            .map_err(|error| error.note(&format!("each thread's stack was to have {bytes} bytes")))
    }

    /// `None` if the driver has a policy that this crate does not know.
    pub fn sync_policy(&self) -> Result<Option<SyncPolicy>> {
        use SyncPolicy::*;
        let bits = self.flags()? & CUctx_flags_enum_CU_CTX_SCHED_MASK;
        Ok([Auto, Spin, Yield, BlockingSync].into_iter().find(|&policy| policy as u32 == bits))
    }

    pub fn set_sync_policy(&self, policy: SyncPolicy) -> Result {
        let flags = self.flags()? & !CUctx_flags_enum_CU_CTX_SCHED_MASK | policy as u32;
        // SAFETY: it takes no pointer.
        unsafe { self.driver.cuDevicePrimaryCtxSetFlags_v2(self.device, flags) }
    }

    /// Takes the error that [`Self::record_err`] kept, if there is one.
    pub fn check_err(&self) -> Result {
        self.deferred.swap(0, Relaxed).result()
    }

    /// Keeps an error for [`Self::check_err`] or [`Self::synchronize`] to return.
    pub fn record_err<T>(&self, result: Result<T>) {
        if let Err(error) = result {
            self.deferred.store(error.0, Relaxed);
        }
    }

    /// The driver, with this context current.
    #[inline]
    pub(crate) fn bind(&self) -> Result<&'static Driver> {
        self.bind_to_thread()?;
        Ok(self.driver)
    }

    pub(crate) fn wait(&self) -> Result {
        // SAFETY: it takes no pointer.
        unsafe { self.bind()?.cuCtxSynchronize() }
    }

    /// Frees what queued work may still use, once that work has finished or failed.
    pub(crate) fn free_when_idle(&self, free: &dyn Fn(&'static Driver) -> Result) {
        match self.wait() {
            Err(error) if !error.is_kernel_failure() => self.record_err::<()>(Err(error)),
            _ => self.record_err(free(self.driver)),
        }
    }

    /// Fails unless `other` is this context. `objects` names the two that met.
    #[inline]
    pub(crate) fn require_same(&self, other: &Self, objects: &str) -> Result {
        if self == other { Ok(()) } else { Err(different_contexts(objects)) }
    }

    /// Fails unless `other`'s handles mean something to this context's driver.
    pub(crate) fn require_same_driver(&self, other: &Self, objects: &str) -> Result {
        if ptr::eq(self.driver, other.driver) { Ok(()) } else { Err(different_contexts(objects)) }
    }

    fn attribute(&self, attribute: CUdevice_attribute) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the pointer is to a local.
        unsafe { self.driver.cuDeviceGetAttribute(&mut value, attribute, self.device) }?;
        Ok(value as u32)
    }

    fn flags(&self) -> Result<u32> {
        let (mut flags, mut active) = (0, 0);
        // SAFETY: the pointers are to locals.
        unsafe { self.driver.cuDevicePrimaryCtxGetState(self.device, &mut flags, &mut active) }?;
        Ok(flags)
    }
}

#[cold]
pub(crate) fn different_contexts(objects: &str) -> DriverError {
    let text = format!("{objects} belong to different contexts: make both from the same one");
    DriverError::new(cudaError_enum_CUDA_ERROR_INVALID_CONTEXT, text)
}

impl Drop for CudaContext {
    fn drop(&mut self) {
        // SAFETY: this gives up the reference that `open` took.
        _ = unsafe { self.driver.cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

impl PartialEq for CudaContext {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw && ptr::eq(self.driver, other.driver)
    }
}

impl Eq for CudaContext {}

impl fmt::Debug for CudaContext {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("CudaContext").field("ordinal", &self.ordinal).finish_non_exhaustive()
    }
}

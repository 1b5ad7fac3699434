//! Events: points in a stream, to wait for or to time.

use std::ptr;
use std::sync::Arc;

use crate::error::{DriverError, Result};
use crate::sys::*;
use crate::{CudaContext, CudaStream};

const NOT_READY: DriverError = DriverError(cudaError_enum_CUDA_ERROR_NOT_READY);

/// A point in a stream's work.
#[derive(Debug)]
pub struct CudaEvent {
    raw: CUevent,
    context: Arc<CudaContext>,
}

// SAFETY: see `CudaContext`.
unsafe impl Send for CudaEvent {}
// SAFETY: see `CudaContext`.
unsafe impl Sync for CudaEvent {}

impl CudaContext {
    /// An event that is not yet recorded. With `None` it is cheaper, but cannot be timed: for that,
    /// pass `Some(sys::CUevent_flags_enum_CU_EVENT_DEFAULT)`.
    pub fn new_event(self: &Arc<Self>, flags: Option<CUevent_flags>) -> Result<CudaEvent> {
        let flags = flags.unwrap_or(CUevent_flags_enum_CU_EVENT_DISABLE_TIMING);
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { self.bind()?.cuEventCreate(&mut raw, flags) }?;
        Ok(CudaEvent { raw, context: self.clone() })
    }
}

impl CudaEvent {
    pub fn cu_event(&self) -> CUevent {
        self.raw
    }

    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// Puts the event after the work that the stream has been given so far.
    pub fn record(&self, stream: &CudaStream) -> Result {
        self.context.require_same(stream.context(), "the event and the stream")?;
        // SAFETY: both handles are alive, and are this context's.
        unsafe { self.context.bind()?.cuEventRecord(self.raw, stream.cu_stream()) }
    }

    /// Waits for the work before the event.
    pub fn synchronize(&self) -> Result {
        // SAFETY: the event lives as long as `self`.
        unsafe { self.context.bind()?.cuEventSynchronize(self.raw) }
    }

    /// Whether the work before the event has finished.
    pub fn query(&self) -> Result<bool> {
        // SAFETY: the event lives as long as `self`.
        match unsafe { self.context.bind()?.cuEventQuery(self.raw) } {
            Err(NOT_READY) => Ok(false),
            result => result.map(|()| true),
        }
    }

    /// Waits for both events, and gives the milliseconds from this one to `end`.
    pub fn elapsed_ms(&self, end: &Self) -> Result<f32> {
        self.context.require_same(&end.context, "the two events")?;
        let (driver, mut milliseconds) = (self.context.bind()?, 0.0);
        // SAFETY: both handles are alive and this context's, and the pointer is to a local.
        let mut measure =
            || unsafe { driver.cuEventElapsedTime(&mut milliseconds, self.raw, end.raw) };
        let mut result = measure();
        if result == Err(NOT_READY) {
            self.synchronize()?;
            end.synchronize()?;
            result = measure();
        }
        result.map(|()| milliseconds).map_err(|error| {
            error.note(
                "both must be recorded, and made with `Some(sys::CUevent_flags_enum_CU_EVENT_DEFAULT)`",
            )
        })
    }
}

impl Drop for CudaEvent {
    fn drop(&mut self) {
        // SAFETY: `self` owns the event, and the driver keeps it for the streams that wait on it.
        let destroy = |()| unsafe { self.context.driver.cuEventDestroy_v2(self.raw) };
        self.context.record_err(self.context.bind_to_thread().and_then(destroy));
    }
}

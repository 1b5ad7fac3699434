//! Streams: queues whose work runs in order, while the host goes on.

use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::Arc;

use crate::error::Result;
use crate::sys::*;
use crate::{CudaContext, CudaEvent};

/// A queue of work. Two streams are ordered only by [`Self::wait`] and [`Self::join`].
#[derive(Debug, PartialEq, Eq)]
pub struct CudaStream {
    raw: CUstream,
    context: Arc<CudaContext>,
}

// SAFETY: see `CudaContext`.
unsafe impl Send for CudaStream {}
// SAFETY: see `CudaContext`.
unsafe impl Sync for CudaStream {}

impl CudaContext {
    /// The stream that every context has.
    pub fn default_stream(self: &Arc<Self>) -> Arc<CudaStream> {
        Arc::new(CudaStream { raw: ptr::null_mut(), context: self.clone() })
    }

    /// A stream whose work follows what the default stream has been given so far.
    pub fn new_stream(self: &Arc<Self>) -> Result<Arc<CudaStream>> {
        self.default_stream().fork()
    }
}

impl CudaStream {
    #[inline]
    pub fn cu_stream(&self) -> CUstream {
        self.raw
    }

    #[inline]
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// Waits for the stream's work, and reports any kernel that failed.
    pub fn synchronize(&self) -> Result {
        // SAFETY: the stream lives as long as `self`.
        unsafe { self.context.bind()?.cuStreamSynchronize(self.raw) }
    }

    /// A new stream whose work follows what this one has been given so far.
    pub fn fork(&self) -> Result<Arc<Self>> {
        let (mut raw, flags) = (ptr::null_mut(), CUstream_flags_enum_CU_STREAM_NON_BLOCKING);
        // SAFETY: the pointer is to a local.
        unsafe { self.context.bind()?.cuStreamCreate(&mut raw, flags) }?;
        let stream = Self { raw, context: self.context.clone() };
        stream.join(self)?;
        Ok(Arc::new(stream))
    }

    /// Makes later work here follow what `other` has been given so far.
    pub fn join(&self, other: &CudaStream) -> Result {
        self.wait(&other.record_event(None)?)
    }

    /// A new event that follows the work so far. `flags` are as for [`CudaContext::new_event`].
    pub fn record_event(&self, flags: Option<CUevent_flags>) -> Result<CudaEvent> {
        let event = self.context.new_event(flags)?;
        event.record(self)?;
        Ok(event)
    }

    /// Makes later work here follow the event, which may be another GPU's. The host does not wait.
    pub fn wait(&self, event: &CudaEvent) -> Result {
        self.context.require_same_driver(event.context(), "the stream and the event")?;
        // SAFETY: both handles are alive, and are this driver's.
        unsafe { self.context.bind()?.cuStreamWaitEvent(self.raw, event.cu_event(), 0) }
    }

    /// Runs `function` on a thread of the driver after the work so far, and before later work.
    ///
    /// It must not call CUDA, nor drop a buffer. If it panics, the stream goes on.
    pub fn launch_host_function<F: FnOnce() + Send + 'static>(&self, function: F) -> Result {
        unsafe extern "C" fn run<F: FnOnce()>(data: *mut c_void) {
            // SAFETY: `data` is the box below, and the driver calls this once.
            let function = unsafe { Box::from_raw(data.cast::<F>()) };
            _ = panic::catch_unwind(AssertUnwindSafe(function));
        }
        let driver = self.context.bind()?;
        // It leaks on failure, which may be an earlier kernel's and leave the call queued.
        let data = Box::into_raw(Box::new(function)).cast();
        // SAFETY: `run` takes the box, whose contents borrow nothing and may go to any thread.
        unsafe { driver.cuLaunchHostFunc(self.raw, Some(run::<F>), data) }
    }
}

impl Drop for CudaStream {
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: `self` owns the stream, and the driver lets its queued work finish.
            let destroy = |()| unsafe { self.context.driver.cuStreamDestroy_v2(self.raw) };
            self.context.record_err(self.context.bind_to_thread().and_then(destroy));
        }
    }
}

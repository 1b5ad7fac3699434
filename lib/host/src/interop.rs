//! Hands buffers to and from cudarc without a copy.
//!
//! A `DeviceBuffer` does not know which streams use it, so each hand-over waits for the context.
//! Either side can then free the memory: CUDA lets `cuMemFree` take a pool's allocation once it is
//! idle, and `cuMemFreeAsync` take that of `cuMemAlloc`.

use std::ptr;
use std::sync::Arc;

use cudarc::driver as theirs;

use crate::context::different_contexts;
use crate::driver::Driver;
use crate::error::{DriverError, Result};
use crate::{CudaContext, DeviceBuffer, DeviceCopy};

impl<T: DeviceCopy> DeviceBuffer<T> {
    /// Takes over cudarc's buffer, which is on the same GPU as `ctx`. It waits for the GPU's work.
    pub fn from_cudarc(ctx: &Arc<CudaContext>, slice: theirs::CudaSlice<T>) -> Result<Self> {
        wait_for_shared(ctx, slice.context())?;
        let len = slice.len();
        let address = if slice.num_bytes() == 0 { 0 } else { slice.leak() };
        // SAFETY: the slice owned `len` elements in this context, and has given them up.
        Ok(unsafe { Self::from_raw_parts(address, len, ctx.clone()) })
    }

    /// Gives the buffer to cudarc, for a stream on the same GPU. It waits for the GPU's work.
    pub fn into_cudarc(self, stream: &Arc<theirs::CudaStream>) -> Result<theirs::CudaSlice<T>> {
        wait_for_shared(self.context(), stream.context())?;
        let (len, address) = (
            self.len(),
            match self.num_bytes() {
                // cudarc frees even an empty buffer, so it must be one of its own.
                0 => stream.null::<u8>().map_err(from_theirs)?.leak(),
                _ => self.into_raw_parts().0,
            },
        );
        // SAFETY: nothing else owns these `len` elements or uses them, and any bits are a `T`.
        Ok(unsafe { stream.upgrade_device_ptr(address, len) })
    }
}

fn wait_for_shared(ours: &CudaContext, other: &theirs::CudaContext) -> Result {
    if !ptr::eq(ours.driver, Driver::system()?) || ours.cu_ctx() != other.cu_ctx().cast() {
        return Err(different_contexts("cudarc's object and Oxide's"));
    }
    ours.synchronize()
}

fn from_theirs(error: theirs::DriverError) -> DriverError {
    DriverError::new(error.0 as _, format!("cudarc could not make an empty buffer: {error}"))
}

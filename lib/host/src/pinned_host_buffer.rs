//! Arrays in page-locked host memory, which the GPU copies at full speed while the host goes on.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;
use std::{fmt, slice};

use crate::error::Result;
use crate::{CudaContext, DeviceCopy, memory};

/// A slice in page-locked host memory. Dropping it waits for the context's work.
pub struct PinnedHostBuffer<T: DeviceCopy> {
    start: *mut T,
    len: usize,
    context: Arc<CudaContext>,
}

// SAFETY: it owns its elements, as a `Box<[T]>` does.
unsafe impl<T: DeviceCopy + Send> Send for PinnedHostBuffer<T> {}
// SAFETY: as above.
unsafe impl<T: DeviceCopy + Sync> Sync for PinnedHostBuffer<T> {}

impl<T: DeviceCopy> PinnedHostBuffer<T> {
    /// `len` elements of zero bytes.
    pub fn zeroed(ctx: &Arc<CudaContext>, len: usize) -> Result<Self> {
        let buffer = Self::allocate(ctx, len)?;
        // SAFETY: there is room for `len` elements, and zero bytes are a `T`.
        unsafe { buffer.start.write_bytes(0, len) };
        Ok(buffer)
    }

    /// A copy of `data`.
    pub fn from_slice(ctx: &Arc<CudaContext>, data: &[T]) -> Result<Self> {
        let buffer = Self::allocate(ctx, data.len())?;
        // SAFETY: the new allocation has room for `data`.
        unsafe { buffer.start.copy_from_nonoverlapping(data.as_ptr(), data.len()) };
        Ok(buffer)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn num_bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// Unlike the slice's method, this makes no reference to memory that a copy may be writing.
    pub fn as_ptr(&self) -> *const T {
        self.start
    }

    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.start
    }

    pub fn as_slice(&self) -> &[T] {
        // SAFETY: `self` owns `len` initialised elements.
        unsafe { slice::from_raw_parts(self.start, self.len) }
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: as above, and it is borrowed alone.
        unsafe { slice::from_raw_parts_mut(self.start, self.len) }
    }

    /// The caller initialises the elements.
    fn allocate(context: &Arc<CudaContext>, len: usize) -> Result<Self> {
        context.bind_to_thread()?;
        let start = match memory::bytes_for(len, size_of::<T>(), align_of::<T>())? {
            0 => NonNull::dangling().as_ptr(),
            // SAFETY: the context is current.
            bytes => unsafe { memory::malloc_host(bytes) }?.cast(),
        };
        Ok(Self { start, len, context: context.clone() })
    }
}

impl<T: DeviceCopy> Drop for PinnedHostBuffer<T> {
    fn drop(&mut self) {
        if self.num_bytes() > 0 {
            // SAFETY: `self` owns the memory, and the work that used it has ended.
            self.context
                .free_when_idle(&|driver| unsafe { driver.cuMemFreeHost(self.start.cast()) });
        }
    }
}

impl<T: DeviceCopy> Deref for PinnedHostBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T: DeviceCopy> DerefMut for PinnedHostBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.as_mut_slice()
    }
}

impl<T: DeviceCopy> AsRef<[T]> for PinnedHostBuffer<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T: DeviceCopy> AsMut<[T]> for PinnedHostBuffer<T> {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<T: DeviceCopy> fmt::Debug for PinnedHostBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "PinnedHostBuffer {{ address: {:p}, len: {} }}", self.start, self.len)
    }
}

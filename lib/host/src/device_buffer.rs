//! Arrays that stay in the GPU's memory.

use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, mem};

pub use crate::device_copy::DeviceCopy;
use crate::error::{DriverError, Result};
use crate::memory::{self, ALIGNMENT};
use crate::sys::{CUdeviceptr, CUstream};
use crate::{CudaContext, CudaStream, PinnedHostBuffer};

/// An array in the GPU's memory. Dropping it waits for the context's work, which may still use it.
///
/// A method that takes a stream does its work in that stream's order.
pub struct DeviceBuffer<T> {
    allocation: Allocation,
    len: usize,
    elements: PhantomData<T>,
}

/// The part that is the same for all types. With no bytes it owns nothing.
struct Allocation {
    address: CUdeviceptr,
    bytes: usize,
    context: Arc<CudaContext>,
}

impl Allocation {
    /// `stream` orders the allocation, if there is one.
    fn new(context: &Arc<CudaContext>, bytes: usize, stream: Option<CUstream>) -> Result<Self> {
        context.bind_to_thread()?;
        let address = match stream {
            // A kernel makes a slice of this, so it must be aligned and not null.
            _ if bytes == 0 => ALIGNMENT as CUdeviceptr,
            // SAFETY: the context is current.
            None => unsafe { memory::malloc_sync(bytes) }?,
            // SAFETY: the caller borrows the stream.
            Some(stream) => unsafe { memory::malloc_async(stream, bytes) }?,
        };
        Ok(Self { address, bytes, context: context.clone() })
    }

    /// Makes the context current, for work in one of its streams.
    fn enter(&self, stream: &CudaStream) -> Result<CUstream> {
        self.context.require_same(stream.context(), "the buffer and the stream")?;
        self.context.bind_to_thread()?;
        Ok(stream.cu_stream())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.bytes > 0 {
            // SAFETY: `self` owns the memory, and the work that used it has ended.
            self.context.free_when_idle(&|driver| unsafe { driver.cuMemFree_v2(self.address) });
        }
    }
}

fn require_fit(fits: bool, from: usize, to: usize) -> Result {
    if fits {
        return Ok(());
    }
    Err(DriverError::invalid(format!("cannot copy {from} elements to a buffer of {to}")))
}

/// Waits even if a copy failed, since it may have been queued all the same.
fn finish(queued: Result, stream: &CudaStream) -> Result {
    queued.and(stream.synchronize())
}

impl<T> DeviceBuffer<T> {
    /// The address on the GPU. That of an empty buffer is aligned and not null, but dangles.
    pub fn cu_deviceptr(&self) -> CUdeviceptr {
        self.allocation.address
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn num_bytes(&self) -> usize {
        self.allocation.bytes
    }

    pub fn context(&self) -> &Arc<CudaContext> {
        &self.allocation.context
    }

    /// Takes over an allocation. If `len` elements have no bytes, `ptr` is neither used nor freed.
    ///
    /// # Safety
    /// `ptr` is an allocation of `ctx`, aligned and large enough, that nothing else frees.
    pub unsafe fn from_raw_parts(ptr: CUdeviceptr, len: usize, ctx: Arc<CudaContext>) -> Self {
        let bytes = len * size_of::<T>();
        let address = if bytes == 0 { ALIGNMENT.max(align_of::<T>()) as _ } else { ptr };
        Self { allocation: Allocation { address, bytes, context: ctx }, len, elements: PhantomData }
    }

    /// Gives up the allocation, which the caller must free unless it has no bytes.
    pub fn into_raw_parts(mut self) -> (CUdeviceptr, usize, Arc<CudaContext>) {
        self.allocation.bytes = 0;
        (self.cu_deviceptr(), self.len, self.context().clone())
    }

    /// The same memory as elements of another type, such as atomics.
    ///
    /// # Panics
    /// If the types differ in size or alignment.
    #[track_caller]
    pub fn cast_elem<A>(self) -> DeviceBuffer<A> {
        let is_alike = size_of::<A>() == size_of::<T>() && align_of::<A>() == align_of::<T>();
        assert!(is_alike, "`cast_elem` needs the same size and alignment; see `cast_chunks`");
        DeviceBuffer { allocation: self.allocation, len: self.len, elements: PhantomData }
    }

    /// The same memory as elements of another size, or `Err(self)` unless [`Self::can_cast_chunks`].
    pub fn cast_chunks<A>(self) -> std::result::Result<DeviceBuffer<A>, Self> {
        if !self.can_cast_chunks::<A>() {
            return Err(self);
        }
        let len = self.num_bytes() / size_of::<A>();
        Ok(DeviceBuffer { allocation: self.allocation, len, elements: PhantomData })
    }

    /// Whether the memory is aligned for `A`, and holds a whole number of them.
    pub fn can_cast_chunks<A>(&self) -> bool {
        self.num_bytes().checked_rem(size_of::<A>()) == Some(0)
            && self.cu_deviceptr().is_multiple_of(align_of::<A>() as u64)
    }
}

impl<T: DeviceCopy> DeviceBuffer<T> {
    /// A copy of `data`. It waits for the stream.
    pub fn from_host(stream: &CudaStream, data: &[T]) -> Result<Self> {
        let mut buffer = Self::allocate(stream.context(), data.len(), None)?;
        buffer.copy_from_host(stream, data)?;
        Ok(buffer)
    }

    /// [`Self::from_host`] without the wait.
    ///
    /// # Safety
    /// `data` stays alive and unchanged until the stream has made the copy.
    pub unsafe fn from_host_async_unchecked(stream: &CudaStream, data: &[T]) -> Result<Self> {
        let mut buffer = Self::allocate(stream.context(), data.len(), None)?;
        // SAFETY: the caller's promise.
        unsafe { buffer.copy_from_host_async_unchecked(stream, data) }?;
        Ok(buffer)
    }

    /// Queues a copy of `data`.
    ///
    /// # Safety
    /// `data` stays unchanged until the stream has made the copy.
    pub unsafe fn from_pinned_host(
        stream: &CudaStream,
        data: &PinnedHostBuffer<T>,
    ) -> Result<Self> {
        let mut buffer = Self::allocate(stream.context(), data.len(), None)?;
        // SAFETY: the caller's promise.
        unsafe { buffer.copy_from_pinned_host_async(stream, data) }?;
        Ok(buffer)
    }

    /// `len` elements, which the stream fills with zero bytes.
    pub fn zeroed(stream: &CudaStream, len: usize) -> Result<Self> {
        let mut buffer = Self::allocate(stream.context(), len, None)?;
        buffer.zero_async(stream)?;
        Ok(buffer)
    }

    /// `len` elements from the stream's pool, with any contents.
    ///
    /// # Safety
    /// All work that uses the buffer follows this point of the stream, and writes before it reads.
    pub unsafe fn uninitialized_async(stream: &Arc<CudaStream>, len: usize) -> Result<Self> {
        Self::allocate(stream.context(), len, Some(stream.cu_stream()))
    }

    /// The contents. It waits for the stream, and so reports any kernel that failed.
    pub fn to_host_vec(&self, stream: &CudaStream) -> Result<Vec<T>> {
        let mut values = Vec::new();
        values.try_reserve_exact(self.len).map_err(|_| {
            let text = format!("the host cannot allocate {} bytes", self.num_bytes());
            DriverError::new(crate::sys::cudaError_enum_CUDA_ERROR_OUT_OF_MEMORY, text)
        })?;
        // SAFETY: there is room for `len` elements, the copy ends here, and any bits are a `T`.
        unsafe {
            finish(self.read_async(stream, values.as_mut_ptr(), self.len), stream)?;
            values.set_len(self.len);
        }
        Ok(values)
    }

    /// Copies the contents to the start of `dst`, and waits for the stream.
    pub fn copy_to_host(&self, stream: &CudaStream, dst: &mut [T]) -> Result {
        // SAFETY: the copy ends while `dst` is borrowed.
        finish(unsafe { self.read_async(stream, dst.as_mut_ptr(), dst.len()) }, stream)
    }

    /// [`Self::copy_to_host`] for pinned memory.
    pub fn copy_to_pinned_host(
        &self,
        stream: &CudaStream,
        dst: &mut PinnedHostBuffer<T>,
    ) -> Result {
        self.copy_to_host(stream, dst)
    }

    /// Queues a copy of the contents to the start of `dst`.
    ///
    /// # Safety
    /// `dst` stays alive and unused until the stream has made the copy.
    pub unsafe fn copy_to_pinned_host_async(
        &self,
        stream: &CudaStream,
        dst: &mut PinnedHostBuffer<T>,
    ) -> Result {
        // SAFETY: the caller's promise.
        unsafe { self.read_async(stream, dst.as_mut_ptr(), dst.len()) }
    }

    /// Replaces the contents with `src`, which is as long, and waits for the stream.
    pub fn copy_from_host(&mut self, stream: &CudaStream, src: &[T]) -> Result {
        // SAFETY: the copy ends while `src` is borrowed.
        finish(unsafe { self.copy_from_host_async_unchecked(stream, src) }, stream)
    }

    /// [`Self::copy_from_host`] without the wait.
    ///
    /// # Safety
    /// `src` stays alive and unchanged until the stream has made the copy.
    pub unsafe fn copy_from_host_async_unchecked(
        &mut self,
        stream: &CudaStream,
        src: &[T],
    ) -> Result {
        require_fit(src.len() == self.len, src.len(), self.len)?;
        // SAFETY: the caller's promise.
        unsafe { self.write_async(stream, src) }
    }

    /// Queues a copy of `src` to the start of the buffer.
    ///
    /// # Safety
    /// `src` stays alive and unchanged until the stream has made the copy.
    pub unsafe fn copy_from_pinned_host_async(
        &mut self,
        stream: &CudaStream,
        src: &PinnedHostBuffer<T>,
    ) -> Result {
        // SAFETY: the caller's promise.
        unsafe { self.write_async(stream, src) }
    }

    /// Queues a copy of `other`, which is as long.
    pub fn copy_from_device_async(&mut self, other: &Self, stream: &CudaStream) -> Result {
        require_fit(other.len == self.len, other.len, self.len)?;
        self.context().require_same(other.context(), "the two buffers")?;
        let (to, from) = (self.cu_deviceptr(), other.cu_deviceptr());
        let stream = self.allocation.enter(stream)?;
        // SAFETY: both have these bytes, and neither is freed before its context is idle.
        unsafe { memory::memcpy_dtod_async(to, from, self.num_bytes(), stream) }
    }

    /// Queues the filling of the buffer with zero bytes.
    pub fn zero_async(&mut self, stream: &CudaStream) -> Result {
        let stream = self.allocation.enter(stream)?;
        // SAFETY: the buffer has these bytes, and is not freed before its context is idle.
        unsafe { memory::memset_d8_async(self.cu_deviceptr(), 0, self.num_bytes(), stream) }
    }

    /// Frees the buffer in the stream's order, so that the host does not wait.
    ///
    /// # Safety
    /// This point of the stream follows all work that uses the buffer.
    pub unsafe fn drop_async(mut self, stream: &CudaStream) -> Result {
        let stream = self.allocation.enter(stream)?;
        if mem::take(&mut self.allocation.bytes) == 0 {
            return Ok(());
        }
        // SAFETY: the caller's promise, and the buffer no longer owns the memory.
        unsafe { memory::free_async(self.cu_deviceptr(), stream) }
    }

    fn allocate(context: &Arc<CudaContext>, len: usize, stream: Option<CUstream>) -> Result<Self> {
        let bytes = memory::bytes_for(len, size_of::<T>(), align_of::<T>())?;
        Ok(Self {
            allocation: Allocation::new(context, bytes, stream)?,
            len,
            elements: PhantomData,
        })
    }

    /// # Safety
    /// `to` has room for `capacity` elements, and is left alone until the copy is made.
    unsafe fn read_async(&self, stream: &CudaStream, to: *mut T, capacity: usize) -> Result {
        require_fit(self.len <= capacity, self.len, capacity)?;
        let stream = self.allocation.enter(stream)?;
        // SAFETY: the contents fit, and the caller's promise.
        unsafe { memory::memcpy_dtoh_async(to, self.cu_deviceptr(), self.num_bytes(), stream) }
    }

    /// # Safety
    /// `from` stays alive and unchanged until the copy is made.
    unsafe fn write_async(&mut self, stream: &CudaStream, from: &[T]) -> Result {
        require_fit(from.len() <= self.len, from.len(), self.len)?;
        let (to, stream) = (self.cu_deviceptr(), self.allocation.enter(stream)?);
        // SAFETY: `from` fits, and the caller's promise.
        unsafe { memory::memcpy_htod_async(to, from.as_ptr(), size_of_val(from), stream) }
    }
}

impl<T> fmt::Debug for DeviceBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "DeviceBuffer {{ address: {:#x}, len: {} }}", self.cu_deviceptr(), self.len)
    }
}

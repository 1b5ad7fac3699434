//! The cases for device and pinned buffers.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use oxide_host::{CudaContext, DeviceBuffer, DeviceCopy, IntoResult, PinnedHostBuffer, sys};

use crate::{Result, add_step, delay, kernels, show};

pub(crate) fn round_trips(context: &Arc<CudaContext>) -> Result {
    let (stream, free_at_start) = (context.new_stream()?, free_bytes()?);
    {
        let mut first = DeviceBuffer::from_host(&stream, &[1u32, 2, 3, 4])?;
        let mut second = DeviceBuffer::<u32>::zeroed(&stream, 4)?;
        assert!(free_bytes()? < free_at_start);
        assert_eq!(second.to_host_vec(&stream)?, [0; 4]);
        second.copy_from_device_async(&first, &stream)?;
        first.zero_async(&stream)?;
        let mut longer = [9; 5];
        second.copy_to_host(&stream, &mut longer)?;
        assert_eq!((first.to_host_vec(&stream)?, longer), (vec![0; 4], [1, 2, 3, 4, 9]));

        let mut pinned = PinnedHostBuffer::from_slice(context, &[7u32, 8])?;
        pinned[1] += 1;
        let mut back = PinnedHostBuffer::zeroed(context, 4)?;
        assert_eq!(*back, [0; 4]);
        // SAFETY: `pinned` is left alone until the next line has waited.
        unsafe { second.copy_from_pinned_host_async(&stream, &pinned) }?;
        second.copy_to_pinned_host(&stream, &mut back)?;
        assert_eq!(*back, [7, 9, 3, 4]);

        let atomics = second.cast_elem::<AtomicU32>().cast_chunks::<[u32; 3]>().unwrap_err();
        assert!(!atomics.can_cast_chunks::<()>());
        let (address, len, owner) = atomics.cast_chunks::<[u32; 2]>().unwrap().into_raw_parts();
        // SAFETY: these are the parts of such a buffer.
        let pairs = unsafe { DeviceBuffer::<[u32; 2]>::from_raw_parts(address, len, owner) };
        assert_eq!(pairs.to_host_vec(&stream)?, [[7, 9], [3, 4]]);

        let mixed = [(half::f16::ONE, 2.5f64), (half::f16::MAX, -1.0)];
        assert_eq!(DeviceBuffer::from_host(&stream, &mixed)?.to_host_vec(&stream)?, mixed);

        // SAFETY: only this stream uses the buffer, and writes it first.
        unsafe {
            let mut pooled = DeviceBuffer::uninitialized_async(&stream, 2)?;
            pooled.copy_from_host(&stream, &[5u8, 6])?;
            assert_eq!(pooled.to_host_vec(&stream)?, [5, 6]);
            pooled.drop_async(&stream)?;
        }
    }
    context.synchronize()?;
    assert_eq!(free_bytes()?, free_at_start);

    let empty = DeviceBuffer::<u64>::from_host(&stream, &[])?;
    assert!(empty.cu_deviceptr() != 0 && empty.cu_deviceptr().is_multiple_of(8));
    assert_eq!(empty.to_host_vec(&stream)?, []);
    assert_eq!(DeviceBuffer::<()>::zeroed(&stream, 3)?.to_host_vec(&stream)?, [(); 3]);
    assert_eq!(*PinnedHostBuffer::<u64>::zeroed(context, 0)?, []);
    assert_eq!(*PinnedHostBuffer::from_slice(context, &[(); 3])?, [(); 3]);
    drop(empty);

    // A pool's allocation is one that the driver would free under a running kernel.
    let module = kernels(context)?;
    // SAFETY: only this stream uses the buffer, and writes it first.
    let mut busy = unsafe { DeviceBuffer::uninitialized_async(&stream, 1000) }?;
    delay(&stream)?;
    busy.zero_async(&stream)?;
    add_step(&module, &stream, &mut busy)?;
    let done = stream.record_event(None)?;
    drop(busy);
    assert!(done.query()?);
    Ok(context.synchronize()?)
}

pub(crate) fn refusals(context: &Arc<CudaContext>) -> Result {
    #[derive(Clone, Copy)]
    #[repr(align(512))]
    struct Page(#[expect(dead_code)] u8);
    // SAFETY: any bits are a `u8`.
    unsafe impl DeviceCopy for Page {}

    let stream = context.default_stream();
    show(DeviceBuffer::<u8>::zeroed(&stream, 1 << 50));
    show(DeviceBuffer::<u32>::zeroed(&stream, usize::MAX / 4 + 2));
    show(PinnedHostBuffer::<u32>::zeroed(context, usize::MAX / 4 + 2));
    show(DeviceBuffer::<Page>::zeroed(&stream, 1));
    let mut buffer = DeviceBuffer::from_host(&stream, &[1u8, 2, 3])?;
    show(buffer.copy_to_host(&stream, &mut [0; 2]));
    show(buffer.copy_from_host(&stream, &[0; 4]));
    show(buffer.copy_from_device_async(&DeviceBuffer::zeroed(&stream, 1)?, &stream));

    // The same GPU opened twice is one context.
    assert_eq!(buffer.to_host_vec(&CudaContext::new(0)?.default_stream())?, [1, 2, 3]);
    let other = through_another_driver()?.default_stream();
    show(buffer.to_host_vec(&other));
    show(other.wait(&stream.record_event(None)?));
    show(add_step(&kernels(context)?, &other, &mut DeviceBuffer::zeroed(&other, 1)?));
    show(CudaContext::new(1 << 32));
    Ok(())
}

pub(crate) fn cudarc(context: &Arc<CudaContext>) -> Result {
    let (module, stream) = (kernels(context)?, context.new_stream()?);
    let theirs = cudarc::driver::CudaContext::new(0)?.new_stream()?;
    let free_at_start = free_bytes()?;

    let mut slice = theirs.clone_htod(&[1u32, 2, 3])?;
    let address = cudarc::driver::DevicePtr::device_ptr(&slice, &theirs).0;
    theirs.memset_zeros(&mut slice.slice_mut(..1))?;
    let mut buffer = DeviceBuffer::from_cudarc(context, slice)?;
    assert_eq!(buffer.cu_deviceptr(), address);
    delay(&stream)?;
    add_step(&module, &stream, &mut buffer)?;
    let slice = buffer.into_cudarc(&theirs)?;
    assert_eq!(cudarc::driver::DevicePtr::device_ptr(&slice, &theirs).0, address);
    assert_eq!(theirs.clone_dtoh(&slice)?, [1, 3, 4]);

    // Each side frees what the other allocated.
    drop(DeviceBuffer::from_cudarc(context, slice)?);
    drop(DeviceBuffer::<u32>::zeroed(&stream, 1000)?.into_cudarc(&theirs)?);
    let empty = DeviceBuffer::<u32>::zeroed(&stream, 0)?.into_cudarc(&theirs)?;
    drop(DeviceBuffer::from_cudarc(context, empty)?.into_cudarc(&theirs)?);
    theirs.context().synchronize()?;
    context.synchronize()?;
    assert_eq!(free_bytes()?, free_at_start);

    let apart = cudarc::driver::CudaContext::new_non_primary(0, 0)?.default_stream();
    show(DeviceBuffer::<u32>::zeroed(&stream, 1)?.into_cudarc(&apart));
    Ok(())
}

fn free_bytes() -> Result<usize> {
    let (mut free, mut total) = (0, 0);
    // SAFETY: the pointers are to locals.
    unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) }.result()?;
    Ok(free)
}

/// The virtual GPU has one device, so a second context takes a second way to the library.
fn through_another_driver() -> Result<Arc<CudaContext>> {
    // SAFETY: the library is loaded already, and only a symbol's address is taken.
    let lookup = |name: &str| unsafe { cudarc::driver::sys::culib().get(name).ok().map(|f| *f) };
    // SAFETY: the functions are the driver's.
    Ok(unsafe { CudaContext::new_virtual(lookup) }?)
}

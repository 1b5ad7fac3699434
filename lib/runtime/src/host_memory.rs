//! The memory that a host program allocates for its kernels, and copies between that and the host's.

use std::collections::BTreeMap;
use std::ops::Range;

use oxide_host::{DeviceBuffer, memory};
use oxide_simt::Pages;

use crate::cuda::failure;
use crate::{Buffer, Error, Gpu, Result};

/// Held only to be freed.
#[expect(dead_code)]
enum Owner {
    Cpu(Pages),
    Gpu(DeviceBuffer<u8>),
}

/// Without a GPU, kernels run on the CPU, and all memory is the host's.
pub(crate) struct DeviceMemory {
    gpu: Option<Gpu>,
    /// By their first addresses, with their lengths.
    allocations: BTreeMap<u64, (u64, Owner)>,
}

impl DeviceMemory {
    pub(crate) fn new(gpu: Option<Gpu>) -> Self {
        Self { gpu, allocations: BTreeMap::new() }
    }

    /// Makes the GPU's context current on this thread, as the other methods need.
    pub(crate) fn bind(&self) -> Result<()> {
        self.gpu.as_ref().map_or(Ok(()), |gpu| gpu.for_work()?.bind_to_thread().map_err(failure))
    }

    pub(crate) fn allocate(&mut self, bytes: u64, is_shared: bool) -> Result<u64> {
        let len = usize::try_from(bytes.max(1)).ok().filter(|&len| len <= Buffer::MAX_BYTES);
        let len = len.ok_or_else(|| {
            Error::Resources(format!("gpu.alloc cannot give {} bytes", bytes as i64))
        })?;
        let (address, owner) = match &self.gpu {
            None => Pages::new(len)
                .map(|pages| (pages.start() as u64, Owner::Cpu(pages)))
                .map_err(Error::from_fault)?,
            // SAFETY: the context is current, and the buffer owns a new allocation of that length.
            Some(gpu) => unsafe {
                let address =
                    if is_shared { memory::malloc_managed(len) } else { memory::malloc_sync(len) }
                        .map_err(failure)?;
                (
                    address,
                    Owner::Gpu(DeviceBuffer::from_raw_parts(address, len, gpu.for_work()?.clone())),
                )
            },
        };
        self.allocations.insert(address, (len as u64, owner));
        Ok(address)
    }

    pub(crate) fn free(&mut self, address: u64) -> Result<()> {
        let unknown = || {
            Error::Fault("error: gpu.dealloc of a buffer that gpu.alloc did not give, or that is already freed\n".into())
        };
        self.allocations.remove(&address).map(drop).ok_or_else(unknown)
    }

    fn is_on_gpu(&self, address: u64) -> bool {
        let below = self.allocations.range(..=address).next_back();
        self.gpu.is_some() && below.is_some_and(|(start, (len, _))| address < start + len)
    }

    /// Whether a kernel can reach this address as it is.
    pub(crate) fn is_reachable(&self, address: u64) -> bool {
        self.gpu.is_none() || self.is_on_gpu(address)
    }

    /// # Safety
    /// Each address has `len` bytes, on the host or in one of these allocations.
    pub(crate) unsafe fn copy(&self, to: u64, from: u64, len: usize) -> Result<()> {
        // SAFETY: the caller's promise, and each call has finished when this returns.
        unsafe {
            match (self.is_on_gpu(to), self.is_on_gpu(from), &self.gpu) {
                _ if len == 0 => Ok(()),
                (true, true, Some(gpu)) => {
                    let context = gpu.for_work()?;
                    memory::memcpy_dtod_async(to, from, len, std::ptr::null_mut())
                        .and_then(|()| context.synchronize())
                }
                (true, ..) => memory::memcpy_htod_sync(to, from as *const u8, len),
                (_, true, _) => memory::memcpy_dtoh_sync(to as *mut u8, from, len),
                _ => {
                    std::ptr::copy(from as *const u8, to as *mut u8, len);
                    Ok(())
                }
            }
        }
        .map_err(failure)
    }

    /// Copies some of the host's memory to the GPU, for one launch.
    ///
    /// # Safety
    /// The host can read those addresses, and write any that the kernel changes.
    pub(crate) unsafe fn lend(&mut self, host: Range<u64>) -> Result<Loan> {
        // The copy is aligned as the original is.
        let (padding, len) = (host.start % 256, host.end - host.start);
        let allocation = self.allocate(padding + len, false)?;
        // SAFETY: the caller's promise, and the allocation has room.
        unsafe { self.copy(allocation + padding, host.start, len as usize) }?;
        Ok(Loan { host, copy: allocation + padding, allocation })
    }

    /// Takes back what a kernel has changed. A constant is never written to.
    pub(crate) fn take_back(&mut self, loan: Loan) -> Result<()> {
        let mut bytes = vec![0u8; (loan.host.end - loan.host.start) as usize];
        // SAFETY: the promise that `lend` was given.
        unsafe {
            self.copy(bytes.as_mut_ptr() as u64, loan.copy, bytes.len())?;
            if std::slice::from_raw_parts(loan.host.start as *const u8, bytes.len()) != bytes {
                self.copy(loan.host.start, bytes.as_ptr() as u64, bytes.len())?;
            }
        }
        self.free(loan.allocation)
    }
}

/// The GPU's copy of some of the host's memory.
pub(crate) struct Loan {
    pub host: Range<u64>,
    pub copy: u64,
    allocation: u64,
}

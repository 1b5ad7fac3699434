//! Memory between guards, for buffers, stacks and shared memory.
//!
//! A kernel that runs off the end of such memory faults, and cannot damage the host's heap.

use std::ops::Range;
use std::{io, ptr};

use crate::{Fault, FaultKind};

/// The size of each guard, and a multiple of every system's page size.
pub(crate) const GUARD_BYTES: usize = 64 << 10;

/// x86-64's.
pub(crate) const PAGE_BYTES: usize = 4096;

/// What `cudaMalloc` gives, and so what a kernel may count on.
pub(crate) const LEAST_ALIGNMENT: usize = 256;

/// Each byte of the virtual GPU's fresh memory: a large number as a float or integer of any width.
pub(crate) const PATTERN: u8 = 0xe7;

pub(crate) const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;
pub(crate) const ANONYMOUS: i32 = libc::MAP_PRIVATE | libc::MAP_ANON;

pub(crate) fn refused(bytes: usize) -> Fault {
    let report = format!("cannot allocate {bytes} bytes: {}", io::Error::last_os_error());
    Fault::unplaced(FaultKind::Resources, report)
}

/// Addresses that nothing else in the process has. They fault until they are opened.
pub(crate) struct Reservation(Range<usize>);

impl Reservation {
    /// `len` is a multiple of [`GUARD_BYTES`], and `flags` are those of an anonymous mapping.
    pub(crate) fn new(len: usize, flags: i32) -> Result<Self, Fault> {
        // SAFETY: a new anonymous mapping overlaps nothing.
        let base = unsafe { libc::mmap(ptr::null_mut(), len, libc::PROT_NONE, flags, -1, 0) };
        match base {
            libc::MAP_FAILED => Err(refused(len)),
            _ => Ok(Self(base as usize..base as usize + len)),
        }
    }

    /// Starts at an odd multiple of `alignment`.
    pub(crate) fn aligned(len: usize, alignment: usize) -> Result<Self, Fault> {
        let mut whole = Self::new(len + 2 * alignment, ANONYMOUS | libc::MAP_NORESERVE)?;
        let start = whole.0.start.next_multiple_of(alignment) | alignment;
        let all = std::mem::replace(&mut whole.0, start..start + len);
        drop([Self(all.start..start), Self(start + len..all.end)]);
        Ok(whole)
    }

    pub(crate) fn addresses(&self) -> Range<usize> {
        self.0.clone()
    }

    /// Makes whole pages, counted from the start, readable and writable. They hold zeros.
    pub(crate) fn open(&self, offsets: Range<usize>) -> Result<(), Fault> {
        assert!(offsets.end <= self.0.len());
        let start = (self.0.start + offsets.start) as *mut _;
        // SAFETY: the pages are part of this mapping.
        match offsets.is_empty() || unsafe { libc::mprotect(start, offsets.len(), READ_WRITE) } == 0
        {
            true => Ok(()),
            false => Err(refused(offsets.len())),
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if !self.0.is_empty() {
            // SAFETY: the addresses are ours, and nothing borrows from them any more.
            unsafe { libc::munmap(self.0.start as *mut _, self.0.len()) };
        }
    }
}

/// Zeroed bytes between two guards.
pub struct Pages {
    _reservation: Reservation,
    start: usize,
    len: usize,
}

impl Pages {
    /// The bytes end as near to the upper guard as their alignment allows. If `len` is a multiple of
    /// a power of two up to 4096, so is their address.
    pub fn new(len: usize) -> Result<Self, Fault> {
        // Addresses cost nothing, and an index that is far out must not land in a neighbour.
        const GAP: usize = 16 << 20;
        let end = GAP + len.next_multiple_of(GUARD_BYTES);
        let reservation = Reservation::new(end + GAP, ANONYMOUS)
            .and_then(|reservation| reservation.open(GAP..end).map(|()| reservation))
            .map_err(|_| refused(len))?;
        let start = reservation.addresses().start + end - len.next_multiple_of(LEAST_ALIGNMENT);
        Ok(Self { _reservation: reservation, start, len })
    }

    pub fn start(&self) -> *mut u8 {
        self.start as *mut u8
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: these bytes are mapped, initialised and ours.
        unsafe { std::slice::from_raw_parts(self.start(), self.len) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts_mut(self.start(), self.len) }
    }
}

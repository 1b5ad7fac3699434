//! Zeroed memory between two guards, for buffers, stacks and shared memory.
//!
//! A kernel that runs off the end of such memory faults, and cannot damage the host's heap.

use std::ops::Range;
use std::{io, ptr};

use crate::{Error, Result};

/// The size of each guard, and a multiple of every system's page size.
pub(crate) const GUARD_BYTES: usize = 64 << 10;

/// What `cudaMalloc` gives, and so what a kernel may count on.
const LEAST_ALIGNMENT: usize = 256;

pub(crate) struct Pages {
    mapping: Range<usize>,
    start: *mut u8,
    len: usize,
}

// SAFETY: the memory belongs to this value alone, as a `Box`'s does.
unsafe impl Send for Pages {}
// SAFETY: as above.
unsafe impl Sync for Pages {}

impl Pages {
    /// The bytes end as near to the upper guard as their alignment allows. If `len` is a multiple of
    /// a power of two up to 4096, so is their address.
    pub(crate) fn new(len: usize) -> Result<Self> {
        let refused = || {
            Error::Resources(format!("cannot allocate {len} bytes: {}", io::Error::last_os_error()))
        };
        let usable = len.next_multiple_of(GUARD_BYTES);
        let total = usable + 2 * GUARD_BYTES;
        // SAFETY: a new anonymous mapping overlaps nothing, and only its inside is opened.
        unsafe {
            let base = libc::mmap(
                ptr::null_mut(),
                total,
                libc::PROT_NONE,
                libc::MAP_PRIVATE | libc::MAP_ANON,
                -1,
                0,
            );
            if base == libc::MAP_FAILED {
                return Err(refused());
            }
            let inside = base.cast::<u8>().add(GUARD_BYTES);
            let start = inside.add(usable - len.next_multiple_of(LEAST_ALIGNMENT));
            let pages = Self { mapping: base as usize..base as usize + total, start, len };
            if usable > 0
                && libc::mprotect(inside.cast(), usable, libc::PROT_READ | libc::PROT_WRITE) != 0
            {
                return Err(refused());
            }
            Ok(pages)
        }
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }

    /// The addresses of the memory and both guards.
    pub(crate) fn mapping(&self) -> Range<usize> {
        self.mapping.clone()
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        // SAFETY: these bytes are mapped, initialised and ours.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing borrows from it any more.
        unsafe { libc::munmap(self.mapping.start as *mut _, self.mapping.len()) };
    }
}

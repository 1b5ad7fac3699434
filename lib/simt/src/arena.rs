//! The virtual GPU's global memory.
//!
//! Every allocation lies in one range of addresses that the host uses for nothing else. Compiled code checks
//! only that an address is in that range, and guard pages catch the rest.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::{LazyLock, Mutex};

use crate::pages::{
    ANONYMOUS, GUARD_BYTES, LEAST_ALIGNMENT, PAGE_BYTES, PATTERN, READ_WRITE, Reservation,
};
use crate::ranges::Ranges;
use crate::{lock, records};

/// What an H100 has.
pub const DEVICE_BYTES: usize = 80 << 30;

const ALLOCATABLE_BYTES: usize = 256 << 30;

/// A larger allocation takes the host's memory only where it is written.
const MAX_FILLED_BYTES: usize = 256 << 20;
const PATTERN_FILE_BYTES: usize = 16 << 20;

struct Arena {
    reservation: Reservation,
    /// What is free, and the bytes in use.
    state: Mutex<(Ranges, usize)>,
}

static ARENA: LazyLock<Option<Arena>> = LazyLock::new(|| {
    let len = GUARD_BYTES + ALLOCATABLE_BYTES;
    let reservation = Reservation::new(len, ANONYMOUS | libc::MAP_NORESERVE).ok()?;
    Some(Arena { reservation, state: Mutex::new((Ranges::new(ALLOCATABLE_BYTES), 0)) })
});

static PATTERN_FILE: LazyLock<Option<File>> = LazyLock::new(|| {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"oxide-pattern".as_ptr(), libc::MFD_CLOEXEC) };
    // SAFETY: the descriptor is new, and ours.
    let mut file = (descriptor >= 0).then(|| unsafe { File::from_raw_fd(descriptor) })?;
    file.write_all(&vec![PATTERN; PATTERN_FILE_BYTES]).ok().map(|()| file)
});

/// The addresses that pass for global memory. They are none if the system refuses so many.
pub fn device_addresses() -> Range<u64> {
    let Some(arena) = &*ARENA else { return 0..0 };
    let all = arena.reservation.addresses();
    all.start as u64..all.end as u64
}

/// Global memory. The host reaches it at the same address.
pub struct Allocation {
    arena: &'static Arena,
    /// Where its pages start among the allocatable bytes. A guard follows them.
    offset: usize,
    len: usize,
}

impl Allocation {
    /// It holds a pattern. Fails if the device or the host has no room.
    pub fn new(len: usize) -> Option<Self> {
        let allocation = Self::reserve(len, false)?;
        let pages = allocation.pages();
        if len <= MAX_FILLED_BYTES {
            // SAFETY: these bytes are mapped, and ours.
            unsafe { (pages.start as *mut u8).write_bytes(PATTERN, pages.len()) };
            return Some(allocation);
        }
        let file = PATTERN_FILE.as_ref()?.as_raw_fd();
        for start in pages.clone().step_by(PATTERN_FILE_BYTES) {
            let part = start..pages.end.min(start + PATTERN_FILE_BYTES);
            allocation.map(part, READ_WRITE, libc::MAP_PRIVATE | libc::MAP_NORESERVE, file)?;
        }
        Some(allocation)
    }

    /// Fails like [`Self::new`].
    pub fn zeroed(len: usize) -> Option<Self> {
        Self::reserve(len, true)
    }

    fn reserve(len: usize, is_initialised: bool) -> Option<Self> {
        let arena = ARENA.as_ref()?;
        let allocation = {
            let (ranges, used) = &mut *lock(&arena.state);
            let total = used.checked_add(len).filter(|&total| total <= DEVICE_BYTES)?;
            let offset = ranges.take(len.next_multiple_of(PAGE_BYTES) + GUARD_BYTES)?;
            *used = total;
            Self { arena, offset, len }
        };
        if len > 0 {
            allocation.map(allocation.pages(), READ_WRITE, ANONYMOUS | libc::MAP_NORESERVE, -1)?;
            let start = allocation.address();
            records::add(start..start + len as u64, "", is_initialised);
        }
        Some(allocation)
    }

    /// A multiple of 256, and of any power of two up to 4096 that divides the length. The bytes
    /// end as near to a guard as that allows.
    pub fn address(&self) -> u64 {
        (self.pages().end - self.len.next_multiple_of(LEAST_ALIGNMENT)) as u64
    }

    #[expect(clippy::len_without_is_empty, reason = "nothing asks")]
    pub fn len(&self) -> usize {
        self.len
    }

    fn pages(&self) -> Range<usize> {
        let start = self.arena.reservation.addresses().start + GUARD_BYTES + self.offset;
        start..start + self.len.next_multiple_of(PAGE_BYTES)
    }

    fn map(&self, pages: Range<usize>, protection: i32, flags: i32, file: i32) -> Option<()> {
        let (start, flags) = (pages.start as *mut _, flags | libc::MAP_FIXED);
        // SAFETY: the pages are this allocation's, so nothing else is replaced.
        let mapped = unsafe { libc::mmap(start, pages.len(), protection, flags, file, 0) };
        (mapped != libc::MAP_FAILED).then_some(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        records::free(self.address()..self.address() + self.len as u64);
        self.map(self.pages(), libc::PROT_NONE, ANONYMOUS | libc::MAP_NORESERVE, -1);
        let (ranges, used) = &mut *lock(&self.arena.state);
        ranges.give_back(self.offset, self.pages().len() + GUARD_BYTES);
        *used -= self.len;
    }
}

#[test]
fn small_and_large_allocations_hold_the_pattern() {
    for len in [1, 1000, 40 << 30] {
        let allocation = Allocation::new(len).unwrap();
        assert!(allocation.address().is_multiple_of(256));
        assert!(device_addresses().contains(&allocation.address()));
        let start = allocation.address() as *const u8;
        // SAFETY: both bytes are in the allocation.
        assert_eq!(unsafe { [*start, *start.add(len - 1)] }, [PATTERN; 2]);
    }
    assert!(Allocation::new(DEVICE_BYTES + 1).is_none());
}

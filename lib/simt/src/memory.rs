//! A cluster's shared memory, and checked access to any memory for the runtime's own instructions.
//!
//! An address in the shared space is the low [`SHARED_ADDRESS_BITS`] of the generic one: as on a
//! GPU, the block's rank in its cluster over an offset.

use std::cell::Cell;
use std::ops::Range;

use crate::abi::{BLOCK_WINDOW_BITS, SHARED_ADDRESS_BITS};
use crate::failure::Violation;
use crate::fiber::{self, Stack};
use crate::pages::{GUARD_BYTES, LEAST_ALIGNMENT, PAGE_BYTES, PATTERN, Reservation};
use crate::watchers::Watchers;
use crate::{Fault, FaultKind, device_addresses};

pub(crate) struct Memory {
    window: Reservation,
    blocks: u32,
    /// Where each block's bytes start in its part of the window.
    start: usize,
    len: usize,
    /// Whether the host's memory is out of bounds.
    is_virtual: bool,
    /// What [`Self::access`] runs on.
    stack: Cell<Option<Stack>>,
    pub(crate) watchers: Watchers,
}

impl Memory {
    /// Each block's `len` bytes end at a guard, so they are aligned to any power of two up to
    /// 64 KiB that divides `len`.
    pub(crate) fn new(blocks: u32, len: usize, is_virtual: bool) -> Result<Self, Fault> {
        let guard = (len & len.wrapping_neg()).clamp(PAGE_BYTES, GUARD_BYTES);
        let end = guard + len.next_multiple_of(PAGE_BYTES);
        let offset = |rank: u32| (rank as usize) << BLOCK_WINDOW_BITS;
        let reserved = offset(blocks).max(end.next_multiple_of(GUARD_BYTES) + GUARD_BYTES);
        // So a generic address that is merely cut to 32 bits is never a shared one.
        let window = Reservation::aligned(reserved, 1 << SHARED_ADDRESS_BITS)?;
        (0..blocks).try_for_each(|at| window.open(offset(at) + guard..offset(at) + end))?;
        let start = end - len.next_multiple_of(LEAST_ALIGNMENT);
        let (stack, watchers) = Default::default();
        Ok(Self { window, blocks, start, len, is_virtual, stack, watchers })
    }

    /// Where a block's shared memory starts.
    pub(crate) fn block_start(&self, rank: u32) -> *mut u8 {
        self.at_offset(rank, self.start as u32) as *mut u8
    }

    /// Gives shared memory what a new block finds there.
    pub(crate) fn reset(&self) {
        if self.len == 0 {
            return;
        }
        let byte = if self.is_virtual { PATTERN } else { 0 };
        // SAFETY: `new` has opened these bytes.
        (0..self.blocks).for_each(|at| unsafe { self.block_start(at).write_bytes(byte, self.len) });
    }

    /// The generic address of an offset in a block's window, such as a matrix descriptor holds.
    pub(crate) fn at_offset(&self, rank: u32, offset: u32) -> u64 {
        self.window.addresses().start as u64
            + (u64::from(rank) << BLOCK_WINDOW_BITS)
            + u64::from(offset)
    }

    /// The block in whose window a generic address lies.
    pub(crate) fn rank_of(&self, address: u64) -> Option<u32> {
        let rank = address.wrapping_sub(self.at_offset(0, 0)) >> BLOCK_WINDOW_BITS;
        (rank < self.blocks.into()).then_some(rank as u32)
    }

    /// The same place in another block's shared memory.
    pub(crate) fn in_block(&self, address: u64, rank: u32) -> Result<u64, Violation> {
        self.rank_of(address).ok_or_else(|| not_shared(address))?;
        if rank >= self.blocks {
            let message = format!("the cluster has blocks 0 to {}, not {rank}", self.blocks - 1);
            return Err(Violation::new(FaultKind::IllegalAddress, message));
        }
        Ok(self.at_offset(rank, address as u32 % (1 << BLOCK_WINDOW_BITS)))
    }

    /// `len` bytes in the shared memory of any of the cluster's blocks.
    pub(crate) fn shared(
        &self,
        address: u64,
        len: usize,
        align: usize,
    ) -> Result<*mut u8, Violation> {
        let rank = self.rank_of(address).ok_or_else(|| not_shared(address))?;
        let offset = (address as usize).wrapping_sub(self.block_start(rank) as usize);
        if offset.checked_add(len).is_none_or(|end| end > self.len) {
            let message = format!(
                "{len} bytes at offset {} are outside the block's {} bytes of shared memory",
                offset as isize, self.len
            );
            return Err(Violation::new(FaultKind::IllegalAddress, message));
        }
        check_alignment(address, align).map(|()| address as *mut u8)
    }

    pub(crate) fn read(&self, address: u64, align: usize, to: &mut [u8]) -> Result<(), Violation> {
        // SAFETY: `access` vouches for the source, or catches the fault.
        self.access(address, to.len(), align, |at| unsafe { at.copy_to(to.as_mut_ptr(), to.len()) })
    }

    pub(crate) fn write(&self, address: u64, align: usize, from: &[u8]) -> Result<(), Violation> {
        // SAFETY: `access` vouches for the destination, or catches the fault.
        self.access(address, from.len(), align, |at| unsafe {
            at.copy_from(from.as_ptr(), from.len())
        })
    }

    /// Hands `with` a pointer to `len` bytes. If they fault, `with` is abandoned without unwinding.
    pub(crate) fn access(
        &self,
        address: u64,
        len: usize,
        align: usize,
        with: impl FnOnce(*mut u8),
    ) -> Result<(), Violation> {
        if self.rank_of(address).is_some() {
            return self.shared(address, len, align).map(with);
        }
        if self.is_virtual && !device_addresses().contains(&address) {
            return Err(Violation::invalid_address(address));
        }
        check_alignment(address, align)?;
        let stack = self.stack.take().map_or_else(Stack::for_runtime, Ok);
        let stack = stack.map_err(|fault| Violation::new(fault.kind, fault.report))?;
        let (stack, result) = fiber::catch_signal(stack, || with(address as *mut u8));
        self.stack.set(Some(stack));
        result.map_err(|address| Violation::invalid_address(address as u64))
    }

    /// The C string at an address, cut to a length that suits a message. It may be in the
    /// thread's `local` memory.
    pub(crate) fn read_text(
        &self,
        address: u64,
        local: &Range<usize>,
    ) -> Result<String, Violation> {
        let mut text = Vec::new();
        for address in (address..).take(4096) {
            let mut byte = [0];
            match local.contains(&(address as usize)) {
                // SAFETY: all of a thread's `.local` memory is mapped.
                true => byte = unsafe { *(address as *const [u8; 1]) },
                false => self.read(address, 1, &mut byte)?,
            }
            match byte {
                [0] => break,
                [byte] => text.push(byte),
            }
        }
        Ok(String::from_utf8_lossy(&text).into_owned())
    }
}

fn not_shared(address: u64) -> Violation {
    Violation::new(FaultKind::IllegalAddress, format!("{address:#x} is not in shared memory"))
}

fn check_alignment(address: u64, align: usize) -> Result<(), Violation> {
    let align = align as u64;
    if address.is_multiple_of(align) { Ok(()) } else { Err(Violation::misaligned(address, align)) }
}

//! A short way for the commonest access: a plain read of whole cells, after a whole-block barrier has
//! passed on their last write. It does what the shadow would, or gives up and leaves that to it.

use std::ptr;

use super::Sanitizer;
use super::clock::Time;
use super::order::PENDING;
use super::shadow::{CHUNK_BYTES, Entry};
use crate::abi::{Access, Scope};
use crate::failure::Caller;

const WINDOWS: usize = 256;

/// The bytes that one region has in one chunk, and that chunk's planes.
#[derive(Clone, Copy)]
struct Window {
    start: u64,
    end: u64,
    /// The planes are there while the count of moved planes is this.
    moves: u64,
    /// Each is null if the chunk lacks it.
    planes: [*mut Entry; 3],
    shift: u32,
    /// Whether bytes that this launch has not written hold a value.
    is_initialised: bool,
}

/// The windows that reads have used lately, by site and address.
pub(super) struct Windows([Window; WINDOWS]);

impl Default for Windows {
    fn default() -> Self {
        let planes = [ptr::null_mut(); 3];
        Self(
            [Window { start: 0, end: 0, moves: 0, planes, shift: 0, is_initialised: false };
                WINDOWS],
        )
    }
}

#[inline(always)]
fn slot(site: u32, address: u64) -> usize {
    (37 * site as usize + (address / CHUNK_BYTES) as usize) % WINDOWS
}

impl Sanitizer {
    /// Lets the site's next reads near this address take the short way.
    pub(super) fn open_window(&mut self, site: u32, region: usize, address: u64) {
        let region = &mut self.regions.all[region];
        let (chunk, is_initialised) =
            (address / CHUNK_BYTES * CHUNK_BYTES, region.is_all_written());
        let (start, end) =
            (chunk.max(region.start), (chunk + CHUNK_BYTES).min(region.start + region.len));
        if let Some((shift, planes)) = region.shadow.planes(address)
            && !planes[1].is_null()
            && self.ids.cluster_blocks == 1
        {
            let moves = self.usage.moves;
            self.windows.0[slot(site, address)] =
                Window { start, end, moves, planes, shift, is_initialised };
        }
    }

    /// Returns whether it has checked and recorded the access.
    #[inline(always)]
    pub(crate) fn read_quickly(
        &mut self,
        caller: Caller,
        address: u64,
        len: u64,
        access: Access,
    ) -> bool {
        let (window, order) = (&self.windows.0[slot(caller.site, address)], &self.room.order);
        if access.0 & Access::BEYOND_PLAIN_READ.0 != 0
            || address < window.start
            || address.saturating_add(len) > window.end
            || window.moves != self.usage.moves
            || (address | len) & ((1 << window.shift) - 1) | address & (access.alignment() - 1) != 0
        {
            return false;
        }
        let read = Read {
            entry: Entry::new(order.first + caller.thread, order.time, caller.site, access),
            block_bits: self.ids.block_bits,
            block_time: order.last_block_barrier,
        };
        let cell = ((address % CHUNK_BYTES) >> window.shift) as usize;
        for cell in cell..cell + (len >> window.shift) as usize {
            // SAFETY: the planes have not moved, the cell is in their chunk, and nothing borrows them.
            let [write, first, second] = window.planes.map(|plane| unsafe { cell_of(plane, cell) });
            let is_readable = match write.filter(|write| write.exists()) {
                Some(write) => read.follows(write),
                None => window.is_initialised,
            };
            if !is_readable
                || !first.is_some_and(|first| read.record(first, second, self.fine_sync))
            {
                return false;
            }
        }
        true
    }
}

/// # Safety
/// The plane is null, or has this cell to lend.
#[inline(always)]
unsafe fn cell_of<'a>(plane: *mut Entry, cell: usize) -> Option<&'a mut Entry> {
    // SAFETY: by this function's contract.
    if plane.is_null() { None } else { Some(unsafe { &mut *plane.add(cell) }) }
}

struct Read {
    entry: Entry,
    block_bits: u32,
    block_time: Time,
}

impl Read {
    #[inline(always)]
    fn is_in_block(&self, other: &Entry) -> bool {
        (other.thread ^ self.entry.thread) >> self.block_bits == 0
    }

    #[inline(always)]
    fn follows(&self, other: &Entry) -> bool {
        other.time <= self.block_time && self.is_in_block(other)
            || other.thread == self.entry.thread && other.time != PENDING
    }

    #[inline(always)]
    fn record(&self, first: &mut Entry, second: Option<&mut Entry>, fine_sync: Scope) -> bool {
        let is_plain_read = |other: &Entry| other.access().0 & Access::BEYOND_PLAIN_READ.0 == 0;
        if !is_plain_read(first) {
            return false;
        }
        if !first.exists() || self.follows(first) {
            *first = self.entry;
            return true;
        }
        let Some(second) = second.filter(|second| is_plain_read(second)) else { return false };
        if !second.exists() || self.follows(second) {
            *second = self.entry;
            return true;
        }
        let apart = first.thread ^ second.thread;
        match apart >> self.block_bits {
            0 => fine_sync == Scope::Weak && apart != 0 && self.is_in_block(first),
            _ => fine_sync <= Scope::Block,
        }
    }
}

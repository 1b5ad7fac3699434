//! Arithmetic on accesses to global memory, for constant assertions about a kernel's layout.

/// The bytes in a 32-bit access.
pub const TXN_32: usize = 4;
/// The bytes in a 64-bit access.
pub const TXN_64: usize = 8;
/// The bytes in a 128-bit access.
pub const TXN_128: usize = 16;
/// The bytes in a cache line.
pub const LINE_BYTES: usize = 128;
/// The bytes in a sector, which is the least that memory moves.
pub const SECTOR_BYTES: usize = 32;

/// What a block moves when each of its threads makes one access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccessPlan {
    /// The bytes in one thread's access.
    pub txn_bytes: usize,
    /// The alignment that it needs.
    pub align: usize,
    /// The elements in it.
    pub elems_per_thread: usize,
    /// The threads in the block.
    pub threads: usize,
    /// The elements in all their accesses.
    pub elems_per_block: usize,
}

impl AccessPlan {
    /// How many rows of `other` elements one pass covers, if no access crosses a row and none is left over.
    pub const fn min_extent(&self, other: usize) -> Option<usize> {
        let fits = other.is_multiple_of(self.elems_per_thread)
            && self.elems_per_block.is_multiple_of(other);
        if fits { self.elems_per_block.checked_div(other) } else { None }
    }

    /// Whether a tile is a whole number of passes.
    pub const fn fits_tile(&self, tile_elems: usize) -> bool {
        tile_elems > 0 && tile_elems.is_multiple_of(self.elems_per_block)
    }

    /// That number.
    pub const fn passes_for_tile(&self, tile_elems: usize) -> Option<usize> {
        if self.fits_tile(tile_elems) { Some(tile_elems / self.elems_per_block) } else { None }
    }
}

/// The plan for accesses of 4, 8 or 16 bytes, if those hold whole elements.
pub const fn plan<T>(txn_bytes: usize, threads: usize) -> Option<AccessPlan> {
    plan_for_elem_size(size_of::<T>(), txn_bytes, threads)
}

/// [`plan`], for elements of this size.
pub const fn plan_for_elem_size(
    elem_size: usize,
    txn_bytes: usize,
    threads: usize,
) -> Option<AccessPlan> {
    if !matches!(txn_bytes, TXN_32 | TXN_64 | TXN_128) || !txn_bytes.is_multiple_of(elem_size) {
        return None;
    }
    let elems_per_thread = txn_bytes / elem_size;
    let Some(elems_per_block @ 1..) = elems_per_thread.checked_mul(threads) else { return None };
    Some(AccessPlan { txn_bytes, align: txn_bytes, elems_per_thread, threads, elems_per_block })
}

/// The plan with the widest accesses that fit a tile.
pub const fn widest<T>(tile_elems: usize, threads: usize) -> Option<AccessPlan> {
    let mut bytes = TXN_128;
    while bytes >= TXN_32 {
        match plan::<T>(bytes, threads) {
            Some(plan) if plan.fits_tile(tile_elems) => return Some(plan),
            _ => bytes /= 2,
        }
    }
    None
}

/// The cache lines that a warp touches when each lane reads the element at its offset from an aligned start.
pub const fn lines_touched(offsets: &[usize; 32], elem_size: usize) -> usize {
    // Counts from the lowest line up, so that none is counted twice.
    let (mut count, mut next_line) = (0, 0);
    loop {
        let (mut lane, mut lowest) = (0, usize::MAX);
        while lane < offsets.len() && elem_size > 0 {
            let start = offsets[lane] * elem_size;
            let (first, last) = (start / LINE_BYTES, (start + elem_size - 1) / LINE_BYTES);
            let line = if first > next_line { first } else { next_line };
            if line <= last && line < lowest {
                lowest = line;
            }
            lane += 1;
        }
        if lowest == usize::MAX {
            return count;
        }
        (count, next_line) = (count + 1, lowest + 1);
    }
}

/// The fewest lines that hold so many bytes.
pub const fn minimum_lines(total_bytes: usize) -> usize {
    total_bytes.div_ceil(LINE_BYTES)
}

/// The lines touched beyond that minimum.
pub const fn wasted_lines(offsets: &[usize; 32], elem_size: usize) -> usize {
    lines_touched(offsets, elem_size).saturating_sub(minimum_lines(offsets.len() * elem_size))
}

/// Whether there are none.
pub const fn is_fully_coalesced(offsets: &[usize; 32], elem_size: usize) -> bool {
    wasted_lines(offsets, elem_size) == 0
}

//! Layouts of shared memory that spread a column over the banks, and ways to check one.
//!
//! ```
//! use oxide_device::swizzle::{Swizzle, column_offsets, conflict_degree};
//!
//! let column = column_offsets(32, 7);
//! assert_eq!(conflict_degree(&column, size_of::<f32>()), 32);
//! assert_eq!(conflict_degree(&column.map(Swizzle::<5, 0, 5>::apply), size_of::<f32>()), 1);
//! ```

/// The banks of shared memory, each of which serves one word at a time.
pub const BANKS: usize = 32;
/// The bytes in a bank's word.
pub const BANK_WIDTH_BYTES: usize = 4;
/// The lanes in a warp.
pub const WARP_LANES: usize = 32;

/// The permutation of offsets that flips `B` bits from bit `M` by the `B` bits from bit `S`.
///
/// CuTe counts its third parameter from `M`, so its `Swizzle<3, 4, 3>` is `Swizzle<3, 4, 7>` here.
/// On offsets in bytes, that is the 128-byte swizzle of TMA and `wgmma`.
pub struct Swizzle<const B: usize, const M: usize, const S: usize>;

impl<const B: usize, const M: usize, const S: usize> Swizzle<B, M, S> {
    /// `B`.
    pub const BITS: usize = B;
    /// The number of places over which a column is spread.
    pub const SPREAD: usize = 1 << B;

    /// Where the element with this offset is kept.
    #[inline(always)]
    pub const fn apply(offset: usize) -> usize {
        const { assert!(M + B <= S, "the flipped bits must lie below those that choose them") };
        offset ^ (((offset >> S) % Self::SPREAD) << M)
    }

    /// The offset of the element that is kept here. The permutation is its own inverse.
    #[inline(always)]
    pub const fn undo(offset: usize) -> usize {
        Self::apply(offset)
    }
}

/// The bank in which the element with this offset and size starts.
#[inline]
pub const fn bank_of(offset: usize, element_bytes: usize) -> usize {
    offset * element_bytes / BANK_WIDTH_BYTES % BANKS
}

/// The most words that one bank must serve for a warp's access to these elements.
#[inline]
pub const fn conflict_degree(offsets: &[usize; WARP_LANES], element_bytes: usize) -> usize {
    bank_usage(offsets, element_bytes).0
}

/// The number of banks in which those elements start.
#[inline]
pub const fn banks_used(offsets: &[usize; WARP_LANES], element_bytes: usize) -> usize {
    bank_usage(offsets, element_bytes).1
}

#[inline]
const fn bank_usage(offsets: &[usize; WARP_LANES], element_bytes: usize) -> (usize, usize) {
    let (mut words, mut counts) = ([0; WARP_LANES], [0; BANKS]);
    let (mut lane, mut most, mut banks) = (0, 0, 0);
    while lane < WARP_LANES {
        words[lane] = offsets[lane] * element_bytes / BANK_WIDTH_BYTES;
        let mut first = 0;
        while words[first] != words[lane] {
            first += 1;
        }
        // Lanes that want the same word are served together.
        if first == lane {
            let count = &mut counts[words[lane] % BANKS];
            *count += 1;
            banks += (*count == 1) as usize;
            most += (*count > most) as usize;
        }
        lane += 1;
    }
    (most, banks)
}

/// The offsets of the first 32 elements of a column.
#[inline]
pub const fn column_offsets(row_stride: usize, column: usize) -> [usize; WARP_LANES] {
    let (mut offsets, mut lane) = ([column; WARP_LANES], 0);
    while lane < WARP_LANES {
        offsets[lane] += lane * row_stride;
        lane += 1;
    }
    offsets
}

/// The offsets of the first 32 elements of a row.
#[inline]
pub const fn row_offsets(row: usize, row_stride: usize) -> [usize; WARP_LANES] {
    column_offsets(1, row * row_stride)
}

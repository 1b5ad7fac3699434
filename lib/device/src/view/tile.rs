//! Rectangles of a row-major matrix.

use core::marker::PhantomData;

use super::{InBoundsMut32, LocalIndex32, extent};
use crate::DisjointSlice;
use crate::disjoint::HasRowWidth;
use crate::thread::ThreadCoord2D32;

/// The index space in which each thread of a 2-D launch has `ROWS` by `COLS` elements, in a matrix
/// whose rows have `ROW_STRIDE`.
pub enum RowMajorTiles<const ROWS: usize, const COLS: usize, const ROW_STRIDE: usize> {}

/// The same for rows whose width the host gives, with `RowWidth`.
#[repr(transparent)]
pub struct RuntimeRowMajorTiles<const ROWS: usize, const COLS: usize>(u32);

// SAFETY: it is a `u32`.
unsafe impl<const ROWS: usize, const COLS: usize> HasRowWidth for RuntimeRowMajorTiles<ROWS, COLS> {}

/// A thread's tile in [`RuntimeRowMajorTiles`].
pub struct RuntimeTileMut32<'a, T, const ROWS: usize, const COLS: usize> {
    corner: *mut T,
    stride: u32,
    borrow: PhantomData<&'a mut [T]>,
}

/// A thread's tile in [`RowMajorTiles`].
pub struct StaticTileMut32<'a, T, const ROWS: usize, const COLS: usize, const ROW_STRIDE: usize> {
    corner: *mut T,
    borrow: PhantomData<&'a mut [T]>,
}

macro_rules! tile {
    ($tile:ident $(, $stride:ident)?; |$self:pat_param| $width:expr) => {
        impl<T, const ROWS: usize, const COLS: usize $(, const $stride: usize)?> $tile<'_, T, ROWS, COLS $(, $stride)?> {
            /// An element.
            #[inline(always)]
            pub fn at(&mut self, row: LocalIndex32<ROWS>, col: LocalIndex32<COLS>) -> InBoundsMut32<'_, T> {
                let offset = row.get() as usize * self.stride() as usize + col.get() as usize;
                // SAFETY: the element is in the tile, which is in bounds and is this thread's alone.
                InBoundsMut32(unsafe { &mut *self.corner.add(offset) })
            }

            /// The element at a constant place.
            #[inline(always)]
            pub fn at_const<const ROW: u32, const COL: u32>(&mut self) -> InBoundsMut32<'_, T> {
                self.at(LocalIndex32::constant::<ROW>(), LocalIndex32::constant::<COL>())
            }

            /// `ROWS`.
            #[inline(always)]
            pub const fn rows(&self) -> u32 {
                ROWS as u32
            }

            /// `COLS`.
            #[inline(always)]
            pub const fn cols(&self) -> u32 {
                COLS as u32
            }

            /// The width of the matrix.
            #[inline(always)]
            pub const fn stride(&self) -> u32 {
                let $self = self;
                $width
            }
        }
    };
}
tile!(RuntimeTileMut32; |tile| tile.stride);
tile!(StaticTileMut32, ROW_STRIDE; |_| ROW_STRIDE as u32);

impl<T, const ROWS: usize, const COLS: usize, const ROW_STRIDE: usize>
    DisjointSlice<'_, T, RowMajorTiles<ROWS, COLS, ROW_STRIDE>>
{
    /// This thread's tile, if all of it is in the matrix.
    #[inline(always)]
    pub fn tile_2d32(
        &mut self,
        thread: ThreadCoord2D32<'_>,
    ) -> Option<StaticTileMut32<'_, T, ROWS, COLS, ROW_STRIDE>> {
        let start = corner::<ROWS, COLS>(thread, const { extent(ROW_STRIDE) }, self.len())?;
        Some(StaticTileMut32 {
            // SAFETY: the corner is in bounds.
            corner: unsafe { self.as_mut_ptr().add(start) },
            borrow: PhantomData,
        })
    }
}

impl<T, const ROWS: usize, const COLS: usize>
    DisjointSlice<'_, T, RuntimeRowMajorTiles<ROWS, COLS>>
{
    /// This thread's tile, if all of it is in the matrix.
    #[inline(always)]
    pub fn tile_2d32_rt(
        &mut self,
        thread: ThreadCoord2D32<'_>,
    ) -> Option<RuntimeTileMut32<'_, T, ROWS, COLS>> {
        let stride = self.row_width();
        let start = corner::<ROWS, COLS>(thread, stride as usize, self.len())?;
        Some(RuntimeTileMut32 {
            // SAFETY: the corner is in bounds.
            corner: unsafe { self.as_mut_ptr().add(start) },
            stride,
            borrow: PhantomData,
        })
    }

    /// As much of one row of this thread's tile as is in the matrix, which may be nothing.
    ///
    /// # Panics
    /// Unless `row < ROWS`.
    #[inline(always)]
    #[track_caller]
    pub fn clipped_tile_row(&mut self, thread: &ThreadCoord2D32<'_>, row: usize) -> &mut [T] {
        assert!(row < ROWS, "the tile has no such row");
        let width = self.row_width() as usize;
        let row = thread.row() as usize * const { extent(ROWS) } + row;
        let column = thread.col() as usize * const { extent(COLS) };
        let start = row.saturating_mul(width).saturating_add(column).min(self.len());
        let len = COLS.min(width.saturating_sub(column)).min(self.len() - start);
        // SAFETY: these elements are in bounds, and in the tile, which is this thread's alone.
        unsafe { core::slice::from_raw_parts_mut(self.as_mut_ptr().add(start), len) }
    }
}

/// The offset of a thread's tile, unless that runs past a row's end or the slice's.
#[inline(always)]
fn corner<const ROWS: usize, const COLS: usize>(
    thread: ThreadCoord2D32<'_>,
    stride: usize,
    len: usize,
) -> Option<usize> {
    // No product of two numbers of 32 bits overflows, even with a third added.
    let (row, column) = (
        thread.row() as usize * const { extent(ROWS) },
        thread.col() as usize * const { extent(COLS) },
    );
    let (last_row, end) = (row + ROWS - 1, column + COLS);
    let fits = last_row <= u32::MAX as usize && end <= stride && last_row * stride + end <= len;
    if fits { Some(row * stride + column) } else { None }
}

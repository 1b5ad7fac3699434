//! Typed fragments: each lane's part of the matrices in a warp's product. Needs sm_80, or sm_89 for
//! the 8-bit floats.
//!
//! A is 16 by `K`, B is `K` by 8, and the sums are 16 by 8. `K` elements make 32 bytes. All 32 lanes
//! must make the same calls together.
//!
//! ```no_run
//! use oxide_device::mma_frag::{Accumulator, FragmentA, FragmentB};
//! # let (a, b) = ([[oxide_device::narrow::f16::ONE; 16]; 16], [[oxide_device::narrow::f16::ONE; 8]; 16]);
//!
//! let mut sums = Accumulator::<f32>::default();
//! sums.mma(&FragmentA::from_fn(|row, k| a[row][k]), &FragmentB::from_fn(|k, column| b[k][column]));
//! ```

use crate::narrow::{bf16, e4m3, e5m2, f16, tf32};
use crate::{warp, wmma};
use core::marker::PhantomData;

/// The rows of an accumulator.
pub const ACC_ROWS: usize = 16;
/// The columns of an accumulator.
pub const ACC_COLS: usize = 8;
/// The elements of an accumulator that each lane holds.
pub const ACC_PER_LANE: usize = 4;
pub use crate::swizzle::WARP_LANES;

/// The row and column of the accumulator's element that is number `index` of this lane's four.
#[inline(always)]
pub const fn acc_coords(lane: usize, index: usize) -> (usize, usize) {
    (lane / 4 % 8 + (index & 2) * 4, lane % 4 * 2 + index % 2)
}

/// That element's offset in a row-major matrix of 16 by 8.
#[inline(always)]
pub const fn acc_offset(lane: usize, index: usize) -> usize {
    let (row, column) = acc_coords(lane, index);
    row * ACC_COLS + column
}

/// Its offset in a larger row-major matrix in which the tile starts at this row and column, unless
/// that overflows.
#[inline(always)]
pub fn acc_matrix_offset(
    lane: usize,
    index: usize,
    tile_row: usize,
    tile_column: usize,
    row_stride: usize,
) -> Option<usize> {
    let (row, column) = acc_coords(lane, index);
    let start = tile_row.checked_add(row)?.checked_mul(row_stride)?;
    start.checked_add(tile_column)?.checked_add(column)
}

/// The lane and index for which [`acc_offset`] gives `offset`, if there are any.
#[inline(always)]
pub const fn acc_decode(offset: usize) -> Option<(usize, usize)> {
    let (row, column) = (offset / ACC_COLS, offset % ACC_COLS);
    if row < ACC_ROWS { Some((row % 8 * 4 + column / 2, row / 8 * 2 + column % 2)) } else { None }
}

/// A type that tensor cores multiply.
pub trait Element: Copy {
    /// The type in which products are added.
    type Sum: Copy;
    /// The columns of A, and the rows of B.
    const K: usize = 32 / size_of::<Self>();

    #[doc(hidden)]
    fn bits(self) -> u32;
    #[doc(hidden)]
    fn mma(c: [Self::Sum; 4], a: [u32; 4], b: [u32; 2]) -> [Self::Sum; 4];
}

macro_rules! elements {
    ($($type:ty: $sum:ty = $mma:ident, $bits:expr;)*) => {$(
        impl Element for $type {
            type Sum = $sum;

            #[inline(always)]
            fn bits(self) -> u32 {
                u32::from($bits(self))
            }

            #[inline(always)]
            fn mma(c: [$sum; 4], a: [u32; 4], b: [u32; 2]) -> [$sum; 4] {
                // SAFETY: it touches no memory. Like a shuffle, it only needs the whole warp.
                unsafe { wmma::$mma(c, a, b) }
            }
        }
    )*};
}

elements! {
    f16: f32 = mma_m16n8k16_f32_f16, f16::to_bits;
    bf16: f32 = mma_m16n8k16_f32_bf16, bf16::to_bits;
    tf32: f32 = mma_m16n8k8_f32_tf32, tf32::to_bits;
    e4m3: f32 = mma_m16n8k32_fp8_f32_e4m3_e4m3, e4m3::to_bits;
    e5m2: f32 = mma_m16n8k32_fp8_f32_e5m2_e5m2, e5m2::to_bits;
    i8: i32 = mma_m16n8k32_s32_s8, |value| value as u8;
    u8: i32 = mma_m16n8k32_s32_u8, u8::from;
}

#[inline(always)]
fn lane() -> usize {
    warp::lane_id() as usize
}

/// This lane's register of one half of a row of A or a column of B, whose elements are `at(k)`.
#[inline(always)]
fn pack<T: Element>(half: usize, mut at: impl FnMut(usize) -> T) -> u32 {
    let (count, mut register) = (4 / size_of::<T>(), 0);
    for index in 0..count {
        register |= at((4 * half + lane() % 4) * count + index).bits() << (32 / count * index);
    }
    register
}

/// This lane's part of A.
#[derive(Clone, Copy)]
pub struct FragmentA<T>([u32; 4], PhantomData<T>);

impl<T: Element> FragmentA<T> {
    /// The registers, as [`wmma`] has them.
    #[inline(always)]
    pub const fn from_registers(registers: [u32; 4]) -> Self {
        Self(registers, PhantomData)
    }

    /// Calls `at(row, k)` for each element that this lane holds.
    #[inline(always)]
    pub fn from_fn(mut at: impl FnMut(usize, usize) -> T) -> Self {
        let (upper, lower) = (lane() / 4, lane() / 4 + 8);
        Self::from_registers([
            pack(0, |k| at(upper, k)),
            pack(0, |k| at(lower, k)),
            pack(1, |k| at(upper, k)),
            pack(1, |k| at(lower, k)),
        ])
    }

    /// Loads a row-major A from shared memory with one `ldmatrix`.
    ///
    /// # Safety
    /// `at(row, k)` must point to the 16 bytes of shared memory that start with that element, and be
    /// aligned to 16.
    #[inline(always)]
    pub unsafe fn load(at: impl FnOnce(usize, usize) -> *const T) -> Self {
        let address = at(lane() % 16, lane() / 16 * (T::K / 2));
        // SAFETY: the caller vouches for each lane's address.
        Self::from_registers(unsafe { wmma::ldmatrix_x4(address.cast()) })
    }
}

/// This lane's part of B.
#[derive(Clone, Copy)]
pub struct FragmentB<T>([u32; 2], PhantomData<T>);

impl<T: Element> FragmentB<T> {
    /// The registers, as [`wmma`] has them.
    #[inline(always)]
    pub const fn from_registers(registers: [u32; 2]) -> Self {
        Self(registers, PhantomData)
    }

    /// Calls `at(k, column)` for each element that this lane holds.
    #[inline(always)]
    pub fn from_fn(mut at: impl FnMut(usize, usize) -> T) -> Self {
        Self::from_registers([pack(0, |k| at(k, lane() / 4)), pack(1, |k| at(k, lane() / 4))])
    }

    /// Loads a column-major B from shared memory with one `ldmatrix`.
    ///
    /// # Safety
    /// As for [`FragmentA::load`], with `at(k, column)`.
    #[inline(always)]
    pub unsafe fn load(at: impl FnOnce(usize, usize) -> *const T) -> Self {
        let address = at(lane() / 8 % 2 * (T::K / 2), lane() % 8);
        // SAFETY: the caller vouches for each lane's address.
        Self::from_registers(unsafe { wmma::ldmatrix_x2(address.cast()) })
    }

    /// Loads a row-major B of 16-bit elements.
    ///
    /// # Safety
    /// `row(k)` must point to the 16 bytes of that row in shared memory, and be aligned to 16.
    #[inline(always)]
    pub unsafe fn load_rows(row: impl FnOnce(usize) -> *const T) -> Self {
        const { assert!(size_of::<T>() == 2, "`ldmatrix` transposes only elements of 16 bits") };
        // SAFETY: the caller vouches for each lane's address.
        Self::from_registers(unsafe { wmma::ldmatrix_x2_trans(row(lane() % 16).cast()) })
    }
}

/// This lane's part of the sums, in the order of [`acc_coords`]. The default is zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Accumulator<S>(pub [S; ACC_PER_LANE]);

impl<S: Copy> Accumulator<S> {
    /// Adds `a * b`.
    #[inline(always)]
    pub fn mma<T: Element<Sum = S>>(&mut self, a: &FragmentA<T>, b: &FragmentB<T>) {
        self.0 = T::mma(self.0, a.0, b.0);
    }

    /// Calls `visit(row, column, sum)` for each element that this lane holds.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, usize, S)) {
        for index in 0..ACC_PER_LANE {
            let (row, column) = acc_coords(lane(), index);
            visit(row, column, self.0[index]);
        }
    }
}

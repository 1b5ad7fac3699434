//! What a `#[launch_contract]` proves to its kernel, and the 32-bit indices that rest on that.

use core::marker::PhantomData;

use crate::thread::{blockDim_x, blockDim_y, blockIdx_x, blockIdx_y, threadIdx_x, threadIdx_y};

/// Shows that the launch keeps the kernel's contract. `#[kernel(launch_context = NAME)]` declares one.
pub struct LaunchContext<'kernel, Domain = UnknownDomain, Coordinates = NativeCoordinates>(
    PhantomData<(&'kernel (), *const (Domain, Coordinates))>,
);

/// How a kernel has its [`LaunchContext`], and passes it on.
pub type LaunchContextRef<'kernel, Domain, Coordinates> =
    &'kernel LaunchContext<'kernel, Domain, Coordinates>;

impl<Domain, Coordinates> LaunchContext<'_, Domain, Coordinates> {
    /// # Safety
    /// The launch is as the two types say.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn assume() -> Self {
        Self(PhantomData)
    }
}

/// A launch without a contract.
pub enum UnknownDomain {}
/// A launch along x alone.
pub enum Domain1 {}
/// A launch along x and y.
pub enum Domain2 {}
/// A launch along any axes.
pub enum Domain3 {}
/// Coordinates of any size.
pub enum NativeCoordinates {}
/// Each coordinate of a thread in the whole launch fits a `u32`.
pub enum U32Coordinates {}

/// The calling thread's index in a 1-D launch.
#[derive(Debug)]
pub struct ThreadIndex32<'kernel>(u32, PhantomData<(&'kernel (), *const ())>);

/// The calling thread's row and column in a 2-D launch.
#[derive(Debug)]
pub struct ThreadCoord2D32<'kernel>([u32; 2], PhantomData<(&'kernel (), *const ())>);

/// `blockIdx.x * blockDim.x + threadIdx.x`, in 32 bits.
#[inline(always)]
pub fn index_1d_u32(_: LaunchContextRef<'_, Domain1, U32Coordinates>) -> ThreadIndex32<'_> {
    ThreadIndex32(column(), PhantomData)
}

/// That along y for the row, and along x for the column.
#[inline(always)]
pub fn coord_2d_u32(_: LaunchContextRef<'_, Domain2, U32Coordinates>) -> ThreadCoord2D32<'_> {
    let row = blockIdx_y().wrapping_mul(blockDim_y()).wrapping_add(threadIdx_y());
    ThreadCoord2D32([row, column()], PhantomData)
}

#[inline(always)]
fn column() -> u32 {
    blockIdx_x().wrapping_mul(blockDim_x()).wrapping_add(threadIdx_x())
}

impl ThreadIndex32<'_> {
    /// The index as a number.
    #[inline(always)]
    pub fn get(&self) -> u32 {
        self.0
    }
}

impl ThreadCoord2D32<'_> {
    /// The coordinate along y.
    #[inline(always)]
    pub fn row(&self) -> u32 {
        self.0[0]
    }

    /// The coordinate along x.
    #[inline(always)]
    pub fn col(&self) -> u32 {
        self.0[1]
    }
}

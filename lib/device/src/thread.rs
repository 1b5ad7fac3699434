//! Where a thread is in its launch, and the barrier of its block.

use crate::DisjointSlice;
pub use crate::contract::{
    LaunchContext, LaunchContextRef, ThreadCoord2D32, ThreadIndex32, coord_2d_u32, index_1d_u32,
};
use crate::foreign::special_registers;
use core::{fmt, marker::PhantomData};

special_registers! {
    /// This thread's x coordinate in its block.
    threadIdx_x: u32 = "tid.x";
    /// This thread's y coordinate in its block.
    threadIdx_y: u32 = "tid.y";
    /// This thread's z coordinate in its block.
    threadIdx_z: u32 = "tid.z";
    /// This block's x coordinate in the grid.
    blockIdx_x: u32 = "ctaid.x";
    /// This block's y coordinate in the grid.
    blockIdx_y: u32 = "ctaid.y";
    /// This block's z coordinate in the grid.
    blockIdx_z: u32 = "ctaid.z";
    /// A block's threads along x.
    blockDim_x: u32 = "ntid.x";
    /// A block's threads along y.
    blockDim_y: u32 = "ntid.y";
    /// A block's threads along z.
    blockDim_z: u32 = "ntid.z";
    /// The grid's blocks along x.
    gridDim_x: u32 = "nctaid.x";
    /// The grid's blocks along y.
    gridDim_y: u32 = "nctaid.y";
    /// The grid's blocks along z.
    gridDim_z: u32 = "nctaid.z";
    /// The multiprocessor that runs this thread at present.
    smid: u32 = "smid";
    /// A bound on [`smid`], which may exceed the number of multiprocessors.
    nsmid: u32 = "nsmid";
}

crate::instruction::instructions! { safe
    /// A number that tells this launch from the others in its context.
    pub fn gridid() -> u64 = pure "mov.u64 $0, %gridid;";
}

/// This thread's number within its block, where x varies fastest.
#[inline(always)]
pub(crate) fn rank_in_block() -> u32 {
    (threadIdx_z() * blockDim_y() + threadIdx_y()) * blockDim_x() + threadIdx_x()
}

/// Waits until every thread of the block is here, and shows each the others' writes.
#[inline(always)]
pub fn sync_threads() {
    crate::__foreign! { safe fn barrier(id: u32) = "llvm.nvvm.barrier.cta.sync.aligned.all"; }
    barrier(0)
}

/// `blockIdx.x * blockDim.x + threadIdx.x`, in 64 bits. No two threads of a 1-D launch share it.
#[inline(always)]
pub fn index_1d<'kernel>() -> ThreadIndex<'kernel> {
    ThreadIndex::new(index_2d_col())
}

/// `row * ROW_STRIDE + column`, or `None` past the row's end. No two threads of a 2-D launch
/// share it.
#[inline(always)]
pub fn index_2d<'kernel, const ROW_STRIDE: usize>()
-> Option<ThreadIndex<'kernel, Index2D<ROW_STRIDE>>> {
    row_major(ROW_STRIDE)
}

/// [`index_2d`] for a stride that is known only at run time.
///
/// # Safety
/// All threads that use their index on one slice must pass the same stride.
#[inline(always)]
pub unsafe fn index_2d_runtime<'kernel>(
    row_stride: usize,
) -> Option<ThreadIndex<'kernel, Runtime2DIndex>> {
    row_major(row_stride)
}

/// The number of this warp in a 1-D launch, for its first lane. The other lanes get `None`.
#[inline(always)]
pub fn warp_index<'kernel>() -> Option<ThreadIndex<'kernel, WarpIndex>> {
    // A block's last warp may be partial, so this is not `index_1d() / 32`.
    let index =
        blockIdx_x() as usize * blockDim_x().div_ceil(32) as usize + threadIdx_x() as usize / 32;
    threadIdx_x().is_multiple_of(32).then(|| ThreadIndex::new(index))
}

/// [`index_2d`] in the rows of a slice, whose width the host gives with `RowWidth`.
#[inline(always)]
pub fn index_2d_in<'kernel, T>(
    slice: &DisjointSlice<'_, T, RowWidthIndex>,
) -> Option<ThreadIndex<'kernel, RowWidthIndex>> {
    row_major(slice.row_width() as usize)
}

/// `blockIdx.y * blockDim.y + threadIdx.y`, in 64 bits.
#[inline(always)]
pub fn index_2d_row() -> usize {
    blockIdx_y() as usize * blockDim_y() as usize + threadIdx_y() as usize
}

/// `blockIdx.x * blockDim.x + threadIdx.x`, in 64 bits.
#[inline(always)]
pub fn index_2d_col() -> usize {
    blockIdx_x() as usize * blockDim_x() as usize + threadIdx_x() as usize
}

#[inline(always)]
pub(crate) fn row_major<'kernel, Space>(stride: usize) -> Option<ThreadIndex<'kernel, Space>> {
    // A grid has fewer than 2^26 rows, so only a longer stride can wrap onto another's index.
    const LONGEST_STRIDE: usize = usize::MAX >> 26;
    let (row, column) = (index_2d_row(), index_2d_col());
    if column >= stride {
        None
    } else if stride <= LONGEST_STRIDE {
        Some(ThreadIndex::new(row * stride + column))
    } else {
        Some(ThreadIndex::new(row.checked_mul(stride)?.checked_add(column)?))
    }
}

/// An index that belongs to the calling thread, by the formula that `IndexSpace` names.
pub struct ThreadIndex<'kernel, IndexSpace = Index1D> {
    index: usize,
    /// The raw pointer keeps the index from being sent to another thread.
    space: PhantomData<(&'kernel (), *const IndexSpace)>,
}

impl<IndexSpace> ThreadIndex<'_, IndexSpace> {
    #[inline(always)]
    fn new(index: usize) -> Self {
        Self { index, space: PhantomData }
    }

    /// The index as a number.
    #[inline(always)]
    pub fn get(&self) -> usize {
        self.index
    }

    /// Whether the index is less than `len`.
    #[inline(always)]
    pub fn in_bounds(&self, len: usize) -> bool {
        self.index < len
    }
}

impl ThreadIndex<'_, RowWidthIndex> {
    /// The thread's row.
    #[inline(always)]
    pub fn row(&self) -> usize {
        index_2d_row()
    }

    /// The thread's column.
    #[inline(always)]
    pub fn col(&self) -> usize {
        index_2d_col()
    }
}

impl<IndexSpace> fmt::Debug for ThreadIndex<'_, IndexSpace> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "ThreadIndex({})", self.index)
    }
}

/// The index space of [`index_1d`].
pub enum Index1D {}

/// The index space of [`index_2d`].
pub enum Index2D<const ROW_STRIDE: usize> {}

/// The index space of [`index_2d_runtime`].
pub enum Runtime2DIndex {}

/// The index space of [`index_2d_in`]. A slice in it holds the width of its rows.
#[repr(transparent)]
pub struct RowWidthIndex(u32);

/// The index space of [`warp_index`].
pub enum WarpIndex {}

/// An index space whose type says all that is needed to work out a thread's index.
pub trait IndexFormula: Sized {
    /// The calling thread's index, if it has one.
    fn index<'kernel>() -> Option<ThreadIndex<'kernel, Self>>;
}

impl IndexFormula for Index1D {
    #[inline(always)]
    fn index<'kernel>() -> Option<ThreadIndex<'kernel, Self>> {
        Some(index_1d())
    }
}

impl<const ROW_STRIDE: usize> IndexFormula for Index2D<ROW_STRIDE> {
    #[inline(always)]
    fn index<'kernel>() -> Option<ThreadIndex<'kernel, Self>> {
        index_2d()
    }
}

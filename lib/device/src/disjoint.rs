//! Parallel writes without `unsafe`.

use crate::thread::{Index1D, IndexFormula, RowWidthIndex, ThreadIndex, row_major};
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// A buffer that all threads hold, and of which each may write the element at its own index.
///
/// As a kernel's parameter it is a pointer and a length, and must overlap no other parameter.
#[repr(C)]
pub struct DisjointSlice<'a, T, IndexSpace = Index1D> {
    ptr: *mut T,
    len: usize,
    /// The width of the rows, in an index space that has one. Other spaces have no size.
    space: MaybeUninit<IndexSpace>,
    borrow: PhantomData<(&'a mut [T], *const IndexSpace)>,
}

// SAFETY: the slice stands for a `&mut [T]`.
unsafe impl<T: Send, IndexSpace> Send for DisjointSlice<'_, T, IndexSpace> {}

impl<'a, T, IndexSpace> DisjointSlice<'a, T, IndexSpace> {
    /// Views `len` elements at `ptr`.
    ///
    /// # Safety
    /// They must be valid for `'a`, and be reached meanwhile only through slices of this type.
    #[inline(always)]
    pub unsafe fn from_raw_parts(ptr: *mut T, len: usize) -> Self {
        Self { ptr, len, space: MaybeUninit::zeroed(), borrow: PhantomData }
    }

    /// Views a slice.
    ///
    /// # Safety
    /// As for [`Self::from_raw_parts`].
    #[inline(always)]
    pub unsafe fn from_mut_slice(slice: &'a mut [T]) -> Self {
        // SAFETY: the two have one contract.
        unsafe { Self::from_raw_parts(slice.as_mut_ptr(), slice.len()) }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The address of the first element.
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.ptr
    }

    /// This thread's element, or `None` if its index is past the end.
    #[inline(always)]
    pub fn get_mut(&mut self, index: ThreadIndex<'_, IndexSpace>) -> Option<&mut T> {
        // Of the spaces that have indices, only `RowWidthIndex` has a size.
        let index = if const { size_of::<IndexSpace>() == 0 } {
            index
        } else {
            // The index may come from a slice with other rows.
            // SAFETY: `space` is the `u32` of that space.
            row_major(unsafe { self.space.as_ptr().cast::<u32>().read() } as usize)?
        };
        if index.in_bounds(self.len) {
            // SAFETY: the index is in bounds, and is this thread's alone.
            Some(unsafe { self.get_unchecked_mut(index.get()) })
        } else {
            None
        }
    }

    /// This thread's element and its index, or `None` if it has none.
    #[inline(always)]
    pub fn get_mut_indexed<'kernel>(&mut self) -> Option<(&mut T, ThreadIndex<'kernel, IndexSpace>)>
    where
        IndexSpace: IndexFormula,
    {
        Some((self.get_mut(IndexSpace::index()?)?, IndexSpace::index()?))
    }

    /// Any element, unchecked.
    ///
    /// # Safety
    /// `index` must be in bounds, and no other thread may use that element meanwhile.
    #[inline(always)]
    pub unsafe fn get_unchecked_mut(&mut self, index: usize) -> &mut T {
        // SAFETY: the caller vouches for the bounds and for being alone.
        unsafe { &mut *self.ptr.add(index) }
    }
}

/// An index space whose slices hold the width of their rows.
///
/// # Safety
/// The type is a `u32`.
pub unsafe trait HasRowWidth {}

// SAFETY: it is a `u32`.
unsafe impl HasRowWidth for RowWidthIndex {}

impl<T, IndexSpace: HasRowWidth> DisjointSlice<'_, T, IndexSpace> {
    /// Views `len` elements at `ptr`, in rows of `row_width`.
    ///
    /// # Safety
    /// As for [`Self::from_raw_parts`], and all threads must give the same width.
    #[inline(always)]
    pub unsafe fn from_raw_parts_with_space(ptr: *mut T, len: usize, row_width: u32) -> Self {
        Self {
            ptr,
            len,
            // SAFETY: the index space is a `u32`.
            space: unsafe { core::mem::transmute_copy(&row_width) },
            borrow: PhantomData,
        }
    }

    /// The number of elements in a row.
    #[inline(always)]
    pub fn row_width(&self) -> u32 {
        // SAFETY: the index space is a `u32`, which every way to make a slice sets.
        unsafe { self.space.as_ptr().cast::<u32>().read() }
    }
}

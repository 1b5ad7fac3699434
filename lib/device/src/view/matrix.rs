//! The rows and columns of a row-major matrix, for reading.

use core::marker::PhantomData;

use super::length;

/// A slice as rows of `stride` elements.
pub struct MatrixView32<'a, T> {
    elements: &'a [T],
    stride: u32,
}

/// The first elements of a row.
pub struct RowView32<'a, T>(ColView32<'a, T>);

/// The first elements of a column.
pub struct ColView32<'a, T> {
    first: *const T,
    stride: u32,
    len: u32,
    borrow: PhantomData<&'a [T]>,
}

macro_rules! copyable {
    ($($view:ident),*) => {$(
        impl<T> Copy for $view<'_, T> {}

        impl<T> Clone for $view<'_, T> {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }
    )*};
}
copyable!(MatrixView32, RowView32, ColView32);

impl<'a, T> MatrixView32<'a, T> {
    /// Views a slice. Its last row need not be whole.
    #[inline(always)]
    pub fn new(slice: &'a [T], stride: u32) -> Self {
        Self { elements: slice, stride }
    }

    /// The first `cols` elements of a row, if it has so many, and that is not 0.
    #[inline(always)]
    pub fn row(&self, row: u32, cols: u32) -> Option<RowView32<'a, T>> {
        let start = row as usize * self.stride as usize;
        self.line(start, 1, cols).filter(|_| cols <= self.stride).map(RowView32)
    }

    /// The first `rows` elements of a column, if it has so many, and that is not 0.
    #[inline(always)]
    pub fn col(&self, col: u32, rows: u32) -> Option<ColView32<'a, T>> {
        self.line(col as usize, self.stride, rows).filter(|_| col < self.stride)
    }

    /// The width of a row.
    #[inline(always)]
    pub const fn stride(&self) -> u32 {
        self.stride
    }

    /// The number of elements.
    #[inline(always)]
    pub const fn len(&self) -> usize {
        self.elements.len()
    }

    /// Whether there are none.
    #[inline(always)]
    pub const fn is_empty(&self) -> bool {
        self.elements.is_empty()
    }

    #[inline(always)]
    fn line(&self, start: usize, stride: u32, len: u32) -> Option<ColView32<'a, T>> {
        // One term is a product of two `u32`s, and the other is a `u32`.
        let last = start + len.checked_sub(1)? as usize * stride as usize;
        let first = self.elements.as_ptr().wrapping_add(start);
        (last < self.len()).then_some(ColView32 { first, stride, len, borrow: PhantomData })
    }
}

impl<'a, T> ColView32<'a, T> {
    /// A column of no elements.
    #[inline(always)]
    pub const fn empty() -> Self {
        Self { first: core::ptr::dangling(), stride: 1, len: 0, borrow: PhantomData }
    }

    /// An element, or `None` past the end.
    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<T>
    where
        T: Copy,
    {
        // SAFETY: the index is in bounds.
        if index < self.len { Some(unsafe { self.read(index) }) } else { None }
    }

    /// The elements' values.
    #[inline(always)]
    pub fn iter(&self) -> ColViewIter32<'a, T> {
        ColViewIter32 { view: *self, next: 0 }
    }

    /// The width of the matrix.
    #[inline(always)]
    pub const fn stride(&self) -> u32 {
        self.stride
    }

    length!(|view| view.len);

    /// # Safety
    /// `index < self.len`.
    #[inline(always)]
    unsafe fn read(&self, index: u32) -> T
    where
        T: Copy,
    {
        // SAFETY: the last element was found to be in the slice.
        unsafe { *self.first.add(index as usize * self.stride as usize) }
    }
}

impl<'a, T> RowView32<'a, T> {
    /// A row of no elements.
    #[inline(always)]
    pub const fn empty() -> Self {
        Self(ColView32::empty())
    }

    /// An element, or `None` past the end.
    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<T>
    where
        T: Copy,
    {
        self.0.get(index)
    }

    /// The elements' values.
    #[inline(always)]
    pub fn iter(&self) -> RowViewIter32<'a, T> {
        self.0.iter()
    }

    /// The pairs of this row's values and a column's, if the two are as long.
    #[inline(always)]
    pub fn zip_exact(self, col: ColView32<'a, T>) -> Option<ZipView32<'a, T>> {
        (self.len() == col.len()).then_some(ZipView32 { row: self.iter(), column: col })
    }

    length!(|view| view.0.len);
}

/// The values of a column.
pub struct ColViewIter32<'a, T> {
    view: ColView32<'a, T>,
    next: u32,
}

/// The values of a row.
pub type RowViewIter32<'a, T> = ColViewIter32<'a, T>;

impl<T: Copy> Iterator for ColViewIter32<'_, T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        let value = self.view.get(self.next)?;
        self.next = self.next.wrapping_add(1);
        Some(value)
    }
}

/// The pairs of a row's and a column's values, with one test for each pair.
pub struct ZipView32<'a, T> {
    row: RowViewIter32<'a, T>,
    column: ColView32<'a, T>,
}

impl<T: Copy> Iterator for ZipView32<'_, T> {
    type Item = (T, T);

    #[inline(always)]
    fn next(&mut self) -> Option<(T, T)> {
        let index = self.row.next;
        // SAFETY: the row has this index, and the column is as long.
        Some((self.row.next()?, unsafe { self.column.read(index) }))
    }
}

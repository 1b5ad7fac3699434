//! Views that are checked once, when they are made, so that their accesses need no checks.
//!
//! With them a thread writes a run or a tile of a [`DisjointSlice`](crate::DisjointSlice) without
//! `unsafe`, and reads the rows and columns of a matrix.

mod matrix;
mod run;
mod tile;

pub use matrix::{ColView32, ColViewIter32, MatrixView32, RowView32, RowViewIter32, ZipView32};
pub use run::{
    GridStrideRuns32, LinearTiles, RuntimeViewMut32, StaticView32, StaticViewMut32, ThreadRunMut32,
};
pub use tile::{RowMajorTiles, RuntimeRowMajorTiles, RuntimeTileMut32, StaticTileMut32};

/// An index that is less than `N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalIndex32<const N: usize>(u32);

impl<const N: usize> LocalIndex32<N> {
    /// `None` unless `index < N`.
    #[inline(always)]
    pub const fn new(index: u32) -> Option<Self> {
        if (index as usize) < N { Some(Self(index)) } else { None }
    }

    /// An index that is checked when the kernel is compiled.
    #[inline(always)]
    pub const fn constant<const I: u32>() -> Self {
        const { assert!((I as usize) < N, "the index is past the end of the view") };
        Self(I)
    }

    /// The index as a number.
    #[inline(always)]
    pub const fn get(&self) -> u32 {
        self.0
    }
}

/// An element of a view.
pub struct InBounds32<'a, T>(&'a T);

/// An element of a view, which is this thread's alone.
pub struct InBoundsMut32<'a, T>(&'a mut T);

macro_rules! readable {
    ($($element:ident),*) => {$(
        impl<T> $element<'_, T> {
            /// The element.
            #[inline(always)]
            pub fn get(&self) -> &T {
                self.0
            }

            /// Its value.
            #[inline(always)]
            pub fn read(&self) -> T
            where
                T: Copy,
            {
                *self.0
            }
        }
    )*};
}
readable!(InBounds32, InBoundsMut32);

impl<T> InBoundsMut32<'_, T> {
    /// The element.
    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut T {
        self.0
    }

    /// Gives it a value.
    #[inline(always)]
    pub fn write(&mut self, value: T) {
        *self.0 = value;
    }
}

/// Declares `len` and `is_empty`, given the length in terms of `$view`.
macro_rules! length {
    (|$view:pat_param| $len:expr) => {
        /// The number of elements.
        #[inline(always)]
        pub const fn len(&self) -> u32 {
            let $view = self;
            $len
        }

        /// Whether there are none.
        #[inline(always)]
        pub const fn is_empty(&self) -> bool {
            self.len() == 0
        }
    };
}
use length;

/// A size of a view, which must be a `u32` and not 0.
const fn extent(size: usize) -> usize {
    assert!(
        size > 0 && size <= u32::MAX as usize,
        "a view has from 1 to u32::MAX elements each way"
    );
    size
}

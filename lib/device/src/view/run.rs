//! Runs of elements that are next to each other.

use core::slice;

use super::{InBounds32, InBoundsMut32, LocalIndex32, extent, length};
use crate::DisjointSlice;
use crate::thread::{ThreadIndex32, blockDim_x, gridDim_x};

/// The index space in which thread `t` has the elements from `t * N` up to `t * N + N`.
pub enum LinearTiles<const N: usize> {}

/// Exactly `N` elements.
pub struct StaticView32<'a, T, const N: usize>(&'a [T; N]);

/// Exactly `N` elements, which are this thread's alone.
pub struct StaticViewMut32<'a, T, const N: usize>(&'a mut [T; N]);

/// Elements that are this thread's alone.
pub struct RuntimeViewMut32<'a, T>(&'a mut [T]);

/// A thread's run, which the end of the slice may have cut short.
pub enum ThreadRunMut32<'a, T, const N: usize> {
    /// All `N` elements.
    Full(StaticViewMut32<'a, T, N>),
    /// Fewer, but at least one.
    Clipped(RuntimeViewMut32<'a, T>),
}

macro_rules! static_view {
    ($view:ident, $element:ident, $get:ident, $($mut:ident)?) => {
        impl<'a, T, const N: usize> $view<'a, T, N> {
            /// `None` unless the slice has `N` elements.
            #[inline(always)]
            pub fn from_slice(slice: &'a $($mut)? [T]) -> Option<Self> {
                slice.try_into().ok().map(Self)
            }

            /// An element.
            #[inline(always)]
            pub fn at(&$($mut)? self, index: LocalIndex32<N>) -> $element<'_, T> {
                // SAFETY: the index is less than `N`.
                $element(unsafe { self.0.$get(index.get() as usize) })
            }

            /// The element at a constant index.
            #[inline(always)]
            pub fn at_const<const I: u32>(&$($mut)? self) -> $element<'_, T> {
                self.at(LocalIndex32::constant::<I>())
            }

            length!(|_| const { extent(N) as u32 });
        }
    };
}
static_view!(StaticView32, InBounds32, get_unchecked,);
static_view!(StaticViewMut32, InBoundsMut32, get_unchecked_mut, mut);

impl<T, const N: usize> StaticViewMut32<'_, T, N> {
    /// The elements, for iterators and for `vector::as_vectors_mut`.
    #[inline(always)]
    pub fn as_mut_array(&mut self) -> &mut [T; N] {
        self.0
    }
}

impl<T> RuntimeViewMut32<'_, T> {
    /// An element, or `None` past the end.
    #[inline(always)]
    pub fn at(&mut self, index: u32) -> Option<InBoundsMut32<'_, T>> {
        self.0.get_mut(index as usize).map(InBoundsMut32)
    }

    length!(|view| view.0.len() as u32);
}

impl<T, const N: usize> ThreadRunMut32<'_, T, N> {
    /// An element, or `None` past the end.
    #[inline(always)]
    pub fn at(&mut self, index: u32) -> Option<InBoundsMut32<'_, T>> {
        self.as_mut_slice().get_mut(index as usize).map(InBoundsMut32)
    }

    /// The elements.
    #[inline(always)]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        match self {
            Self::Full(view) => view.0,
            Self::Clipped(view) => view.0,
        }
    }

    /// Whether it has fewer than `N` elements.
    #[inline(always)]
    pub const fn is_clipped(&self) -> bool {
        matches!(self, Self::Clipped(_))
    }

    length!(|run| match run {
        Self::Full(view) => view.len(),
        Self::Clipped(view) => view.len(),
    });
}

impl<T> DisjointSlice<'_, T> {
    /// This thread's element, or `None` past the end.
    #[inline(always)]
    pub fn element_thread32(&mut self, thread: ThreadIndex32<'_>) -> Option<InBoundsMut32<'_, T>> {
        let index = thread.get() as usize;
        if index < self.len() {
            // SAFETY: the index is in bounds, and is this thread's alone.
            Some(InBoundsMut32(unsafe { self.get_unchecked_mut(index) }))
        } else {
            None
        }
    }
}

impl<'a, T, const N: usize> DisjointSlice<'a, T, LinearTiles<N>> {
    /// This thread's run, if all of it is in the slice.
    #[inline(always)]
    pub fn tile_thread32(
        &mut self,
        thread: ThreadIndex32<'_>,
    ) -> Option<StaticViewMut32<'_, T, N>> {
        let start = thread.get() as usize * const { extent(N) };
        // SAFETY: the run is in bounds, and is this thread's alone.
        let run = |first: *mut T| StaticViewMut32(unsafe { &mut *first.add(start).cast() });
        if start + N <= self.len() { Some(run(self.as_mut_ptr())) } else { None }
    }

    /// As much of this thread's run as is in the slice, if any is.
    #[inline(always)]
    pub fn thread_run32(&mut self, thread: ThreadIndex32<'_>) -> Option<ThreadRunMut32<'_, T, N>> {
        // SAFETY: the run is this thread's.
        unsafe { self.run(thread.get() as usize) }
    }

    /// This thread's run, and then one for each time that the launch's threads go into the slice.
    #[inline(always)]
    pub fn grid_stride_runs32(
        &mut self,
        thread: ThreadIndex32<'_>,
    ) -> GridStrideRuns32<'_, 'a, T, N> {
        let period = gridDim_x() as u64 * blockDim_x() as u64;
        GridStrideRuns32 { slice: self, next: thread.get() as u64, period }
    }

    /// # Safety
    /// No other thread takes the run of this number.
    #[inline(always)]
    unsafe fn run(&mut self, number: usize) -> Option<ThreadRunMut32<'_, T, N>> {
        let start = number.checked_mul(const { extent(N) }).filter(|&start| start < self.len())?;
        let rest = self.len() - start;
        // SAFETY: `rest` elements follow `start`, and the caller has the first `N` of them.
        unsafe {
            let first = self.as_mut_ptr().add(start);
            Some(if rest >= N {
                ThreadRunMut32::Full(StaticViewMut32(&mut *first.cast()))
            } else {
                ThreadRunMut32::Clipped(RuntimeViewMut32(slice::from_raw_parts_mut(first, rest)))
            })
        }
    }
}

/// The runs of one thread in a grid-stride loop.
pub struct GridStrideRuns32<'slice, 'a, T, const N: usize> {
    slice: &'slice mut DisjointSlice<'a, T, LinearTiles<N>>,
    next: u64,
    period: u64,
}

impl<T, const N: usize> GridStrideRuns32<'_, '_, T, N> {
    /// The next run, until the slice ends.
    #[inline(always)]
    pub fn next_run(&mut self) -> Option<ThreadRunMut32<'_, T, N>> {
        // SAFETY: each thread's numbers have another remainder by the period.
        let run = unsafe { self.slice.run(self.next as usize) }?;
        self.next = self.next.saturating_add(self.period);
        Some(run)
    }

    /// The number of threads in the launch.
    #[inline(always)]
    pub const fn period(&self) -> u64 {
        self.period
    }
}

//! The host's form of each kind of argument, and the parameters in PTX that it becomes.

use std::ffi::c_void;
use std::ptr::{self, null_mut};

use oxide_device::thread::{Index1D, Index2D, RowWidthIndex, Runtime2DIndex, WarpIndex};
use oxide_device::view::{LinearTiles, RowMajorTiles, RuntimeRowMajorTiles};

use super::Result;
use crate::sys::CUdeviceptr;
use crate::{DeviceBuffer, DriverError};

/// Where the values of an argument's parameters are, and then nulls.
pub(super) type Addresses = [*mut c_void; 3];

pub trait Argument {
    fn addresses(&self) -> Addresses;
}

fn address<T>(value: &T) -> *mut c_void {
    ptr::from_ref(value).cast_mut().cast()
}

/// A type that a kernel can take by value.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` from the host",
    label = "not `Copy`",
    note = "each thread gets its own copy of an argument: derive `Copy`, or take a slice"
)]
pub trait KernelScalar: Copy {}

#[diagnostic::do_not_recommend]
impl<T: Copy> KernelScalar for T {}

pub struct Value<T>(T);

impl<T> Value<T> {
    #[inline]
    pub fn new(value: T) -> Self
    where
        T: KernelScalar,
    {
        Self(value)
    }
}

impl<T> Argument for Value<T> {
    #[inline]
    fn addresses(&self) -> Addresses {
        let start = address(&self.0);
        match size_of::<T>() {
            0 => [null_mut(); 3],
            // A raw slice, or a slice behind an alias or a type parameter, is two parameters too.
            16 if std::any::type_name::<T>().starts_with(['&', '*']) => {
                [start, start.wrapping_byte_add(8), null_mut()]
            }
            _ => [start, null_mut(), null_mut()],
        }
    }
}

pub struct Slice {
    start: CUdeviceptr,
    len: u64,
    row_width: Option<u32>,
}

impl Slice {
    #[inline]
    pub fn new<T>(buffer: &DeviceBuffer<T>) -> Self {
        // A reference is never null, even to nothing.
        let start = buffer.cu_deviceptr().max(align_of::<T>() as u64);
        Self { start, len: buffer.len() as u64, row_width: None }
    }

    /// A reference to the first element.
    #[inline]
    pub fn first(self) -> Result<Value<CUdeviceptr>> {
        match self.len {
            0 => Err(DriverError::invalid(
                "the kernel takes a reference, but the buffer is empty".into(),
            )),
            _ => Ok(Value(self.start)),
        }
    }
}

impl Argument for Slice {
    #[inline]
    fn addresses(&self) -> Addresses {
        [
            address(&self.start),
            address(&self.len),
            self.row_width.as_ref().map_or(null_mut(), address),
        ]
    }
}

/// A buffer and the width of its rows, for a `DisjointSlice` that holds both.
#[derive(Debug)]
pub struct RowWidth<'a, T> {
    buffer: &'a mut DeviceBuffer<T>,
    width: u32,
}

impl<'a, T> RowWidth<'a, T> {
    pub fn new(buffer: &'a mut DeviceBuffer<T>, width: u32) -> Self {
        Self { buffer, width }
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    /// The elements in all rows.
    pub fn len(&self) -> usize {
        self.buffer.len()
    }

    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }
}

/// What the host gives for a `DisjointSlice` in this index space.
pub trait IndexSpace {
    type Buffer<'a, T: 'a>;

    fn slice<'a, T: 'a>(buffer: Self::Buffer<'a, T>) -> Slice;
}

/// An index space in which no two threads of a launch along so many axes have the same index.
#[diagnostic::on_unimplemented(
    message = "threads of a launch along {AXES} axes would share the elements of a slice in `{Self}`",
    note = "lower the contract's `domain`, or give the `DisjointSlice` another index space"
)]
pub trait InDomain<const AXES: u8> {}

macro_rules! spaces {
    (@buffer $buffer:ty, $slice:expr, [$($size:ident)*] $space:ty) => {
        impl<$(const $size: usize),*> IndexSpace for $space {
            type Buffer<'a, T: 'a> = $buffer;

            #[inline]
            fn slice<'a, T: 'a>(buffer: Self::Buffer<'a, T>) -> Slice {
                $slice(buffer)
            }
        }
    };
    (@domain $axes:literal, [$($size:ident)*] $space:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$(const $size: usize),*> InDomain<$axes> for $space {}
    };
    ($buffer:ty, $slice:expr; $($sizes:tt $space:ty: $($axes:literal)*,)*) => {$(
        spaces!(@buffer $buffer, $slice, $sizes $space);
        $(spaces!(@domain $axes, $sizes $space);)*
    )*};
}

fn with_row_width<T>(rows: RowWidth<T>) -> Slice {
    Slice { row_width: Some(rows.width), ..Slice::new(rows.buffer) }
}

spaces! { &'a mut DeviceBuffer<T>, Slice::new;
    [] Index1D: 1,
    [] WarpIndex: 1,
    [N] LinearTiles<N>: 1,
    [STRIDE] Index2D<STRIDE>: 1 2,
    [] Runtime2DIndex: 1 2,
    [ROWS COLS STRIDE] RowMajorTiles<ROWS, COLS, STRIDE>: 2,
}
spaces! { RowWidth<'a, T>, with_row_width;
    [] RowWidthIndex: 1 2,
    [ROWS COLS] RuntimeRowMajorTiles<ROWS, COLS>: 2,
}

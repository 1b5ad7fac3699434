//! The types that cross the C boundary, laid out as in `cuda.h`.
//!
//! An enum is a plain integer here, since C may pass any value. Only C makes an [`In`] or an
//! [`Out`], and it vouches that one which is not null points to what `cuda.h` says that it does.

use std::borrow::Cow;
use std::ffi::CStr;
pub use std::ffi::{c_char, c_void};

use super::error::{Code, Result};

/// A context, stream, event, module or the like. It is a key, and is never dereferenced.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Handle(pub(super) usize);

impl Handle {
    pub(super) const NULL: Self = Self(0);
}

/// A pointer to a value or an array that the caller supplies.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

/// A C string.
pub type Text = In<c_char>;

impl<T: Copy> In<T> {
    pub(super) const NULL: Self = Self(std::ptr::null());

    pub(super) fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub(super) fn get(self) -> Result<T> {
        self.at(0)
    }

    pub(super) fn at(self, index: usize) -> Result<T> {
        Code::INVALID_VALUE.unless(!self.is_null())?;
        // SAFETY: the caller vouches for the pointer, and for the length of its array.
        Ok(unsafe { self.0.add(index).read_unaligned() })
    }

    pub(super) fn to_vec(self, count: usize) -> Result<Vec<T>> {
        (0..count).map(|index| self.at(index)).collect()
    }

    pub(super) fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }
}

impl In<u8> {
    /// The bytes, which last until the C call returns.
    pub(super) fn bytes(&self, count: usize) -> Result<&[u8]> {
        Code::INVALID_VALUE.unless(!self.is_null() && isize::try_from(count).is_ok())?;
        // SAFETY: the caller vouches for the pointer, and for the length of its array.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) })
    }
}

impl Text {
    /// The bytes before the NUL, which last until the C call returns.
    pub(super) fn until_nul(&self) -> Result<&[u8]> {
        Code::INVALID_VALUE.unless(!self.is_null())?;
        // SAFETY: the caller vouches that this is a C string.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub(super) fn text(&self) -> Result<Cow<'_, str>> {
        self.until_nul().map(String::from_utf8_lossy)
    }
}

/// A pointer to room for a result, or for an array of them.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub(super) const NULL: Self = Self(std::ptr::null_mut());

    pub(super) fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub(super) fn set(self, value: T) -> Result {
        self.set_all(&[value])
    }

    /// Makes the result only if there is somewhere to put it.
    pub(super) fn put(self, make: impl FnOnce() -> Result<T>) -> Result {
        Code::INVALID_VALUE.unless(!self.is_null())?;
        self.set(make()?)
    }

    /// For a result that the caller may decline with a null pointer.
    pub(super) fn offer(self, value: T) -> Result {
        if self.is_null() { Ok(()) } else { self.set(value) }
    }

    pub(super) fn set_all(self, values: &[T]) -> Result {
        Code::INVALID_VALUE.unless(!self.is_null())?;
        // SAFETY: the caller vouches for the room, which is its own and so is apart from `values`.
        unsafe { self.0.cast::<u8>().copy_from(values.as_ptr().cast(), size_of_val(values)) };
        Ok(())
    }

    /// The same pointer, for an argument that is read as well as written.
    pub(super) fn as_input(self) -> In<T> {
        In(self.0)
    }

    pub(super) fn address(self) -> usize {
        self.0.addr()
    }

    pub(super) fn element(self, index: usize) -> Self {
        Self(self.0.wrapping_add(index))
    }

    pub(super) fn cast<U>(self) -> Out<U> {
        Out(self.0.cast())
    }
}

impl Out<u8> {
    /// Writes as much of the text as fits with a NUL after it, and returns that length.
    pub(super) fn set_text(self, capacity: usize, text: &str) -> Result<usize> {
        let length = text.len().min(capacity.checked_sub(1).ok_or(Code::INVALID_VALUE)?);
        self.set_all(&[&text.as_bytes()[..length], &[0]].concat())?;
        Ok(length)
    }
}

/// `CUhostFn`.
pub type HostFunction = Option<extern "C" fn(data: usize)>;

/// `CUstreamCallback`.
pub type StreamCallback = Option<extern "C" fn(stream: Handle, status: u32, data: usize)>;

/// `CUoccupancyB2DSize`.
pub type SharedBytesOfBlock = Option<extern "C" fn(threads: i32) -> usize>;

/// `CUmemLocation`.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Location {
    pub(super) kind: u32,
    pub(super) id: i32,
}

/// `CUmemAccessDesc`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Access {
    pub(super) location: Location,
    pub(super) flags: u32,
}

/// The start of `CUmemPoolProps`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PoolProperties {
    pub(super) allocation_type: u32,
    pub(super) handle_types: u32,
    pub(super) location: Location,
    _security: usize,
    pub(super) max_bytes: usize,
}

/// `CUctxCreateParams`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ContextParams {
    _affinities: usize,
    pub(super) affinity_count: i32,
    pub(super) graphics: usize,
}

/// One end of `CUDA_MEMCPY2D`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct End2d {
    pub(super) origin: [usize; 2],
    pub(super) memory: Memory,
    pub(super) pitch: usize,
}

/// One end of `CUDA_MEMCPY3D` or `CUDA_MEMCPY3D_PEER`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct End3d {
    pub(super) origin: [usize; 3],
    pub(super) level: usize,
    pub(super) memory: Memory,
    _context: Handle,
    pub(super) pitch: usize,
    pub(super) height: usize,
}

/// A `CUmemorytype`, and a field for each of its values.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub(super) kind: u32,
    pub(super) host: u64,
    pub(super) device: u64,
    _array: Handle,
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Copy2d {
    pub(super) from: End2d,
    pub(super) to: End2d,
    pub(super) extent: [usize; 2],
}

/// `CUDA_MEMCPY3D` and `CUDA_MEMCPY3D_PEER`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Copy3d {
    pub(super) from: End3d,
    pub(super) to: End3d,
    pub(super) extent: [usize; 3],
}

/// `CUstreamBatchMemOpParams`, as its waits and writes use it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MemoryOp {
    pub(super) operation: u32,
    pub(super) address: u64,
    pub(super) value: u64,
    pub(super) flags: u32,
    _rest: [u64; 2],
}

/// `CUlaunchAttribute`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct LaunchAttribute {
    pub(super) id: u32,
    _padding: u32,
    /// A union, whose fields are all made of 32-bit words.
    pub(super) value: [u32; 16],
}

/// `CUlaunchConfig`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LaunchConfig {
    pub(super) grid: [u32; 3],
    pub(super) block: [u32; 3],
    pub(super) shared_bytes: u32,
    pub(super) stream: Handle,
    pub(super) attributes: In<LaunchAttribute>,
    pub(super) attribute_count: u32,
}

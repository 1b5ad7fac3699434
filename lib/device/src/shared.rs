//! Memory that the threads of one block share.

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::{Index, IndexMut};

/// An array of which each block has its own copy, if it is declared as a `static mut`.
///
/// It starts uninitialised: write an element, and pass a barrier, before another thread reads it.
/// Indexing checks the bounds. `ALIGN` raises the alignment to that many bytes, up to 4096.
///
/// ```
/// use oxide_device::SharedArray;
/// static mut TILE: SharedArray<f32, 256> = SharedArray::UNINIT;
/// ```
#[repr(C)]
pub struct SharedArray<T, const N: usize, const ALIGN: usize = 0>
where
    Bytes<ALIGN>: Alignment,
{
    elements: UnsafeCell<MaybeUninit<[T; N]>>,
    alignment: [<Bytes<ALIGN> as Alignment>::Aligned; 0],
}

impl<T, const N: usize, const ALIGN: usize> SharedArray<T, N, ALIGN>
where
    Bytes<ALIGN>: Alignment,
{
    /// The initialiser of every shared array.
    #[allow(clippy::declare_interior_mutable_const)]
    pub const UNINIT: Self =
        Self { elements: UnsafeCell::new(MaybeUninit::uninit()), alignment: [] };

    /// `N`.
    pub const fn len() -> usize {
        N
    }

    /// Whether `N` is 0.
    pub const fn is_empty() -> bool {
        N == 0
    }

    /// `ALIGN`.
    pub const fn alignment() -> usize {
        ALIGN
    }

    /// The address of the first element.
    #[inline(always)]
    pub fn as_ptr(&self) -> *const T {
        self as *const Self as *const T
    }

    /// The address of the first element.
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self as *mut Self as *mut T
    }

    /// The address of the first element, from `&raw mut ARRAY`, which makes no reference.
    #[inline(always)]
    pub fn as_raw_mut_ptr(array: *mut Self) -> *mut T {
        array as *mut T
    }
}

impl<T, const N: usize, const ALIGN: usize> Index<usize> for SharedArray<T, N, ALIGN>
where
    Bytes<ALIGN>: Alignment,
{
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        // SAFETY: the elements come first. Whoever names the `static mut` vouches for their values.
        unsafe { &(*(self as *const Self as *const [T; N]))[index] }
    }
}

impl<T, const N: usize, const ALIGN: usize> IndexMut<usize> for SharedArray<T, N, ALIGN>
where
    Bytes<ALIGN>: Alignment,
{
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: usize) -> &mut T {
        // SAFETY: as for `index`.
        unsafe { &mut (*(self as *mut Self as *mut [T; N]))[index] }
    }
}

/// The block's shared memory whose size the launch gives. All uses name the same bytes, which are
/// aligned to `ALIGN` (up to 1024) and start uninitialised. Nothing checks their bounds.
pub struct DynamicSharedArray<T, const ALIGN: usize = 16>(PhantomData<UnsafeCell<T>>);

impl<T, const ALIGN: usize> DynamicSharedArray<T, ALIGN> {
    /// `ALIGN`.
    pub const fn alignment() -> usize {
        ALIGN
    }

    /// The address of the first element.
    #[inline(always)]
    pub fn get() -> *mut T {
        Self::get_raw().cast()
    }

    /// The address that lies `byte_offset` bytes after the start.
    #[inline(always)]
    pub fn offset(byte_offset: usize) -> *mut T {
        Self::get_raw().wrapping_add(byte_offset).cast()
    }

    /// The address of the first byte.
    #[inline(always)]
    pub fn get_raw() -> *mut u8 {
        crate::__foreign! { safe
            fn aligned_to_16() -> *mut u8 = "dynamic_shared.16";
            fn aligned_to_128() -> *mut u8 = "dynamic_shared.128";
            fn aligned_to_1024() -> *mut u8 = "dynamic_shared.1024";
        }
        const { assert!(ALIGN <= 1024 && align_of::<T>() <= 1024, "the alignment must be at most 1024") };
        if const { ALIGN <= 16 && align_of::<T>() <= 16 } {
            aligned_to_16()
        } else if const { ALIGN <= 128 && align_of::<T>() <= 128 } {
            aligned_to_128()
        } else {
            aligned_to_1024()
        }
    }
}

crate::foreign::special_registers! {
    /// The bytes of dynamic shared memory that the launch gave each block.
    dynamic_smem_size: u32 = "dynamic_smem_size";
}

crate::instruction::instructions! { safe
    /// The bytes of static and dynamic shared memory, rounded up to the GPU's unit of allocation.
    pub fn total_smem_size() -> u32 = pure "mov.u32 $0, %total_smem_size;";
}

/// The address within shared memory that instructions such as `ldmatrix.shared` take.
///
/// # Safety
/// `ptr` must point into the shared memory of a block of this cluster.
#[inline(always)]
pub unsafe fn cvta_generic_to_shared_offset(ptr: *const u8) -> u64 {
    crate::instruction::ptx!(pure "mov.u32 $0, ${1:shared};", (ptr: *const u8) -> u32) as u64
}

/// A number of bytes, as a type.
pub struct Bytes<const N: usize>;

/// The alignments that a [`SharedArray`] can have.
#[diagnostic::on_unimplemented(message = "the alignment must be 0, or a power of two up to 4096")]
pub trait Alignment {
    #[doc(hidden)]
    type Aligned;
}

impl Alignment for Bytes<0> {
    type Aligned = ();
}

macro_rules! alignments {
    ($($bytes:literal)*) => {$(
        const _: () = {
            #[repr(align($bytes))]
            pub struct Aligned;

            impl Alignment for Bytes<$bytes> {
                type Aligned = Aligned;
            }
        };
    )*};
}
alignments!(1 2 4 8 16 32 64 128 256 512 1024 2048 4096);

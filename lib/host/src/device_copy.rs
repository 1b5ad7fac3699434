//! The types that may cross between the host and the GPU.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::num::Wrapping;

use oxide_device::narrow;
use oxide_device::vector::{F32x2, F32x4, F64x2, U16x4, U16x8, U32x2, U32x4};

/// Plain data, which is copied to and from the GPU as bytes.
///
/// # Safety
/// Every pattern of bits, zero included, is a valid value, since the GPU may leave any.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied to or from the GPU",
    label = "not `DeviceCopy`",
    note = "for a struct of numbers, add `#[derive(Clone, Copy, DeviceCopy)]`",
    note = "any bits must be a valid value: use an integer for a `bool`, a `char` or an enum, and a \
            `DeviceBuffer` of its own for a `Vec` or a reference"
)]
pub unsafe trait DeviceCopy: Copy {}

macro_rules! plain {
    ($($ty:ty),*) => {$(
        // SAFETY: any bits are a value.
        #[diagnostic::do_not_recommend]
        unsafe impl DeviceCopy for $ty {}
    )*};
}

plain!((), u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64);
plain!(crate::sys::CUtensorMap, oxide_device::TmaDescriptor);
plain!(narrow::f16, narrow::bf16, narrow::f16x2, narrow::bf16x2);
plain!(narrow::tf32, narrow::e4m3, narrow::e5m2);
plain!(F32x2, F32x4, F64x2, U16x4, U16x8, U32x2, U32x4);
#[cfg(feature = "f16")]
plain!(f16);
#[cfg(feature = "half")]
plain!(half::f16, half::bf16);

// SAFETY: it holds only its elements.
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {}
// SAFETY: it holds only a `T`.
unsafe impl<T: DeviceCopy> DeviceCopy for Wrapping<T> {}
// SAFETY: any bits are a value.
unsafe impl<T: DeviceCopy> DeviceCopy for MaybeUninit<T> {}
// SAFETY: it has no bits.
unsafe impl<T: ?Sized> DeviceCopy for PhantomData<T> {}
// SAFETY: any address is a value. That is not so for the vtable of a pointer to an unsized type.
unsafe impl<T> DeviceCopy for *const T {}
// SAFETY: as above.
unsafe impl<T> DeviceCopy for *mut T {}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        // SAFETY: it holds only its fields and padding.
        unsafe impl<$first: DeviceCopy, $($rest: DeviceCopy),*> DeviceCopy for ($first, $($rest),*) {}
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);

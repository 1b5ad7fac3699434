//! Memory that the host writes and kernels only read, through a cache of its own.

use core::cell::UnsafeCell;

use crate::{narrow, vector};

/// A value in constant memory, if it is a `static` that is marked `#[constant]`.
///
/// ```
/// use oxide_device::{ConstantMemory, constant};
/// #[constant]
/// static WEIGHTS: ConstantMemory<[f32; 4]> = ConstantMemory::UNINIT;
/// ```
///
/// In a `#[cuda_module]`, the host then sets it with `module.set_weights(&stream, &values)`.
#[repr(transparent)]
pub struct ConstantMemory<T: ConstantMemoryValue>(UnsafeCell<T>);

// SAFETY: only the host writes it, between launches.
unsafe impl<T: ConstantMemoryValue> Sync for ConstantMemory<T> {}

impl<T: ConstantMemoryValue> ConstantMemory<T> {
    /// All zeros, until the host sets it.
    #[allow(clippy::declare_interior_mutable_const)]
    // SAFETY: zeros are a value of the type.
    pub const UNINIT: Self = Self::new(unsafe { core::mem::zeroed() });

    /// This value, until the host sets another.
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// A copy of the value. To index a large array, [`Self::get_ref`] is faster.
    #[inline(always)]
    pub fn get(&self) -> T {
        *self.get_ref()
    }

    /// The value.
    #[inline(always)]
    pub fn get_ref(&self) -> &T {
        // SAFETY: nothing writes it while a kernel runs.
        unsafe { &*self.0.get() }
    }
}

/// A type that constant memory can hold.
///
/// # Safety
/// All zeros are a value of it.
#[diagnostic::on_unimplemented(
    message = "constant memory cannot hold `{Self}`",
    note = "if all zeros are a value of it, add `unsafe impl ConstantMemoryValue for {Self} {{}}`"
)]
pub unsafe trait ConstantMemoryValue: Copy {}

macro_rules! values {
    ($([$($generics:tt)*] $type:ty),* $(,)?) => {$(
        // SAFETY: zeros are a value of it, or of each of its parts.
        unsafe impl<$($generics)*> ConstantMemoryValue for $type {}
    )*};
}

values! {
    [] (), [] bool, [] char, [] f32, [] f64,
    [] u8, [] u16, [] u32, [] u64, [] u128, [] usize, [] i8, [] i16, [] i32, [] i64, [] i128, [] isize,
    [] narrow::f16, [] narrow::bf16, [] narrow::f16x2, [] narrow::bf16x2, [] narrow::tf32, [] narrow::e4m3, [] narrow::e5m2,
    [] vector::F32x2, [] vector::F32x4, [] vector::F64x2, [] vector::U16x4, [] vector::U16x8, [] vector::U32x2, [] vector::U32x4,
    [T] *const T, [T] *mut T, [T: ConstantMemoryValue, const N: usize] [T; N],
    [A: ConstantMemoryValue, B: ConstantMemoryValue] (A, B),
    [A: ConstantMemoryValue, B: ConstantMemoryValue, C: ConstantMemoryValue] (A, B, C),
    [A: ConstantMemoryValue, B: ConstantMemoryValue, C: ConstantMemoryValue, D: ConstantMemoryValue] (A, B, C, D),
}

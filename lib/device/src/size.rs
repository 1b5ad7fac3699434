//! The arithmetic of a contract's `requires`, for the launcher and the kernel alike.

use core::hint::assert_unchecked;
use core::ops::{Add, Div, Mul, Rem, Sub};

/// A `u64`, or nothing once a step has left that range.
pub struct Size(Option<u64>);

impl Size {
    /// Nothing for a negative number.
    #[inline]
    pub fn of<T: TryInto<u64>>(number: T) -> Self {
        Self(number.try_into().ok())
    }

    /// The number, unless a step overflowed.
    #[inline]
    pub fn get(self) -> Option<u64> {
        self.0
    }

    /// Whether both sides are in range, and `relation` holds between them.
    #[inline(always)]
    pub fn holds([left, right]: [Self; 2], relation: impl Fn(u64, u64) -> bool) -> bool {
        left.0.zip(right.0).is_some_and(|(left, right)| relation(left, right))
    }

    /// Tells the compiler that [`Self::holds`].
    ///
    /// # Safety
    /// It does.
    #[inline(always)]
    pub unsafe fn assume([left, right]: [Self; 2], relation: impl Fn(u64, u64) -> bool) {
        // SAFETY: the caller's promise.
        unsafe { assert_unchecked(relation(left.0.unwrap_unchecked(), right.0.unwrap_unchecked())) }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $checked:ident),*) => {$(
        impl $trait for Size {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(self.0.zip(other.0).and_then(|(left, right)| left.$checked(right)))
            }
        }
    )*};
}
operators!(Add add checked_add, Sub sub checked_sub, Mul mul checked_mul, Div div checked_div, Rem rem checked_rem);

//! Values that are the same in every thread of a launch.

use crate::thread;

/// Such a value. For a kernel's parameter of this type, the host gives a plain `T`.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Uniform<T>(T);

impl<T: Copy> Uniform<T> {
    /// # Safety
    /// Every thread gives the same value.
    #[inline(always)]
    pub const unsafe fn new_unchecked(value: T) -> Self {
        Self(value)
    }

    /// The value.
    #[inline(always)]
    pub const fn get(&self) -> T {
        self.0
    }
}

macro_rules! arithmetic {
    ($($name:ident $($with_constant:ident)?),*) => {
        impl Uniform<u32> {$(
            #[doc = concat!("[`u32::", stringify!($name), "`], which keeps values uniform.")]
            #[inline(always)]
            pub const fn $name(self, other: Self) -> Self {
                Self(self.0.$name(other.0))
            }
            $(
                /// The same with a constant.
                #[inline(always)]
                pub const fn $with_constant<const C: u32>(self) -> Self {
                    self.$name(Self(C))
                }
            )?
        )*}
    };
}
arithmetic!(wrapping_add wrapping_add_const, wrapping_sub, wrapping_mul wrapping_mul_const);

macro_rules! sizes {
    ($($name:ident $register:ident),*) => {$(
        #[doc = concat!("[`thread::", stringify!($register), "`], as a uniform value.")]
        #[inline(always)]
        pub fn $name() -> Uniform<u32> {
            Uniform(thread::$register())
        }
    )*};
}
sizes!(block_dim_x blockDim_x, block_dim_y blockDim_y, block_dim_z blockDim_z);
sizes!(grid_dim_x gridDim_x, grid_dim_y gridDim_y, grid_dim_z gridDim_z);

//! A short array that a thread keeps in registers.

use crate::narrow::{bf16, f16};

/// The types of which a [`CuSimd`] can be made.
pub trait SimdElement: Copy {}

macro_rules! elements {
    ($($type:ty)*) => {$(impl SimdElement for $type {})*};
}
elements!(u16 i16 u32 i32 u64 i64 f16 bf16 f32 f64);

/// `N` values, with the layout of an array.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CuSimd<T: SimdElement, const N: usize>([T; N]);

impl<T: SimdElement, const N: usize> CuSimd<T, N> {
    /// These values.
    #[inline(always)]
    pub const fn new(values: [T; N]) -> Self {
        Self(values)
    }

    /// Value `I`, which is checked as the kernel is compiled.
    #[inline(always)]
    pub const fn get<const I: usize>(&self) -> T {
        const { assert!(I < N, "the index is out of bounds") };
        self.0[I]
    }

    /// The value at `index`, which is checked as the kernel runs.
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, index: usize) -> T {
        self.0[index]
    }

    /// All the values.
    #[inline(always)]
    pub const fn to_array(self) -> [T; N] {
        self.0
    }

    /// `N`.
    pub const fn len(&self) -> usize {
        N
    }

    /// Whether `N` is 0.
    pub const fn is_empty(&self) -> bool {
        N == 0
    }
}

impl<T: SimdElement, const N: usize> core::ops::Index<usize> for CuSimd<T, N> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        &self.0[index]
    }
}

impl<T: SimdElement + Default, const N: usize> Default for CuSimd<T, N> {
    #[inline(always)]
    fn default() -> Self {
        Self([T::default(); N])
    }
}

macro_rules! components {
    ($($name:ident $index:literal)*) => {$(
        #[doc = concat!("Value ", $index, ".")]
        #[inline(always)]
        pub const fn $name(&self) -> T {
            self.0[$index]
        }
    )*};
}

impl<T: SimdElement> CuSimd<T, 2> {
    components!(x 0 y 1);

    /// Both values.
    #[inline(always)]
    pub const fn xy(self) -> (T, T) {
        (self.x(), self.y())
    }
}

impl<T: SimdElement> CuSimd<T, 4> {
    components!(x 0 y 1 z 2 w 3);

    /// All four values.
    #[inline(always)]
    pub const fn xyzw(self) -> (T, T, T, T) {
        (self.x(), self.y(), self.z(), self.w())
    }

    /// The first two values.
    #[inline(always)]
    pub const fn lo(&self) -> CuSimd<T, 2> {
        CuSimd([self.x(), self.y()])
    }

    /// The last two values.
    #[inline(always)]
    pub const fn hi(&self) -> CuSimd<T, 2> {
        CuSimd([self.z(), self.w()])
    }
}

macro_rules! aliases {
    ($($name:ident = $type:ident $len:literal;)*) => {$(
        #[doc = concat!($len, " values of `", stringify!($type), "`.")]
        pub type $name = CuSimd<$type, $len>;
    )*};
}

aliases! {
    Float2 = f32 2; Float4 = f32 4; Double2 = f64 2;
    Int2 = i32 2; Int4 = i32 4; Uint2 = u32 2; Uint4 = u32 4;
}

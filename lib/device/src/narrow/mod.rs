//! Floats of fewer than 32 bits, on stable Rust.
//!
//! [`struct@f16`] and [`struct@bf16`], and pairs of them, have operators. Each operation rounds once, to the
//! nearest, and none is fused with another. The host computes the same bits as a GPU, on which most
//! of `bf16` needs sm_80, and so do `min`, `max` and [`f16x2::from_f32s`].
//!
//! ```
//! use oxide_device::narrow::{f16, f16x2};
//!
//! let third = f16::ONE / f16::from_f32(3.0);
//! assert_eq!(third.to_f32(), 0.33325195);
//! assert_eq!((f16x2::splat(third) * f16x2::from_f32s(3.0, 6.0)).to_f32s(), (1.0, 2.0));
//! ```
//!
//! The `half` crate's types have the same layout, so `f16::from_bits(other.to_bits())` converts either
//! way for nothing, and `from_bits_slice` and `to_bits_slice` do that for slices. The feature `half`
//! adds `From`.

#![allow(non_camel_case_types)]

#[cfg(not(oxide))]
pub(crate) mod emulation;
#[cfg_attr(oxide, allow(dead_code))]
mod format;
#[cfg(feature = "half")]
mod from_half;
mod operators;

use crate::convert;
#[cfg(oxide)]
use crate::instruction::ptx;
use core::{cmp::Ordering, fmt};
use format::{BF16, F16};

/// Defines a type that holds the bits of a float or a pair.
macro_rules! types {
    ($($(#[$doc:meta])* $type:ident($bits:ty);)*) => {$(
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Default)]
        pub struct $type($bits);

        impl $type {
            /// The value with these bits.
            #[inline(always)]
            pub const fn from_bits(bits: $bits) -> Self {
                Self(bits)
            }

            /// The value's bits.
            #[inline(always)]
            pub const fn to_bits(self) -> $bits {
                self.0
            }
        }
    )*};
}

types! {
    /// IEEE's binary16: 5 bits of exponent and 10 of fraction. The greatest is 65504.
    f16(u16);
    /// The upper half of an `f32`: 8 bits of exponent and 7 of fraction.
    bf16(u16);
    /// Two `f16` in a word, on which one instruction works at once.
    f16x2(u32);
    /// Two `bf16` in a word, on which one instruction works at once.
    bf16x2(u32);
    /// An `f32` with only 10 bits of fraction, for tensor cores. Needs sm_80.
    tf32(u32);
    /// 4 bits of exponent and 3 of fraction, with no infinity. The greatest is 448. Needs sm_89.
    e4m3(u8);
    /// 5 bits of exponent and 2 of fraction. The greatest is 57344. Needs sm_89.
    e5m2(u8);
}

macro_rules! scalars {
    ($($type:ident = $format:ident $epsilon:literal;)*) => {$(
        impl $type {
            /// 0.
            pub const ZERO: Self = Self(0);
            /// 1.
            pub const ONE: Self = Self::from_f64(1.0);
            /// The distance from 1 to the next number.
            pub const EPSILON: Self = Self::from_f64($epsilon);
            /// The greatest finite number.
            pub const MAX: Self = Self(Self::INFINITY.0 - 1);
            /// The least finite number.
            pub const MIN: Self = Self(Self::NEG_INFINITY.0 - 1);
            /// The least positive normal number.
            pub const MIN_POSITIVE: Self = Self($format.min_normal() as u16);
            /// Infinity.
            pub const INFINITY: Self = Self($format.infinity() as u16);
            /// Negative infinity.
            pub const NEG_INFINITY: Self = Self(Self::INFINITY.0 | 0x8000);
            /// The NaN that arithmetic gives.
            pub const NAN: Self = Self(0x7fff);

            /// The nearest number.
            #[inline(always)]
            pub fn from_f32(value: f32) -> Self {
                #[cfg(oxide)]
                return Self(ptx!(
                    pure concat!("cvt.rn.", stringify!($type), ".f32 $0, $1;"), (value: f32) -> u16
                ));
                #[cfg(not(oxide))]
                Self::from_f64(value as f64)
            }

            /// The nearest number. It works in constants, and takes a GPU many instructions.
            #[inline]
            pub const fn from_f64(value: f64) -> Self {
                Self($format.encode(value) as u16)
            }

            /// The same value.
            #[inline(always)]
            pub fn to_f64(self) -> f64 {
                self.to_f32() as f64
            }

            /// Whether this is a NaN.
            #[inline(always)]
            pub const fn is_nan(self) -> bool {
                self.0 & 0x7fff > Self::INFINITY.0
            }

            /// Whether this is neither infinite nor a NaN.
            #[inline(always)]
            pub const fn is_finite(self) -> bool {
                self.0 & 0x7fff < Self::INFINITY.0
            }

            /// Views bits as floats.
            #[inline(always)]
            pub const fn from_bits_slice(bits: &[u16]) -> &[Self] {
                // SAFETY: the types have one layout, and all bits are valid in both.
                unsafe { &*(bits as *const [u16] as *const [Self]) }
            }

            /// Views floats as their bits.
            #[inline(always)]
            pub const fn to_bits_slice(values: &[Self]) -> &[u16] {
                // SAFETY: the types have one layout, and all bits are valid in both.
                unsafe { &*(values as *const [Self] as *const [u16]) }
            }

            #[inline(always)]
            fn quotient(self, divisor: Self) -> Self {
                // An `f32` has over twice the digits, so rounding twice does no harm.
                Self::from_f32(self.to_f32() / divisor.to_f32())
            }
        }

        impl PartialOrd for $type {
            #[inline(always)]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl fmt::Display for $type {
            #[inline]
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.to_f32(), out)
            }
        }

        impl From<$type> for f32 {
            #[inline(always)]
            fn from(value: $type) -> Self {
                value.to_f32()
            }
        }
    )*};
}

scalars! {
    f16 = F16 0.0009765625;
    bf16 = BF16 0.0078125;
}

impl f16 {
    /// The same value.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        #[cfg(oxide)]
        return ptx!(pure "cvt.f32.f16 $0, $1;", (bits: u16 = self.0) -> f32);
        #[cfg(not(oxide))]
        if self.is_nan() { f32::from_bits(u32::MAX >> 1) } else { F16.decode(self.0 as u32) as f32 }
    }
}

impl bf16 {
    /// The same value.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        f32::from_bits((self.0 as u32) << 16)
    }
}

impl tf32 {
    /// The nearest number, and of two the one further from zero.
    #[inline(always)]
    pub fn from_f32(value: f32) -> Self {
        Self(convert::cvt_rna_tf32_f32(value))
    }

    /// The same value.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        // Tensor cores ignore the low bits too.
        f32::from_bits(self.0 >> 13 << 13)
    }
}

macro_rules! bytes {
    ($($type:ident = $narrow:ident $widen:ident;)*) => {$(
        impl $type {
            /// The nearest finite number, or a NaN for a NaN.
            #[inline(always)]
            pub fn from_f32(value: f32) -> Self {
                Self(convert::$narrow(value, 0.0) as u8)
            }

            /// The same value.
            #[inline(always)]
            pub fn to_f32(self) -> f32 {
                convert::cvt_f32_f16x2_lo(convert::$widen(self.0 as u16))
            }
        }
    )*};
}

bytes! {
    e4m3 = cvt_rn_satfinite_e4m3x2_f32 cvt_rn_f16x2_e4m3x2;
    e5m2 = cvt_rn_satfinite_e5m2x2_f32 cvt_rn_f16x2_e5m2x2;
}

macro_rules! pairs {
    ($($type:ident = $half:ident $narrow:ident;)*) => {$(
        impl $type {
            /// Two zeros.
            pub const ZERO: Self = Self(0);
            /// Two ones.
            pub const ONE: Self = Self::splat($half::ONE);

            /// A pair. In memory, `lo` comes first.
            #[inline(always)]
            pub const fn new(lo: $half, hi: $half) -> Self {
                Self(lo.0 as u32 | (hi.0 as u32) << 16)
            }

            /// The same value twice.
            #[inline(always)]
            pub const fn splat(value: $half) -> Self {
                Self::new(value, value)
            }

            /// The nearest numbers.
            #[inline(always)]
            pub fn from_f32s(lo: f32, hi: f32) -> Self {
                Self(convert::$narrow(lo, hi))
            }

            /// The first value.
            #[inline(always)]
            pub const fn lo(self) -> $half {
                $half(self.0 as u16)
            }

            /// The second value.
            #[inline(always)]
            pub const fn hi(self) -> $half {
                $half((self.0 >> 16) as u16)
            }

            /// Both values.
            #[inline(always)]
            pub fn to_f32s(self) -> (f32, f32) {
                (self.lo().to_f32(), self.hi().to_f32())
            }

            #[inline(always)]
            fn quotient(self, divisor: Self) -> Self {
                Self::new(self.lo() / divisor.lo(), self.hi() / divisor.hi())
            }
        }
    )*};
}

pairs! {
    f16x2 = f16 cvt_f16x2_f32;
    bf16x2 = bf16 cvt_bf16x2_f32;
}

/// Compares and shows values as what this method widens them to.
macro_rules! as_wide {
    ($($type:ident $widen:ident)*) => {$(
        impl PartialEq for $type {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.$widen() == other.$widen()
            }
        }

        impl fmt::Debug for $type {
            #[inline]
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.$widen().fmt(out)
            }
        }
    )*};
}

as_wide!(f16 to_f32 bf16 to_f32 tf32 to_f32 e4m3 to_f32 e5m2 to_f32 f16x2 to_f32s bf16x2 to_f32s);

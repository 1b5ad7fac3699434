//! Arithmetic on `f16`, `bf16` and their pairs.

#[cfg(not(oxide))]
use super::emulation::{extremum, fused};
#[cfg(not(oxide))]
use super::format::{BF16, F16};
use super::{bf16, bf16x2, f16, f16x2};
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

/// The instruction on a GPU, and on the host `$emulate` of each lane's values.
macro_rules! lanewise {
    ($type:ident($bits:ty), $format:ident, $text:literal $operands:literal, |$($arg:ident),*| $emulate:expr) => {{
        #[cfg(oxide)]
        let bits = crate::instruction::ptx!(
            pure concat!($text, ".", stringify!($type), " $0, ", $operands, ";"),
            ($($arg: $bits = $arg.0),*) -> $bits
        );
        #[cfg(not(oxide))]
        let bits = (0..<$bits>::BITS / 16).fold(0, |bits: $bits, lane| {
            $(let $arg = $format.decode(u32::from($arg.0) >> (16 * lane));)*
            bits | ($format.encode($emulate) << (16 * lane)) as $bits
        });
        $type(bits)
    }};
}

/// Defines an operator that is one instruction where `$is_native`, and otherwise a fused multiply-add.
macro_rules! operator {
    ($type:ident($bits:ty), $is_native:literal, $trait:ident $method:ident, |$a:ident, $b:ident| $fused:expr) => {
        impl $trait for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                #[cfg(oxide)]
                if $is_native {
                    return Self(crate::instruction::ptx!(
                        pure concat!(stringify!($method), ".rn.", stringify!($type), " $0, $1, $2;"),
                        ($a: $bits = $a.0, $b: $bits = $b.0) -> $bits
                    ));
                }
                $fused
            }
        }
    };
}

macro_rules! assignments {
    ($type:ident: $($trait:ident $method:ident $operator:ident)*) => {$(
        impl $trait for $type {
            #[inline(always)]
            fn $method(&mut self, other: Self) {
                *self = self.$operator(other);
            }
        }
    )*};
}

macro_rules! arithmetic {
    ($($type:ident($bits:ty) = $format:ident, $signs:literal, $is_native:literal;)*) => {$(
        impl $type {
            /// `self * b + c`, rounded once.
            #[inline(always)]
            pub fn mul_add(self, b: Self, c: Self) -> Self {
                let a = self;
                lanewise!($type($bits), $format, "fma.rn" "$1, $2, $3", |a, b, c| fused(a, b, c))
            }

            /// The lesser value. A NaN is passed over, and -0 is less than 0.
            #[inline(always)]
            pub fn min(self, b: Self) -> Self {
                let a = self;
                lanewise!($type($bits), $format, "min" "$1, $2", |a, b| extremum(a, b, true))
            }

            /// The greater value. A NaN is passed over, and -0 is less than 0.
            #[inline(always)]
            pub fn max(self, b: Self) -> Self {
                let a = self;
                lanewise!($type($bits), $format, "max" "$1, $2", |a, b| extremum(a, b, false))
            }

            /// The value without its sign.
            #[inline(always)]
            pub const fn abs(self) -> Self {
                Self(self.0 & !$signs)
            }
        }

        operator!($type($bits), $is_native, Add add, |a, b| a.mul_add(Self::ONE, b));
        operator!($type($bits), $is_native, Sub sub, |a, b| b.mul_add(Self::ONE.neg(), a));
        operator!($type($bits), $is_native, Mul mul, |a, b| a.mul_add(b, Self::ZERO.neg()));

        impl Div for $type {
            type Output = Self;

            #[inline(always)]
            fn div(self, divisor: Self) -> Self {
                self.quotient(divisor)
            }
        }

        impl Neg for $type {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self(self.0 ^ $signs)
            }
        }

        assignments!($type: AddAssign add_assign add SubAssign sub_assign sub MulAssign mul_assign mul DivAssign div_assign div);

        impl crate::ptx::Operand<$bits> for $type {
            #[inline(always)]
            fn into_register(self) -> $bits {
                self.0
            }

            #[inline(always)]
            fn from_register(register: $bits) -> Self {
                Self(register)
            }
        }
    )*};
}

// `add`, `sub` and `mul` of `bf16` came only with sm_90, where they are no quicker than `fma`.
arithmetic! {
    f16(u16) = F16, 0x8000, true;
    bf16(u16) = BF16, 0x8000, false;
    f16x2(u32) = F16, 0x8000_8000, true;
    bf16x2(u32) = BF16, 0x8000_8000, false;
}

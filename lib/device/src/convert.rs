//! Conversions between `f32` and the narrow formats, as their bits.
//!
//! A name gives the result's format and then the source's. In a pair, the first value is the low half.
//! `rn` rounds to the nearest even number, `rna` to the nearest with ties away from zero, and `rz`
//! towards zero. `relu` makes a negative result zero, and `satfinite` makes one that is too large
//! the greatest finite number.
//!
//! Narrowing needs sm_80, the 8-bit formats sm_89, and `rn` or `rz` to `tf32` sm_90.

use crate::instruction::portable;
use crate::narrow::{bf16, f16};

portable! { [(lo: f32, hi: f32) -> u32] "$0, $2, $1":
    cvt_f16x2_f32 "cvt.rn.f16x2.f32" cvt_bf16x2_f32 "cvt.rn.bf16x2.f32"
    cvt_rz_f16x2_f32 "cvt.rz.f16x2.f32" cvt_rz_bf16x2_f32 "cvt.rz.bf16x2.f32"
    cvt_rn_relu_f16x2_f32 "cvt.rn.relu.f16x2.f32" cvt_rn_relu_bf16x2_f32 "cvt.rn.relu.bf16x2.f32"
}

portable! { [(lo: f32, hi: f32) -> u16] "$0, $2, $1":
    cvt_rn_satfinite_e4m3x2_f32 "cvt.rn.satfinite.e4m3x2.f32"
    cvt_rn_satfinite_relu_e4m3x2_f32 "cvt.rn.satfinite.relu.e4m3x2.f32"
    cvt_rn_satfinite_e5m2x2_f32 "cvt.rn.satfinite.e5m2x2.f32"
    cvt_rn_satfinite_relu_e5m2x2_f32 "cvt.rn.satfinite.relu.e5m2x2.f32"
}

portable! { [(packed: u32) -> u16] "$0, $1":
    cvt_rn_satfinite_e4m3x2_f16x2 "cvt.rn.satfinite.e4m3x2.f16x2"
    cvt_rn_satfinite_relu_e4m3x2_f16x2 "cvt.rn.satfinite.relu.e4m3x2.f16x2"
    cvt_rn_satfinite_e5m2x2_f16x2 "cvt.rn.satfinite.e5m2x2.f16x2"
    cvt_rn_satfinite_relu_e5m2x2_f16x2 "cvt.rn.satfinite.relu.e5m2x2.f16x2"
}

portable! { [(packed: u16) -> u32] "$0, $1":
    cvt_rn_f16x2_e4m3x2 "cvt.rn.f16x2.e4m3x2" cvt_rn_relu_f16x2_e4m3x2 "cvt.rn.relu.f16x2.e4m3x2"
    cvt_rn_f16x2_e5m2x2 "cvt.rn.f16x2.e5m2x2" cvt_rn_relu_f16x2_e5m2x2 "cvt.rn.relu.f16x2.e5m2x2"
}

portable! { [(value: f32) -> u32] "$0, $1":
    cvt_rna_tf32_f32 "cvt.rna.tf32.f32" cvt_rna_satfinite_tf32_f32 "cvt.rna.satfinite.tf32.f32"
    cvt_rn_tf32_f32 "cvt.rn.tf32.f32" cvt_rn_relu_tf32_f32 "cvt.rn.relu.tf32.f32"
    cvt_rz_tf32_f32 "cvt.rz.tf32.f32" cvt_rz_relu_tf32_f32 "cvt.rz.relu.tf32.f32"
}

macro_rules! widenings {
    ($($type:ident: $both:ident $low:ident $high:ident;)*) => {$(
        #[doc = concat!("Both halves of a pair of `", stringify!($type), "`, the low one first.")]
        #[inline(always)]
        pub fn $both(packed: u32) -> (f32, f32) {
            ($low(packed), $high(packed))
        }

        #[doc = concat!("The low half of a pair of `", stringify!($type), "`.")]
        #[inline(always)]
        pub fn $low(packed: u32) -> f32 {
            $type::from_bits(packed as u16).to_f32()
        }

        #[doc = concat!("The high half of a pair of `", stringify!($type), "`.")]
        #[inline(always)]
        pub fn $high(packed: u32) -> f32 {
            $low(packed >> 16)
        }
    )*};
}

widenings! {
    f16: cvt_f32x2_f16x2 cvt_f32_f16x2_lo cvt_f32_f16x2_hi;
    bf16: cvt_f32x2_bf16x2 cvt_f32_bf16x2_lo cvt_f32_bf16x2_hi;
}

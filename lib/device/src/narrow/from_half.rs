//! Conversions from and to the `half` crate's types, which have the same bits.

use super::{bf16, f16};

macro_rules! conversions {
    ($($from:ty => $to:ty),*) => {$(
        impl From<$from> for $to {
            #[inline(always)]
            fn from(value: $from) -> Self {
                Self::from_bits(value.to_bits())
            }
        }
    )*};
}
conversions!(half::f16 => f16, f16 => half::f16, half::bf16 => bf16, bf16 => half::bf16);

#[test]
fn values_are_kept() {
    assert_eq!(f16::from(half::f16::from_f32(1.5)).to_f32(), 1.5);
    assert_eq!(half::bf16::from(bf16::from_f32(-3.0)).to_f32(), -3.0);
}

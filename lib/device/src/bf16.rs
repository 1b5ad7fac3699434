//! The minimum and maximum of `bf16` values, as their bits. They need sm_80.
//!
//! The type itself is [`narrow::bf16`](struct@crate::narrow::bf16). [`crate::float`] explains the names.

use crate::instruction::portable;

portable! { [(a: u16, b: u16) -> u16] "$0, $1, $2":
    min_bf16 "min.bf16" min_nan_bf16 "min.NaN.bf16" min_xorsign_abs_bf16 "min.xorsign.abs.bf16"
    min_nan_xorsign_abs_bf16 "min.NaN.xorsign.abs.bf16" max_bf16 "max.bf16"
    max_nan_bf16 "max.NaN.bf16" max_xorsign_abs_bf16 "max.xorsign.abs.bf16"
    max_nan_xorsign_abs_bf16 "max.NaN.xorsign.abs.bf16"
}

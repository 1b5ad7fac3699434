//! Arithmetic on two `bf16` values in a `u32`, the first in its low half.
//!
//! [`narrow::bf16x2`](struct@crate::narrow::bf16x2) is such a pair with operators. [`crate::float`] explains the
//! names, and `relu` makes a negative result zero. `add`, `sub` and `mul` need sm_90, and the rest sm_80.

use crate::instruction::portable;

portable! { [(a: u32) -> u32] "$0, $1":
    abs_bf16x2 "abs.bf16x2" neg_bf16x2 "neg.bf16x2"
}

portable! { [(a: u32, b: u32) -> u32] "$0, $1, $2":
    add_bf16x2 "add.rn.bf16x2" sub_bf16x2 "sub.rn.bf16x2" mul_bf16x2 "mul.rn.bf16x2"
}

portable! { [(a: u32, b: u32) -> u32] "$0, $1, $2":
    min_bf16x2 "min.bf16x2" min_nan_bf16x2 "min.NaN.bf16x2"
    min_xorsign_abs_bf16x2 "min.xorsign.abs.bf16x2"
    min_nan_xorsign_abs_bf16x2 "min.NaN.xorsign.abs.bf16x2" max_bf16x2 "max.bf16x2"
    max_nan_bf16x2 "max.NaN.bf16x2" max_xorsign_abs_bf16x2 "max.xorsign.abs.bf16x2"
    max_nan_xorsign_abs_bf16x2 "max.NaN.xorsign.abs.bf16x2"
}

portable! { [(a: u32, b: u32, c: u32) -> u32] "$0, $1, $2, $3":
    fma_bf16x2 "fma.rn.bf16x2" fma_relu_bf16x2 "fma.rn.relu.bf16x2"
}

//! The functions that cuda-oxide keeps beside Blackwell's tensor cores, but that older GPUs have too.

pub use crate::convert::cvt_bf16x2_f32 as cvt_f32x2_bf16x2;
pub use crate::wmma::{
    stmatrix_m8n8_x2, stmatrix_m8n8_x2_trans, stmatrix_m8n8_x4, stmatrix_m8n8_x4_trans,
};

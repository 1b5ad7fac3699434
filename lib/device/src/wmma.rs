//! A warp's tensor-core instructions, on the registers that hold each lane's part of a matrix.
//!
//! [`crate::mma_frag`] has typed fragments over these, which know the layouts.
//!
//! `mma_m16n8k16_f32_f16(c, a, b)` gives `a * b + c`, where `a` is 16 by 16 (m by k) and `b` 16 by 8
//! (k by n). The name goes on with the type of the sums, and then that of `a` and `b`, or of each.
//! With `satfinite`, integer sums saturate. Most need sm_80, and `fp8` needs sm_89.
//!
//! # Safety
//! All 32 lanes must make the same call together. For `ldmatrix` and `stmatrix`, lane `8 * i + r`
//! gives the address of row `r` of matrix `i`: 16 bytes of shared memory, aligned to 16.

use crate::instruction::{instructions, ptx};

macro_rules! loads {
    ($($name:ident -> $type:ty = $zero:expr, $form:literal $registers:literal;)*) => {$(
        #[doc = concat!("`ldmatrix.", $form, "`: loads 8 by 8 matrices of 16-bit values, a register for each.")]
        #[doc = crate::instruction::safety!()]
        #[inline(always)]
        pub unsafe fn $name(row: *const u32) -> $type {
            let mut loaded: $type = $zero;
            ptx!(
                volatile concat!("ldmatrix.sync.aligned.m8n8.", $form, ".shared.b16 ${1:=", $registers, "}, [${2:shared}];"),
                (to: &mut $type = &mut loaded, row: *const u32)
            );
            loaded
        }
    )*};
}

loads! {
    ldmatrix_x1 -> u32 = 0, "x1" "1r";
    ldmatrix_x2 -> [u32; 2] = [0; 2], "x2" "2r";
    ldmatrix_x4 -> [u32; 4] = [0; 4], "x4" "4r";
    ldmatrix_x1_trans -> u32 = 0, "x1.trans" "1r";
    ldmatrix_x2_trans -> [u32; 2] = [0; 2], "x2.trans" "2r";
    ldmatrix_x4_trans -> [u32; 4] = [0; 4], "x4.trans" "4r";
}

instructions! { unsafe
    /// Stores two 8 by 8 matrices of 16-bit values. Needs sm_90.
    pub fn stmatrix_m8n8_x2(row: *mut u8, r0: u32, r1: u32)
        = volatile "stmatrix.sync.aligned.m8n8.x2.shared.b16 [${1:shared}], {$2, $3};";
    /// Stores two such matrices, each transposed. Needs sm_90.
    pub fn stmatrix_m8n8_x2_trans(row: *mut u8, r0: u32, r1: u32)
        = volatile "stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [${1:shared}], {$2, $3};";
    /// Stores four such matrices. Needs sm_90.
    pub fn stmatrix_m8n8_x4(row: *mut u8, r0: u32, r1: u32, r2: u32, r3: u32)
        = volatile "stmatrix.sync.aligned.m8n8.x4.shared.b16 [${1:shared}], {$2, $3, $4, $5};";
    /// Stores four such matrices, each transposed. Needs sm_90.
    pub fn stmatrix_m8n8_x4_trans(row: *mut u8, r0: u32, r1: u32, r2: u32, r3: u32)
        = volatile "stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [${1:shared}], {$2, $3, $4, $5};";
    /// Transposes such a matrix in its registers.
    pub fn movmatrix_trans_b16(value: u32) -> u32
        = volatile "movmatrix.sync.aligned.m8n8.trans.b16 $0, $1;";
}

/// Defines the products whose C, A and B have these types and registers.
macro_rules! products {
    (
        $c:ty, $c_form:literal, $a:ty, $a_form:literal, $b:ty, $b_form:literal:
        $($name:ident $shape:literal $types:literal)*
    ) => {$(
        #[doc = concat!("`mma.sync.aligned.", $shape, ".row.col.", $types, "`")]
        #[doc = crate::instruction::safety!()]
        #[inline(always)]
        pub unsafe fn $name(c: $c, a: $a, b: $b) -> $c {
            let mut d = c;
            ptx!(
                convergent concat!(
                    "mma.sync.aligned.", $shape, ".row.col.", $types,
                    " ${1:=", $c_form, "}, ${2:", $a_form, "}, ${3:", $b_form, "}, ${4:", $c_form, "};"
                ),
                (d: &mut $c = &mut d, a: &$a = &a, b: &$b = &b, c: &$c = &c)
            );
            d
        }
    )*};
}

products! { [f32; 4], "4f", [u32; 4], "4r", [u32; 2], "2r":
    mma_m16n8k16_f32_f16 "m16n8k16" "f32.f16.f16.f32"
    mma_m16n8k16_f32_bf16 "m16n8k16" "f32.bf16.bf16.f32"
    mma_m16n8k8_f32_tf32 "m16n8k8" "f32.tf32.tf32.f32"
    mma_m16n8k32_fp8_f32_e4m3_e4m3 "m16n8k32" "f32.e4m3.e4m3.f32"
    mma_m16n8k32_fp8_f32_e4m3_e5m2 "m16n8k32" "f32.e4m3.e5m2.f32"
    mma_m16n8k32_fp8_f32_e5m2_e4m3 "m16n8k32" "f32.e5m2.e4m3.f32"
    mma_m16n8k32_fp8_f32_e5m2_e5m2 "m16n8k32" "f32.e5m2.e5m2.f32"
}

products! { [f32; 4], "4f", [u32; 2], "2r", u32, "1r":
    mma_m16n8k8_f32_f16 "m16n8k8" "f32.f16.f16.f32"
    mma_m16n8k8_f32_bf16 "m16n8k8" "f32.bf16.bf16.f32"
    mma_m16n8k4_f32_tf32 "m16n8k4" "f32.tf32.tf32.f32"
    mma_m16n8k16_fp8_f32_e4m3_e4m3 "m16n8k16" "f32.e4m3.e4m3.f32"
    mma_m16n8k16_fp8_f32_e4m3_e5m2 "m16n8k16" "f32.e4m3.e5m2.f32"
    mma_m16n8k16_fp8_f32_e5m2_e4m3 "m16n8k16" "f32.e5m2.e4m3.f32"
    mma_m16n8k16_fp8_f32_e5m2_e5m2 "m16n8k16" "f32.e5m2.e5m2.f32"
}

products! { [u32; 2], "2r", [u32; 4], "4r", [u32; 2], "2r":
    mma_m16n8k16_f16_f16 "m16n8k16" "f16.f16.f16.f16"
    mma_m16n8k32_fp8_f16_e4m3_e4m3 "m16n8k32" "f16.e4m3.e4m3.f16"
    mma_m16n8k32_fp8_f16_e4m3_e5m2 "m16n8k32" "f16.e4m3.e5m2.f16"
    mma_m16n8k32_fp8_f16_e5m2_e4m3 "m16n8k32" "f16.e5m2.e4m3.f16"
    mma_m16n8k32_fp8_f16_e5m2_e5m2 "m16n8k32" "f16.e5m2.e5m2.f16"
}

products! { [u32; 2], "2r", [u32; 2], "2r", u32, "1r":
    mma_m16n8k8_f16_f16 "m16n8k8" "f16.f16.f16.f16"
    mma_m16n8k16_fp8_f16_e4m3_e4m3 "m16n8k16" "f16.e4m3.e4m3.f16"
    mma_m16n8k16_fp8_f16_e4m3_e5m2 "m16n8k16" "f16.e4m3.e5m2.f16"
    mma_m16n8k16_fp8_f16_e5m2_e4m3 "m16n8k16" "f16.e5m2.e4m3.f16"
    mma_m16n8k16_fp8_f16_e5m2_e5m2 "m16n8k16" "f16.e5m2.e5m2.f16"
}

products! { [i32; 4], "4r", [u32; 4], "4r", [u32; 2], "2r":
    mma_m16n8k32_s32_s8 "m16n8k32" "s32.s8.s8.s32"
    mma_m16n8k32_s32_s8_u8 "m16n8k32" "s32.s8.u8.s32"
    mma_m16n8k32_s32_u8_s8 "m16n8k32" "s32.u8.s8.s32"
    mma_m16n8k32_s32_u8 "m16n8k32" "s32.u8.u8.s32"
    mma_m16n8k32_s32_s8_satfinite "m16n8k32" "satfinite.s32.s8.s8.s32"
    mma_m16n8k32_s32_s8_u8_satfinite "m16n8k32" "satfinite.s32.s8.u8.s32"
    mma_m16n8k32_s32_u8_s8_satfinite "m16n8k32" "satfinite.s32.u8.s8.s32"
    mma_m16n8k32_s32_u8_satfinite "m16n8k32" "satfinite.s32.u8.u8.s32"
}

products! { [i32; 4], "4r", [u32; 2], "2r", u32, "1r":
    mma_m16n8k16_s32_s8 "m16n8k16" "s32.s8.s8.s32"
    mma_m16n8k16_s32_s8_u8 "m16n8k16" "s32.s8.u8.s32"
    mma_m16n8k16_s32_u8_s8 "m16n8k16" "s32.u8.s8.s32"
    mma_m16n8k16_s32_u8 "m16n8k16" "s32.u8.u8.s32"
    mma_m16n8k16_s32_s8_satfinite "m16n8k16" "satfinite.s32.s8.s8.s32"
    mma_m16n8k16_s32_s8_u8_satfinite "m16n8k16" "satfinite.s32.s8.u8.s32"
    mma_m16n8k16_s32_u8_s8_satfinite "m16n8k16" "satfinite.s32.u8.s8.s32"
    mma_m16n8k16_s32_u8_satfinite "m16n8k16" "satfinite.s32.u8.u8.s32"
}

products! { [i32; 2], "2r", u32, "1r", u32, "1r":
    mma_m8n8k16_s32_s8 "m8n8k16" "s32.s8.s8.s32"
    mma_m8n8k16_s32_s8_u8 "m8n8k16" "s32.s8.u8.s32"
    mma_m8n8k16_s32_u8_s8 "m8n8k16" "s32.u8.s8.s32"
    mma_m8n8k16_s32_u8 "m8n8k16" "s32.u8.u8.s32"
    mma_m8n8k16_s32_s8_satfinite "m8n8k16" "satfinite.s32.s8.s8.s32"
    mma_m8n8k16_s32_s8_u8_satfinite "m8n8k16" "satfinite.s32.s8.u8.s32"
    mma_m8n8k16_s32_u8_s8_satfinite "m8n8k16" "satfinite.s32.u8.s8.s32"
    mma_m8n8k16_s32_u8_satfinite "m8n8k16" "satfinite.s32.u8.u8.s32"
}

products! { [f64; 2], "2d", f64, "1d", f64, "1d":
    mma_m8n8k4_f64 "m8n8k4" "f64.f64.f64.f64"
}

// SIMD intrinsics give, lane by lane, what they give in native Rust.
// REQUIRES: mir-frontend
// RUN: env RUSTC_BOOTSTRAP=1 run-kernel %s --frontend=mir --kernel simd --grid 1 --block 1 \
// RUN:   --arg 'u64[4]=3,200,70000,18364758544493064720' --arg 'u64[11]' | oxide-filecheck %s --match-full-lines
// CHECK: 29 18446744073709518848 18364758544493126571 14999 96 18364758544493064928 7 18364758544493064720 3 200 3
#![feature(portable_simd)]
#![no_std]

use core::simd::Select;
use core::simd::prelude::*;
use oxide_device::kernel;

#[kernel]
pub fn simd(input: &[u64], out: &mut [u64]) {
    let wide = u64x4::from_slice(input);
    let narrow: i16x4 = (wide >> 1).cast();
    let mixed = simd_swizzle!(narrow, -narrow, [7, 0, 5, 2]).saturating_sub(i16x4::splat(30_000));
    let negative = mixed.simd_lt(i16x4::splat(-30_050));
    out[0] =
        negative.to_bitmask() + 16 * u64::from(negative.any()) + 32 * u64::from(negative.all());
    out[1] = negative.select(mixed, narrow).reduce_min() as u64;
    out[2] = Mask::<i64, 4>::from_bitmask(input[0]).select(wide, !wide).reduce_xor();
    let floats: f32x4 = mixed.cast();
    out[3] = (floats.abs().simd_min(f32x4::splat(3e4)) / f32x4::splat(8.0)).reduce_sum() as u64;
    out[4] = u8x32::splat(input[1] as u8).count_ones().reduce_sum().into();
    let indices = usizex4::from_array([3, 9, 0, 1]);
    out[5] = Simd::gather_or(input, indices, u64x4::splat(5)).reduce_sum();
    out[6] = u64x4::load_or(&input[1..], u64x4::splat(7)).reverse()[0];
    wide.scatter(&mut out[7..11], usizex4::from_array([3, 2, 1, 0]));
    wide.store_select(&mut out[8..10], Mask::from_array([true, false, true, true]));
}

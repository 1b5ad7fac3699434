// RUN: %S/Inputs/launch llvm %s
#![no_std]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use oxide_device::{dotprod::*, float::*, kernel, prmt::*, thread};

/// An inexact result lies between two neighbours, of which Rust's is the nearer.
macro_rules! brackets {
    ($nearest:ident $zero:ident $down:ident $up:ident $arguments:tt $rust:expr) => {
        let (nearest, down, up) = ($nearest $arguments, $down $arguments, $up $arguments);
        assert!(nearest == $rust && down.next_up() == up && (nearest == down || nearest == up));
        assert!($zero $arguments == if down < 0.0 { up } else { down });
    };
}

macro_rules! gives {
    ($arguments:tt => $value:expr $(, $error:literal)?; $($name:ident)*) => {
        let error = 0.0 $(+ $error)?;
        $(assert!(($name $arguments - $value).abs() <= error);)*
    };
}

// LAUNCH: roundings --block 4 --arg f64[4]=0.7,-0.7,1.3,-1.3 --arg f64:1.7 --arg u32[1]
// CHECK: 4
// PTX: .entry roundings(
#[kernel]
fn roundings(first: &[f64], v: f64, passed: &AtomicU32) {
    let (u, w) = (first[thread::threadIdx_x() as usize], v / 1e5);
    let (x, y, z) = (u as f32, v as f32, w as f32);
    brackets!(add_rn_f32 add_rz_f32 add_rm_f32 add_rp_f32 (x, z) x + z);
    brackets!(add_rn_ftz_f32 add_rz_ftz_f32 add_rm_ftz_f32 add_rp_ftz_f32 (x, z) x + z);
    brackets!(mul_rn_f32 mul_rz_f32 mul_rm_f32 mul_rp_f32 (x, y) x * y);
    brackets!(mul_rn_ftz_f32 mul_rz_ftz_f32 mul_rm_ftz_f32 mul_rp_ftz_f32 (x, y) x * y);
    brackets!(div_rn_f32 div_rz_f32 div_rm_f32 div_rp_f32 (x, y) x / y);
    brackets!(div_rn_ftz_f32 div_rz_ftz_f32 div_rm_ftz_f32 div_rp_ftz_f32 (x, y) x / y);
    brackets!(fma_rn_f32 fma_rz_f32 fma_rm_f32 fma_rp_f32 (x, y, z) x.mul_add(y, z));
    brackets!(fma_rn_ftz_f32 fma_rz_ftz_f32 fma_rm_ftz_f32 fma_rp_ftz_f32 (x, y, z) x.mul_add(y, z));
    brackets!(rcp_rn_f32 rcp_rz_f32 rcp_rm_f32 rcp_rp_f32 (x) 1.0 / x);
    brackets!(rcp_rn_ftz_f32 rcp_rz_ftz_f32 rcp_rm_ftz_f32 rcp_rp_ftz_f32 (x) 1.0 / x);
    brackets!(sqrt_rn_f32 sqrt_rz_f32 sqrt_rm_f32 sqrt_rp_f32 (y) y.sqrt());
    brackets!(sqrt_rn_ftz_f32 sqrt_rz_ftz_f32 sqrt_rm_ftz_f32 sqrt_rp_ftz_f32 (y) y.sqrt());
    brackets!(add_rn_f64 add_rz_f64 add_rm_f64 add_rp_f64 (u, w) u + w);
    brackets!(mul_rn_f64 mul_rz_f64 mul_rm_f64 mul_rp_f64 (u, v) u * v);
    brackets!(div_rn_f64 div_rz_f64 div_rm_f64 div_rp_f64 (u, v) u / v);
    brackets!(fma_rn_f64 fma_rz_f64 fma_rm_f64 fma_rp_f64 (u, v, w) u.mul_add(v, w));
    brackets!(rcp_rn_f64 rcp_rz_f64 rcp_rm_f64 rcp_rp_f64 (u) 1.0 / u);
    brackets!(sqrt_rn_f64 sqrt_rz_f64 sqrt_rm_f64 sqrt_rp_f64 (v) v.sqrt());
    passed.fetch_add(1, Relaxed);
}

// LAUNCH: modifiers --arg f32:1e-40 --arg f32:2 --arg u32[1]
// CHECK-NEXT: 1
#[kernel]
fn modifiers(tiny: f32, two: f32, passed: &mut u32) {
    gives!((tiny, tiny) => 2.0 * tiny;
        add_rn_f32 add_rz_f32 add_rm_f32 add_rp_f32);
    gives!((tiny, tiny) => 0.0;
        add_rn_ftz_f32 add_rz_ftz_f32 add_rm_ftz_f32 add_rp_ftz_f32 add_rn_ftz_sat_f32
        add_rz_ftz_sat_f32 add_rm_ftz_sat_f32 add_rp_ftz_sat_f32);
    gives!((tiny, two) => 2.0 * tiny;
        mul_rn_f32 mul_rz_f32 mul_rm_f32 mul_rp_f32);
    gives!((tiny, two) => 0.0;
        mul_rn_ftz_f32 mul_rz_ftz_f32 mul_rm_ftz_f32 mul_rp_ftz_f32);
    gives!((tiny, two / 4.0) => 2.0 * tiny;
        div_rn_f32 div_rz_f32 div_rm_f32 div_rp_f32);
    gives!((tiny, two / 4.0) => 0.0;
        div_rn_ftz_f32 div_rz_ftz_f32 div_rm_ftz_f32 div_rp_ftz_f32);
    gives!((tiny, two / 2.0, tiny) => 2.0 * tiny;
        fma_rn_f32 fma_rz_f32 fma_rm_f32 fma_rp_f32);
    gives!((tiny, two / 2.0, tiny) => 0.0;
        fma_rn_ftz_f32 fma_rz_ftz_f32 fma_rm_ftz_f32 fma_rp_ftz_f32 fma_rn_ftz_sat_f32
        fma_rz_ftz_sat_f32 fma_rm_ftz_sat_f32 fma_rp_ftz_sat_f32);
    gives!((two, two) => 1.0;
        add_rn_sat_f32 add_rz_sat_f32 add_rm_sat_f32 add_rp_sat_f32 add_rn_ftz_sat_f32
        add_rz_ftz_sat_f32 add_rm_ftz_sat_f32 add_rp_ftz_sat_f32);
    gives!((two, two, two) => 1.0;
        fma_rn_sat_f32 fma_rz_sat_f32 fma_rm_sat_f32 fma_rp_sat_f32 fma_rn_ftz_sat_f32
        fma_rz_ftz_sat_f32 fma_rm_ftz_sat_f32 fma_rp_ftz_sat_f32);
    gives!((-tiny, two) => -tiny; min_xorsign_abs_f32 min_nan_xorsign_abs_f32);
    gives!((-tiny, two) => 0.0; min_ftz_xorsign_abs_f32 min_ftz_nan_xorsign_abs_f32);
    gives!((-tiny, two) => -2.0; max_nan_xorsign_abs_f32 max_ftz_nan_xorsign_abs_f32);
    gives!((f32::NAN, -two) => -2.0; max_xorsign_abs_f32 max_ftz_xorsign_abs_f32);
    assert!(max_nan_xorsign_abs_f32(f32::NAN, two).is_nan());

    gives!((two) => 0.9092974, 1e-5; sin_approx_f32 sin_approx_ftz_f32);
    gives!((two) => -0.4161468, 1e-5; cos_approx_f32 cos_approx_ftz_f32);
    gives!((two) => 4.0, 1e-5; ex2_approx_f32 ex2_approx_ftz_f32);
    gives!((two) => 1.0, 1e-5; lg2_approx_f32 lg2_approx_ftz_f32);
    gives!((two) => 1.4142135, 1e-5; sqrt_approx_f32 sqrt_approx_ftz_f32);
    gives!((two) => 0.7071068, 1e-5; rsqrt_approx_f32 rsqrt_approx_ftz_f32);
    gives!((two) => 0.5, 1e-5; rcp_approx_ftz_f32);
    gives!((two) => 0.9640276, 1e-3; tanh_approx_f32);
    gives!((two as f64 * 2.0) => 0.5, 1e-5; rsqrt_approx_f64);
    gives!((two as f64) => 0.5, 1e-5; rcp_approx_ftz_f64);
    *passed = 1;
}

// The bytes are 1, -1, 2 and 3, and 4, 5, -6 and 7. As halves, the first word is -255 and 770.
// LAUNCH: bytes --arg u32:0x0302ff01 --arg u32:0x07fa0504 --arg i32[4]
// CHECK-NEXT: 18 1810 2840 264984
#[kernel]
fn bytes(a: u32, b: u32, sums: &mut [i32; 4]) {
    *sums = [dp4a_s32(a, b, 10), dp4a_u32(a, b, 10) as i32, dp2a_s32(a, b, 10), dp2a_u32(a, b, 10) as i32];
    assert!(prmt(a, b, 0x7e20) == 0x07ff_0201);
    assert!(prmt_f4e(a, b, 1) == 0x0403_02ff && prmt_b4e(a, b, 1) == 0xfa07_01ff);
    assert!(prmt_rc8(a, 2) == 0x0202_0202 && prmt_rc16(a, 1) == 0x0302_0302);
    assert!(prmt_ecl(a, 2) == 0x0302_0202 && prmt_ecr(a, 1) == 0xffff_ff01);
}

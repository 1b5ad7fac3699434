//! `sin`, `cos` and `tan` of `f32`, computed in `f64`.
//!
//! libm reduces a large `f32` with its routine for `f64`, which costs a kernel over a thousand
//! instructions and a stack. An `f32` needs only 96 bits of 2/π, which fit in registers.

use core::f64::consts::{FRAC_2_PI, FRAC_PI_2};

/// The bits of 2/π, after a word of zeros.
static TWO_OVER_PI: [u32; 8] =
    [0, 0xa2f9_836e, 0x4e44_1529, 0xfc27_57d1, 0xf534_ddc0, 0xdb62_9599, 0x3c43_9041, 0xfe51_63ab];

/// π/2 in two parts. The first has 33 bits, so its products with numbers below 2^20 are exact.
const QUARTER_TURN: [f64; 2] = [1.570_796_326_734_125_6, 6.077_100_506_506_192e-11];

pub(crate) fn sinf(x: f32) -> f32 {
    let (quarters, rest) = reduce(x);
    sine(quarters, rest) as f32
}

pub(crate) fn cosf(x: f32) -> f32 {
    let (quarters, rest) = reduce(x);
    sine(quarters.wrapping_add(1), rest) as f32
}

pub(crate) fn tanf(x: f32) -> f32 {
    let (quarters, rest) = reduce(x);
    (sine(quarters, rest) / sine(quarters.wrapping_add(1), rest)) as f32
}

/// The sine of `quarters * π/2 + rest`, by Taylor's series, which are within 2^-36 up to π/4.
fn sine(quarters: u32, rest: f64) -> f64 {
    let square = rest * rest;
    let series = |divisors: &[f64]| {
        divisors.iter().rev().fold(0.0, |sum, divisor| sum * square + 1.0 / divisor)
    };
    let value = if quarters & 1 == 0 {
        rest * series(&[1.0, -6.0, 120.0, -5040.0, 362_880.0, -39_916_800.0])
    } else {
        series(&[1.0, -2.0, 24.0, -720.0, 40_320.0, -3_628_800.0, 479_001_600.0])
    };
    if quarters & 2 == 0 { value } else { -value }
}

/// The quarter turns nearest to `x`, modulo 4, and the angle that is left.
fn reduce(x: f32) -> (u32, f64) {
    if x.is_finite() && x.abs() >= (1 << 20) as f32 {
        let (quarters, rest) = reduce_large(x.abs());
        return if x < 0.0 { (quarters.wrapping_neg(), -rest) } else { (quarters, rest) };
    }
    // Adding it rounds to an integer, and leaves that in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let x = f64::from(x);
    let rounded = x * FRAC_2_PI + ROUNDER;
    let quarters = rounded - ROUNDER;
    (rounded.to_bits() as u32, x - quarters * QUARTER_TURN[0] - quarters * QUARTER_TURN[1])
}

/// Multiplies by only those bits of 2/π that give less than a whole turn (Payne and Hanek).
fn reduce_large(x: f32) -> (u32, f64) {
    let significand = u64::from(x.to_bits() & 0x7f_ffff | 0x80_0000);
    let first_bit = (x.to_bits() >> 23) as usize - 120;
    let word = |at: usize| u64::from(TWO_OVER_PI[(first_bit / 32 + at) % 8]);
    let product =
        |at: usize| significand * ((word(at) << 32 | word(at + 1)) << (first_bit % 32) >> 32);
    // Quarter turns, with 62 bits after the point.
    let turned = (product(0) << 32).wrapping_add(product(1)).wrapping_add(product(2) >> 32);
    let quarters = turned.wrapping_add(1 << 61) >> 62;
    let rest = turned.wrapping_sub(quarters << 62) as i64;
    (quarters as u32, rest as f64 * (FRAC_PI_2 / (1u64 << 62) as f64))
}

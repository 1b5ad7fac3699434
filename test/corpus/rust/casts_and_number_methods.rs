// ARGS: --kernel casts_and_number_methods --grid 1 --block 1 --arg u64[4]=3,200,70000,18364758544493064720 --arg u64[28]
// EXPECT: 14056902019329664528 8751932634115497440 688262067180932453 2092866573266301074 7806075259540780004 16458009109042975336 11959714988938596316 10503746954911165083 14005041020079075331 2846024424377476069 12505772481907410328 2104095788160670821 17164705540305562943 9874713113516413064 15919739790399609710 2193264655411885430 9215745069980399361 3173596490079171277 9159668344940152765 1571620547681290069 6343734665425080938 2020574052632535162 0 18446744073709551609 237 18446744073709551615 16397105843297445872 200
// Casts between all number types, and the integer and float methods whose results are exact.

use core::hint::black_box;
use oxide_device::kernel;

fn mix(hash: u64, value: u128) -> u64 {
    (hash ^ value as u64).wrapping_mul(0x100_0000_01B3).rotate_left(9) ^ (value >> 64) as u64
}

macro_rules! to_all {
    ($value:expr) => {{
        let value = black_box($value);
        let integers = [
            value as u8 as u128,
            value as i8 as u128,
            value as u16 as u128,
            value as i16 as u128,
            value as u32 as u128,
            value as i32 as u128,
            value as u64 as u128,
            value as i64 as u128,
            value as u128,
            value as i128 as u128,
            (value as f32).to_bits().into(),
            (value as f64).to_bits().into(),
        ];
        integers.into_iter().fold(0, mix)
    }};
}

macro_rules! integer {
    ($put:ident, $seed:ident, $($ty:ty)*) => {$({
        let (a, b, shift) = (($seed as u128 * 0x1_0000_0003_0000_0001) as $ty, black_box(-7i8) as $ty, black_box(133));
        let flagged = |(value, flag): ($ty, bool)| value ^ flag as $ty;
        let results = [
            a.count_ones() as $ty, (a >> 3).leading_zeros() as $ty, a.trailing_zeros() as $ty, a.swap_bytes(), a.reverse_bits(),
            a.rotate_left(shift), a.rotate_right(shift), a.wrapping_shl(shift), a.wrapping_shr(shift),
            a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.wrapping_pow(5), a.wrapping_neg(),
            flagged(a.overflowing_add(b)), flagged(a.overflowing_sub(b)), flagged(a.overflowing_mul(b)),
            a / b, a % b, a.rem_euclid(b), a.abs_diff(b) as $ty, a.midpoint(b), (a & <$ty>::MAX).isqrt(),
            a.checked_ilog10().unwrap_or(99) as $ty, a.cmp(&b) as $ty, a.clamp(1, 100), !a,
        ];
        $put(results.into_iter().fold(to_all!(a), |hash, value| mix(hash, value as u128)));
    })*};
}

macro_rules! float {
    ($put:ident, $($ty:ident)*) => {$(
        for a in black_box([2.5, -0.5, -3.75e9, 1e30, 1e-40, $ty::INFINITY]) {
            let (b, nan) = (black_box(1.25), black_box($ty::NAN));
            let results = [
                a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even(), a.abs().sqrt(), -a, a.signum(),
                a.mul_add(b, 0.1), b / a, a.copysign(-b), a.min(nan), nan.max(a), a.min(b), a.clamp(-1.0, 1.0),
                a.min(1e10) % b, a.next_up(), b * $ty::from(u8::from(a < nan) + 2 * u8::from(a != nan)),
            ];
            let order = a.total_cmp(&b) as u128 ^ (a.classify() as u128) << 8;
            $put(results.into_iter().fold(mix(to_all!(a), order), |hash, value| mix(hash, value.to_bits().into())));
        }
    )*};
}

#[kernel]
pub fn casts_and_number_methods(input: &[u64], out: &mut [u64]) {
    let mut slots = out.iter_mut();
    let mut put = |value: u64| *slots.next().unwrap() = value;
    let seed = input[3];
    integer!(put, seed, u8 i8 u16 i16 u32 i32 u64 i64 u128 i128);
    float!(put, f32 f64);
    put(black_box(f64::NAN) as u64 + black_box(f32::NAN) as i8 as u64);
    put(unsafe { black_box(-7.9f32).to_int_unchecked::<i32>() } as u64);
    put(black_box(1.5f64).powi(input[0] as i32) as u64
        + black_box('é') as u8 as u64
        + black_box(true) as u64);
    put(black_box(false).cmp(&black_box(true)) as u64);
    let (low, high) = seed.carrying_mul(input[2], input[1]);
    put(low ^ high);
    put(core::hint::select_unpredictable(seed > 5, (input[1], 1u8), (input[2], 2)).0);
}

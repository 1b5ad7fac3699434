// ARGS: --kernel casts_and_number_methods --grid 1 --block 1 --arg u64[4]=3,200,70000,18364758544493064720 --arg u64[44]
// EXPECT: 3841511177119674356 13921132298097074800 5636934024188806365 3770874390365975164 18193784766538376555 9905003285593506955 11194923594229423054 14150881975819549586 6500383652961997768 18328152267405984316 7564410527943325119 11942767052639221878 930926826815146689 11113562310934729179 15005659395459615456 2758190139509556544 15991820481908965403 11344814983112790982 8666428984886763786 6898887982388322479 16090627360983743608 2448512536974327759 14232873983716281737 14357858053582904884 6865314160887156090 16874319296836793575 15005659395459615456 7493857130226905533 15991820481908965403 3701440653665025926 7580620734349088925 17595066874279744855 13378240656629713386 14860191338488211812 7260846470148584731 18014467282003349983 6865314160887156090 15239120321173894916 0 18446744073709551609 237 18446744073709551615 16397105843297445872 200
// Casts between all number types, and the integer and float methods whose results are exact.

use core::hint::black_box;
use oxide_device::kernel;

fn digest(values: &[u128]) -> u64 {
    values.iter().fold(0, |hash, &value| {
        (hash ^ value as u64).wrapping_mul(0x100_0000_01B3).rotate_left(9) ^ (value >> 64) as u64
    })
}

macro_rules! to_all {
    ($value:ident) => { to_all!($value: u8 i8 u16 i16 u32 i32 u64 i64 u128 i128) };
    ($value:ident: $($ty:ty)*) => {
        digest(&[$($value as $ty as u128,)* ($value as f32).to_bits().into(), ($value as f64).to_bits().into()])
    };
}

macro_rules! integer {
    ($put:ident, $seed:ident, $($ty:ty)*) => {$({
        let a = ($seed as u128 * 0x1_0000_0003_0000_0001 | 0x80) as $ty;
        let (b, shift) = (black_box(-7i8) as $ty, black_box(133u32));
        let (sum, product) = (a.overflowing_add(b), a.overflowing_mul(b));
        $put(to_all!(a));
        $put(digest(&[
            a.count_ones().into(), (a >> 3).leading_zeros().into(), a.trailing_zeros().into(),
            a.swap_bytes() as u128, a.reverse_bits() as u128,
            a.rotate_left(shift) as u128, a.rotate_right(shift) as u128,
            a.wrapping_shl(shift) as u128, a.wrapping_shr(shift) as u128,
            a.saturating_add(b) as u128, a.saturating_sub(b) as u128,
            sum.0 as u128, sum.1.into(), product.0 as u128, product.1.into(), a.overflowing_sub(b).1.into(),
            (a / b) as u128, (a % b) as u128, a.cmp(&b) as u128, !a as u128,
        ]));
    })*};
}

macro_rules! float {
    ($put:ident, $($ty:ident)*) => {$(
        for &a in black_box(&[2.5, -0.5, -3.75e9, 1e30, 1e-40, $ty::INFINITY][..]) {
            let (b, nan) = (black_box(1.25), black_box($ty::NAN));
            let bits = |value: $ty| u128::from(value.to_bits());
            $put(to_all!(a));
            $put(digest(&[
                bits(a.floor()), bits(a.ceil()), bits(a.trunc()), bits(a.round()), bits(a.round_ties_even()),
                bits(a.abs().sqrt()), bits(-a), bits(a.mul_add(b, 0.1)), bits(b / a), bits(a.copysign(-b)),
                bits(a.min(nan)), bits(nan.max(a)), bits(a.min(b)), bits(a.min(1e10) % b),
                (a < nan).into(), (a != nan).into(), a.total_cmp(&b) as u128, a.classify() as u128,
            ]));
        }
    )*};
}

#[kernel]
pub fn casts_and_number_methods(input: &[u64], out: &mut [u64]) {
    let mut slots = out.iter_mut();
    let mut put = |value: u64| *slots.next().unwrap() = value;
    let seed = input[3];
    integer!(put, seed, u8 i8 i16 u32 i64 u128 i128);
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

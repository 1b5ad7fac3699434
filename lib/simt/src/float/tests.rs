//! Checks the fast paths against `rustc_apfloat`.

use super::{FloatOp, Format, Rounding};
use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

const ROUNDINGS: [&str; 4] = ["rn", "rz", "rm", "rp"];
const TRIALS: usize = 4000;

fn compute(name: String, args: [u64; 3]) -> u64 {
    name.parse::<FloatOp>().unwrap().compute(args)
}

fn mode(name: &str) -> Round {
    Rounding::from_name(name).unwrap().into()
}

fn canonical<F: Float>(value: F) -> u64 {
    if value.is_nan() { (1 << (F::BITS - 1)) - 1 } else { value.to_bits() as u64 }
}

/// Random bits, often with a run of zeros or ones, which makes ties and extreme exponents likely.
fn sample(random: &mut fastrand::Rng, width: usize) -> u64 {
    let run = (u64::MAX >> random.usize(64 - width..64)) << random.usize(..width)
        >> random.usize(..width);
    let bits =
        [random.u64(..), random.u64(..) | run, random.u64(..) & !run, run][random.usize(..4)];
    bits & (u64::MAX >> (64 - width))
}

fn check_arithmetic<F: Float>(format: &str) {
    let mut random = fastrand::Rng::with_seed(1);
    for rounding in ROUNDINGS.into_iter().cycle().take(TRIALS) {
        let mut args = [(); 3].map(|()| sample(&mut random, F::BITS));
        let [a, b, _] = args.map(|bits| F::from_bits(bits.into()));
        if random.bool() {
            args[2] = (-(a * b).value).to_bits() as u64;
        }
        let (c, round) = (F::from_bits(args[2].into()), mode(rounding));
        for (opcode, expected) in [
            ("add", a.add_r(b, round)),
            ("sub", a.sub_r(b, round)),
            ("mul", a.mul_r(b, round)),
            ("div", a.div_r(b, round)),
            ("fma", a.mul_add_r(b, c, round)),
        ] {
            let name = format!("{opcode}.{rounding}.{format}");
            assert_eq!(compute(name.clone(), args), canonical(expected.value), "{name} {args:x?}");
        }
        let integer = sample(&mut random, 64);
        for (source, value) in [("u64", integer.into()), ("s64", (integer as i64).into())] {
            let result = compute(format!("cvt.{rounding}.{format}.{source}"), [integer, 0, 0]);
            assert_eq!(result, canonical(F::from_i128_r(value, round).value), "{value}");
        }
    }
}

#[test]
fn arithmetic_is_rounded_once() {
    check_arithmetic::<Half>("f16");
    check_arithmetic::<BFloat>("bf16");
    check_arithmetic::<Single>("f32");
}

fn check_format<F: Float + FloatConvert<Double>>(format: Format)
where
    Double: FloatConvert<F>,
{
    let mut random = fastrand::Rng::with_seed(2);
    for rounding in ROUNDINGS.into_iter().cycle().take(TRIALS) {
        let bits = sample(&mut random, F::BITS);
        let (decoded, expected) = (format.decode(bits), F::from_bits(bits.into()));
        let expected: Double = expected.convert(&mut false).value;
        assert_eq!(canonical(Double::from_bits(decoded.to_bits().into())), canonical(expected));

        let near = decoded.to_bits() ^ sample(&mut random, 54);
        for bits in [near, sample(&mut random, 64)] {
            let value = Double::from_bits(bits.into());
            let mut expected: F = value.convert_r(mode(rounding), &mut false).value;
            if expected.is_nan() && !value.is_nan() {
                expected = if value.is_negative() { -F::largest() } else { F::largest() };
            }
            let rounded =
                format.round(f64::from_bits(bits), Rounding::from_name(rounding).unwrap());
            assert_eq!(rounded, canonical(expected), "{format:?} {rounding} {bits:x}");
        }
    }
}

#[test]
fn formats_decode_and_round() {
    check_format::<Float8E4M3FN>(Format::E4m3);
    check_format::<Float8E5M2>(Format::E5m2);
    check_format::<Half>(Format::F16);
    check_format::<BFloat>(Format::Bf16);
    check_format::<Single>(Format::F32);
}

#[test]
fn directed_roots_enclose_the_exact_one() {
    let mut random = fastrand::Rng::with_seed(3);
    for (name, format, width) in [("f32", Format::F32, 32), ("f64", Format::F64, 64)] {
        let exact = |bits| -> Quad {
            Double::from_bits(format.decode(bits).to_bits().into()).convert(&mut false).value
        };
        for _ in 0..TRIALS {
            let bits = sample(&mut random, width - 1);
            let [low, high] =
                ["rm", "rp"].map(|r| compute(format!("sqrt.{r}.{name}"), [bits, 0, 0]));
            let [value, below, above] =
                [exact(bits), (exact(low) * exact(low)).value, (exact(high) * exact(high)).value];
            let encloses = low + 1 == high && below < value && value < above;
            assert!(value.is_nan() || encloses || low == high && below == value, "{name} {bits:x}");
        }
    }
}

#[test]
fn other_names_are_refused() {
    for name in ["", "add.f32", "add.rn.f32.f32", "cvt.rn.f32", "cvt.rn.f32.s64.x", "carry"] {
        assert!(name.parse::<FloatOp>().is_err(), "{name}");
    }
}

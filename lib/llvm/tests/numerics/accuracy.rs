//! Measures the built-in math library.
//!
//! `cargo test -p oxide-llvm accuracy -- --nocapture` prints the table in the manual.

use oxide_runtime::Primitive;

use crate::{apply, random};

/// The last pass makes sure that nothing is left to the system's library.
const LINK: &str = "lower-math,link-libraries{libdevice=none},internalize,verify-ptx-target";
const SAMPLES: usize = 1 << 16;

type Reference = fn(f64, f64) -> f64;

unsafe extern "C" {
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn tgamma(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

/// Each function with the most units in the last place that it may be off by.
const FUNCTIONS: [(&str, Reference, f64); 28] = [
    ("exp", |x, _| x.exp(), 1.5),
    ("exp2", |x, _| x.exp2(), 1.0),
    ("expm1", |x, _| x.exp_m1(), 1.0),
    ("log", |x, _| x.ln(), 1.0),
    ("log2", |x, _| x.log2(), 1.0),
    ("log10", |x, _| x.log10(), 2.0),
    ("log1p", |x, _| x.ln_1p(), 1.0),
    ("sin", |x, _| x.sin(), 1.0),
    ("cos", |x, _| x.cos(), 1.0),
    ("tan", |x, _| x.tan(), 1.0),
    ("asin", |x, _| x.asin(), 1.0),
    ("acos", |x, _| x.acos(), 1.0),
    ("atan", |x, _| x.atan(), 1.0),
    ("sinh", |x, _| x.sinh(), 2.0),
    ("cosh", |x, _| x.cosh(), 2.0),
    ("tanh", |x, _| x.tanh(), 3.0),
    ("asinh", |x, _| asinh(x), 2.0),
    ("acosh", |x, _| acosh(x), 2.0),
    ("atanh", |x, _| atanh(x), 2.0),
    ("cbrt", |x, _| x.cbrt(), 1.0),
    ("erf", |x, _| erf(x), 1.0),
    ("erfc", |x, _| erfc(x), 4.0),
    ("tgamma", |x, _| tgamma(x), 10.0),
    ("pow", f64::powf, 2.0),
    ("atan2", f64::atan2, 2.0),
    ("hypot", f64::hypot, 2.0),
    ("fmod", |x, y| x % y, 0.0),
    ("fdim", |x, y| if x <= y { 0.0 } else { x - y }, 0.5),
];

/// Every pair of special values, and then a mix of any bits at all and of moderate numbers.
fn samples(second: bool, from_bits: fn(u64) -> f64) -> Vec<f64> {
    const SPECIAL: [f64; 8] =
        [0.0, -0.0, 1.0, -1.0, 0.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let sample = |index: usize| {
        let bits = random(2 * index + usize::from(second));
        match index % 4 {
            _ if index < 64 => SPECIAL[if second { index / 8 } else { index % 8 }],
            0 => from_bits(bits),
            kind => bits as i64 as f64 / i64::MAX as f64 * [1.0, 10.0, 120.0][kind - 1],
        }
    };
    (0..SAMPLES).map(sample).collect()
}

/// The distance in units in the last place of a format with these precision and least exponent.
fn ulps(found: f64, wanted: f64, rounded: f64, (digits, least_exponent): (u32, i32)) -> f64 {
    if !found.is_finite() || !rounded.is_finite() {
        return if found == rounded || found.is_nan() && rounded.is_nan() {
            0.0
        } else {
            f64::INFINITY
        };
    }
    let exponent = ((wanted.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(least_exponent - 1);
    (found - wanted).abs() / f64::from(exponent - digits as i32 + 1).exp2()
}

fn call<T: Primitive>(name: &str, ty: &str, arguments: (&[T], &[T])) -> Vec<T> {
    let is_binary = ["pow", "atan2", "hypot", "fmod", "fdim"].contains(&name);
    let params = if is_binary { format!("{ty} %x, {ty} %y") } else { format!("{ty} %x") };
    let call = format!("{ty} @{name}{}({params})", if ty == "float" { "f" } else { "" });
    apply((ty, ty), (&format!("declare {call}"), &format!("call {call}")), LINK, arguments)
}

/// `f32` is held against the system's `f64` functions, and so against the true value. For `f64`
/// the system's own error is in the figure.
#[test]
fn accuracy_of_the_built_in_library() {
    let [xs, ys] = [false, true].map(|second| samples(second, f64::from_bits));
    let narrow = |second| {
        samples(second, |bits| f32::from_bits(bits as u32).into())
            .iter()
            .map(|&x| x as f32)
            .collect()
    };
    let [narrow_xs, narrow_ys]: [Vec<f32>; 2] = [false, true].map(narrow);
    let mut failed = Vec::new();
    for (name, reference, bound) in FUNCTIONS {
        let single = call(name, "float", (&narrow_xs, &narrow_ys)).into_iter().enumerate().map(
            |(at, found)| {
                let wanted = reference(narrow_xs[at].into(), narrow_ys[at].into());
                ulps(
                    found.into(),
                    wanted,
                    (wanted as f32).into(),
                    (f32::MANTISSA_DIGITS, f32::MIN_EXP),
                )
            },
        );
        let double = call(name, "double", (&xs, &ys)).into_iter().enumerate().map(|(at, found)| {
            let wanted = reference(xs[at], ys[at]);
            ulps(found, wanted, wanted, (f64::MANTISSA_DIGITS, f64::MIN_EXP))
        });
        let (single, double) = (single.fold(0.0, f64::max), double.fold(0.0, f64::max));
        println!("| {name} | {single:.2} | {double:.0} |");
        failed.extend((single.max(double) > bound).then_some(name));
    }
    assert!(failed.is_empty(), "{failed:?}");
}

/// A large exponent magnifies the logarithm's error, and a negative base needs a whole exponent.
#[test]
fn powf_over_its_whole_range_and_of_whole_numbers() {
    let unit = |at: usize| random(at) as f64 / u64::MAX as f64;
    let steep = (0..SAMPLES).map(|at| {
        let x = (0.6 + unit(2 * at)) as f32;
        (x, ((unit(2 * at + 1) * 290.0 - 155.0) / f64::from(x).log2()) as f32)
    });
    let bases = (-64..=64).map(|x| x as f32).chain([-0.0, f32::NEG_INFINITY]);
    let whole = bases.flat_map(|x| (-3..=24).map(move |y| (x, y as f32)));
    let (xs, ys): (Vec<f32>, Vec<f32>) = steep.chain(whole).unzip();
    for (at, found) in call("pow", "float", (&xs, &ys)).into_iter().enumerate() {
        let wanted = f64::from(xs[at]).powf(ys[at].into());
        let (rounded, format) = (f64::from(wanted as f32), (f32::MANTISSA_DIGITS, f32::MIN_EXP));
        let bound = if at >= SAMPLES && rounded == wanted { 0.0 } else { 2.0 };
        let is_close = ulps(found.into(), wanted, rounded, format) <= bound;
        let has_sign = found.is_sign_negative() == wanted.is_sign_negative();
        assert!(is_close && has_sign, "{}^{} gave {found}", xs[at], ys[at]);
    }
}

#[test]
fn powi_rounds_as_native_rust_does() {
    let xs: Vec<f64> = samples(false, f64::from_bits)[..4096].to_vec();
    let ns: Vec<f64> = (0..xs.len()).map(|at| (random(at) % 61) as f64 - 30.0).collect();
    let helper = "define double @f(double %x, double %y) {
        %n = fptosi double %y to i32
        %r = call double @llvm.powi(double %x, i32 %n)
        ret double %r
    }";
    let found: Vec<f64> = apply(
        ("double", "double"),
        (helper, "call double @f(double %x, double %y)"),
        LINK,
        (&xs, &ns),
    );
    for ((x, n), found) in xs.iter().zip(ns).zip(found) {
        assert_eq!(format!("{found:e}"), format!("{:e}", x.powi(n as i32)), "{x}^{n}");
    }
}

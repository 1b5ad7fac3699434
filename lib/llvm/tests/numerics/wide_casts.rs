//! `expand-wide-casts`, against Rust's own casts.

use std::fmt::Debug;

use oxide_runtime::Primitive;

use crate::{apply, random};

/// Runs the expansion on the CPU, and holds it against Rust's own cast.
fn check<T: Primitive + Debug, R: Primitive + Debug>(
    types: (&str, &str),
    cast: &str,
    inputs: &[T],
    native: fn(T) -> R,
) {
    let found: Vec<R> = apply(types, ("", cast), "expand-wide-casts", (inputs, inputs));
    for (input, found) in inputs.iter().zip(found) {
        assert_eq!(format!("{found:?}"), format!("{:?}", native(*input)), "{cast} of {input:?}");
    }
}

#[test]
fn integers_round_once() {
    // Around each tie of each float type, and at random.
    let ties =
        (0..128).flat_map(|top| [24, 53].map(|digits| 1u128 << top | 1u128 << top >> digits));
    let near = ties.flat_map(|tie| [tie - 1, tie, tie + 1, tie.wrapping_neg(), !tie]);
    let any = (0..2048)
        .map(|at| (u128::from(random(at)) << 64 | u128::from(random(at + 4096))) >> (at % 128));
    let unsigned: Vec<u128> = near.chain(any).collect();
    let signed: Vec<i128> = unsigned.iter().map(|&x| x as i128).collect();
    check(("i128", "float"), "uitofp i128 %x to float", &unsigned, |x| x as f32);
    check(("i128", "double"), "uitofp i128 %x to double", &unsigned, |x| x as f64);
    check(("i128", "float"), "sitofp i128 %x to float", &signed, |x| x as f32);
    check(("i128", "double"), "sitofp i128 %x to double", &signed, |x| x as f64);
}

#[test]
fn floats_saturate() {
    let powers =
        (-2..130).map(|exponent| 2f64.powi(exponent)).flat_map(|x| [x, x.next_down(), x * 1.7]);
    let doubles: Vec<f64> =
        powers.chain([0.0, f64::INFINITY, f64::NAN, f64::MAX]).flat_map(|x| [x, -x]).collect();
    let floats: Vec<f32> = doubles.iter().map(|&x| x as f32).collect();
    check(("double", "i128"), "call i128 @llvm.fptoui.sat(double %x)", &doubles, |x| x as u128);
    check(("double", "i128"), "call i128 @llvm.fptosi.sat(double %x)", &doubles, |x| x as i128);
    check(("float", "i128"), "call i128 @llvm.fptoui.sat(float %x)", &floats, |x| x as u128);
    check(("float", "i128"), "call i128 @llvm.fptosi.sat(float %x)", &floats, |x| x as i128);
}

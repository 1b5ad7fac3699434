//! Casts between floats and integers of more than 64 bits, for which NVPTX has no code.

use crate::edit::{Helpers, Kind, Type, Value, for_each_lane};
use crate::{Module, Result};

pub(super) fn expand(module: &mut Module) -> Result<()> {
    let mut helpers = Helpers::new(module, "");
    for cast in module.instructions() {
        let Some((to_float, signed)) = classify(cast) else { continue };
        let (from, to) = (cast.operand(0).ty().scalar(), cast.ty().scalar());
        if if to_float { from } else { to }.bits().is_some_and(|bits| bits > 64) {
            let body = if to_float {
                int_to_float(from, to, signed)
            } else {
                float_to_int(from, to, signed)
            };
            let args = cast.inputs();
            let body = for_each_lane(cast.ty(), &args, |lane, operands| {
                let own_names = body.replace("%.", &format!("%l{lane}."));
                format!(
                    "%l{lane}.x = freeze {}\n{own_names}\n%r{lane} = freeze {to} %l{lane}.result\n",
                    operands[0]
                )
            });
            helpers.replace(cast, &args, body);
        }
    }
    if helpers.is_empty() {
        return Ok(());
    }
    let helpers = helpers.finish()?;
    module.link(helpers)
}

/// Whether a cast is to a float, and whether its integer is signed.
fn classify(cast: Value) -> Option<(bool, bool)> {
    let calls = |prefix| cast.is(Kind::Call) && cast.callee().name().starts_with(prefix);
    match () {
        () if cast.is(Kind::SignedToFloat) => Some((true, true)),
        () if cast.is(Kind::UnsignedToFloat) => Some((true, false)),
        () if cast.is(Kind::FloatToSigned) || calls("llvm.fptosi.sat.") => Some((false, true)),
        () if cast.is(Kind::FloatToUnsigned) || calls("llvm.fptoui.sat.") => Some((false, false)),
        () => None,
    }
}

/// Converts the top 64 bits of the magnitude and scales the result. The lowest of them also records
/// whether any bit below is set, so that the one rounding is right.
fn int_to_float(int: Type, float: Type, signed: bool) -> String {
    let excess = int.bits().unwrap_or(64) - 64;
    format!(
        "%.below.zero = icmp slt {int} %.x, 0
        %.negative = and i1 %.below.zero, {signed}
        %.minus.x = sub {int} 0, %.x
        %.magnitude = select i1 %.negative, {int} %.minus.x, {int} %.x
        %.zeros = call {int} @llvm.ctlz({int} %.magnitude, i1 false)
        %.shift = call {int} @llvm.usub.sat({int} {excess}, {int} %.zeros)
        %.top = lshr {int} %.magnitude, %.shift
        %.restored = shl {int} %.top, %.shift
        %.inexact = icmp ne {int} %.restored, %.magnitude
        %.sticky = zext i1 %.inexact to i64
        %.word = trunc {int} %.top to i64
        %.marked = or i64 %.word, %.sticky
        %.rounded = uitofp i64 %.marked to {float}
        %.scale = trunc {int} %.shift to i32
        %.scaled = call {float} @llvm.ldexp({float} %.rounded, i32 %.scale)
        %.negated = fneg {float} %.scaled
        %.result = select i1 %.negative, {float} %.negated, {float} %.scaled"
    )
}

/// Shifts the significand into place. It saturates, which also serves the casts that need not.
fn float_to_int(float: Type, int: Type, signed: bool) -> String {
    let widen = if float.to_string() == "double" { "bitcast" } else { "fpext" };
    let first_too_large = 1023 + int.bits().unwrap_or(64) - u32::from(signed);
    let sign = u32::from(signed);
    format!(
        "%.double = {widen} {float} %.x to double
        %.absolute = call double @llvm.fabs(double %.double)
        %.bits = bitcast double %.absolute to i64
        %.exponent = lshr i64 %.bits, 52
        %.fraction = and i64 %.bits, u0xFFFFFFFFFFFFF
        %.significand = or i64 %.fraction, u0x10000000000000
        %.wide = zext i64 %.significand to {int}
        %.shift.64 = sub i64 %.exponent, 1075
        %.shift = zext i64 %.shift.64 to {int}
        %.large = shl {int} %.wide, %.shift
        %.small.64 = fptoui double %.absolute to i64
        %.small = zext i64 %.small.64 to {int}
        %.is.small = icmp ult i64 %.exponent, 1075
        %.magnitude = select i1 %.is.small, {int} %.small, {int} %.large
        %.max = lshr {int} -1, {sign}
        %.min = xor {int} %.max, -1
        %.overflows = icmp uge i64 %.exponent, {first_too_large}
        %.if.positive = select i1 %.overflows, {int} %.max, {int} %.magnitude
        %.negated = sub {int} 0, %.magnitude
        %.fits = xor i1 %.overflows, true
        %.fits.negated = and i1 %.fits, {signed}
        %.if.negative = select i1 %.fits.negated, {int} %.negated, {int} %.min
        %.negative = fcmp olt double %.double, 0.0
        %.number = select i1 %.negative, {int} %.if.negative, {int} %.if.positive
        %.nan = fcmp uno double %.double, 0.0
        %.result = select i1 %.nan, {int} 0, {int} %.number"
    )
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use oxide_runtime::Primitive;

    use crate::Module;
    use crate::math::accuracy::{apply, random};

    /// Runs the expansion on the CPU, and holds it against Rust's own cast.
    fn check<T: Primitive + Debug, R: Primitive + Debug>(
        types: (&str, &str),
        cast: &str,
        inputs: &[T],
        native: fn(T) -> R,
    ) {
        let expand = |module: &mut Module| {
            super::expand(module).unwrap();
            assert!(module.function("__oxide_helper0").is_some());
        };
        let found: Vec<R> = apply(types, ("", cast), expand, (inputs, inputs));
        for (input, found) in inputs.iter().zip(found) {
            assert_eq!(
                format!("{found:?}"),
                format!("{:?}", native(*input)),
                "{cast} of {input:?}"
            );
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
}

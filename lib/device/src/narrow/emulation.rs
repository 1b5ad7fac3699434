//! PTX's instructions on narrow floats, for the host. Each gives the bits that a GPU gives.

use super::format::{BF16, F16, Format};

/// The bits of an `f32` that a `tf32` lacks.
const TF32_DROPPED: u32 = 13;

/// `a * b + c` of narrow numbers, in a form that rounds to them as the exact value does.
#[inline]
pub(crate) fn fused(a: f64, b: f64, c: f64) -> f64 {
    // The product is exact. If the sum is not, it must be odd, or it could land on a tie.
    let product = a * b;
    let sum = product + c;
    let c_part = sum - product;
    let error = (product - (sum - c_part)) + (c - c_part);
    if error == 0.0 || !sum.is_finite() {
        return sum;
    }
    f64::from_bits((sum.to_bits() - u64::from((error < 0.0) != (sum < 0.0))) | 1)
}

/// The lesser or the greater, where -0 is less than 0 and a NaN is passed over.
#[inline]
pub(crate) fn extremum(a: f64, b: f64, is_min: bool) -> f64 {
    if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_lt() == is_min { a } else { b }
}

/// Runs an instruction such as `max.NaN.f16x2`. The sources of a pair are given with the low one first.
#[inline]
pub(crate) fn run(instruction: &str, sources: &[u32]) -> u32 {
    let words = || instruction.as_bytes().split(|&byte| byte == b'.');
    let has = |modifier: &str| words().any(|word| word == modifier.as_bytes());
    if has("rna") {
        return round_away_to_tf32(sources[0], has("satfinite"));
    }
    let mut types = words().filter_map(format_named);
    let (to, lanes) = types.next().expect("an instruction has a type");
    let (from, source_lanes) = types.next().unwrap_or((to, lanes));
    let (least, flushes) = (to.decode(to.min_normal()), has("ftz"));
    let mut packed = 0;
    for lane in 0..lanes {
        let source = |at: u32| {
            let bits = sources[(at + lane / source_lanes) as usize];
            let value = from.decode(bits >> (lane % source_lanes * from.bits()));
            if flushes && value.abs() < least { 0f64.copysign(value) } else { value }
        };
        let mut value = compute(&has, &source);
        // What counts is the value as it would be rounded if exponents had no lower bound.
        if flushes && to.decode(to.encode(2.0 * value)).abs() < 2.0 * least {
            value = 0f64.copysign(value);
        }
        if has("sat") {
            value = if value > 0.0 { value.min(1.0) } else { 0.0 };
        } else if has("relu") && value <= 0.0 {
            value = 0.0;
        }
        let bits = to.round(value, !has("rz"));
        let saturates = has("satfinite") && !value.is_nan() && bits & to.nan() == to.infinity();
        packed |= (bits - u32::from(saturates)) << (lane * to.bits());
    }
    if has("tf32") { packed << TF32_DROPPED } else { packed }
}

/// One lane's result before it is rounded.
#[inline]
fn compute(has: &dyn Fn(&str) -> bool, source: &dyn Fn(u32) -> f64) -> f64 {
    let a = source(0);
    match ["cvt", "add", "sub", "mul", "fma", "min", "max", "neg"].into_iter().find(|it| has(it)) {
        Some("cvt") => a,
        Some("add") => fused(a, 1.0, source(1)),
        Some("sub") => fused(a, 1.0, -source(1)),
        Some("mul") => a * source(1),
        Some("fma") => fused(a, source(1), source(2)),
        Some("neg") => -a,
        Some(_) if has("NaN") && (a.is_nan() || source(1).is_nan()) => f64::NAN,
        Some(choice) if has("xorsign") => {
            let magnitude = extremum(a.abs(), source(1).abs(), choice == "min");
            magnitude.copysign(1f64.copysign(a) * 1f64.copysign(source(1)))
        }
        Some(choice) => extremum(a, source(1), choice == "min"),
        None => a.abs(),
    }
}

/// The format and the number of lanes of one of PTX's types.
#[inline]
fn format_named(word: &[u8]) -> Option<(Format, u32)> {
    let (name, lanes) = word.strip_suffix(b"x2").map_or((word, 1), |name| (name, 2));
    let format = match name {
        b"f16" => F16,
        b"bf16" => BF16,
        b"e4m3" => Format::new(4, 3),
        b"e5m2" => Format::new(5, 2),
        b"tf32" => Format::new(8, 10),
        b"f32" => Format::new(8, 23),
        _ => return None,
    };
    Some((format, lanes))
}

/// The hardware does this in integers, and so only cuts a NaN's payload short.
#[inline]
fn round_away_to_tf32(bits: u32, saturates: bool) -> u32 {
    let (is_finite, unit) = (|bits| f32::from_bits(bits).is_finite(), 1 << TF32_DROPPED);
    let rounded = (if is_finite(bits) { bits + unit / 2 } else { bits }) & !(unit - 1);
    if saturates && !is_finite(rounded) { rounded - unit } else { rounded }
}

//! How far the PTX ISA lets two GPUs differ on an approximate instruction.

use std::f64::consts::PI;

use half::{bf16, f16};

/// From the most harmless to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Difference {
    /// Both results can be within the ISA's bound on the error.
    Approximate,
    /// The ISA does not fix the result.
    Open,
    Wrong,
}

impl Difference {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Approximate => "approximate",
            Self::Open => "open",
            Self::Wrong => "wrong",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Float {
    F16,
    Bf16,
    F32,
    F64,
}

/// Judges two results of an instruction such as `ex2.approx.f16x2`, given its first input.
pub(crate) fn judge_approximation(mnemonic: &str, input: u64, results: [u64; 2]) -> Difference {
    let opcode = mnemonic.split('.').next().unwrap_or_default();
    let ty = mnemonic.rsplit('.').next().unwrap_or_default();
    let Some(float) = Float::named(ty.trim_end_matches("x2")) else { return Difference::Wrong };
    let judge_lane = |lane: u32| {
        let bits = |word: u64| (word >> (lane * float.bits())) & (u64::MAX >> (64 - float.bits()));
        let [a, b] = results.map(|word| float.value(bits(word)));
        if bits(results[0]) == bits(results[1]) {
            return Difference::Approximate;
        }
        if a.is_nan() && b.is_nan() {
            return Difference::Open;
        }
        let x = float.value(bits(input));
        match error_bound(opcode, float, x, a.abs().max(b.abs())) {
            None => Difference::Open,
            // Each result may be that far from the true one, on either side.
            Some(bound) if bound.is_finite() && (a - b).abs() <= 2.0 * bound => {
                Difference::Approximate
            }
            Some(_) => Difference::Wrong,
        }
    };
    if ty.ends_with("x2") { judge_lane(0).max(judge_lane(1)) } else { judge_lane(0) }
}

/// The ISA's greatest absolute error at the input `x`, for a result of this magnitude.
fn error_bound(opcode: &str, float: Float, x: f64, magnitude: f64) -> Option<f64> {
    let absolute = f64::exp2;
    let ulp = float.ulp(magnitude);
    // Among subnormals, no result can be nearer than they are spaced.
    let relative = |log2: f64| (magnitude * log2.exp2()).max(float.ulp(0.0));
    Some(match (opcode, float) {
        ("rcp", Float::F32) => ulp,
        ("div" | "ex2", Float::F32) => 2.0 * ulp,
        ("sqrt", Float::F32) => relative(-23.0),
        ("rsqrt", Float::F32) => relative(-22.9),
        ("sin" | "cos", _) if x.abs() <= 2.0 * PI => absolute(-20.5),
        ("sin" | "cos", _) if x.abs() <= 100.0 * PI || !x.is_finite() => absolute(-14.7),
        ("lg2", _) if 0.5 < x && x < 2.0 => absolute(-22.0),
        ("lg2", _) => relative(-22.0),
        ("tanh", Float::F32) => relative(-11.0),
        ("tanh", Float::F16) => absolute(-10.987),
        ("tanh", Float::Bf16) => absolute(-8.0),
        ("ex2", Float::F16) => relative(-9.9),
        ("ex2", Float::Bf16) => relative(-7.0),
        _ => return None,
    })
}

impl Float {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "f16" => Self::F16,
            "bf16" => Self::Bf16,
            "f32" => Self::F32,
            "f64" => Self::F64,
            _ => return None,
        })
    }

    fn bits(self) -> u32 {
        match self {
            Self::F16 | Self::Bf16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    fn value(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).into(),
            Self::Bf16 => bf16::from_bits(bits as u16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
        }
    }

    /// The spacing of the numbers of this magnitude.
    fn ulp(self, magnitude: f64) -> f64 {
        let (epsilon, least_normal): (f64, f64) = match self {
            Self::F16 => (f16::EPSILON.into(), f16::MIN_POSITIVE.into()),
            Self::Bf16 => (bf16::EPSILON.into(), bf16::MIN_POSITIVE.into()),
            Self::F32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
            Self::F64 => (f64::EPSILON, f64::MIN_POSITIVE),
        };
        magnitude.max(least_normal).log2().floor().exp2() * epsilon
    }
}

#[cfg(test)]
mod tests {
    use super::Difference::{Approximate, Open, Wrong};
    use super::judge_approximation as judge;

    const ONE: u64 = 0x3f80_0000;

    #[test]
    fn approximations_have_their_bounds() {
        assert_eq!(judge("rcp.approx.f32", ONE, [ONE, ONE + 2]), Approximate);
        assert_eq!(judge("rcp.approx.f32", ONE, [ONE, ONE + 3]), Wrong);
        assert_eq!(judge("rcp.approx.f32", ONE, [ONE, 0x7f80_0000]), Wrong);
        assert_eq!(judge("div.full.f32", ONE, [ONE, ONE + 4]), Approximate);
        assert_eq!(judge("ex2.approx.f16x2", 0, [0x3c00_3c00, 0x3c01_3c00]), Approximate);
        assert_eq!(judge("ex2.approx.f16x2", 0, [0x3c00_3c00, 0x3c08_3c00]), Wrong);
        assert_eq!(judge("sin.approx.f32", ONE, [0, ONE]), Wrong);
        assert_eq!(judge("sin.approx.f32", 0x5000_0000, [0, ONE]), Open);
    }
}

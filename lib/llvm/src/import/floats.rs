//! Float constants, in the spellings of LLVM 22 and of LLVM 23.

use oxide_ir::FloatKind;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};

/// The bits of a constant. `payload` is what stands in parentheses after `nan` or `snan`.
pub(super) fn bits(word: &str, payload: Option<&str>, kind: FloatKind) -> Option<u128> {
    if let Some(digits) = word.strip_prefix("f0x") {
        return hex(digits);
    }
    if let Some(digits) = word.strip_prefix("0x") {
        let bits = hex(digits.trim_start_matches(['H', 'R', 'K', 'L']))?;
        return Some(match kind {
            FloatKind::F32 => narrow(bits as u64).into(),
            FloatKind::F128 => bits.rotate_left(64),
            _ => bits,
        });
    }
    match kind {
        FloatKind::F16 => read::<Half>(word, payload),
        FloatKind::BF16 => read::<BFloat>(word, payload),
        FloatKind::F32 => read::<Single>(word, payload),
        FloatKind::F64 => read::<Double>(word, payload),
        FloatKind::F80 => read::<X87DoubleExtended>(word, payload),
        FloatKind::F128 => read::<Quad>(word, payload),
        _ => None,
    }
}

fn hex(digits: &str) -> Option<u128> {
    u128::from_str_radix(digits, 16).ok()
}

/// A decimal is rounded once, to its own format: `fp128 0.1` has more digits than a `double`.
fn read<F: Float>(word: &str, payload: Option<&str>) -> Option<u128> {
    let payload = || hex(payload?.strip_prefix("0x")?);
    let size: F = match word.trim_start_matches(['+', '-']) {
        "inf" => F::INFINITY,
        "qnan" => F::qnan(None),
        "nan" => F::qnan(Some(payload()?)),
        "snan" => F::snan(Some(payload()?)),
        digits if digits.starts_with(|c: char| c.is_ascii_digit()) => digits.parse().ok()?,
        _ => return None,
    };
    Some(if word.starts_with('-') { -size } else { size }.to_bits())
}

/// LLVM 22 writes a `float` as the `double` of equal value. A NaN keeps every bit of its payload.
fn narrow(bits: u64) -> u32 {
    match f64::from_bits(bits) {
        value if value.is_nan() => {
            ((bits >> 63) << 31 | 0xff << 23 | (bits >> 29) & 0x7f_ffff) as u32
        }
        value => (value as f32).to_bits(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_versions_spellings_agree() {
        use FloatKind::*;
        for (kind, old, new, payload) in [
            (F32, "0x400921FB60000000", "f0x40490FDB", None),
            (F32, "0x3FB99999A0000000", "1.000000e-01", None),
            (F32, "0x36A0000000000000", "1.401300e-45", None),
            (F32, "0xFFF0000000000000", "-inf", None),
            (F32, "0x7FF8000000000000", "+qnan", None),
            (F32, "0xFFF8000020000000", "-nan", Some("0x1")),
            (F64, "0x7FF4000000000000", "+snan", Some("0x4000000000000")),
            (F64, "0x8000000000000000", "-0.000000e+00", None),
            (F16, "0xH2E66", "9.997550e-02", None),
            (BF16, "0xRFFC1", "-nan", Some("0x1")),
            (F80, "0xK7FFFC000000000000001", "+nan", Some("0x1")),
            (F128, "0xL999999999999999A3FFB999999999999", "1.000000e-01", None),
        ] {
            assert_eq!(bits(new, payload, kind).unwrap(), bits(old, None, kind).unwrap(), "{new}");
        }
    }
}

//! The float formats, each of which decodes to an `f64` and rounds from one.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// Has no infinity, and one NaN of each sign.
    E4m3,
    E5m2,
    F16,
    Bf16,
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    NearestEven,
    TowardZero,
    Down,
    Up,
}

impl Rounding {
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "rn" => Self::NearestEven,
            "rz" => Self::TowardZero,
            "rm" => Self::Down,
            "rp" => Self::Up,
            _ => return None,
        })
    }
}

const DOUBLE_FRACTION: u32 = 52;
const DOUBLE_BIAS: i32 = 1023;

impl Format {
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "e4m3" => Self::E4m3,
            "e5m2" => Self::E5m2,
            "f16" => Self::F16,
            "bf16" => Self::Bf16,
            "f32" => Self::F32,
            "f64" => Self::F64,
            _ => return None,
        })
    }

    /// The bits of the exponent and of the fraction.
    fn fields(self) -> (u32, u32) {
        match self {
            Self::E4m3 => (4, 3),
            Self::E5m2 => (5, 2),
            Self::F16 => (5, 10),
            Self::Bf16 => (8, 7),
            Self::F32 => (8, 23),
            Self::F64 => (11, 52),
        }
    }

    fn sign_bit(self) -> u64 {
        let (exponent, fraction) = self.fields();
        1 << (exponent + fraction)
    }

    /// The exponent of the least normal number.
    fn min_exponent(self) -> i32 {
        2 - (1 << (self.fields().0 - 1))
    }

    /// The bits of the greatest finite number.
    fn max_finite(self) -> u64 {
        match self {
            Self::E4m3 => 0x7e,
            _ => self.sign_bit() - (1 << self.fields().1) - 1,
        }
    }

    /// The number in the low bits of `bits`.
    #[inline]
    pub(crate) fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F64 => return f64::from_bits(bits),
            Self::F32 => return f32::from_bits(bits as u32).into(),
            Self::Bf16 => return f32::from_bits((bits as u32) << 16).into(),
            Self::E4m3 | Self::E5m2 | Self::F16 => {}
        }
        let (fraction, magnitude) = (self.fields().1, bits & (self.sign_bit() - 1));
        let value = if magnitude <= self.max_finite() {
            let binade = (magnitude >> fraction).saturating_sub(1);
            let exponent = binade as i32 + self.min_exponent() - fraction as i32;
            let unit = f64::from_bits(((exponent + DOUBLE_BIAS) as u64) << DOUBLE_FRACTION);
            (magnitude - (binade << fraction)) as f64 * unit
        } else if magnitude == self.max_finite() + 1 && self != Self::E4m3 {
            f64::INFINITY
        } else {
            f64::NAN
        };
        if bits & self.sign_bit() == 0 { value } else { -value }
    }

    /// The bits of `value`, rounded. Below `F64`, a NaN is the canonical one. `E4m3` saturates.
    #[inline]
    pub(crate) fn round(self, value: f64, rounding: Rounding) -> u64 {
        if self == Self::F64 {
            return value.to_bits();
        }
        if value.is_nan() {
            return self.sign_bit() - 1;
        }
        let (fraction, is_negative) = (self.fields().1, value.is_sign_negative());
        let bits = value.abs().to_bits();
        let stored = (bits >> DOUBLE_FRACTION).saturating_sub(1);
        let significand = bits - (stored << DOUBLE_FRACTION);
        // Binades above the least normal one. The significand's leading bit adds one more.
        let binade = stored as i32 + 1 - DOUBLE_BIAS - self.min_exponent();
        let dropped = (DOUBLE_FRACTION - fraction + (-binade).max(0) as u32).min(60);
        let outward = if is_negative { Rounding::Down } else { Rounding::Up };
        let (increment, overflows) = match rounding {
            Rounding::NearestEven => {
                ((1 << (dropped - 1)) - 1 + (significand >> dropped & 1), true)
            }
            _ if rounding == outward => ((1 << dropped) - 1, true),
            _ => (0, value.is_infinite()),
        };
        let magnitude =
            ((binade.max(0) as u64) << fraction) + ((significand + increment) >> dropped);
        let limit = self.max_finite() + u64::from(overflows && self != Self::E4m3);
        magnitude.min(limit) | if is_negative { self.sign_bit() } else { 0 }
    }
}

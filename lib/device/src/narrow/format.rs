//! The narrow float formats in software, for the host and for constants.

/// A binary format with a sign, an exponent and a fraction.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

pub(crate) const F16: Format = Format { exponent_bits: 5, fraction_bits: 10 };
pub(crate) const BF16: Format = Format { exponent_bits: 8, fraction_bits: 7 };

impl Format {
    #[inline]
    pub(crate) const fn new(exponent_bits: u32, fraction_bits: u32) -> Self {
        Self { exponent_bits, fraction_bits }
    }

    #[inline]
    pub(crate) const fn bits(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    #[inline]
    pub(crate) const fn sign(self) -> u32 {
        1 << (self.bits() - 1)
    }

    /// The one NaN that a GPU's arithmetic gives.
    #[inline]
    pub(crate) const fn nan(self) -> u32 {
        self.sign() - 1
    }

    /// What follows the greatest finite number. `e4m3` has no infinity, so there it is the NaN.
    #[inline]
    pub(crate) const fn infinity(self) -> u32 {
        if self.exponent_bits == 4 { self.nan() } else { self.sign() - self.min_normal() }
    }

    #[inline]
    pub(crate) const fn min_normal(self) -> u32 {
        1 << self.fraction_bits
    }

    /// The exponent of the least normal number, with the bias of an `f64`.
    #[inline]
    const fn least_exponent(self) -> u64 {
        1025 - (1 << (self.exponent_bits - 1))
    }

    /// The value of the low bits of `bits`.
    #[inline]
    pub(crate) const fn decode(self, bits: u32) -> f64 {
        let magnitude = bits & self.nan();
        let value = if magnitude == self.nan() || magnitude > self.infinity() {
            f64::NAN
        } else if magnitude == self.infinity() {
            f64::INFINITY
        } else {
            let steps = (magnitude >> self.fraction_bits).saturating_sub(1);
            let unit = self.least_exponent() + steps as u64 - self.fraction_bits as u64;
            (magnitude - (steps << self.fraction_bits)) as f64 * f64::from_bits(unit << 52)
        };
        f64::from_bits(value.to_bits() | ((bits & self.sign() != 0) as u64) << 63)
    }

    /// The nearest number, and of two the even one.
    #[inline]
    pub(crate) const fn encode(self, value: f64) -> u32 {
        self.round(value, true)
    }

    /// The nearest number, or else the next towards zero.
    #[inline]
    pub(crate) const fn round(self, value: f64, to_nearest: bool) -> u32 {
        if value.is_nan() {
            return self.nan();
        }
        let bits = value.abs().to_bits();
        let steps = (bits >> 52).saturating_sub(self.least_exponent());
        let dropped = 52 - self.fraction_bits as u64 + self.least_exponent() + steps - (bits >> 52);
        let dropped = if dropped < 63 { dropped } else { 63 };
        let mut significand = bits & ((1 << 52) - 1) | 1 << 52;
        if to_nearest {
            significand += (1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
        }
        let magnitude = (steps << self.fraction_bits) + (significand >> dropped);
        let limit = self.infinity() - (!to_nearest && value.is_finite()) as u32;
        let magnitude = if magnitude < limit as u64 { magnitude as u32 } else { limit };
        if value.is_sign_negative() { self.sign() | magnitude } else { magnitude }
    }
}

//! The narrow float formats that `rustc_apfloat` lacks. An `f64` holds each of their values exactly.

/// A sign, unless the format is [`Specials::PowersOfTwo`], then an exponent and a fraction.
#[derive(Clone, Copy)]
pub(super) struct SmallFloat {
    exponent_bits: u32,
    fraction_bits: u32,
    bias: i32,
    specials: Specials,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Specials {
    /// The greatest exponent marks infinity and NaN.
    Ieee,
    /// Every code is a number, and what is too large becomes the largest.
    Finite,
    /// No infinity, and NaN has the code of -0.
    UnsignedZero,
    /// No sign, zero or infinity, and NaN has the greatest code.
    PowersOfTwo,
}

impl SmallFloat {
    pub(crate) const fn new(
        exponent_bits: u32,
        fraction_bits: u32,
        bias: i32,
        specials: Specials,
    ) -> Self {
        Self { exponent_bits, fraction_bits, bias, specials }
    }

    fn sign_bit(self) -> u32 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// The code after that of the largest number.
    fn limit(self) -> u32 {
        match self.specials {
            Specials::Ieee | Specials::PowersOfTwo => self.sign_bit() - (1 << self.fraction_bits),
            Specials::Finite | Specials::UnsignedZero => self.sign_bit(),
        }
    }

    /// The value of a code without a sign, as if none were special. It rises with the code.
    fn magnitude(self, code: u32) -> f64 {
        let one = 1 << self.fraction_bits;
        let (exponent, significand) = match code / one {
            0 if self.specials != Specials::PowersOfTwo => (1, code),
            exponent => (exponent as i32, one + code % one),
        };
        f64::from(significand) * 2f64.powi(exponent - self.bias - self.fraction_bits as i32)
    }

    pub(crate) fn decode(self, bits: u32) -> f64 {
        let (is_negative, code) = (bits & self.sign_bit() != 0, bits % self.sign_bit());
        let magnitude = match self.specials {
            Specials::UnsignedZero if is_negative && code == 0 => f64::NAN,
            Specials::Ieee if code == self.limit() => f64::INFINITY,
            _ if code >= self.limit() => f64::NAN,
            _ => self.magnitude(code),
        };
        if is_negative { -magnitude } else { magnitude }
    }

    /// Rounds to nearest, with ties to an even fraction. `None` if no code can stand for `value`.
    pub(crate) fn encode(self, value: f64) -> Option<u32> {
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        let limit = self.limit();
        let code = if value.is_nan() { limit } else { self.nearest(value.abs()) };
        match self.specials {
            Specials::Ieee if value.is_nan() => Some(sign | limit | 1 << (self.fraction_bits - 1)),
            Specials::Ieee => Some(sign | code),
            Specials::Finite => (!value.is_nan()).then(|| sign | code.min(limit - 1)),
            Specials::UnsignedZero if code == 0 => Some(0),
            Specials::UnsignedZero => Some(sign | code),
            Specials::PowersOfTwo => (sign == 0).then_some(code),
        }
    }

    /// The code of the nearest magnitude, or the limit for one that is too large.
    fn nearest(self, magnitude: f64) -> u32 {
        let (mut low, mut high) = (0, self.limit());
        while low < high {
            let code = low.midpoint(high);
            let halfway = self.magnitude(code).midpoint(self.magnitude(code + 1));
            let is_odd = code % 2 == 1 || self.fraction_bits == 0;
            if magnitude > halfway || (magnitude == halfway && is_odd) {
                low = code + 1;
            } else {
                high = code;
            }
        }
        low
    }
}

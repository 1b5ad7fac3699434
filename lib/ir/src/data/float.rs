//! Floating-point formats, and exact conversions between their bits and `f64`.

use super::small_float::SmallFloat;
use super::small_float::Specials::{Finite, Ieee, PowersOfTwo, UnsignedZero};
use rustc_apfloat::ieee::{
    BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Quad, Single, X87DoubleExtended,
};
use rustc_apfloat::{Float, FloatConvert};

macro_rules! float_kinds {
    ($($kind:ident $name:literal $width:literal $(: $format:ty)? $(= $small:expr)?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FloatKind { $($kind),* }

        impl FloatKind {
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$kind),)* _ => None }
            }

            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name),* }
            }

            pub fn width(self) -> u32 {
                match self { $(Self::$kind => $width),* }
            }

            /// The bits of `value`, rounded to nearest; `None` if the format lacks its sign, or NaN.
            pub fn encode(self, value: f64) -> Option<u128> {
                let double = Double::from_bits(value.to_bits().into());
                match self {$(
                    $(Self::$kind => Some(convert::<_, $format>(double)),)?
                    $(Self::$kind => $small.encode(value).map(u128::from),)?
                )*}
            }

            /// The `f64` nearest to the number with these bits.
            pub fn decode(self, bits: u128) -> Option<f64> {
                Some(match self {$(
                    $(Self::$kind => f64::from_bits(convert::<_, Double>(<$format>::from_bits(bits)) as u64),)?
                    $(Self::$kind => $small.decode(bits as u32),)?
                )*})
            }
        }
    };
}

float_kinds! {
    F16 "f16" 16: Half,
    BF16 "bf16" 16: BFloat,
    F32 "f32" 32: Single,
    F64 "f64" 64: Double,
    F80 "f80" 80: X87DoubleExtended,
    F128 "f128" 128: Quad,
    F8E5M2 "f8E5M2" 8: Float8E5M2,
    F8E4M3FN "f8E4M3FN" 8: Float8E4M3FN,
    TF32 "tf32" 19 = SmallFloat::new(8, 10, 127, Ieee),
    F8E4M3 "f8E4M3" 8 = SmallFloat::new(4, 3, 7, Ieee),
    F8E5M2FNUZ "f8E5M2FNUZ" 8 = SmallFloat::new(5, 2, 16, UnsignedZero),
    F8E4M3FNUZ "f8E4M3FNUZ" 8 = SmallFloat::new(4, 3, 8, UnsignedZero),
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" 8 = SmallFloat::new(4, 3, 11, UnsignedZero),
    F8E3M4 "f8E3M4" 8 = SmallFloat::new(3, 4, 3, Ieee),
    F8E8M0FNU "f8E8M0FNU" 8 = SmallFloat::new(8, 0, 127, PowersOfTwo),
    F6E2M3FN "f6E2M3FN" 6 = SmallFloat::new(2, 3, 1, Finite),
    F6E3M2FN "f6E3M2FN" 6 = SmallFloat::new(3, 2, 3, Finite),
    F4E2M1FN "f4E2M1FN" 4 = SmallFloat::new(2, 1, 1, Finite),
}

fn convert<From: FloatConvert<To>, To: Float>(value: From) -> u128 {
    value.convert(&mut false).value.to_bits()
}

impl FloatKind {
    /// A literal that reads back as exactly `bits`: six decimals where they do, as MLIR prints,
    /// otherwise the shortest that does, and hexadecimal for NaN and infinity.
    pub(crate) fn literal(self, bits: u128) -> String {
        let reads_back =
            |text: &String| text.parse().ok().and_then(|v| self.encode(v)) == Some(bits);
        let decimal = self.decode(bits).filter(|value| value.is_finite()).and_then(|value| {
            let short = std::iter::once_with(|| format!("{value:.6e}"));
            let single = std::iter::once_with(|| format!("{:e}", value as f32));
            let double = std::iter::once_with(|| format!("{value:e}"));
            short.chain(single).chain(double).find(reads_back)
        });
        match decimal {
            Some(text) => with_point_and_signed_exponent(&text),
            None => format!("0x{bits:0digits$X}", digits = self.width().div_ceil(4) as usize),
        }
    }
}

/// Rust writes `1e5`, which MLIR's lexer does not take for a float.
fn with_point_and_signed_exponent(text: &str) -> String {
    let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let point = if digits.contains('.') { "" } else { ".0" };
    format!("{digits}{point}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

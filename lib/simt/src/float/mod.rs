//! The float operations that the host lacks: directed rounding, and formats narrower than `f32`.
//!
//! Up to `f32`, an operation is done in `f64` and then rounded to its format. A product is exact
//! there. A sum is rounded to odd, which keeps the second rounding from moving it. A quotient or a
//! root of 24-bit numbers is too far from any boundary for the first rounding to reach one.

mod format;
#[cfg(test)]
mod tests;

pub(crate) use format::{Format, Rounding};

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float, Round};
use std::str::FromStr;

/// One rounded operation, named as in PTX: `fma.rm.f32`, `cvt.rz.f16.f32` or `cvt.rp.f32.s64`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatOp {
    operation: Operation,
    rounding: Rounding,
    format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operation {
    Add,
    Sub,
    Mul,
    Fma,
    Div,
    Sqrt,
    FromFloat(Format),
    FromInteger { signed: bool },
}

impl FromStr for FloatOp {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let parse = || {
            let mut words = name.split('.');
            let (opcode, rounding, format) = (words.next()?, words.next()?, words.next()?);
            let operation = match (opcode, words.next()) {
                ("add", None) => Operation::Add,
                ("sub", None) => Operation::Sub,
                ("mul", None) => Operation::Mul,
                ("fma", None) => Operation::Fma,
                ("div", None) => Operation::Div,
                ("sqrt", None) => Operation::Sqrt,
                ("cvt", Some("s64")) => Operation::FromInteger { signed: true },
                ("cvt", Some("u64")) => Operation::FromInteger { signed: false },
                ("cvt", Some(source)) => Operation::FromFloat(Format::from_name(source)?),
                _ => return None,
            };
            let (rounding, format) = (Rounding::from_name(rounding)?, Format::from_name(format)?);
            words.next().is_none().then_some(Self { operation, rounding, format })
        };
        parse().ok_or_else(|| format!("'{name}' is not a float operation"))
    }
}

impl FloatOp {
    /// The bits of the result. Arguments that the operation lacks are ignored.
    pub(crate) fn compute(self, args: [u64; 3]) -> u64 {
        if self.format == Format::F64 {
            return self.compute_double(args);
        }
        let arg = |index: usize| self.format.decode(args[index]);
        let value = match self.operation {
            Operation::Add => self.sum(arg(0), arg(1)),
            Operation::Sub => self.sum(arg(0), -arg(1)),
            Operation::Mul => arg(0) * arg(1),
            Operation::Fma => self.sum(arg(0) * arg(1), arg(2)),
            Operation::Div => arg(0) / arg(1),
            Operation::Sqrt => arg(0).sqrt(),
            Operation::FromFloat(source) => source.decode(args[0]),
            Operation::FromInteger { signed } => {
                let is_negative = signed && (args[0] as i64) < 0;
                let magnitude = if is_negative { args[0].wrapping_neg() } else { args[0] };
                let lost = (1 << 11_u32.saturating_sub(magnitude.leading_zeros())) - 1;
                let odd = (magnitude | ((magnitude & lost) + lost)) & !lost;
                if is_negative { -(odd as f64) } else { odd as f64 }
            }
        };
        self.format.round(value, self.rounding)
    }

    /// `a + b`, rounded to odd.
    fn sum(self, a: f64, b: f64) -> f64 {
        let sum = a + b;
        if sum == 0.0 && self.rounding == Rounding::Down {
            return -(-a - b);
        }
        // Knuth's two-sum.
        let b_part = sum - a;
        let error = (a - (sum - b_part)) + (b - b_part);
        if error == 0.0 || !sum.is_finite() {
            return sum;
        }
        let truncated = sum.to_bits() - u64::from((error < 0.0) != (sum < 0.0));
        f64::from_bits(truncated | 1)
    }

    fn compute_double(self, args: [u64; 3]) -> u64 {
        let [a, b, c] = args.map(|bits| Double::from_bits(bits.into()));
        let round = self.rounding.into();
        let result = match self.operation {
            Operation::Add => a.add_r(b, round),
            Operation::Sub => a.sub_r(b, round),
            Operation::Mul => a.mul_r(b, round),
            Operation::Fma => a.mul_add_r(b, c, round),
            Operation::Div => a.div_r(b, round),
            Operation::Sqrt => return sqrt(f64::from_bits(args[0]), self.rounding).to_bits(),
            Operation::FromFloat(source) => return source.decode(args[0]).to_bits(),
            Operation::FromInteger { signed: false } => Double::from_u128_r(args[0].into(), round),
            Operation::FromInteger { signed: true } => {
                Double::from_i128_r((args[0] as i64).into(), round)
            }
        };
        result.value.to_bits() as u64
    }
}

/// The host's root, moved by one place if the sign of its residual says so.
fn sqrt(value: f64, rounding: Rounding) -> f64 {
    // The residual of a tiny number would underflow.
    let scale = if value < 1.0 { 2.0_f64.powi(128) } else { 1.0 };
    let root = value.sqrt();
    let residual = (root * scale).mul_add(root * scale, -value * scale * scale);
    match rounding {
        Rounding::Up if residual < 0.0 => root.next_up(),
        Rounding::Down | Rounding::TowardZero if residual > 0.0 => root.next_down(),
        _ => root,
    }
}

impl From<Rounding> for Round {
    fn from(rounding: Rounding) -> Self {
        match rounding {
            Rounding::NearestEven => Self::NearestTiesToEven,
            Rounding::TowardZero => Self::TowardZero,
            Rounding::Down => Self::TowardNegative,
            Rounding::Up => Self::TowardPositive,
        }
    }
}

//! How a number is spelt in the input: `%d`, `%.8X`, `%#x`.

use std::fmt;

use num_bigint::{BigInt, Sign};

use crate::cursor::{Cursor, trim_blanks};

/// The most digits in a number, so that arithmetic stays quick.
pub(crate) const MAX_DIGITS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    /// `u`, `d`, `x` or `X`.
    conversion: u8,
    /// The least number of digits.
    precision: usize,
    has_0x: bool,
}

/// A format as written, which may give only a precision.
#[derive(Clone, Copy, Default)]
pub(crate) struct WrittenFormat {
    pub(crate) explicit: Option<Format>,
    precision: usize,
}

impl WrittenFormat {
    pub(crate) fn parse(text: &[u8]) -> Result<Self, String> {
        let mut rest = Cursor(trim_blanks(text));
        let invalid = format!("`{}` is not a format such as %u, %d, %x, %#X or %.4u", rest.shown());
        if !rest.eat("%") {
            return Err(invalid);
        }
        let has_0x = rest.eat("#");
        let precision = if rest.eat(".") { rest.take_number() } else { Some(0) };
        let Some(precision) = precision.filter(|&digits| digits <= MAX_DIGITS) else {
            return Err(invalid);
        };
        let explicit = match (rest.0, has_0x) {
            ([], false) => None,
            (&[conversion @ (b'u' | b'd')], false) | (&[conversion @ (b'x' | b'X')], _) => {
                Some(Format { conversion, precision, has_0x })
            }
            _ => return Err(invalid),
        };
        Ok(Self { explicit, precision })
    }

    /// The format if no operand implies one.
    pub(crate) fn fallback(self) -> Format {
        Format { precision: self.precision, ..Format::UNSIGNED }
    }
}

impl Format {
    pub(crate) const UNSIGNED: Self = Self { conversion: b'u', precision: 0, has_0x: false };

    fn radix(self) -> u32 {
        if matches!(self.conversion, b'x' | b'X') { 16 } else { 10 }
    }

    fn prefix(self) -> &'static str {
        if self.has_0x { "0x" } else { "" }
    }

    /// A regex for any number in this format.
    pub(crate) fn regex(self) -> String {
        let (sign, letters) = match self.conversion {
            b'd' => ("-?", ""),
            b'x' => ("", "a-f"),
            b'X' => ("", "A-F"),
            _ => ("", ""),
        };
        let digits = match self.precision {
            0 => format!("[0-9{letters}]+"),
            least => format!("([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{least}}}"),
        };
        format!("{sign}{}{digits}", self.prefix())
    }

    pub(crate) fn spell(self, value: &BigInt) -> Result<String, String> {
        let sign = match value.sign() {
            Sign::Minus if self.conversion == b'd' => "-",
            Sign::Minus => {
                return Err(format!("{value} is negative, and {self} cannot show that; use %d"));
            }
            _ => "",
        };
        let mut digits = value.magnitude().to_str_radix(self.radix());
        if self.conversion == b'X' {
            digits.make_ascii_uppercase();
        }
        Ok(format!("{sign}{}{digits:0>width$}", self.prefix(), width = self.precision))
    }

    /// The value of text that [`Self::regex`] matched.
    pub(crate) fn read(self, text: &[u8]) -> Result<BigInt, String> {
        read_digits(&text[self.prefix().len()..], self.radix())
    }
}

pub(crate) fn read_digits(digits: &[u8], radix: u32) -> Result<BigInt, String> {
    if digits.len() > MAX_DIGITS {
        return Err(format!("a number may have at most {MAX_DIGITS} digits"));
    }
    BigInt::parse_bytes(digits, radix).ok_or_else(|| "expected a number".to_owned())
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.has_0x { "%#" } else { "%" })?;
        if self.precision > 0 {
            write!(f, ".{}", self.precision)?;
        }
        write!(f, "{}", char::from(self.conversion))
    }
}

//! Numbers, and the rules by which one fits a type.

use super::{Fault, Name, Read};
use num_bigint::Sign;
use oxide_ir::{Attr, AttrKind, BigInt, MAX_INTEGER_WIDTH, Signedness, Type};

/// A number as written. Its type comes later, if at all.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Number<'s> {
    digits: &'s str,
    is_negative: bool,
    form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    Integer,
    Float,
    Boolean,
}

impl<'s> Number<'s> {
    pub(crate) fn integer(is_negative: bool, digits: &'s str) -> Self {
        Self { digits, is_negative, form: Form::Integer }
    }

    pub(crate) fn float(is_negative: bool, digits: &'s str) -> Self {
        Self { digits, is_negative, form: Form::Float }
    }

    pub(crate) fn is_negative(self) -> bool {
        self.is_negative
    }

    pub(crate) fn boolean(word: Name<'s>) -> Read<Self> {
        match word.text {
            digits @ ("true" | "false") => {
                Ok(Self { digits, is_negative: false, form: Form::Boolean })
            }
            other => Err(word.fault(format!("expected a number, but found '{other}'"))),
        }
    }

    pub(crate) fn big(self, at: usize) -> Read<BigInt> {
        if self.form != Form::Integer {
            return Err(Fault::new(at, "expected an integer"));
        }
        let (digits, radix) =
            self.digits.strip_prefix("0x").map_or((self.digits, 10), |hex| (hex, 16));
        // Conversion is quadratic, so a literal too long for any type is refused first.
        let magnitude = match u64::from_str_radix(digits, radix) {
            Ok(small) => Some(small.into()),
            Err(_) if digits.len() > MAX_INTEGER_WIDTH as usize => None,
            Err(_) => BigInt::parse_bytes(digits.as_bytes(), radix),
        };
        let magnitude = magnitude.ok_or_else(|| Fault::new(at, "integer constant out of range"))?;
        Ok(if self.is_negative { -magnitude } else { magnitude })
    }

    pub(crate) fn small<T: TryFrom<BigInt>>(self, at: usize) -> Read<T> {
        self.big(at)?.try_into().map_err(|_| Fault::new(at, "integer constant out of range"))
    }

    /// The attribute, which is an `i64` or an `f64` without `ty`.
    pub(crate) fn typed(self, at: usize, ty: Option<Type>) -> Read<Attr> {
        let ty =
            ty.unwrap_or_else(|| if self.form == Form::Float { Type::f64() } else { Type::i64() });
        let fault = |message: &str| Err(Fault::new(at, format!("{message} for '{ty}'")));
        match (self.form, ty.as_float(), ty.bit_width()) {
            (Form::Boolean, _, Some(1)) => Ok(Attr::int(ty, self.digits == "true")),
            (Form::Boolean, ..) => fault("expected a number, not a boolean,"),
            (Form::Float, Some(_), _) => {
                let Ok(magnitude) = self.digits.parse::<f64>() else {
                    return fault("invalid literal");
                };
                Ok(Attr::float(ty, if self.is_negative { -magnitude } else { magnitude }))
            }
            (Form::Float, ..) => fault("floating point value not valid"),
            (Form::Integer, Some(kind), _)
                if self.digits.starts_with("0x") && !self.is_negative =>
            {
                match self.small::<u128>(at) {
                    Ok(bits) if 128 - bits.leading_zeros() <= kind.width() => {
                        Ok(Attr::new(AttrKind::Float { ty, bits }))
                    }
                    _ => fault("hexadecimal float constant out of range"),
                }
            }
            (Form::Integer, Some(_), _) => {
                fault("unexpected integer literal; add a trailing dot to make it a float")
            }
            (Form::Integer, None, Some(width)) => match self.big(at)? {
                value if fits(&value, ty, width.into()) => Ok(Attr::int(ty, value)),
                _ => fault("integer constant out of range"),
            },
            (Form::Integer, None, None) => fault("integer literal not valid"),
        }
    }
}

/// A signless integer may be written as signed or as unsigned.
fn fits(value: &BigInt, ty: Type, width: u64) -> bool {
    match (value.sign(), ty.signedness()) {
        (Sign::NoSign, _) => true,
        (Sign::Minus, Some(Signedness::Unsigned)) => false,
        (Sign::Minus, _) => value.bits() < width || (value + 1u8).bits() < width,
        (Sign::Plus, Some(Signedness::Signed) | None) => value.bits() < width,
        (Sign::Plus, _) => value.bits() <= width,
    }
}

/// `array<element: numbers>`
pub(super) fn int_array(at: usize, element: Type, numbers: &[Number]) -> Read<Attr> {
    if !matches!(element.bit_width(), Some(1 | 8 | 16 | 32 | 64)) {
        return Err(Fault::new(at, format!("an array of '{element}' is not supported")));
    }
    let value = |number: &Number| {
        // Unlike a lone attribute, an array's float may be written as an integer.
        let is_whole_float =
            element.is_float() && number.form == Form::Integer && !number.digits.starts_with("0x");
        let number = if is_whole_float { Number { form: Form::Float, ..*number } } else { *number };
        let attr = number.typed(at, Some(element))?;
        match attr.kind() {
            AttrKind::Float { bits, .. } => Ok(*bits as i64),
            _ => attr
                .as_i64()
                .ok_or_else(|| Fault::new(at, "an element of 2^63 or more is not supported")),
        }
    };
    Ok(Attr::int_array(element, numbers.iter().map(value).collect::<Read<Vec<i64>>>()?))
}

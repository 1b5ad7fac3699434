//! Literals and operators. The parser folds as it goes, so an expression is never a tree.

use super::{Name, Operand};
use crate::ty::{Class, Ty};
use oxide_ir::ensure;
use std::cmp::Ordering;

type Folded<'s> = Result<Operand<'s>, String>;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Constant {
    Integer {
        bits: u64,
        signed: bool,
    },
    Double(f64),
    /// The bits of a `0f` literal, which no operator takes.
    Single(u32),
}

impl Constant {
    pub(super) fn parse_integer(text: &str) -> Result<Self, String> {
        let digits = text.trim_end_matches('U');
        let parsed = match digits.as_bytes() {
            [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16),
            [b'0', b'b' | b'B', ..] => u64::from_str_radix(&digits[2..], 2),
            [b'0', ..] => u64::from_str_radix(digits, 8),
            _ => digits.parse(),
        };
        let bits = parsed.map_err(|_| format!("'{text}' is not a 64-bit integer"))?;
        Ok(Self::Integer { bits, signed: digits == text && bits as i64 >= 0 })
    }

    pub(super) fn parse_float(text: &str) -> Result<Self, String> {
        let parsed = match text.as_bytes() {
            [b'0', b'f' | b'F', ..] => u32::from_str_radix(&text[2..], 16).ok().map(Self::Single),
            [b'0', b'd' | b'D', ..] => {
                u64::from_str_radix(&text[2..], 16).ok().map(f64::from_bits).map(Self::Double)
            }
            _ => text.parse().ok().map(Self::Double),
        };
        parsed.ok_or_else(|| format!("'{text}' is not a number"))
    }

    /// The constant as a value of `ty`, of which only the type's bits count.
    pub(crate) fn encode(self, ty: Ty) -> Result<i128, String> {
        Ok(match (self, ty) {
            (Self::Integer { bits, .. }, Ty::Pred) => (bits != 0).into(),
            (Self::Integer { bits, signed }, _) if ty.class() != Class::Float => {
                value(bits, signed)
            }
            // ptxas does not convert a `0f` literal that stands for an `.f64`.
            (Self::Single(bits), Ty::F32 | Ty::B32 | Ty::F64) => bits.into(),
            (Self::Double(value), Ty::F32) => (value as f32).to_bits().into(),
            (Self::Double(value), Ty::F64 | Ty::B64) => value.to_bits().into(),
            (Self::Integer { .. }, _) => return Err(format!("an integer cannot be a {ty}")),
            _ => return Err(format!("this floating-point constant cannot be a {ty}")),
        })
    }
}

fn value(bits: u64, signed: bool) -> i128 {
    if signed { (bits as i64).into() } else { bits.into() }
}

fn integer<'s>(bits: u64, signed: bool) -> Operand<'s> {
    Operand::Constant(Constant::Integer { bits, signed })
}

fn double<'s>(value: f64) -> Operand<'s> {
    Operand::Constant(Constant::Double(value))
}

fn refuse<'s>(operator: &str) -> Folded<'s> {
    Err(format!("'{operator}' does not apply to such operands"))
}

pub(super) fn name<'s>(text: &'s str, selector: Option<&'s str>) -> Operand<'s> {
    match (text, selector) {
        ("WARP_SZ", None) => integer(32, true),
        _ => Operand::Name(Name { text, selector }),
    }
}

/// A constant in parentheses, or the arguments of a call.
pub(super) fn parenthesized(items: Vec<Operand>) -> Operand {
    match items[..] {
        [Operand::Constant(constant)] => Operand::Constant(constant),
        _ => Operand::List(items),
    }
}

pub(super) fn generic<'s>(function: &str, argument: Operand<'s>) -> Folded<'s> {
    match (function, argument.base_and_offset()) {
        ("generic", Some((Name { text, selector: None }, offset))) => {
            Ok(Operand::Generic(text, offset))
        }
        _ => Err("expected 'generic(variable)'".into()),
    }
}

pub(super) fn mask(mask: u64, argument: Operand) -> Folded {
    let byte = (0..8).find(|byte| mask == 0xff << (8 * byte)).ok_or("a mask must pick one byte")?;
    Ok(match argument.integer() {
        Ok(value) => integer((value as u64 & mask) >> (8 * byte), false),
        Err(_) => Operand::Byte(byte, Box::new(argument)),
    })
}

/// Applies a prefix operator, or a cast to `s64` or `u64`.
pub(super) fn unary<'s>(operator: &str, operand: Operand<'s>) -> Folded<'s> {
    Ok(match (operator, operand) {
        ("!", Operand::Name(name)) => Operand::Not(name),
        ("-", Operand::Name(name)) => Operand::Negated(name),
        ("+", Operand::Constant(Constant::Double(value))) => double(value),
        ("-", Operand::Constant(Constant::Double(value))) => double(-value),
        (_, Operand::Constant(Constant::Integer { bits, signed })) => match operator {
            "+" => integer(bits, signed),
            "-" => integer(bits.wrapping_neg(), signed),
            "!" => integer((bits == 0).into(), true),
            "~" => integer(!bits, false),
            "s64" | "u64" => integer(bits, operator == "s64"),
            _ => return Err("a cast must be to .s64 or .u64".into()),
        },
        _ => return refuse(operator),
    })
}

pub(super) fn binary<'s>(lhs: Operand<'s>, operator: &str, rhs: Operand<'s>) -> Folded<'s> {
    use Constant::{Double, Integer};
    match (&lhs, operator, &rhs) {
        (&Operand::Constant(a), _, &Operand::Constant(b)) => match (a, b) {
            (Integer { bits: a, signed }, Integer { bits: b, signed: b_signed }) => {
                let is_shift = matches!(operator, "<<" | ">>");
                fold_integers(a, operator, b, signed && (is_shift || b_signed))
            }
            (Double(a), Double(b)) => match operator {
                "+" => Ok(double(a + b)),
                "-" => Ok(double(a - b)),
                "*" => Ok(double(a * b)),
                "/" => Ok(double(a / b)),
                _ => compare(operator, a.partial_cmp(&b)),
            },
            _ => refuse(operator),
        },
        (_, "+" | "-", &Operand::Constant(Integer { bits, .. })) => {
            let step = if operator == "-" { bits.wrapping_neg() } else { bits } as i64;
            match lhs {
                Operand::Name(name) => Ok(Operand::Offset(name, step)),
                Operand::Offset(name, at) => Ok(Operand::Offset(name, at.wrapping_add(step))),
                Operand::Generic(name, at) => Ok(Operand::Generic(name, at.wrapping_add(step))),
                _ => refuse(operator),
            }
        }
        (
            Operand::Name(_) | Operand::Sink | Operand::Vector(_),
            "|",
            Operand::Name(_) | Operand::Sink,
        ) => Ok(Operand::Pair(Box::new([lhs, rhs]))),
        _ => refuse(operator),
    }
}

fn fold_integers<'s>(a: u64, operator: &str, b: u64, signed: bool) -> Folded<'s> {
    ensure!(b != 0 || !matches!(operator, "/" | "%"), "a constant is divided by zero");
    let bits = match operator {
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => (value(a, signed) / value(b, signed)) as u64,
        "%" => return Ok(integer(a % b, false)),
        "<<" => a << (b % 64),
        ">>" => (value(a, signed) >> (b % 64)) as u64,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "&&" => return Ok(integer((a != 0 && b != 0).into(), true)),
        "||" => return Ok(integer((a != 0 || b != 0).into(), true)),
        _ => return compare(operator, Some(value(a, signed).cmp(&value(b, signed)))),
    };
    Ok(integer(bits, signed))
}

fn compare<'s>(operator: &str, order: Option<Ordering>) -> Folded<'s> {
    let holds = match operator {
        "<" => order.is_some_and(Ordering::is_lt),
        ">" => order.is_some_and(Ordering::is_gt),
        "<=" => order.is_some_and(Ordering::is_le),
        ">=" => order.is_some_and(Ordering::is_ge),
        "==" => order.is_some_and(Ordering::is_eq),
        "!=" => order.is_none_or(Ordering::is_ne),
        _ => return refuse(operator),
    };
    Ok(integer(holds.into(), true))
}

pub(super) fn ternary<'s>(condition: Operand, yes: Operand, no: Operand) -> Folded<'s> {
    use Constant::{Double, Integer};
    let holds = condition.integer()? != 0;
    let (Operand::Constant(yes), Operand::Constant(no)) = (yes, no) else { return refuse("?") };
    match (yes, no) {
        (Integer { bits: yes, signed }, Integer { bits: no, signed: no_signed }) => {
            Ok(integer(if holds { yes } else { no }, signed && no_signed))
        }
        (Double(yes), Double(no)) => Ok(double(if holds { yes } else { no })),
        _ => refuse("?"),
    }
}

//! Checks each attribute as it is read: numbers, strings, aliases and `dense<…>`.

use super::lexemes::Lexeme;
use super::scopes::Name;
use super::{Fault, Read, Reader, within_nesting_limit};
use logos::Logos;
use oxide_ir::{
    Attr, AttrKind, BigInt, Dense, Dict, MAX_INTEGER_WIDTH, ParamDef, Signedness, Type, TypeKind,
    intern,
};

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
    pub fn integer(is_negative: bool, digits: &'s str) -> Self {
        Self { digits, is_negative, form: Form::Integer }
    }

    pub fn float(is_negative: bool, digits: &'s str) -> Self {
        Self { digits, is_negative, form: Form::Float }
    }

    pub fn boolean(word: Name<'s>) -> Read<Self> {
        match word.text {
            digits @ ("true" | "false") => {
                Ok(Self { digits, is_negative: false, form: Form::Boolean })
            }
            other => Err(word.fault(format!("expected a number, but found '{other}'"))),
        }
    }

    pub fn big(self, at: usize) -> Read<BigInt> {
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

    pub fn small<T: TryFrom<BigInt>>(self, at: usize) -> Read<T> {
        self.big(at)?.try_into().map_err(|_| Fault::new(at, "integer constant out of range"))
    }

    /// The attribute, which is an `i64` or an `f64` without `ty`.
    pub fn typed(self, at: usize, ty: Option<Type>) -> Read<Attr> {
        let ty =
            ty.unwrap_or_else(|| if self.form == Form::Float { Type::f64() } else { Type::i64() });
        let fault = |message: &str| Err(Fault::new(at, format!("{message} for '{ty}'")));
        match (self.form, ty.as_float(), ty.bit_width()) {
            (Form::Boolean, _, Some(1)) => Ok(Attr::int(ty, self.digits == "true")),
            (Form::Boolean, ..) => fault("expected a number, not a boolean,"),
            (Form::Float, Some(_), _) => {
                let magnitude: f64 =
                    self.digits.parse().or_else(|_| fault("invalid literal").map(|_: Attr| 0.0))?;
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
        (num_bigint::Sign::NoSign, _) => true,
        (num_bigint::Sign::Minus, Some(Signedness::Unsigned)) => false,
        (num_bigint::Sign::Minus, _) => value.bits() < width || (value + 1u8).bits() < width,
        (num_bigint::Sign::Plus, Some(Signedness::Signed) | None) => value.bits() < width,
        (num_bigint::Sign::Plus, _) => value.bits() <= width,
    }
}

/// What `dense<…>` holds, with its place.
pub(super) enum Literal {
    Empty(usize),
    Hex(usize, Attr),
    /// The shape, innermost size first, of the numbers that the reader has gathered.
    Listed(usize, Vec<i64>),
}

pub(super) fn stack_rows(at: usize, mut rows: Vec<Vec<i64>>) -> Read<Vec<i64>> {
    if rows.windows(2).any(|pair| pair[0] != pair[1]) {
        return Err(Fault::new(at, "the rows of this literal differ in shape"));
    }
    let count = rows.len() as i64;
    let mut shape = rows.pop().unwrap_or_default();
    shape.push(count);
    Ok(shape)
}

impl<'s> Reader<'s> {
    pub(super) fn attr(&self, at: usize, kind: AttrKind) -> Read<Attr> {
        let attr = Attr::new(kind);
        within_nesting_limit(at, attr.depth()).map(|()| attr)
    }

    pub(super) fn dict(&self, at: usize, mut entries: Vec<(&'static str, Attr)>) -> Read<Dict> {
        entries.sort_by_key(|entry| entry.0);
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Fault::new(
                at,
                format!("duplicate key '{}' in dictionary attribute", pair[0].0),
            ));
        }
        let dict: Dict = entries.into_iter().collect();
        within_nesting_limit(at, dict.depth()).map(|()| dict)
    }

    pub(super) fn define_alias(&mut self, name: Name<'s>, value: Attr) -> Read<()> {
        match self.aliases.insert(name.text, value) {
            Some(_) => Err(name.fault(format!("redefinition of alias '{}'", name.text))),
            None => Ok(()),
        }
    }

    pub(super) fn alias(&self, name: Name) -> Read<Attr> {
        // After an error, the likely cause is that the definition was the faulty line.
        let undefined = || match self.has_failed {
            true => name.fault(""),
            false => name.fault(format!("undefined symbol alias id '{}'", name.text)),
        };
        self.aliases.get(name.text).copied().ok_or_else(undefined)
    }

    pub(super) fn dialect_attr(
        &self,
        at: usize,
        def: &ParamDef,
        mut params: Vec<Attr>,
    ) -> Read<Attr> {
        (def.read)(&mut params)
            .map_err(|fault| Fault::new(at, format!("invalid '#{}': {fault}", def.name)))?;
        self.attr(at, AttrKind::Dialect { name: def.name, params })
    }

    pub(super) fn opaque_attr(&self, text: Name) -> Read<Attr> {
        let (name, body) = self.opaque(text, "attribute")?;
        self.attr(text.at, AttrKind::Opaque { name, body })
    }

    /// Splits an undeclared type or attribute into its name and its body, in which aliases are
    /// resolved and white space becomes single spaces.
    pub(super) fn opaque(&self, whole: Name, what: &str) -> Read<(&'static str, Vec<Attr>)> {
        let (name, text) =
            whole.text.split_at(whole.text.find(['<', '[']).unwrap_or(whole.text.len()));
        if let Some(path) = name.strip_prefix(['#', '!']) {
            let is_carried =
                self.registry.dialect(path).is_some_and(|dialect| dialect.carries_unknown);
            if !is_carried && !self.options.allow_unregistered {
                let advice = "pass --allow-unregistered-dialect to carry it through";
                return Err(whole.fault(format!("unknown {what} '{name}'; {advice}")));
            }
        }
        let (mut body, mut raw, mut end) = (Vec::new(), String::new(), 0);
        for (lexeme, span) in Lexeme::lexer(text).spanned() {
            let slice = &text[span.clone()];
            raw.push_str(if span.start > end { " " } else { "" });
            end = span.end;
            let is_name =
                matches!(lexeme, Ok(Lexeme::Hash | Lexeme::Bang)) && !text[end..].starts_with('<');
            match self.aliases.get(slice).filter(|_| is_name) {
                Some(&value) => body.extend([Attr::keyword(&std::mem::take(&mut raw)), value]),
                None => raw.push_str(slice),
            }
        }
        body.push(Attr::keyword(&raw));
        Ok((intern(name), body))
    }

    pub(super) fn dense_attr(&mut self, literal: Literal, ty: Type) -> Read<Attr> {
        let numbers = std::mem::take(&mut self.elements);
        let (Literal::Empty(at) | Literal::Hex(at, _) | Literal::Listed(at, _)) = literal;
        let Some((shape, element)) = ty.shape().zip(ty.element()) else {
            return Err(Fault::new(at, format!("elements need a shaped type, not '{ty}'")));
        };
        let dense = match literal {
            Literal::Empty(_) => Dense::from_bytes(ty, Vec::new()),
            Literal::Hex(_, text) => {
                let bytes = hex_bytes(text)
                    .ok_or_else(|| Fault::new(at, "expected hex digits after \"0x\""))?;
                Dense::from_bytes(
                    ty,
                    if element.bit_width() == Some(1) { unpack_bits(bytes, shape) } else { bytes },
                )
            }
            Literal::Listed(_, mut written) => {
                written.reverse();
                if !written.is_empty() && written != shape {
                    let message = format!(
                        "inferred shape of elements literal ({written:?}) does not match type ({shape:?})"
                    );
                    return Err(Fault::new(at, message));
                }
                let (scalar, parts) = match element.kind() {
                    TypeKind::Complex(part) => (*part, 2),
                    _ => (element, 1),
                };
                if written.iter().try_fold(parts, |count: i64, &size| count.checked_mul(size))
                    != Some(numbers.len() as i64)
                {
                    return Err(Fault::new(
                        at,
                        format!("these elements are not of type '{element}'"),
                    ));
                }
                let numbers: Read<Vec<Attr>> =
                    numbers.iter().map(|number| number.typed(at, Some(scalar))).collect();
                Dense::from_numbers(ty, numbers?)
            }
        };
        self.attr(at, AttrKind::Dense(dense.map_err(|message| Fault::new(at, message))?))
    }
}

fn hex_bytes(text: Attr) -> Option<Vec<u8>> {
    let digits = text.as_bytes()?.strip_prefix(b"0x")?;
    digits.chunks(2).map(hex_pair).collect()
}

fn hex_pair(digits: &[u8]) -> Option<u8> {
    let digit = |position: usize| char::from(*digits.get(position)?).to_digit(16);
    Some((digit(0)? << 4 | digit(1)?) as u8)
}

/// MLIR packs eight `i1` into a byte, except in a splat. A wrong length is left for the caller to find.
fn unpack_bits(bytes: Vec<u8>, shape: &[i64]) -> Vec<u8> {
    let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size as usize));
    match bytes[..] {
        [splat @ (0 | 0xFF)] => vec![splat & 1],
        _ if bytes.len() == count.div_ceil(8) => {
            (0..count).map(|bit| bytes[bit / 8] >> (bit % 8) & 1).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn int_array(at: usize, element: Type, numbers: &[Number]) -> Read<Attr> {
    if !matches!(element.bit_width(), Some(1 | 8 | 16 | 32 | 64)) {
        return Err(Fault::new(at, format!("'{element}' cannot be the element of an array")));
    }
    let value = |number: &Number| {
        // Unlike a lone attribute, an array's float may be written as an integer.
        let is_whole_float =
            element.is_float() && number.form == Form::Integer && !number.digits.starts_with("0x");
        let number = if is_whole_float { Number { form: Form::Float, ..*number } } else { *number };
        let attr = number.typed(at, Some(element))?;
        match attr.kind() {
            AttrKind::Float { bits, .. } => Ok(*bits as i64),
            _ => attr.as_i64().ok_or_else(|| Fault::new(at, "array element out of range")),
        }
    };
    Ok(Attr::int_array(element, numbers.iter().map(value).collect::<Read<Vec<i64>>>()?))
}

pub(super) fn word_attr(word: Name) -> Read<Attr> {
    match word.text {
        "true" | "false" => Ok(Attr::bool(word.text == "true")),
        "unit" => Ok(Attr::unit()),
        other => Err(word.fault(format!("expected an attribute, but found '{other}'"))),
    }
}

/// The bytes of a quoted string.
pub(super) fn unescape(quoted: Name) -> Read<Vec<u8>> {
    let mut rest = &quoted.text.as_bytes()[1..quoted.text.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len());
    while !rest.is_empty() {
        let (byte, len) = match *rest {
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte @ (b'\\' | b'"'), ..] => (byte, 2),
            [b'\\', ..] => (
                hex_pair(&rest[1..])
                    .ok_or_else(|| quoted.fault("unknown escape in string literal"))?,
                3,
            ),
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[len..];
    }
    Ok(bytes)
}

pub(super) fn quoted_name(quoted: Name) -> Read<&'static str> {
    match String::from_utf8(unescape(quoted)?) {
        Ok(name) if !name.is_empty() => Ok(intern(&name)),
        _ => Err(quoted.fault("a name must be UTF-8 and not empty")),
    }
}

pub(super) fn symbol_name(symbol: Name) -> Read<&'static str> {
    match &symbol.text[1..] {
        "\"\"" => Ok(""),
        text if text.starts_with('"') => quoted_name(Name { text, ..symbol }),
        text => Ok(intern(text)),
    }
}

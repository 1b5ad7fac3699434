//! Quoted strings and names.

use super::{Name, Read};
use oxide_ir::intern;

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

/// The bytes that a string such as `"0x01FF"` spells.
pub(super) fn hex_bytes(text: &[u8]) -> Option<Vec<u8>> {
    text.strip_prefix(b"0x")?.chunks(2).map(hex_pair).collect()
}

fn hex_pair(digits: &[u8]) -> Option<u8> {
    let digit = |position: usize| char::from(*digits.get(position)?).to_digit(16);
    Some((digit(0)? << 4 | digit(1)?) as u8)
}

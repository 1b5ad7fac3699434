//! The small pieces that IR text is made of.

use std::fmt::{self, Display, Write};
use std::rc::Rc;

/// A type as it is spelled. Equal types have equal spellings.
pub type Type = Rc<str>;

/// An SSA value.
#[derive(Clone)]
pub struct Value {
    pub number: usize,
    pub ty: Type,
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.number)
    }
}

/// `constructor<pointee>` or `constructor<pointee, mut>`, for thin and wide pointers.
pub fn pointer_like(constructor: &str, pointee: &str, mutable: bool) -> Type {
    format!("!mir.{constructor}<{pointee}{}>", if mutable { ", mut" } else { "" }).into()
}

pub fn pointer(pointee: &str, mutable: bool) -> Type {
    pointer_like("ptr", pointee, mutable)
}

pub fn opaque(name: &str) -> Type {
    format!("!mir.opaque<{}>", quote(name)).into()
}

/// A string literal.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => quoted.push(byte as char),
            _ => write!(quoted, "\\{byte:02X}").unwrap(),
        }
    }
    quoted + "\""
}

/// `name` with everything that an identifier cannot hold replaced.
pub fn identifier(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

/// The items, separated by commas.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut text = String::new();
    for item in items {
        write!(text, "{}{item}", if text.is_empty() { "" } else { ", " }).unwrap();
    }
    text
}

/// The value of the low `width` bits.
pub fn integer(bits: u128, width: u64, signed: bool) -> String {
    let unused = 128 - width;
    match signed {
        true => (((bits << unused) as i128) >> unused).to_string(),
        false => (bits << unused >> unused).to_string(),
    }
}

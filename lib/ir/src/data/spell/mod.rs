//! The text of types and attributes. It lives here, not with the printer, because verifiers put
//! types in their messages.
//!
//! Interned values share parts, so their full text can be exponentially long. A module's long
//! values get aliases, and a message's are cut short; either way each is spelt once.

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)+) => {{
        use std::fmt::Write;
        let _ = $out.write_fmt(format_args!($($format)+));
    }};
}

mod attrs;
mod elements;
mod types;

use crate::{Attr, AttrKind, Dict, Type, TypeKind};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

const LONG_DIALECT_TYPE: usize = 48;
const LONG_TYPE: usize = 160;
const LONG_OPAQUE_ATTR: usize = 80;
const LONG_ATTR: usize = 2000;
const LONGEST_LOCAL: usize = 1 << 16;
const LONGEST_IN_MESSAGE: usize = 400;

/// Writes types and attributes. The default one uses no aliases, and cuts very long text short.
#[derive(Default)]
pub struct Speller {
    types: FxHashMap<Type, Rc<str>>,
    attrs: FxHashMap<Attr, Rc<str>>,
    aliases: Option<Aliases>,
}

#[derive(Default)]
struct Aliases {
    /// Text up to this long gets none.
    longest_inline: usize,
    definitions: String,
    uses_of_stem: FxHashMap<String, u32>,
    /// The text of each resource's data.
    resources: BTreeMap<&'static str, String>,
}

impl Speller {
    /// A speller that names affine maps and long values.
    pub fn with_aliases() -> Self {
        Self { aliases: Some(Aliases::default()), ..Self::default() }
    }

    /// A speller that names only what would else grow exponentially.
    pub fn with_few_aliases() -> Self {
        let aliases = Aliases { longest_inline: LONGEST_LOCAL, ..Aliases::default() };
        Self { aliases: Some(aliases), ..Self::default() }
    }

    /// The definitions of the aliases used so far, one a line, each after those that it uses.
    pub fn alias_definitions(&self) -> &str {
        self.aliases.as_ref().map_or("", |aliases| &aliases.definitions)
    }

    pub fn ty(&mut self, out: &mut String, ty: Type) {
        if let Some(text) = self.types.get(&ty) {
            return out.push_str(text);
        }
        let mut text = String::new();
        self.spell_type(&mut text, ty);
        let stem = match ty.kind() {
            TypeKind::Dialect { name, params } if text.len() > LONG_DIALECT_TYPE => {
                let own_name = params.first().and_then(|first| first.as_str());
                Some(alias_stem('!', own_name.unwrap_or(name)))
            }
            _ if text.len() <= LONG_TYPE => None,
            TypeKind::Struct(body) => Some(alias_stem('!', body.name.unwrap_or("struct"))),
            _ => Some("!type".to_owned()),
        };
        let text = self.shorten(text, stem);
        out.push_str(&text);
        self.types.insert(ty, text);
    }

    pub fn attr(&mut self, out: &mut String, attr: Attr) {
        match attr.kind() {
            AttrKind::Int { .. } | AttrKind::Type(_) => return self.spell_attr(out, attr),
            _ => {}
        }
        if let Some(text) = self.attrs.get(&attr) {
            return out.push_str(text);
        }
        let mut text = String::new();
        self.spell_attr(&mut text, attr);
        let stem = match attr.kind() {
            AttrKind::Map(_) => Some("#map".to_owned()),
            AttrKind::Set(_) => Some("#set".to_owned()),
            AttrKind::Opaque { name, .. } if text.len() > LONG_OPAQUE_ATTR => {
                Some(alias_stem('#', name))
            }
            AttrKind::Location(_) if text.len() > LONG_TYPE => Some("#loc".to_owned()),
            AttrKind::Array(_) | AttrKind::Dict(_) | AttrKind::Dialect { .. } => {
                (text.len() > LONG_ATTR).then(|| "#attr".to_owned())
            }
            _ => None,
        };
        let text = self.shorten(text, stem);
        out.push_str(&text);
        self.attrs.insert(attr, text);
    }

    /// Writes `types` between commas.
    pub fn types(&mut self, out: &mut String, types: &[Type]) {
        self.list(out, types, |speller, out, ty| speller.ty(out, *ty));
    }

    fn list<T>(
        &mut self,
        out: &mut String,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, &mut String, T),
    ) {
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                out.push_str(", ");
            }
            write(self, out, item);
        }
    }

    fn shorten(&mut self, mut text: String, stem: Option<String>) -> Rc<str> {
        let Some(aliases) = &mut self.aliases else {
            if text.len() > LONGEST_IN_MESSAGE {
                text.truncate(text.floor_char_boundary(LONGEST_IN_MESSAGE));
                text.push('…');
            }
            return text.into();
        };
        let Some(mut name) = stem.filter(|_| text.len() > aliases.longest_inline) else {
            return text.into();
        };
        let uses = aliases.uses_of_stem.entry(name.clone()).or_default();
        if *uses > 0 {
            put!(name, "{uses}");
        }
        *uses += 1;
        put!(aliases.definitions, "{name} = {text}\n");
        name.into()
    }
}

/// The last word of a path such as `core::option::Option<u8>`. It never ends in a digit, so
/// that numbering keeps aliases distinct.
fn alias_stem(sigil: char, name: &str) -> String {
    let path = name.split('<').next().unwrap_or(name);
    let mut words = path.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let word = words.find(|word| word.starts_with(|c: char| c.is_ascii_alphabetic()));
    let word = word.unwrap_or("type");
    let guard = if word.ends_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
    format!("{sigil}{word}{guard}")
}

/// Whether `name` needs no quotes as a symbol or a key.
pub fn is_bare_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte))
}

/// Writes a string literal, with every byte outside printable ASCII escaped.
pub fn write_string(out: &mut String, bytes: &[u8]) {
    out.push('"');
    for &byte in bytes {
        match byte {
            b'\\' => out.push_str("\\\\"),
            b' '..=b'~' if byte != b'"' => out.push(byte.into()),
            _ => put!(out, "\\{byte:02X}"),
        }
    }
    out.push('"');
}

/// Writes `@name`, quoted where it must be.
pub fn write_symbol(out: &mut String, name: &str) {
    out.push('@');
    write_name(out, name);
}

fn write_name(out: &mut String, name: &str) {
    if is_bare_name(name) { out.push_str(name) } else { write_string(out, name.as_bytes()) }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        Speller::default().ty(&mut text, *self);
        f.write_str(&text)
    }
}

impl fmt::Display for Attr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        Speller::default().attr(&mut text, *self);
        f.write_str(&text)
    }
}

impl fmt::Display for Dict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Attr::from(*self).fmt(f)
    }
}

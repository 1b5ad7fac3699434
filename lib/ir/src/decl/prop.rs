//! An op's own attributes: what each may hold, and how a custom form spells it.

use crate::{Attr, AttrKind, Type};

/// A declared attribute of an op, printed in `<{…}>` in the generic form.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Prop {
    pub name: &'static str,
    pub kind: PropKind,
    pub required: bool,
    /// An op never holds this value: absence stands for it. The generic form prints it, as MLIR's does.
    pub default: Option<fn() -> Attr>,
}

/// Each kind is listed with its spelling as `$name` in a format, then how it is stored.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum PropKind {
    /// `volatile`; a unit attribute.
    Flag(&'static str),
    /// `true`; an `i1`.
    Bool,
    /// `16`; an integer of this width.
    Int(u32),
    /// `16`; an `index`.
    Index,
    /// `"text"`; a string.
    String,
    /// `private`; one of these strings.
    Word(&'static [&'static str]),
    /// `@name`; a symbol reference.
    Symbol,
    /// `@name`; a string, as `sym_name` is.
    SymbolName,
    /// `f32`; a type.
    Type,
    /// `affine_map<…>`; a map.
    Map,
    /// `[1, 2]`; `array<iN: 1, 2>` of this width.
    Ints(u32),
    /// `slt`, or `"slt"` if `quoted`; the case's position, as an integer of this width. An empty case is a gap.
    Enum { cases: &'static [&'static str], width: u32, quoted: bool },
    /// `internal`; `#attr<internal>`.
    DialectEnum { attr: &'static str, cases: &'static [&'static str] },
    /// `["parallel", "reduction"]`; `[#attr<parallel>, #attr<reduction>]`.
    DialectEnums { attr: &'static str, cases: &'static [&'static str] },
    /// `["addf", "addi"]`; each case's position, as an `i64`.
    Enums(&'static [&'static str]),
    /// `keyword<nsw, nuw>`; `#attr<nsw, nuw>`, whose declaration checks the words.
    DialectFlags { attr: &'static str, keyword: &'static str },
    /// `keyword<nsw, nuw>`, or `inbounds|nuw` if the keyword is empty; the cases' bits in an `i32`.
    /// A case that includes another comes first.
    Bits { cases: &'static [(&'static str, i64)], keyword: &'static str },
    /// Any attribute that this accepts, spelt as itself. The text completes "must be …".
    Other(&'static str, fn(Attr) -> bool),
}

impl Prop {
    pub const fn required(name: &'static str, kind: PropKind) -> Self {
        Self { name, kind, required: true, default: None }
    }

    pub const fn optional(name: &'static str, kind: PropKind) -> Self {
        Self { name, kind, required: false, default: None }
    }

    pub const fn defaulted(name: &'static str, kind: PropKind, default: fn() -> Attr) -> Self {
        Self { name, kind, required: false, default: Some(default) }
    }
}

impl PropKind {
    pub const ANY: Self = Self::Other("any attribute", |_| true);

    pub fn accepts(self, attr: Attr) -> bool {
        let has_width = |ty: Option<Type>, width| ty.and_then(Type::int_width) == Some(width);
        match (self, attr.kind()) {
            (Self::Flag(_), AttrKind::Unit) | (Self::String, AttrKind::String(_)) => true,
            (Self::Type, AttrKind::Type(_)) | (Self::Map, AttrKind::Map(_)) => true,
            (Self::Bool, _) => attr.as_bool().is_some(),
            (Self::Int(width), _) => has_width(attr.ty(), width),
            (Self::Index, _) => attr.ty() == Some(Type::index()) && attr.as_int().is_some(),
            (Self::DialectEnums { attr, cases }, AttrKind::Array(items)) => {
                items.iter().all(|&item| Self::DialectEnum { attr, cases }.accepts(item))
            }
            (Self::Enums(cases), AttrKind::Array(items)) => items
                .iter()
                .all(|&item| Self::Enum { cases, width: 64, quoted: true }.accepts(item)),
            (Self::Word(words), _) => attr.as_str().is_some_and(|word| words.contains(&word)),
            (Self::Symbol, _) => attr.as_symbol().is_some(),
            (Self::SymbolName, _) => attr.as_str().is_some(),
            (Self::Ints(width), AttrKind::IntArray { element, .. }) => *element == Type::int(width),
            (Self::Enum { width, .. }, _) => {
                has_width(attr.ty(), width) && self.case(attr).is_some()
            }
            (Self::DialectEnum { .. }, _) => self.case(attr).is_some(),
            (Self::DialectFlags { attr: name, .. }, _) => attr.params_of(name).is_some(),
            (Self::Bits { cases, .. }, _) => {
                let known = cases.iter().fold(0, |bits, case| bits | case.1);
                attr.as_i64().is_some_and(|bits| bits & !known == 0)
            }
            (Self::Other(_, accepts), _) => accepts(attr),
            _ => false,
        }
    }

    /// The name of the case that `attr` holds, for the two kinds of enum.
    pub fn case(self, attr: Attr) -> Option<&'static str> {
        match self {
            Self::Enum { cases, .. } => {
                let case = cases.get(usize::try_from(attr.as_i64()?).ok()?)?;
                (!case.is_empty()).then_some(case)
            }
            Self::DialectEnum { attr: name, cases } => match attr.params_of(name)? {
                [only] => only.as_keyword().or(only.as_str()).filter(|word| cases.contains(word)),
                _ => None,
            },
            _ => None,
        }
    }

    /// The attribute that holds the case `word`, for the two kinds of enum.
    pub fn attr_of_case(self, word: &str) -> Option<Attr> {
        match self {
            Self::Enum { cases, width, .. } if !word.is_empty() => {
                Some(Attr::int(Type::int(width), cases.iter().position(|case| *case == word)?))
            }
            Self::DialectEnum { attr, cases } if cases.contains(&word) => {
                Some(Attr::dialect(attr, [Attr::keyword(word)]))
            }
            _ => None,
        }
    }

    /// Completes "must be …".
    pub fn description(self) -> String {
        let one_of = |cases: &[&str]| {
            let named: Vec<&str> = cases.iter().copied().filter(|case| !case.is_empty()).collect();
            format!("one of {}", named.join(", "))
        };
        match self {
            Self::Flag(_) => "a unit attribute".into(),
            Self::Bool => "true or false".into(),
            Self::Int(width) => format!("an i{width}"),
            Self::Index => "an index".into(),
            Self::DialectEnums { cases, .. } | Self::Enums(cases) => {
                format!("a list, each {}", one_of(cases))
            }
            Self::String | Self::SymbolName => "a string".into(),
            Self::Symbol => "a symbol reference".into(),
            Self::Type => "a type".into(),
            Self::Map => "an affine map".into(),
            Self::Ints(width) => format!("an array<i{width}>"),
            Self::Word(cases) | Self::DialectEnum { cases, .. } | Self::Enum { cases, .. } => {
                one_of(cases)
            }
            Self::DialectFlags { attr, .. } => format!("a #{attr}"),
            Self::Bits { cases, .. } => {
                let names: Vec<&str> = cases.iter().map(|case| case.0).collect();
                format!("any of {}", names.join(", "))
            }
            Self::Other(description, _) => description.into(),
        }
    }
}

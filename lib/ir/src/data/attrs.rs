//! Attributes: the constant data that ops and types carry.

use super::intern::{intern, interned};
use crate::{AffineMap, Dense, Dict, IntegerSet, LocKind, Signedness, Type};
use num_bigint::{BigInt, Sign};
use num_traits::{One, ToPrimitive, Zero};

interned! {
    /// An attribute. [`Attr::kind`] gives its parts, and the `as_*` methods the common ones.
    Attr(AttrKind), depth = AttrKind::deepest_part
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AttrKind {
    Unit,
    /// Sign-extended unless `ty` is unsigned, so `true` is -1. Build one with [`Attr::int`].
    Int {
        ty: Type,
        value: BigInt,
    },
    Float {
        ty: Type,
        bits: u128,
    },
    /// A decimal constant, held as an `f64`'s bits, that its type cannot encode.
    UnencodedFloat {
        ty: Type,
        double: u64,
    },
    String(Vec<u8>),
    Type(Type),
    Array(Vec<Attr>),
    Dict(Dict),
    /// `@root::@nested`
    Symbol {
        root: &'static str,
        nested: Vec<&'static str>,
    },
    /// `array<i32: 1, 2>`; floats are held as their bits.
    IntArray {
        element: Type,
        values: Vec<i64>,
    },
    Dense(Dense),
    Map(AffineMap),
    Set(IntegerSet),
    Strided {
        strides: Vec<i64>,
        offset: i64,
    },
    Location(LocKind),
    /// `#name<params>`, declared by a [`ParamDef`](crate::ParamDef).
    Dialect {
        name: &'static str,
        params: Vec<Attr>,
    },
    /// An attribute that is carried through unread. `name` includes any `#`; the body is raw
    /// text, as keywords, between resolved aliases.
    Opaque {
        name: &'static str,
        body: Vec<Attr>,
    },
    /// A bare word, as a parameter.
    Keyword(&'static str),
    /// `key = value`, as a parameter.
    Named(&'static str, Attr),
    /// `keyword<params>`, as a parameter or in an op's custom form.
    Tagged(&'static str, Vec<Attr>),
    /// `16x16xf16`, as a type's first parameter.
    Shaped {
        shape: Vec<i64>,
        element: Type,
    },
}

impl AttrKind {
    fn deepest_part(&self) -> u32 {
        match self {
            Self::Unit | Self::String(_) | Self::Symbol { .. } | Self::Keyword(_) => 0,
            Self::Int { .. } | Self::Float { .. } | Self::UnencodedFloat { .. } => 0,
            Self::IntArray { .. } | Self::Strided { .. } => 0,
            Self::Type(ty) | Self::Shaped { element: ty, .. } => ty.depth(),
            Self::Dense(dense) => dense.ty().depth(),
            Self::Dict(dict) => dict.depth(),
            Self::Named(_, value) => value.depth(),
            Self::Map(map) | Self::Set(IntegerSet { constraints: map, .. }) => {
                map.results.iter().map(|e| e.depth()).max().unwrap_or(0)
            }
            Self::Location(kind) => kind.deepest_part(),
            Self::Array(parts)
            | Self::Tagged(_, parts)
            | Self::Dialect { params: parts, .. }
            | Self::Opaque { body: parts, .. } => Attr::deepest(parts),
        }
    }
}

/// Constructors.
impl Attr {
    pub fn new(kind: AttrKind) -> Self {
        Self::intern(kind)
    }

    pub fn unit() -> Self {
        Self::intern(AttrKind::Unit)
    }

    /// An integer or index constant; `value` wraps to the type's width.
    pub fn int(ty: Type, value: impl Into<BigInt>) -> Self {
        let mut value = value.into();
        let width = u64::from(ty.bit_width().unwrap_or(64));
        let unsigned = ty.signedness() == Some(Signedness::Unsigned);
        if value.bits() >= width || (unsigned && value.sign() == Sign::Minus) {
            let modulus = BigInt::one() << width;
            value &= &modulus - 1;
            if !unsigned && width > 0 && value.bit(width - 1) {
                value -= modulus;
            }
        }
        Self::intern(AttrKind::Int { ty, value })
    }

    pub fn bool(value: bool) -> Self {
        Self::int(Type::i1(), value)
    }

    pub fn i32(value: i32) -> Self {
        Self::int(Type::i32(), value)
    }

    pub fn i64(value: i64) -> Self {
        Self::int(Type::i64(), value)
    }

    /// A float constant; `value` is rounded to the type.
    pub fn float(ty: Type, value: f64) -> Self {
        Self::intern(match ty.as_float().and_then(|kind| kind.encode(value)) {
            Some(bits) => AttrKind::Float { ty, bits },
            None => AttrKind::UnencodedFloat { ty, double: value.to_bits() },
        })
    }

    pub fn string(text: impl Into<Vec<u8>>) -> Self {
        Self::intern(AttrKind::String(text.into()))
    }

    pub fn symbol(name: &str) -> Self {
        Self::intern(AttrKind::Symbol { root: intern(name), nested: Vec::new() })
    }

    pub fn array(items: impl IntoIterator<Item = Attr>) -> Self {
        Self::intern(AttrKind::Array(items.into_iter().collect()))
    }

    /// `array<element: values>`
    pub fn int_array(element: Type, values: impl IntoIterator<Item = i64>) -> Self {
        Self::intern(AttrKind::IntArray { element, values: values.into_iter().collect() })
    }

    pub fn keyword(word: &str) -> Self {
        Self::intern(AttrKind::Keyword(intern(word)))
    }

    /// The parameter `key = value`.
    pub fn named(key: &'static str, value: Attr) -> Self {
        Self::intern(AttrKind::Named(key, value))
    }

    /// A dialect's attribute, such as `Attr::dialect("arith.overflow", [Attr::keyword("nsw")])`.
    pub fn dialect(name: &'static str, params: impl Into<Vec<Attr>>) -> Self {
        Self::intern(AttrKind::Dialect { name, params: params.into() })
    }

    pub(crate) fn deepest(attrs: &[Attr]) -> u32 {
        attrs.iter().map(|attr| attr.depth()).max().unwrap_or(0)
    }
}

macro_rules! accessors {
    ($($(#[$doc:meta])* $name:ident -> $ty:ty: $pattern:pat $(if $guard:expr)? => $value:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(self) -> Option<$ty> {
            match self.kind() {
                $pattern $(if $guard)? => $value,
                _ => None,
            }
        }
    )*};
}

/// Queries.
impl Attr {
    pub fn kind(self) -> &'static AttrKind {
        &self.0.value
    }

    accessors! {
        /// An integer's value: sign-extended unless its type is unsigned.
        as_int -> &'static BigInt: AttrKind::Int { value, .. } => Some(value);
        /// [`Attr::as_int`], where it fits.
        as_i64 -> i64: AttrKind::Int { value, .. } => value.to_i64();
        /// An integer's bits, zero-extended.
        as_unsigned -> BigInt: AttrKind::Int { ty, value } => Some(match value.sign() {
            Sign::Minus => value + (BigInt::one() << ty.bit_width()?),
            _ => value.clone(),
        });
        as_bool -> bool: AttrKind::Int { ty, value } if *ty == Type::i1() => Some(!value.is_zero());
        /// The `f64` nearest to a float constant: exact up to 64 bits.
        as_f64 -> f64: AttrKind::Float { ty, bits } => ty.as_float()?.decode(*bits);
        as_bytes -> &'static [u8]: AttrKind::String(bytes) => Some(bytes);
        as_str -> &'static str: AttrKind::String(bytes) => str::from_utf8(bytes).ok();
        as_type -> Type: AttrKind::Type(ty) => Some(*ty);
        as_array -> &'static [Attr]: AttrKind::Array(items) => Some(items);
        as_dict -> Dict: AttrKind::Dict(dict) => Some(*dict);
        /// The name in a reference without `::`.
        as_symbol -> &'static str: AttrKind::Symbol { root, nested } if nested.is_empty() => Some(root);
        as_ints -> &'static [i64]: AttrKind::IntArray { element, values } if !element.is_float() => Some(values);
        as_dense -> &'static Dense: AttrKind::Dense(dense) => Some(dense);
        as_map -> &'static AffineMap: AttrKind::Map(map) => Some(map);
        as_set -> &'static IntegerSet: AttrKind::Set(set) => Some(set);
        /// A map, or the constraints of a set.
        as_affine -> &'static AffineMap: AttrKind::Map(map) | AttrKind::Set(IntegerSet { constraints: map, .. }) => Some(map);
        as_keyword -> &'static str: AttrKind::Keyword(word) => Some(word);
    }

    /// [`Attr::as_unsigned`], where it fits.
    pub fn as_u64(self) -> Option<u64> {
        self.as_unsigned()?.to_u64()
    }

    /// The type of a number or of `dense<…>`.
    pub fn ty(self) -> Option<Type> {
        match self.kind() {
            AttrKind::Int { ty, .. }
            | AttrKind::Float { ty, .. }
            | AttrKind::UnencodedFloat { ty, .. } => Some(*ty),
            AttrKind::Dense(dense) => Some(dense.ty()),
            _ => None,
        }
    }

    /// The parameters, if this is the dialect attribute `name`.
    pub fn params_of(self, name: &str) -> Option<&'static [Attr]> {
        match self.kind() {
            AttrKind::Dialect { name: own, params } if *own == name => Some(params),
            _ => None,
        }
    }

    /// The value of `key = value` in a list of parameters.
    pub fn find_named(params: &[Attr], key: &str) -> Option<Attr> {
        params.iter().find_map(|param| match param.kind() {
            AttrKind::Named(name, value) if *name == key => Some(*value),
            _ => None,
        })
    }
}

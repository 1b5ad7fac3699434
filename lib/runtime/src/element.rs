//! The types of scalars and of buffers' elements, and their text.

use std::fmt;
use std::str::FromStr;

use half::{bf16, f16};

use crate::Error;

/// A Rust type that is an [`Element`].
pub trait Primitive: Copy + sealed::Sealed {
    /// The element that this type is.
    const ELEMENT: Element;
}

mod sealed {
    pub trait Sealed: Sized {
        fn to_word(self) -> u128;
        fn from_word(word: u128) -> Self;
        fn from_index(index: usize) -> Self;
        fn parse(text: &str) -> Option<Self>;
    }
}
use sealed::Sealed;

macro_rules! elements {
    ($($variant:ident $ty:ident),*) => {
        /// The type of a scalar, or of a buffer's elements.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Element {
            $(#[doc = concat!("`", stringify!($ty), "`")] $variant),*
        }

        $(impl Primitive for $ty {
            const ELEMENT: Element = Element::$variant;
        })*

        impl Element {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in Rust.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($ty)),* }
            }

            /// Its size in bytes.
            pub fn size(self) -> usize {
                match self { $(Self::$variant => size_of::<$ty>()),* }
            }

            /// The value `index`, wrapped or rounded.
            pub(crate) fn nth(self, index: usize) -> Scalar {
                match self { $(Self::$variant => <$ty>::from_index(index).into()),* }
            }

            pub(crate) fn parse_value(self, text: &str) -> Option<Scalar> {
                match self { $(Self::$variant => <$ty>::parse(text).map(Scalar::from)),* }
            }
        }

        impl fmt::Display for Scalar {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.element { $(Element::$variant => <$ty>::from_word(self.word).fmt(f)),* }
            }
        }
    };
}

elements!(
    Bool bool, U8 u8, U16 u16, U32 u32, U64 u64, U128 u128, I8 i8, I16 i16, I32 i32, I64 i64,
    I128 i128, F16 f16, Bf16 bf16, F32 f32, F64 f64
);

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Sealed for $ty {
            fn to_word(self) -> u128 { self as u128 }
            fn from_word(word: u128) -> Self { word as Self }
            fn from_index(index: usize) -> Self { index as Self }
            fn parse(text: &str) -> Option<Self> {
                match text.strip_prefix("0x") {
                    Some(digits) => Self::from_str_radix(digits, 16).ok(),
                    None => text.parse().ok(),
                }
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, u128, i8, i16, i32, i64, i128);

macro_rules! floats {
    ($($ty:ty: $from_f64:expr),*) => {$(
        impl Sealed for $ty {
            fn to_word(self) -> u128 { self.to_bits().into() }
            fn from_word(word: u128) -> Self { Self::from_bits(word as _) }
            fn from_index(index: usize) -> Self { $from_f64(index as f64) }
            fn parse(text: &str) -> Option<Self> { text.parse().ok() }
        }
    )*};
}
floats!(f16: f16::from_f64, bf16: bf16::from_f64, f32: |x| x as f32, f64: |x| x);

impl Sealed for bool {
    fn to_word(self) -> u128 {
        self.into()
    }
    fn from_word(word: u128) -> Self {
        word as u8 != 0
    }
    fn from_index(index: usize) -> Self {
        index % 2 == 1
    }
    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().or(["0", "1"].contains(&text).then_some(text == "1"))
    }
}

impl Element {
    pub(crate) fn is_integer(self) -> bool {
        self.name().starts_with(['u', 'i'])
    }
}

impl FromStr for Element {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let plain = match name {
            "usize" => "u64",
            "isize" | "index" => "i64",
            "char" => "u32",
            other => other,
        };
        Self::ALL.iter().copied().find(|element| element.name() == plain).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|element| element.name()).collect();
            Error::Usage(format!(
                "`{}` is not one of the types {}",
                name.escape_debug(),
                names.join(", ")
            ))
        })
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One value of an [`Element`] type.
#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    element: Element,
    word: u128,
}

impl Scalar {
    /// Its type.
    pub fn element(self) -> Element {
        self.element
    }

    /// Its value, if it is a `T`.
    pub fn get<T: Primitive>(self) -> Option<T> {
        (self.element == T::ELEMENT).then(|| T::from_word(self.word))
    }

    /// Reads the first bytes of `bytes`.
    pub(crate) fn read(element: Element, bytes: &[u8]) -> Self {
        let mut word = [0; 16];
        word[..element.size()].copy_from_slice(&bytes[..element.size()]);
        Self { element, word: u128::from_le_bytes(word) }
    }

    /// Fills `bytes`, which has this scalar's size.
    pub(crate) fn write(self, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.word.to_le_bytes()[..bytes.len()]);
    }
}

impl<T: Primitive> From<T> for Scalar {
    fn from(value: T) -> Self {
        Self { element: T::ELEMENT, word: value.to_word() }
    }
}

//! The types that instructions and declarations name.

use oxide_ir::Type;
use std::fmt;

/// How a type's bits are read. A register suits an instruction if their classes agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Predicate,
    Untyped,
    Unsigned,
    Signed,
    Float,
}

macro_rules! types {
    ($($ty:ident $name:literal $class:ident $bits:literal $element:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Ty { $($ty),* }

        impl Ty {
            pub(crate) fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$ty),)* _ => None }
            }

            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$ty => $name),* }
            }

            pub(crate) fn class(self) -> Class {
                match self { $(Self::$ty => Class::$class),* }
            }

            pub(crate) fn bits(self) -> u32 {
                match self { $(Self::$ty => $bits),* }
            }

            /// One lane of a packed type, and any other type itself.
            pub(crate) fn element(self) -> Self {
                match self { $(Self::$ty => Self::$element),* }
            }
        }
    };
}

types! {
    Pred "pred" Predicate 1 Pred,
    B8 "b8" Untyped 8 B8,
    B16 "b16" Untyped 16 B16,
    B32 "b32" Untyped 32 B32,
    B64 "b64" Untyped 64 B64,
    B128 "b128" Untyped 128 B128,
    U8 "u8" Unsigned 8 U8,
    U16 "u16" Unsigned 16 U16,
    U32 "u32" Unsigned 32 U32,
    U64 "u64" Unsigned 64 U64,
    U16x2 "u16x2" Unsigned 32 U16,
    S8 "s8" Signed 8 S8,
    S16 "s16" Signed 16 S16,
    S32 "s32" Signed 32 S32,
    S64 "s64" Signed 64 S64,
    S16x2 "s16x2" Signed 32 S16,
    F16 "f16" Float 16 F16,
    F16x2 "f16x2" Float 32 F16,
    F32 "f32" Float 32 F32,
    F64 "f64" Float 64 F64,
    Bf16 "bf16" Float 16 Bf16,
    Bf16x2 "bf16x2" Float 32 Bf16,
    Tf32 "tf32" Float 32 Tf32,
    E4m3 "e4m3" Float 8 E4m3,
    E4m3x2 "e4m3x2" Float 16 E4m3,
    E5m2 "e5m2" Float 8 E5m2,
    E5m2x2 "e5m2x2" Float 16 E5m2,
}

use Ty::*;

pub(crate) const UNTYPED: &[Ty] = &[B16, B32, B64];
pub(crate) const INTEGERS: &[Ty] = &[U16, U32, U64, S16, S32, S64];
/// What `mov`, `selp` and the comparisons take.
pub(crate) const SCALARS: &[Ty] = &[B16, B32, B64, U16, U32, U64, S16, S32, S64, F32, F64];
pub(crate) const HALVES: &[Ty] = &[F16, F16x2, Bf16, Bf16x2];
/// What `ld` and `st` take.
pub(crate) const STORED: &[Ty] =
    &[B8, B16, B32, B64, B128, U8, U16, U32, U64, S8, S16, S32, S64, F32, F64];

impl Ty {
    pub(crate) fn untyped(bits: u32) -> Option<Self> {
        [B8, B16, B32, B64, B128].into_iter().find(|ty| ty.bits() == bits)
    }

    pub(crate) fn size(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    pub(crate) fn lanes(self) -> u32 {
        self.bits() / self.element().bits()
    }

    pub(crate) fn is_signed(self) -> bool {
        self.class() == Class::Signed
    }

    pub(crate) fn is_float(self) -> bool {
        self.class() == Class::Float
    }

    /// Whether a variable can have this type. The others are held in untyped registers.
    pub(crate) fn is_fundamental(self) -> bool {
        STORED.contains(&self) || matches!(self, Pred | F16 | F16x2)
    }

    /// The integer type that holds the bits.
    pub(crate) fn ir(self) -> Type {
        Type::int(self.bits())
    }

    /// Whether an operand of this type may be a register of type `register`. `ld`, `st` and `cvt`
    /// also take a `wider` one.
    pub(crate) fn accepts(self, register: Self, wider: bool) -> bool {
        let fits = register.bits() == self.bits() || wider && register.bits() > self.bits();
        match (self.class(), register.class()) {
            (Class::Predicate, _) | (_, Class::Predicate) => self == register,
            (Class::Untyped, _) | (_, Class::Untyped) => fits,
            (Class::Float, _) => self == register,
            (_, Class::Float) => fits && register == F16x2,
            _ => fits,
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".{}", self.name())
    }
}

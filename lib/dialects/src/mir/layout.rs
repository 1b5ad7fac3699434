//! What the dialect's types are made of. Every type states its own layout, so nothing here, or
//! after it, needs to know how rustc arranges data.

use oxide_ir::{Attr, BigInt, FloatKind, Signedness, Type, TypeKind};
use rustc_hash::FxHashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

/// The size, alignment and parts of a type that memory can hold.
#[derive(Debug)]
#[non_exhaustive]
pub struct Layout {
    pub size: u64,
    pub align: u64,
    pub form: Form,
}

#[derive(Debug)]
#[non_exhaustive]
pub enum Form {
    /// An integer, a float or `i1`, which takes a byte.
    Number,
    Pointer(Pointer),
    /// A struct or a tuple; or a slice or `dyn` pointer, which is an address and then its metadata.
    Record(Vec<Field>),
    Array {
        element: Type,
        length: u64,
    },
    Union(Vec<Field>),
    Enum(Enum),
}

/// A `!mir.ptr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pointer {
    pub pointee: Type,
    pub mutable: bool,
    pub space: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub offset: u64,
    pub ty: Type,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Enum {
    pub variants: Vec<Variant>,
    /// Absent when at most one variant can exist.
    pub tag: Option<Field>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Variant {
    pub fields: Vec<Field>,
    pub discriminant: BigInt,
    /// What the tag holds. One variant may have none: any other bits there are its data.
    pub tag: Option<BigInt>,
    pub is_inhabited: bool,
}

impl Layout {
    /// `None` for a type that has no size, such as `!mir.opaque`, or that Rust does not have.
    pub fn of(ty: Type) -> Option<&'static Layout> {
        type Known = FxHashMap<Type, Option<&'static Layout>>;
        static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
        let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&layout) = known().get(&ty) {
            return layout;
        }
        let number = |size| Some(Layout { size, align: size, form: Form::Number });
        let layout = match *ty.kind() {
            TypeKind::Integer { width: 1, sign: Signedness::Signless } => number(1),
            TypeKind::Integer { width: width @ (8 | 16 | 32 | 64 | 128), .. } => {
                number(u64::from(width / 8))
            }
            TypeKind::Float(
                kind @ (FloatKind::F16 | FloatKind::BF16 | FloatKind::F32 | FloatKind::F64),
            ) => number(u64::from(kind.width() / 8)),
            TypeKind::Dialect { name, ref params } => super::types::layout(name, params).ok(),
            _ => None,
        };
        *known().entry(ty).or_insert_with(|| layout.map(|layout| &*Box::leak(Box::new(layout))))
    }

    pub fn as_enum(&self) -> Option<&Enum> {
        match &self.form {
            Form::Enum(enumeration) => Some(enumeration),
            _ => None,
        }
    }

    /// A field of a record or a union, an element of an array, or with `variant`, a field of an enum.
    pub fn field(&self, variant: Option<usize>, index: usize) -> Option<Field> {
        match (&self.form, variant) {
            (Form::Record(fields) | Form::Union(fields), None) => fields.get(index).copied(),
            (&Form::Array { element, length }, None) if (index as u64) < length => {
                Some(Field { offset: index as u64 * Layout::of(element)?.size, ty: element })
            }
            (Form::Enum(enumeration), Some(variant)) => {
                enumeration.variants.get(variant)?.fields.get(index).copied()
            }
            _ => None,
        }
    }
}

impl Pointer {
    /// A mutable pointer in the generic address space.
    pub fn to(pointee: Type) -> Self {
        Self { pointee, mutable: true, space: 0 }
    }

    pub fn of(ty: Type) -> Option<Self> {
        match Layout::of(ty)?.form {
            Form::Pointer(pointer) => Some(pointer),
            _ => None,
        }
    }

    pub fn ty(self) -> Type {
        let mut params = vec![self.pointee.into()];
        params.extend(self.mutable.then(|| Attr::keyword("mut")));
        params.extend(
            (self.space != 0).then(|| Attr::named("addrspace", Attr::i64(self.space.into()))),
        );
        Type::dialect("mir.ptr", params)
    }

    /// The type of a pointer like this one, to something else.
    pub fn retyped(self, pointee: Type) -> Type {
        Self { pointee, ..self }.ty()
    }
}

impl Field {
    pub fn size(self) -> u64 {
        Layout::of(self.ty).map_or(0, |layout| layout.size)
    }

    pub fn end(self) -> u64 {
        self.offset + self.size()
    }
}

/// Whether arithmetic on the type is signed. Signless integers count as unsigned.
pub fn is_signed(ty: Type) -> bool {
    ty.signedness() == Some(Signedness::Signed)
}

pub(super) fn unsigned(width: u32) -> Type {
    Type::integer(width, Signedness::Unsigned)
}

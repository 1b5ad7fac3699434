//! Types: MLIR's builtin ones, LLVM's, and a dialect's own as a name with parameters.

use super::intern::interned;
use crate::{Attr, AttrKind, FloatKind};
use std::sync::LazyLock;

/// A size, stride or offset that is known only at run time, written `?`.
pub const DYNAMIC: i64 = i64::MIN;

interned! {
    /// A type. [`Type::kind`] gives its parts.
    Type(TypeKind), depth = TypeKind::deepest_part
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TypeKind {
    Integer {
        width: u32,
        sign: Signedness,
    },
    Index,
    Float(FloatKind),
    None,
    Function {
        inputs: Vec<Type>,
        results: Vec<Type>,
    },
    Vector {
        shape: Vec<i64>,
        element: Type,
    },
    /// `vector<2x[4]xf32>`. The machine multiplies each size in brackets, so it is [`DYNAMIC`] in
    /// `shape`; `least` has the sizes as written.
    ScalableVector {
        shape: Vec<i64>,
        least: Vec<i64>,
        element: Type,
    },
    /// Ranked, and without an encoding.
    Tensor {
        shape: Vec<i64>,
        element: Type,
    },
    MemRef(MemRefType),
    UnrankedMemRef {
        element: Type,
        space: Option<Attr>,
    },
    Complex(Type),
    Tuple(Vec<Type>),
    /// `!llvm.ptr<space>`
    Pointer {
        space: u32,
    },
    /// `!llvm.array<len x element>`
    Array {
        len: u64,
        element: Type,
    },
    /// `!llvm.struct<…>`
    Struct(StructType),
    /// `!llvm.func<result (inputs)>`; no result is `void`.
    LlvmFunction {
        inputs: Vec<Type>,
        result: Option<Type>,
        variadic: bool,
    },
    /// `!llvm.void`
    Void,
    /// `!name<params>`, declared by a [`ParamDef`](crate::ParamDef).
    Dialect {
        name: &'static str,
        params: Vec<Attr>,
    },
    /// A type that is carried through unread. Its body is raw text between resolved aliases.
    Opaque {
        name: &'static str,
        body: Vec<Attr>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemRefType {
    pub shape: Vec<i64>,
    pub element: Type,
    /// A strided layout or an affine map; `None` is row-major.
    pub layout: Option<Attr>,
    pub space: Option<Attr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StructType {
    pub name: Option<&'static str>,
    pub packed: bool,
    /// `None` for an opaque named struct. If that is also `packed`, it is `struct<"name">`: the
    /// struct of this name that it is inside.
    pub fields: Option<Vec<Type>>,
}

impl TypeKind {
    fn deepest_part(&self) -> u32 {
        let types = |types: &[Type]| types.iter().map(|ty| ty.depth()).max().unwrap_or(0);
        let attr = |attr: &Option<Attr>| attr.map_or(0, Attr::depth);
        match self {
            Self::Integer { .. } | Self::Index | Self::Float(_) | Self::None => 0,
            Self::Pointer { .. } | Self::Void => 0,
            Self::Function { inputs, results } => types(inputs).max(types(results)),
            Self::Vector { element, .. }
            | Self::ScalableVector { element, .. }
            | Self::Tensor { element, .. }
            | Self::Array { element, .. }
            | Self::Complex(element) => element.depth(),
            Self::MemRef(memref) => {
                memref.element.depth().max(attr(&memref.layout)).max(attr(&memref.space))
            }
            Self::UnrankedMemRef { element, space } => element.depth().max(attr(space)),
            Self::Tuple(parts) => types(parts),
            Self::Struct(body) => body.fields.as_deref().map_or(0, types),
            Self::LlvmFunction { inputs, result, .. } => {
                types(inputs).max(types(result.as_slice()))
            }
            Self::Dialect { params: parts, .. } | Self::Opaque { body: parts, .. } => {
                Attr::deepest(parts)
            }
        }
    }
}

macro_rules! cached {
    ($($name:ident = $kind:expr;)*) => {$(
        pub fn $name() -> Self {
            static TYPE: LazyLock<Type> = LazyLock::new(|| Type::intern($kind));
            *TYPE
        }
    )*};
}

const fn signless(width: u32) -> TypeKind {
    TypeKind::Integer { width, sign: Signedness::Signless }
}

/// Constructors.
impl Type {
    /// Interns `kind`. As in MLIR, a memref's identity layout and memory space 0 are dropped.
    pub fn new(mut kind: TypeKind) -> Self {
        let is_default_space = |space: &mut Attr| space.as_i64() == Some(0);
        match &mut kind {
            TypeKind::MemRef(memref) => {
                memref.layout.take_if(|layout| layout.as_map().is_some_and(|m| m.is_identity()));
                memref.space.take_if(is_default_space);
            }
            TypeKind::UnrankedMemRef { space, .. } => drop(space.take_if(is_default_space)),
            _ => {}
        }
        Self::intern(kind)
    }

    cached! {
        i1 = signless(1);
        i8 = signless(8);
        i16 = signless(16);
        i32 = signless(32);
        i64 = signless(64);
        index = TypeKind::Index;
        f16 = TypeKind::Float(FloatKind::F16);
        bf16 = TypeKind::Float(FloatKind::BF16);
        f32 = TypeKind::Float(FloatKind::F32);
        f64 = TypeKind::Float(FloatKind::F64);
        ptr = TypeKind::Pointer { space: 0 };
    }

    /// The signless integer `iN`.
    pub fn int(width: u32) -> Self {
        match width {
            1 => Self::i1(),
            8 => Self::i8(),
            32 => Self::i32(),
            64 => Self::i64(),
            _ => Self::intern(signless(width)),
        }
    }

    pub fn integer(width: u32, sign: Signedness) -> Self {
        Self::intern(TypeKind::Integer { width, sign })
    }

    pub fn function(inputs: impl Into<Vec<Type>>, results: impl Into<Vec<Type>>) -> Self {
        Self::intern(TypeKind::Function { inputs: inputs.into(), results: results.into() })
    }

    pub fn vector(shape: impl Into<Vec<i64>>, element: Type) -> Self {
        Self::intern(TypeKind::Vector { shape: shape.into(), element })
    }

    pub fn tensor(shape: impl Into<Vec<i64>>, element: Type) -> Self {
        Self::intern(TypeKind::Tensor { shape: shape.into(), element })
    }

    /// A row-major memref in the default memory space.
    pub fn memref(shape: impl Into<Vec<i64>>, element: Type) -> Self {
        MemRefType { shape: shape.into(), element, layout: None, space: None }.into()
    }

    pub fn pointer(space: u32) -> Self {
        Self::intern(TypeKind::Pointer { space })
    }

    pub fn array(len: u64, element: Type) -> Self {
        Self::intern(TypeKind::Array { len, element })
    }

    /// An unnamed LLVM struct.
    pub fn structure(fields: impl Into<Vec<Type>>, packed: bool) -> Self {
        let fields = Some(fields.into());
        Self::intern(TypeKind::Struct(StructType { name: None, packed, fields }))
    }

    /// A dialect's type, such as `Type::dialect("mir.ptr", [pointee.into()])`.
    pub fn dialect(name: &'static str, params: impl Into<Vec<Attr>>) -> Self {
        Self::intern(TypeKind::Dialect { name, params: params.into() })
    }
}

impl From<MemRefType> for Type {
    fn from(memref: MemRefType) -> Self {
        Self::new(TypeKind::MemRef(memref))
    }
}

/// Queries.
impl Type {
    pub fn kind(self) -> &'static TypeKind {
        &self.0.value
    }

    /// The width of an integer type of any signedness; `index` is not one.
    pub fn int_width(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Integer { width, .. } => Some(*width),
            _ => None,
        }
    }

    /// The bits in an integer, a float or an `index` (64).
    pub fn bit_width(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Index => Some(64),
            TypeKind::Float(kind) => Some(kind.width()),
            _ => self.int_width(),
        }
    }

    pub fn signedness(self) -> Option<Signedness> {
        match self.kind() {
            TypeKind::Integer { sign, .. } => Some(*sign),
            _ => None,
        }
    }

    pub fn is_signless(self) -> bool {
        self.signedness() == Some(Signedness::Signless)
    }

    pub fn is_index(self) -> bool {
        matches!(self.kind(), TypeKind::Index)
    }

    pub fn is_float(self) -> bool {
        self.as_float().is_some()
    }

    pub fn is_tensor(self) -> bool {
        matches!(self.kind(), TypeKind::Tensor { .. })
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.kind(), TypeKind::Pointer { .. })
    }

    pub fn as_float(self) -> Option<FloatKind> {
        match self.kind() {
            TypeKind::Float(kind) => Some(*kind),
            _ => None,
        }
    }

    pub fn as_memref(self) -> Option<&'static MemRefType> {
        match self.kind() {
            TypeKind::MemRef(memref) => Some(memref),
            _ => None,
        }
    }

    /// The parameters, if this is the dialect type `name`.
    pub fn params_of(self, name: &str) -> Option<&'static [Attr]> {
        match self.kind() {
            TypeKind::Dialect { name: own, params } if *own == name => Some(params),
            _ => None,
        }
    }

    /// The inputs and results of a builtin or LLVM function type.
    pub fn signature(self) -> Option<(&'static [Type], &'static [Type])> {
        match self.kind() {
            TypeKind::Function { inputs, results } => Some((inputs, results)),
            TypeKind::LlvmFunction { inputs, result, .. } => Some((inputs, result.as_slice())),
            _ => None,
        }
    }

    /// The sizes of a vector, tensor or ranked memref.
    pub fn shape(self) -> Option<&'static [i64]> {
        match self.kind() {
            TypeKind::Vector { shape, .. }
            | TypeKind::ScalableVector { shape, .. }
            | TypeKind::Tensor { shape, .. }
            | TypeKind::MemRef(MemRefType { shape, .. }) => Some(shape),
            _ => None,
        }
    }

    /// The element of a vector, tensor, memref or LLVM array.
    pub fn element(self) -> Option<Type> {
        match self.kind() {
            TypeKind::Vector { element, .. }
            | TypeKind::ScalableVector { element, .. }
            | TypeKind::Tensor { element, .. }
            | TypeKind::UnrankedMemRef { element, .. }
            | TypeKind::Array { element, .. }
            | TypeKind::MemRef(MemRefType { element, .. }) => Some(*element),
            _ => None,
        }
    }

    /// A vector's element, and any other type itself.
    pub fn scalar(self) -> Type {
        match self.kind() {
            TypeKind::Vector { element, .. } | TypeKind::ScalableVector { element, .. } => *element,
            _ => self,
        }
    }

    /// A vector of the same shape holding `scalar`, or `scalar` when this is no vector.
    pub fn with_scalar(self, scalar: Type) -> Type {
        match self.kind() {
            TypeKind::Vector { shape, .. } => Self::vector(shape.clone(), scalar),
            TypeKind::ScalableVector { shape, least, .. } => {
                let (shape, least) = (shape.clone(), least.clone());
                Self::intern(TypeKind::ScalableVector { shape, least, element: scalar })
            }
            _ => scalar,
        }
    }
}

impl From<Type> for Attr {
    fn from(ty: Type) -> Self {
        Attr::new(AttrKind::Type(ty))
    }
}

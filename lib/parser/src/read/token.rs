//! The grammar's terminals.

use super::lexemes::Lexeme;
use oxide_ir::{Count, OpDef, ParamDef, Shape, Type};

#[derive(Clone, Copy)]
pub(super) enum Token<'s> {
    Punctuation(Lexeme),
    Word(&'s str),
    Value(&'s str),
    /// `%a, %b:2`, with the `=` consumed.
    Results(&'s str),
    Successor(&'s str),
    Label(&'s str),
    Symbol(&'s str),
    String(&'s str),
    Integer(&'s str),
    Float(&'s str),
    GenericName(&'s str),
    Op(Start, &'static OpDef),
    Keyword(Keyword),
    /// A keyword and its `<`, with the dimensions that follow.
    Shaped(Shaped, &'s str),
    /// A scalar, or a type that has been read before.
    Type(Type),
    DefineType(&'s str),
    DefineAttr(&'s str),
    TypeAlias(&'s str),
    AttrAlias(&'s str),
    DialectType(&'static ParamDef),
    DialectAttr(&'static ParamDef),
    /// `#dialect<name`
    EnclosedAttr(&'static ParamDef),
    OpaqueType(&'s str),
    OpaqueAttr(&'s str),
}

/// lalrpop asks for this. Messages quote the text instead.
impl std::fmt::Debug for Token<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("token")
    }
}

/// The production that reads an op.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    Format,
    /// A format that may hold regions.
    Regions,
    Constant,
    TypedConstant,
    Module,
    Function,
    Global,
    MemRefGlobal,
    Transpose,
    IndexSwitch,
}

impl Start {
    /// `None` if the shape has no custom form.
    pub(crate) fn of(def: &OpDef) -> Option<Self> {
        Some(match def.shape {
            Shape::Format(_) if def.regions == Count::Exactly(0) => Self::Format,
            Shape::Format(_) | Shape::For | Shape::If | Shape::While | Shape::Region(_) => {
                Self::Regions
            }
            Shape::Constant => Self::Constant,
            Shape::TypedConstant => Self::TypedConstant,
            Shape::Module => Self::Module,
            Shape::Function(_) | Shape::LlvmFunction(_) | Shape::GpuFunction => Self::Function,
            Shape::Global(_) => Self::Global,
            Shape::MemRefGlobal(_) => Self::MemRefGlobal,
            Shape::Transpose => Self::Transpose,
            Shape::IndexSwitch => Self::IndexSwitch,
            _ => return None,
        })
    }
}

/// Words that are keywords only before a bracket, and LLVM's types.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keyword {
    Loc,
    At,
    /// A `<` that begins an item rather than a name's parameters.
    LoneLess,
    /// A `-` that no digit follows.
    LoneMinus,
    /// The word in the header of a `gpu.func`.
    Kernel,
    Dense,
    Sparse,
    Resource,
    /// A whole `{-# … #-}`.
    Metadata,
    Array,
    Strided,
    AffineMap,
    AffineSet,
    Complex,
    Tuple,
    Pointer,
    Struct,
    Function,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shaped {
    MemRef,
    Vector,
    Tensor,
    LlvmArray,
    /// The `<16x16x` after a dialect type's name.
    Dialect,
}

//! Oxide's IR: MLIR's model of ops, blocks and regions, on pliron's graph.
//!
//! - [`Type`], [`Attr`], [`Dict`] and [`AffineExpr`] are interned for the life of the process. They are
//!   `Copy`, compare in constant time and need no context.
//! - [`Op`], [`Block`], [`Region`] and [`Value`] are handles into an [`Ir`].
//! - An [`OpDef`] declares an op. Parsing, printing, verifying and the op reference follow from it.
//!
//! pliron appears in no signature, so that its releases cannot break a user's dialect.

pub mod builtin;
mod cfg;
mod data;
mod decl;
mod diagnostic;
mod graph;
mod symbols;
mod verify;

pub use cfg::{Cfg, DomTree};
pub use data::affine::{AffineExpr, AffineKind, AffineMap, AffineOp, IntegerSet};
pub use data::attrs::{Attr, AttrKind};
pub use data::dense::Dense;
pub use data::dict::Dict;
pub use data::float::FloatKind;
pub use data::intern::intern;
pub use data::location::{Loc, LocKind, Position};
#[doc(hidden)]
pub use data::spell::{Speller, is_bare_name, write_string, write_symbol};
pub use data::types::{DYNAMIC, MemRefType, Signedness, StructType, Type, TypeKind};
pub use decl::effects::Effects;
pub use decl::op::{Count, OpDef, Traits};
pub use decl::prop::{Prop, PropKind};
pub use decl::registry::{Dialect, ParamDef, Registry};
pub use decl::shape::Shape;
pub use decl::slot::{Arity, Constraint, Known, Rule, Slot};
pub use diagnostic::{Diagnostic, Severity};
pub use graph::block::{Block, Region};
pub use graph::branch::{CASE_SEGMENTS, Edge};
pub use graph::builder::{Builder, NewOp};
pub use graph::clone::Mapping;
#[doc(hidden)]
pub use graph::near::{HandleMap, HandleSet};
pub use graph::op::{Op, SEGMENTS};
pub use graph::value::{Use, Value};
pub use graph::{Event, Ir, Module};
pub use num_bigint::BigInt;
pub use symbols::SymbolTable;
pub use verify::verify;

/// A short list of values, kept on the stack.
pub type Values = smallvec::SmallVec<[Value; 4]>;
/// A short list of types, kept on the stack.
pub type Types = smallvec::SmallVec<[Type; 4]>;

/// The deepest nesting of regions, types, attributes or affine expressions that text may have.
pub const MAX_NESTING: u32 = 1000;
/// The widest integer type that text may name.
pub const MAX_INTEGER_WIDTH: u32 = 65_536;

/// Returns `Err(format!(…))` from a verifier unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+).into());
        }
    };
}

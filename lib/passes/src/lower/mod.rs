//! Lowerings: `lower-to-llvm`, the passes that take one dialect one step down, and what a dialect
//! writes to take part.
//!
//! `lower-to-llvm` works in place, and makes no casts:
//!
//! 1. In each function, each op's pattern runs, users before definitions. So a pattern sees its op
//!    and its operands as they were in the source. What it makes is lowered in turn.
//! 2. The patterns of functions and globals run, now that nothing needs their old signatures.
//! 3. One sweep, definitions before users, gives every value its LLVM type and takes each memref
//!    apart into the values of its descriptor.
//!
//! ```
//! use oxide_dialects::arith;
//! use oxide_ir::{Dialect, OpDef, Slot};
//! use oxide_passes::lower::Lowering;
//!
//! static DOUBLE: OpDef = OpDef::new("toy.double", "Doubles an integer.")
//!     .operands(&[Slot::any("value")])
//!     .results(&[Slot::same("result", "value")]);
//!
//! static LOWERING: Lowering = Lowering::new(&[(&DOUBLE, |lower, op| {
//!     let value = op.operand(lower.ir, 0);
//!     let sum = arith::ADDI.with([value, value]).value(lower);
//!     lower.replace(op, &[sum])
//! })]);
//!
//! static TOY: Dialect = Dialect::new("toy", "A toy.", &[&DOUBLE]).implements(&[&LOWERING]);
//! ```

pub(crate) mod affine;
mod arith;
mod bfloat;
mod bufferization;
pub(crate) mod c_interface;
mod cf;
mod driver;
mod elementwise;
mod func;
pub(crate) mod kernel;
pub(crate) mod linalg;
mod lowerer;
mod math;
mod memref;
mod mir;
mod order;
pub(crate) mod partial;
pub(crate) mod scf;
pub(crate) mod strided;
mod sweep;
mod symbols;
mod types;

pub(crate) use driver::PASS;
pub use kernel::is_kernel;
pub use lowerer::Lowerer;
pub use types::TypeLowerer;

use oxide_ir::{Op, OpDef, Type};

/// The lowerings of Oxide's own dialects. Any other dialect gives its own as an interface.
#[rustfmt::skip]
static BUILT_IN: &[(&str, &Lowering)] = &[
    ("affine", &affine::LOWERING),
    ("arith", &arith::LOWERING),
    ("bufferization", &bufferization::LOWERING),
    ("builtin", &sweep::CASTS),
    ("cf", &cf::LOWERING),
    ("func", &func::LOWERING),
    // An asynchronous op's token, once `gpu-to-llvm` has made the op wait.
    ("gpu", &Lowering::new(&[]).types(|_, _| Ok(Type::ptr()))),
    ("linalg", &linalg::LOWERING),
    ("math", &math::LOWERING),
    ("memref", &memref::LOWERING),
    ("mir", &mir::LOWERING),
    ("scf", &scf::LOWERING),
    ("ub", &math::POISON),
];

/// Morphs, replaces or erases one op, or leaves it as it is. An error completes
/// "'dialect.name' op cannot be lowered: …".
///
/// It may make ops of any dialect, and leave source types on results and block arguments.
pub type Pattern = fn(&mut Lowerer, Op) -> Result<(), String>;

type TypePattern = fn(&mut TypeLowerer, Type) -> Result<Type, String>;

/// A set of patterns. As an interface of a dialect, it is how `lower-to-llvm` lowers that dialect.
#[derive(Clone, Copy)]
pub struct Lowering {
    ops: &'static [(&'static OpDef, Pattern)],
    types: Option<TypePattern>,
}

impl Lowering {
    pub const fn new(ops: &'static [(&'static OpDef, Pattern)]) -> Self {
        Self { ops, types: None }
    }

    /// Adds the function that gives the one LLVM type for each of the dialect's types.
    #[must_use]
    pub const fn types(self, lower: TypePattern) -> Self {
        Self { types: Some(lower), ..self }
    }
}

//! What an op or a dialect tells the generic passes, so that one pass serves every dialect.
//!
//! An interface is a value, attached with `OpDef::implements` or `Dialect::implements`, that a pass
//! finds by its type. Each one is optional: a pass leaves alone what it is not told about.
//!
//! ```
//! use oxide_dialects::interfaces::{Arithmetic, Fold, Folded};
//! use oxide_ir::{OpDef, Slot};
//!
//! static ADD: OpDef = OpDef::new("toy.add", "Adds two integers.")
//!     .operands(&[Slot::any("lhs"), Slot::same("rhs", "lhs")])
//!     .results(&[Slot::same("result", "lhs")])
//!     .pure()
//!     .implements(&[&Arithmetic::Add]);
//!
//! static COPY: OpDef = OpDef::new("toy.copy", "Gives its operand.")
//!     .operands(&[Slot::any("value")])
//!     .results(&[Slot::same("result", "value")])
//!     .pure()
//!     .implements(&[&Fold(|ir, op, _| Some(Folded::Value(op.operand(ir, 0))))]);
//! ```

mod arithmetic;
mod calls;
mod flow;
mod fold;
mod memory;

pub use arithmetic::{Arithmetic, compare};
pub use calls::{Calls, Inline, Inlining};
pub use flow::{Jump, RegionFlow, SelectsEdge, Target};
pub use fold::{
    Fold, Folded, MakesConstants, Rewrite, RewritePattern, Rewrites, constant_of, fold,
};
pub use memory::{Access, Accesses, Allocates, Place, Splitting};

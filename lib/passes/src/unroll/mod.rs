//! The passes that carry out `#[unroll]`, and unroll the loops that keep a local array in memory.
//!
//! 1. [`hints`] carries the attribute to its loop's metadata.
//! 2. Once the loops are plain, [`request`] chooses those to unroll fully, and LLVM unrolls them.
//!    [`specialize`] takes those whose trips LLVM cannot count.
//! 3. [`warn`] names those that it could not, and frees them for the passes on checks.
//! 4. Among those, `unroll-loops` makes the copies that `#[unroll(N)]` asks for.

mod foldable;
pub(crate) mod hints;
pub(crate) mod request;
pub(crate) mod specialize;
pub(crate) mod warn;

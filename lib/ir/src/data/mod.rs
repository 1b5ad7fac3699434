//! The immutable, interned half of the IR.

pub(crate) mod affine;
pub(crate) mod attrs;
pub(crate) mod dense;
pub(crate) mod dict;
pub(crate) mod float;
pub(crate) mod intern;
pub(crate) mod location;
mod small_float;
pub(crate) mod spell;
pub(crate) mod types;

//! What several passes on checks share: analyses of values and loops, and a builder of arithmetic.

pub(crate) mod check;
pub(crate) mod conditions;
pub(crate) mod convergence;
pub(crate) mod hints;
pub(crate) mod index_builder;
pub(crate) mod induction;
pub(crate) mod linear;
pub(crate) mod natural_loop;
pub(crate) mod ops;
pub(crate) mod polynomial;
pub(crate) mod upper_bounds;

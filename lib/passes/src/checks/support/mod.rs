//! What several passes on checks share: analyses of values and loops, and a builder of arithmetic.

pub(super) mod check;
pub(super) mod conditions;
pub(super) mod convergence;
pub(super) mod hints;
pub(super) mod index_builder;
pub(super) mod induction;
pub(super) mod linear;
pub(super) mod natural_loop;
pub(super) mod ops;
pub(super) mod upper_bounds;

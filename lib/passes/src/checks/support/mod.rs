//! What several passes on checks share: analyses of values and loops, and a builder of arithmetic.

pub(super) mod conditions;
pub(super) mod convergence;
pub(super) mod greatest;
pub(super) mod hints;
pub(super) mod induction;
pub(super) mod linear;
pub(super) mod math;
pub(super) mod natural_loop;

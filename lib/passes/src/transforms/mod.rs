//! Transforms that serve every dialect, since they see ops only through traits, effects and interfaces.

pub(crate) mod canonicalize;
pub(crate) mod count_and_dce;
pub(crate) mod cse;
pub(crate) mod dce;
pub(crate) mod fold_memref_aliases;
pub(crate) mod greedy;
pub(crate) mod inline;
pub(crate) mod mem2reg;
pub(crate) mod sccp;
pub(crate) mod simplify_cfg;
pub(crate) mod sroa;
pub(crate) mod strip_debuginfo;
pub(crate) mod support;
pub(crate) mod symbol_dce;

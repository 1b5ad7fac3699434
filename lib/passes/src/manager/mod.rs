//! Declaring passes, and running pipelines of them.

pub(crate) mod context;
pub(crate) mod options;
pub(crate) mod pass;
pub(crate) mod pipeline;
pub(crate) mod runner;

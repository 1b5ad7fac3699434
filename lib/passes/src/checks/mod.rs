//! The passes that make a kernel's safety checks cheap, on the `llvm` dialect.
//!
//! A *check* is a conditional branch with one successor that only traps:
//!
//! ```text
//!   %in_bounds = icmp ult %i, %len
//!   cond_br %in_bounds, ^access, ^trap
//! ```
//!
//! Every pass here keeps three rules:
//! - A thread that would have trapped still traps.
//! - It traps before the access that the check guards.
//! - A convergent op, such as a barrier, is never copied or moved under a condition that can differ
//!   between the threads of a block.
//!
//! Each pass is the module of its name, and [`support`] has what several of them use. The samples of
//! IR in these modules leave out the `llvm.` prefix and most types, and write constants in place.

pub(crate) mod batch_checks;
pub(crate) mod bound_thread_indices;
pub(crate) mod count_loops;
pub(crate) mod fold_selects;
pub(crate) mod inline_early_traps;
pub(crate) mod join_checks;
pub(crate) mod merge_branches;
pub(crate) mod merge_traps;
pub(crate) mod narrow_integers;
pub(crate) mod pin_loop_starts;
pub(crate) mod prove_checks;
pub(crate) mod prune_checks;
pub(crate) mod remark_costs;
pub(crate) mod support;
pub(crate) mod unroll_loops;
pub(crate) mod version_loops;

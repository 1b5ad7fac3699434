//! The table of Oxide's passes. Those that lead to PTX are listed in `gpu`.

use crate::Pass;
use std::sync::LazyLock;

#[rustfmt::skip]
static PASSES: &[&Pass] = &[
    &crate::linalg::decompose::PASS,
    &crate::linalg::generalize::PASS,
    &crate::linalg::fuse::PASS,
    &crate::linalg::tile::PASS,
    &crate::bufferize::PASS,
    &crate::linalg::to_affine::PASS,
    &crate::loops::fuse::PASS,
    &crate::loops::tile::PASS,
    &crate::loops::parallelize::PASS,
    &crate::loops::hoist::PASS,
    &crate::offload::PASS,
    &crate::offload::nests::PASS,
    &crate::offload::structured::PASS,
    &crate::offload::outline::PASS,
    &crate::offload::place::PASS,
    &crate::offload::extract::PASS,
    &crate::offload::to_nvvm::PASS,
    &crate::offload::to_runtime::PASS,
    &crate::offload::entry::PASS,
    &crate::lower::affine::PASS,
    &crate::lower::linalg::PASS,
    &crate::lower::scf::PASS,
    &crate::lower::strided::PASS,
    &crate::lower::PASS,
    &crate::lower::partial::ARITH,
    &crate::lower::partial::CF,
    &crate::lower::partial::FUNC,
    &crate::lower::partial::MATH,
    &crate::lower::partial::MEMREF,
    &crate::lower::partial::UB,
    &crate::lower::partial::ALL,
    &crate::lower::c_interface::REQUEST,
    &crate::lower::partial::RECONCILE,
    &crate::checks::fold_selects::PASS,
    &crate::checks::count_loops::PASS,
    &crate::checks::version_loops::PASS,
    &crate::checks::unroll_loops::PASS,
    &crate::checks::narrow_integers::PASS,
    &crate::checks::prune_checks::PASS,
    &crate::checks::join_checks::PASS,
    &crate::checks::prove_checks::PASS,
    &crate::checks::batch_checks::PASS,
    &crate::checks::inline_early_traps::PASS,
    &crate::checks::merge_branches::PASS,
    &crate::checks::merge_traps::PASS,
    &crate::checks::pin_loop_starts::PASS,
    &crate::checks::bound_thread_indices::PASS,
    &crate::checks::remark_costs::PASS,
    &crate::transforms::canonicalize::PASS,
    &crate::transforms::count_and_dce::PASS,
    &crate::transforms::cse::PASS,
    &crate::transforms::dce::PASS,
    &crate::transforms::fold_memref_aliases::PASS,
    &crate::transforms::inline::PASS,
    &crate::transforms::mem2reg::PASS,
    &crate::transforms::sccp::PASS,
    &crate::transforms::simplify_cfg::PASS,
    &crate::transforms::sroa::PASS,
    &crate::transforms::strip_debuginfo::PASS,
    &crate::transforms::symbol_dce::PASS,
    &crate::unroll::hints::TRACK,
    &crate::unroll::hints::ATTACH,
    &crate::unroll::request::PASS,
    &crate::unroll::specialize::PASS,
    &crate::unroll::warn::PASS,
];

/// Oxide's own passes.
pub fn passes() -> &'static [&'static Pass] {
    static ALL: LazyLock<Vec<&Pass>> = LazyLock::new(|| [PASSES, crate::gpu::PASSES].concat());
    &ALL
}

/// Names that stand for whole pipelines.
pub static PRESETS: &[(&str, &str)] = &[
    (
        "cheap-checks",
        "func(bound-thread-indices,fold-selects,dce,count-loops,prove-checks,dce),version-loops,func(dce),unroll-loops,join-checks,func(prune-checks,dce,narrow-integers,pin-loop-starts,dce)",
    ),
    (
        "cpu-pipeline",
        "one-shot-bufferize,lower-affine,sroa,mem2reg,expand-strided-metadata,lower-to-llvm",
    ),
    ("default<O0>", ""),
    ("default<O1>", "func(sroa,mem2reg,canonicalize)"),
    ("default<O2>", "default<O1>,inline,default<O1>,func(sroa,mem2reg,sccp,cse,canonicalize)"),
];

//! The one table of Oxide's passes.

use crate::Pass;

#[rustfmt::skip]
static PASSES: &[&Pass] = &[
    &crate::lower::affine::PASS,
    &crate::lower::linalg::PASS,
    &crate::lower::scf::PASS,
    &crate::lower::strided::PASS,
    &crate::lower::PASS,
];

/// Oxide's own passes.
pub fn passes() -> &'static [&'static Pass] {
    PASSES
}

/// Names that stand for whole pipelines.
pub static PRESETS: &[(&str, &str)] = &[
    ("default<O0>", ""),
    ("default<O1>", "func(sroa,mem2reg,canonicalize,simplify-cfg,dce)"),
    (
        "default<O2>",
        "default<O1>,inline,func(sroa,mem2reg,sroa,mem2reg,sccp,canonicalize,simplify-cfg,cse,canonicalize,dce)",
    ),
];

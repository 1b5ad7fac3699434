//! Oxide's dialects: ops, types, attributes, verifiers and interfaces.

pub mod affine;
pub mod arith;
pub mod bufferization;
pub mod cf;
mod declare;
pub mod func;
pub mod gpu;
pub mod interfaces;
#[doc(hidden)]
pub mod kernel_params;
pub mod linalg;
pub mod llvm;
pub mod math;
pub mod memref;
pub mod mir;
pub mod nvvm;
pub mod scf;
pub mod tensor;
pub mod ub;

use oxide_ir::{Dialect, Registry};

/// Every dialect but `builtin`, which a registry always holds.
#[rustfmt::skip]
static DIALECTS: &[&Dialect] = &[
    &affine::DIALECT,
    &arith::DIALECT,
    &bufferization::DIALECT,
    &cf::DIALECT,
    &func::DIALECT,
    &gpu::DIALECT,
    &linalg::DIALECT,
    &llvm::DIALECT,
    &math::DIALECT,
    &memref::DIALECT,
    &mir::DIALECT,
    &nvvm::DIALECT,
    &scf::DIALECT,
    &tensor::DIALECT,
    &ub::DIALECT,
    &Dialect::new("dlti", "No ops. Its attributes, which describe a target, are carried through.", &[]).carrying_unknown(),
];

/// The dialects that Oxide's tools know.
pub fn registry() -> Registry {
    DIALECTS.iter().fold(Registry::default(), |registry, dialect| registry.with(dialect))
}

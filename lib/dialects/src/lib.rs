//! Oxide's dialects: ops, types, attributes, verifiers and interfaces.

pub mod interfaces;

use oxide_ir::{Dialect, Registry};

/// Every dialect but `builtin`, which a registry always holds.
#[rustfmt::skip]
static DIALECTS: &[&Dialect] = &[
];

/// The dialects that Oxide's tools know.
pub fn registry() -> Registry {
    DIALECTS.iter().fold(Registry::default(), |registry, dialect| registry.with(dialect))
}

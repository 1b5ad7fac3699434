//! The ops that text may name without their dialect. These are the only ops known here by name.
//!
//! MLIR allows this for `builtin` in a module and for `func` in a function. Oxide reads them anywhere.

use oxide_ir::{Ir, Op};

/// The op that a bare `word` stands for. Without results, `constant` is a word of a global's header.
#[inline]
pub fn expand(word: &str, has_results: bool) -> Option<&'static str> {
    Some(match word {
        "module" => "builtin.module",
        "unrealized_conversion_cast" => "builtin.unrealized_conversion_cast",
        "return" => "func.return",
        "call" => "func.call",
        "call_indirect" => "func.call_indirect",
        "constant" if has_results => "func.constant",
        _ => return None,
    })
}

/// The short names that [`printed`] gives, and so those that people type.
pub(crate) const COMMON: [&str; 3] = ["module", "return", "call"];

/// The name to print for `op`, whose full one is `name`.
#[inline]
pub(crate) fn printed(ir: &Ir, op: Op, name: &'static str) -> &'static str {
    let is_in = |owner: &str| op.parent(ir).map(|parent| parent.name(ir) == owner);
    match name {
        "builtin.module" if is_in(name) != Some(false) => "module",
        "func.return" if is_in("func.func") == Some(true) => "return",
        "func.call" if is_in("func.func") == Some(true) => "call",
        _ => name,
    }
}

//! The one table of Oxide's passes.

use crate::Pass;

#[rustfmt::skip]
static PASSES: &[&Pass] = &[
];

/// Oxide's own passes.
pub fn passes() -> &'static [&'static Pass] {
    PASSES
}

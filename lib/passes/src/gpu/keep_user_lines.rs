//! `keep-user-lines`: gives each op the line of the user's source that it came from.
//!
//! ```text
//! loc(callsite("core/src/option.rs":1160:9 at "k.rs":7:21))    ──▶    loc("k.rs":7:21)
//! ```
//!
//! A line table has one place for an instruction, and one inside Rust's library would help nobody.

use crate::llvm_ir::user_location;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Ir, Op};
use rustc_hash::FxHashMap;

pub(super) static PASS: Pass = Pass::function(
    "keep-user-lines",
    "Replaces each chain of inlined calls with its innermost place outside the libraries.",
    &run,
);

fn run(ir: &mut Ir, function: Op, _: &mut Context) -> PassResult {
    let mut known = FxHashMap::default();
    for op in function.descendants(ir) {
        let loc = *known.entry(op.loc(ir)).or_insert_with_key(|&loc| user_location(loc));
        op.set_loc(ir, loc);
    }
    Ok(Preserved::Cfg)
}

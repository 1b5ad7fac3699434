//! `disjoint-or-to-add`: undoes LLVM's habit of writing a sum of disjoint bits as an `or`.
//!
//! ```text
//! llvm.or disjoint %row, %c1    ──▶    llvm.add %row, %c1 overflow<nsw, nuw>
//! ```
//!
//! LLVM's `licm` regroups a chain of `or`s and forgets that they are disjoint. Their constants can
//! then no longer become the offset of an address, and each access computes its own.

use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Ir, Op};

pub(super) static PASS: Pass =
    Pass::function("disjoint-or-to-add", "Writes an `or` of disjoint bits as an addition.", &run);

fn run(ir: &mut Ir, function: Op, _: &mut Context) -> PassResult {
    let mut ors = function.descendants(ir);
    ors.retain(|op| op.is(ir, &llvm::OR) && op.attr(ir, "isDisjoint").is_some());
    for &or in &ors {
        let attrs = or.attrs(ir).without("isDisjoint");
        or.morph(ir, &llvm::ADD, attrs.with("overflowFlags", Attr::i32(llvm::NSW | llvm::NUW)));
    }
    Ok(Preserved::Cfg.if_changed(!ors.is_empty()))
}

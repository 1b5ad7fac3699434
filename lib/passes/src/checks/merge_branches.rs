//! `merge-branches`: makes one branch of two in a row that leave for the same place, or that both trap.
//!
//! ```text
//!   cond_br %a, ^second, ^out            %b = icmp …
//! ^second:                         =>    cond_br (%a && %b), ^body, ^out
//!   %b = icmp …
//!   cond_br %b, ^body, ^out
//! ```
//!
//! A GPU's comparison takes the earlier outcome for free, while each branch may part a warp. LLVM keeps
//! the two as soon as an index takes a few ops. It is sound because the ops that move up have no effect.

use super::support::check::only_traps;
use super::support::conditions::Literal;
use super::support::index_builder::IndexBuilder;
use super::support::natural_loop::LoopInfo;
use crate::transforms::support::blocks::erase_unreachable_in;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Block, Effects, Ir, Op};

pub(crate) static PASS: Pass = Pass::function(
    "merge-branches",
    "Makes one branch of two in a row that leave for the same place, or that both trap.",
    &run,
);

/// The most instructions that a thread which leaves at the first branch runs for nothing.
const MAX_HOISTED: usize = 4;

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let info = LoopInfo::new(ir, function);
    let blocks = info.cfg().blocks().iter().enumerate().rev();
    let outside_loops = blocks.filter(|&(number, _)| info.loops.innermost(number).is_none());
    let merged = outside_loops.filter_map(|(_, &block)| merge_into_predecessor(ir, block)).count();
    if merged > 0 {
        erase_unreachable_in(ir, function.region(ir, 0));
    }
    context.count("branches merged", merged);
    Ok(Preserved::Nothing.if_changed(merged > 0))
}

fn merge_into_predecessor(ir: &mut Ir, block: Block) -> Option<()> {
    let [(first, inwards)] = (block.num_incoming(ir) == 1).then(|| block.incoming(ir))?[..] else {
        return None;
    };
    let second = block.last(ir)?;
    let are_plain = [first, second]
        .iter()
        .all(|it| it.is(ir, &llvm::COND_BR) && it.attr(ir, llvm::METADATA).is_none());
    let free = [&llvm::CONSTANT, &llvm::ZEXT, &llvm::TRUNC, &nvvm::OPAQUE_COPY];
    let ops: Vec<Op> = block.ops(ir).take(4 * MAX_HOISTED).filter(|&op| op != second).collect();
    let is_cheap = ops.last().is_none_or(|last| last.next(ir) == Some(second))
        && ops.iter().all(|op| op.effects(ir) == Effects::NONE)
        && ops.iter().filter(|op| !free.contains(&op.def(ir))).count() <= MAX_HOISTED;
    (are_plain && is_cheap && block.arguments(ir).is_empty()).then_some(())?;

    let (out, edges) = (first.edges(ir).swap_remove(1 - inwards), second.edges(ir));
    let leaves = (0..2).find(|&side| {
        (edges[side].block, &edges[side].operands) == (out.block, &out.operands)
            || only_traps(ir, edges[side].block) && only_traps(ir, out.block)
    })?;
    ops.into_iter().for_each(|op| op.move_before(ir, first));
    let stays = [Literal::of_edge(ir, first, inwards), Literal::of_edge(ir, second, 1 - leaves)];
    let mut b = IndexBuilder::before(ir, first);
    let both = b.conjunction(&stays)?;
    llvm::COND_BR.with_edges(&[both], &[edges[1 - leaves].clone(), out]).build(&mut b.inner);
    // The block is now unreachable, and must not count as a way into its successors.
    llvm::UNREACHABLE.with([]).build(&mut oxide_ir::Builder::before(ir, second));
    [first, second].into_iter().for_each(|branch| branch.erase(ir));
    Some(())
}

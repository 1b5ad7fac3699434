//! Edits of a control-flow graph. A block's sites belong to its terminator.

use super::Editor;
use super::ops::replace_values;
use super::stand_ins::StandIn;
use oxide_dialects::interfaces::Jump;
use oxide_ir::{Block, Builder, Cfg, Ir, NewOp, Op, Traits};

pub(super) fn edges(ir: &Ir, op: Op) -> usize {
    if op.has(ir, Traits::BRANCH) { op.num_successors(ir) } else { 0 }
}

/// Makes a branch always take one edge.
pub(super) fn take_edge(editor: &mut Editor, branch: Op, index: usize) {
    let Some(Jump(jump)) = editor.interface(branch) else { return };
    let ir = &mut *editor.ir;
    let jump = jump.with_edges(&[], &branch.edges(ir)[index..=index]);
    replace_branch(editor, branch, jump);
}

pub(super) fn is_branch(ir: &Ir, op: Op) -> usize {
    usize::from(edges(ir, op) > 0)
}

/// Makes a block return zeros, which breaks a loop too.
pub(super) fn return_instead(editor: &mut Editor, branch: Op, _: usize) {
    let mut returned = || {
        let function = branch.parent(editor.ir)?;
        let ops = editor.registry.dialect(function.name(editor.ir))?.ops;
        let def = ops.iter().find(|def| def.has(Traits::RETURN))?;
        let types = function.signature(editor.ir)?.1.iter();
        let zeros = types.map(|&ty| editor.stand_in(StandIn::Zero, branch, ty));
        Some(def.with(zeros.collect::<Option<Vec<_>>>()?))
    };
    if let Some(new) = returned() {
        replace_branch(editor, branch, new);
    }
}

/// Also drops the blocks that are then unreachable.
fn replace_branch(editor: &mut Editor, branch: Op, new: NewOp) {
    let results = branch.results(editor.ir);
    let region = branch.block(editor.ir).and_then(|block| block.region(editor.ir));
    let (Some(region), Some(())) =
        (region, replace_values(editor, branch, &results, StandIn::Zero))
    else {
        return;
    };
    let ir = &mut *editor.ir;
    new.build(&mut Builder::before(ir, branch));
    branch.erase(ir);
    let cfg = Cfg::new(ir, region);
    let unreachable: Vec<Block> =
        region.blocks(ir).filter(|&it| cfg.number(it).is_none()).collect();
    Block::erase_all(ir, &unreachable);
}

pub(super) fn is_jump(ir: &Ir, op: Op) -> usize {
    usize::from(edges(ir, op) == 1)
}

/// Joins a block to the only one that leads to it.
pub(super) fn join(editor: &mut Editor, jump: Op, _: usize) {
    let ir = &mut *editor.ir;
    let edge = jump.edges(ir).remove(0);
    let is_own = |value: &oxide_ir::Value| value.block(ir) == Some(edge.block);
    let is_loop = jump.block(ir) == Some(edge.block) || edge.operands.iter().any(is_own);
    if edge.block.num_incoming(ir) != 1 || is_loop || jump.is_used(ir) {
        return;
    }
    for (argument, value) in edge.block.arguments(ir).into_iter().zip(edge.operands) {
        argument.replace_uses(ir, value);
    }
    while let Some(op) = edge.block.first(ir) {
        op.move_before(ir, jump);
    }
    jump.erase(ir);
    Block::erase_all(ir, &[edge.block]);
}

pub(super) fn arguments(ir: &Ir, op: Op) -> usize {
    let block = op.block(ir).filter(|block| !block.is_entry(ir) && block.last(ir) == Some(op));
    block.map_or(0, |block| block.num_arguments(ir))
}

pub(super) fn drop_argument(editor: &mut Editor, terminator: Op, index: usize) {
    let Some(block) = terminator.block(editor.ir) else { return };
    let incoming = block.incoming(editor.ir);
    let (first, argument) =
        (block.first(editor.ir).unwrap_or(terminator), block.argument(editor.ir, index));
    if incoming.iter().any(|(branch, _)| !branch.has(editor.ir, Traits::BRANCH))
        || replace_values(editor, first, &[argument], StandIn::Zero).is_none()
    {
        return;
    }
    for (branch, successor) in incoming {
        let mut edges = branch.edges(editor.ir);
        edges[successor].operands.remove(index);
        branch.set_edges(editor.ir, &edges);
    }
    block.remove_argument(editor.ir, index);
}

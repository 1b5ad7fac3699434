//! Loops with one entry edge and one back edge, and the edits that the loop passes share.

use super::check::only_traps;
use super::hints::{Unroll, is_fallback, unroll_request};
use super::ops::{is_llvm, is_nvvm};
use crate::analysis::Loops;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Block, Builder, Cfg, DomTree, Edge, Ir, Op, Value};

/// A loop with more ops is left alone, which keeps the passes linear and the code small.
const MAX_LOOP_OPS: usize = 4000;

/// A function's dominators and loops. Blocks that are added later have no number and no loop.
pub(crate) struct LoopInfo {
    pub dominators: DomTree,
    pub loops: Loops,
}

impl LoopInfo {
    pub(crate) fn new(ir: &Ir, function: Op) -> Self {
        let dominators = DomTree::new(ir, function.region(ir, 0));
        Self { loops: Loops::new(&dominators), dominators }
    }

    pub(crate) fn cfg(&self) -> &Cfg {
        self.dominators.cfg()
    }

    pub(crate) fn number(&self, block: Block) -> Option<usize> {
        self.cfg().number(block)
    }

    pub(crate) fn block(&self, number: usize) -> Block {
        self.cfg().blocks()[number]
    }

    /// The innermost loop around the definition of `value`.
    pub(crate) fn loop_defining(&self, ir: &Ir, value: Value) -> Option<usize> {
        self.loops.innermost(self.number(value.block(ir)?)?)
    }

    /// The loop whose header is `block`.
    pub(crate) fn loop_with_header(&self, block: Block) -> Option<usize> {
        let number = self.number(block)?;
        self.loops.innermost(number).filter(|&id| self.loops.all()[id].header == number)
    }

    /// The terminators of a loop's latches, which hold its hints.
    pub(crate) fn back_branches(&self, ir: &Ir, id: usize) -> Vec<Op> {
        self.loops.all()[id]
            .latches
            .iter()
            .filter_map(|&latch| self.block(latch).last(ir))
            .collect()
    }

    /// What `#[unroll]` asks of a loop.
    pub(crate) fn unroll_request(&self, ir: &Ir, id: usize) -> Option<Unroll> {
        self.back_branches(ir, id).into_iter().find_map(|branch| unroll_request(ir, branch))
    }

    /// For each loop, whether it is a checked copy from `version-loops`, or inside one.
    pub(crate) fn cold_loops(&self, ir: &Ir) -> Vec<bool> {
        let all = self.loops.all();
        let mut is_cold = vec![false; all.len()];
        // In reverse, a loop comes before the loops inside it.
        for (id, loop_) in all.iter().enumerate().rev() {
            is_cold[id] = loop_.parent.is_some_and(|outer| is_cold[outer])
                || self.back_branches(ir, id).into_iter().any(|latch| is_fallback(ir, latch));
        }
        is_cold
    }
}

/// An edge of the control-flow graph, by its source. An [`Edge`] is its target and operands.
#[derive(Clone, Copy)]
pub(crate) struct CfgEdge {
    pub branch: Op,
    /// The index among the branch's successors.
    pub side: usize,
}

impl CfgEdge {
    pub(crate) fn new(branch: Op, side: usize) -> Self {
        Self { branch, side }
    }

    pub(crate) fn source(self, ir: &Ir) -> Option<Block> {
        self.branch.block(ir)
    }

    pub(crate) fn get(self, ir: &Ir) -> Edge {
        self.branch.edges(ir).swap_remove(self.side)
    }

    pub(crate) fn set(self, ir: &mut Ir, edge: Edge) {
        let mut edges = self.branch.edges(ir);
        edges[self.side] = edge;
        self.branch.set_edges(ir, &edges);
    }

    /// What the edge passes for `argument` of its target.
    pub(crate) fn operand_for(self, ir: &Ir, argument: Value) -> Value {
        self.get(ir).operands[argument.index(ir)]
    }

    pub(crate) fn push_operand(self, ir: &mut Ir, value: Value) {
        let mut edge = self.get(ir);
        edge.operands.push(value);
        self.set(ir, edge);
    }

    /// Puts a new block on the edge, and returns that block's terminator.
    pub(crate) fn split(self, ir: &mut Ir) -> Op {
        let (edge, block) = (self.get(ir), Block::new(ir, &[]));
        block.move_before(ir, edge.block);
        self.set(ir, Edge { block, operands: Default::default() });
        let loc = self.branch.loc(ir);
        build::br(edge.block, &edge.operands).build(&mut Builder::at_end(ir, block, loc))
    }
}

/// A loop whose header has exactly two predecessors.
#[derive(Clone, Copy)]
pub(crate) struct NaturalLoop<'a> {
    pub info: &'a LoopInfo,
    pub id: usize,
    pub header: Block,
    pub entry: CfgEdge,
    pub back_edge: CfgEdge,
}

impl<'a> NaturalLoop<'a> {
    pub(crate) fn new(ir: &Ir, info: &'a LoopInfo, id: usize) -> Option<Self> {
        let header = info.block(info.loops.all()[id].header);
        if header.num_incoming(ir) != 2 || info.loops.blocks(id).len() > MAX_LOOP_OPS {
            return None;
        }
        let incoming = header.incoming(ir);
        let [first, second] = [0, 1].map(|at| CfgEdge::new(incoming[at].0, incoming[at].1));
        let mut this = Self { info, id, header, entry: first, back_edge: second };
        if this.contains(first.source(ir)?) {
            (this.entry, this.back_edge) = (second, first);
        }
        (is_llvm(ir, first.branch) && is_llvm(ir, second.branch)).then_some(this)
    }

    pub(crate) fn contains(&self, block: Block) -> bool {
        self.info.number(block).is_some_and(|number| self.info.loops.contains(self.id, number))
    }

    pub(crate) fn defines(&self, ir: &Ir, value: Value) -> bool {
        value.block(ir).is_some_and(|block| self.contains(block))
    }

    pub(crate) fn is_innermost(&self) -> bool {
        self.info.loops.all()[self.id].children.is_empty()
    }

    pub(crate) fn latch(&self, ir: &Ir) -> Option<Block> {
        self.back_edge.source(ir)
    }

    /// The loop's blocks, header first.
    pub(crate) fn blocks(&self) -> Vec<Block> {
        self.info.loops.blocks(self.id).iter().map(|&number| self.info.block(number)).collect()
    }

    /// The loop's ops. `None` if they are too many to copy, or one is of another dialect.
    pub(crate) fn ops(&self, ir: &Ir) -> Option<Vec<Op>> {
        let all = self.blocks().into_iter().flat_map(|block| block.ops(ir));
        let ops: Vec<Op> = all.take(MAX_LOOP_OPS + 1).collect();
        let is_lowered = |&op: &Op| is_llvm(ir, op) || is_nvvm(ir, op);
        (ops.len() <= MAX_LOOP_OPS && ops.iter().all(is_lowered)).then_some(ops)
    }

    /// Gives the loop a preheader if it has none, and returns the preheader's terminator.
    pub(crate) fn ensure_preheader(&mut self, ir: &mut Ir) -> Op {
        if !self.entry.branch.is(ir, &llvm::BR) {
            self.entry = CfgEdge::new(self.entry.split(ir), 0);
        }
        self.entry.branch
    }

    /// Puts the loop in loop-closed SSA form: its values leave it only as block arguments, which a
    /// copy of the loop can pass too. Fails if values leave a loop with several exits besides traps.
    pub(crate) fn form_lcssa(&self, ir: &mut Ir, ops: &[Op]) -> bool {
        let arguments = self.blocks().into_iter().flat_map(|block| block.arguments(ir));
        let values = arguments.chain(ops.iter().flat_map(|op| op.results(ir)));
        let is_outside = |op: Op| !op.block(ir).is_some_and(|block| self.contains(block));
        let uses_outside = |value: Value| -> Vec<_> {
            value.uses(ir).into_iter().filter(|used| is_outside(used.op())).collect()
        };
        let live_outs = values.map(|value| (value, uses_outside(value)));
        let live_outs: Vec<_> = live_outs.filter(|(_, uses)| !uses.is_empty()).collect();
        if live_outs.is_empty() {
            return true;
        }
        let edges_of =
            |&op: &Op| (0..op.num_successors(ir)).map(move |side| CfgEdge::new(op, side));
        let mut exits = ops.iter().flat_map(edges_of).filter(|edge| {
            let target = edge.branch.successor(ir, edge.side);
            !self.contains(target) && !only_traps(ir, target)
        });
        let (Some(exit), None) = (exits.next(), exits.next()) else { return false };
        let is_after_exit = |op: Op| {
            op.block(ir)
                .is_some_and(|block| self.info.number(block).is_some() && !only_traps(ir, block))
        };
        if !live_outs.iter().flat_map(|(_, uses)| uses).all(|used| is_after_exit(used.op())) {
            return false;
        }
        let Some(exit_block) = exit.split(ir).block(ir) else { return false };
        for (value, uses) in live_outs {
            let argument = exit_block.add_argument(ir, value.ty(ir));
            uses.into_iter().for_each(|used| used.set(ir, argument));
            exit.push_operand(ir, value);
        }
        true
    }
}

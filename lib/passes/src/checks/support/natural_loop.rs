//! A loop with one way in and one way round, and the edits that the loop passes share.

use super::hints::is_fallback;
use crate::analysis::Loops;
use crate::checks::only_traps;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Block, Builder, DomTree, Edge, Ir, Op, Value};

/// A loop with more ops is left alone, which keeps the passes linear and the code small.
const LARGEST: usize = 4000;

/// A function's dominators and loops. Blocks that are added later belong to no loop.
pub(crate) struct Nest {
    pub dominators: DomTree,
    pub loops: Loops,
}

impl Nest {
    pub(crate) fn new(ir: &Ir, function: Op) -> Self {
        let dominators = DomTree::new(ir, function.region(ir, 0));
        Self { loops: Loops::new(&dominators), dominators }
    }

    pub(crate) fn number(&self, block: Block) -> Option<usize> {
        self.dominators.cfg().number(block)
    }

    pub(crate) fn block(&self, number: usize) -> Block {
        self.dominators.cfg().blocks()[number]
    }

    /// For each loop, whether it is a fallback or inside one.
    pub(crate) fn cold_loops(&self, ir: &Ir) -> Vec<bool> {
        let all = self.loops.all();
        let mut is_cold = vec![false; all.len()];
        // Outer loops come last.
        for (id, own) in all.iter().enumerate().rev() {
            let mut latches = own.latches.iter().filter_map(|&latch| self.block(latch).last(ir));
            is_cold[id] = own.parent.is_some_and(|outer| is_cold[outer])
                || latches.any(|back| is_fallback(ir, back));
        }
        is_cold
    }

    /// The loop that `header` heads.
    pub(crate) fn headed_by(&self, header: Block) -> Option<usize> {
        let number = self.number(header)?;
        self.loops.innermost(number).filter(|&id| self.loops.all()[id].header == number)
    }
}

/// One edge, as a branch and a position among its successors.
#[derive(Clone, Copy)]
pub(crate) struct Arc(pub Op, pub usize);

impl Arc {
    pub(crate) fn edge(self, ir: &Ir) -> Edge {
        self.0.edges(ir).swap_remove(self.1)
    }

    pub(crate) fn redirect(self, ir: &mut Ir, edge: Edge) {
        let mut edges = self.0.edges(ir);
        edges[self.1] = edge;
        self.0.set_edges(ir, &edges);
    }

    /// Puts a new block on the edge, and gives the branch that ends it.
    pub(crate) fn split(self, ir: &mut Ir) -> Op {
        let (edge, block) = (self.edge(ir), Block::new(ir, &[]));
        block.move_before(ir, edge.block);
        self.redirect(ir, Edge { block, operands: Default::default() });
        let loc = self.0.loc(ir);
        build::br(edge.block, &edge.operands).build(&mut Builder::at_end(ir, block, loc))
    }

    /// Passes one more value along the edge.
    pub(crate) fn pass(self, ir: &mut Ir, value: Value) {
        let mut edge = self.edge(ir);
        edge.operands.push(value);
        self.redirect(ir, edge);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct NaturalLoop<'a> {
    pub nest: &'a Nest,
    pub id: usize,
    pub header: Block,
    pub entry: Arc,
    pub back: Arc,
}

impl<'a> NaturalLoop<'a> {
    pub(crate) fn new(ir: &Ir, nest: &'a Nest, id: usize) -> Option<Self> {
        let header = nest.block(nest.loops.all()[id].header);
        if header.num_incoming(ir) != 2 || nest.loops.blocks(id).len() > LARGEST {
            return None;
        }
        let [first, second] =
            [0, 1].map(|index| header.incoming(ir)[index]).map(|(b, s)| Arc(b, s));
        let mut this = Self { nest, id, header, entry: first, back: second };
        if this.holds(first.0.block(ir)?) {
            (this.entry, this.back) = (second, first);
        }
        let is_branch = |arc: Arc| arc.0.def(ir).dialect() == "llvm";
        (is_branch(first) && is_branch(second)).then_some(this)
    }

    pub(crate) fn holds(&self, block: Block) -> bool {
        self.nest.number(block).is_some_and(|number| self.nest.loops.contains(self.id, number))
    }

    pub(crate) fn defines(&self, ir: &Ir, value: Value) -> bool {
        value.block(ir).is_some_and(|block| self.holds(block))
    }

    /// The header first.
    pub(crate) fn blocks(&self) -> Vec<Block> {
        self.nest.loops.blocks(self.id).iter().map(|&number| self.nest.block(number)).collect()
    }

    /// Its ops, unless it is too large to copy or holds an op with regions.
    pub(crate) fn ops(&self, ir: &Ir) -> Option<Vec<Op>> {
        let all = self.blocks().into_iter().flat_map(|block| block.ops(ir));
        let ops: Vec<Op> = all.take(LARGEST + 1).collect();
        let is_plain = |op: &Op| ["llvm", "nvvm"].contains(&op.def(ir).dialect());
        (ops.len() <= LARGEST && ops.iter().all(is_plain)).then_some(ops)
    }

    /// Gives the loop a block of its own to start from, and returns that block's branch.
    pub(crate) fn split_entry(&mut self, ir: &mut Ir) -> Op {
        if !self.entry.0.is(ir, &llvm::BR) {
            self.entry = Arc(self.entry.split(ir), 0);
        }
        self.entry.0
    }

    /// Makes the loop's values leave it only as block arguments, so that a copy of the loop can give
    /// them too. That fails where values are used after one of several exits.
    pub(crate) fn close(&self, ir: &mut Ir, ops: &[Op]) -> bool {
        let arguments = self.blocks().into_iter().flat_map(|block| block.arguments(ir));
        let values = arguments.chain(ops.iter().flat_map(|op| op.results(ir)));
        let is_outside = |op: Op| !op.block(ir).is_some_and(|block| self.holds(block));
        let escaping: Vec<_> = (values.map(|value| (value, value.uses(ir))))
            .map(|(value, uses)| {
                (value, uses.into_iter().filter(|u| is_outside(u.op())).collect::<Vec<_>>())
            })
            .filter(|(_, uses)| !uses.is_empty())
            .collect();
        if escaping.is_empty() {
            return true;
        }
        let arcs =
            ops.iter().flat_map(|&op| (0..op.num_successors(ir)).map(move |side| Arc(op, side)));
        let target = |arc: &Arc| arc.0.successor(ir, arc.1);
        let mut exits = arcs.filter(|arc| !self.holds(target(arc)) && !only_traps(ir, target(arc)));
        let (Some(exit), None) = (exits.next(), exits.next()) else { return false };
        let is_reached_by_exit = |op: Op| {
            op.block(ir)
                .is_some_and(|block| self.nest.number(block).is_some() && !only_traps(ir, block))
        };
        if !escaping.iter().flat_map(|(_, uses)| uses).all(|used| is_reached_by_exit(used.op())) {
            return false;
        }
        let Some(landing) = exit.split(ir).block(ir) else { return false };
        for (value, uses) in escaping {
            let argument = landing.add_argument(ir, value.ty(ir));
            uses.into_iter().for_each(|used| used.set(ir, argument));
            exit.pass(ir, value);
        }
        true
    }
}

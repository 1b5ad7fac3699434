//! A loop with one way in and one way round, and the edits that the loop passes share.

use super::only_traps;
use crate::analysis::Loops;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Block, Builder, Dict, DomTree, Edge, Ir, Op, Value};

/// A loop with more ops is left alone, which keeps the passes linear and the code small.
const LARGEST: usize = 4000;
const HINTS: &str = "llvm.loop";
const FALLBACK: &str = "oxide.loop.fallback";

/// A function's dominators and loops. Blocks that are added later belong to no loop.
pub(super) struct Nest {
    pub dominators: DomTree,
    pub loops: Loops,
}

impl Nest {
    pub(super) fn new(ir: &Ir, function: Op) -> Self {
        let dominators = DomTree::new(ir, function.region(ir, 0));
        Self { loops: Loops::new(&dominators), dominators }
    }

    pub(super) fn number(&self, block: Block) -> Option<usize> {
        self.dominators.cfg().number(block)
    }

    pub(super) fn block(&self, number: usize) -> Block {
        self.dominators.cfg().blocks()[number]
    }

    /// For each loop, whether it is a fallback or inside one.
    pub(super) fn cold_loops(&self, ir: &Ir) -> Vec<bool> {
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
    pub(super) fn headed_by(&self, header: Block) -> Option<usize> {
        let number = self.number(header)?;
        self.loops.innermost(number).filter(|&id| self.loops.all()[id].header == number)
    }
}

/// One edge, as a branch and a position among its successors.
#[derive(Clone, Copy)]
pub(super) struct Arc(pub Op, pub usize);

impl Arc {
    pub(super) fn edge(self, ir: &Ir) -> Edge {
        self.0.edges(ir).swap_remove(self.1)
    }

    pub(super) fn redirect(self, ir: &mut Ir, edge: Edge) {
        let mut edges = self.0.edges(ir);
        edges[self.1] = edge;
        self.0.set_edges(ir, &edges);
    }

    /// Puts a new block on the edge, and gives the branch that ends it.
    pub(super) fn split(self, ir: &mut Ir) -> Op {
        let (edge, block) = (self.edge(ir), Block::new(ir, &[]));
        block.move_before(ir, edge.block);
        self.redirect(ir, Edge { block, operands: Default::default() });
        let loc = self.0.loc(ir);
        build::br(edge.block, &edge.operands).build(&mut Builder::at_end(ir, block, loc))
    }

    /// Passes one more value along the edge.
    pub(super) fn pass(self, ir: &mut Ir, value: Value) {
        let mut edge = self.edge(ir);
        edge.operands.push(value);
        self.redirect(ir, edge);
    }
}

#[derive(Clone, Copy)]
pub(super) struct NaturalLoop<'a> {
    pub nest: &'a Nest,
    pub id: usize,
    pub header: Block,
    pub entry: Arc,
    pub back: Arc,
}

impl<'a> NaturalLoop<'a> {
    pub(super) fn new(ir: &Ir, nest: &'a Nest, id: usize) -> Option<Self> {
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

    pub(super) fn holds(&self, block: Block) -> bool {
        self.nest.number(block).is_some_and(|number| self.nest.loops.contains(self.id, number))
    }

    pub(super) fn defines(&self, ir: &Ir, value: Value) -> bool {
        value.block(ir).is_some_and(|block| self.holds(block))
    }

    /// The header first.
    pub(super) fn blocks(&self) -> Vec<Block> {
        self.nest.loops.blocks(self.id).iter().map(|&number| self.nest.block(number)).collect()
    }

    /// Its ops, unless it is too large to copy or holds an op with regions.
    pub(super) fn ops(&self, ir: &Ir) -> Option<Vec<Op>> {
        let all = self.blocks().into_iter().flat_map(|block| block.ops(ir));
        let ops: Vec<Op> = all.take(LARGEST + 1).collect();
        let is_plain = |op: &Op| ["llvm", "nvvm"].contains(&op.def(ir).dialect());
        (ops.len() <= LARGEST && ops.iter().all(is_plain)).then_some(ops)
    }

    /// Gives the loop a block of its own to start from, and returns that block's branch.
    pub(super) fn split_entry(&mut self, ir: &mut Ir) -> Op {
        if !self.entry.0.is(ir, &llvm::BR) {
            self.entry = Arc(self.entry.split(ir), 0);
        }
        self.entry.0
    }

    /// Makes the loop's values leave it only as block arguments, so that a copy of the loop can give
    /// them too. That fails where values are used after one of several exits.
    pub(super) fn close(&self, ir: &mut Ir, ops: &[Op]) -> bool {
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

fn metadata(ir: &Ir, branch: Op) -> Dict {
    branch.attr(ir, llvm::METADATA).and_then(Attr::as_dict).unwrap_or_default()
}

/// The hints to LLVM on a loop's back edge.
fn hints(ir: &Ir, back: Op) -> impl Iterator<Item = Attr> + use<> {
    let node = metadata(ir, back).get(HINTS).and_then(|node| node.as_dict()?.get("operands"));
    let operands = node.and_then(Attr::as_array).unwrap_or_default();
    operands.iter().copied().filter(|hint| hint.as_array().is_some())
}

fn hint_names(ir: &Ir, back: Op) -> impl Iterator<Item = &'static str> + use<> {
    hints(ir, back).filter_map(|hint| hint.as_array()?.first()?.as_str())
}

fn add_hint(ir: &mut Ir, back: Op, name: &str) {
    let itself = Dict::default().with("id", Attr::i64(-1));
    let hint = build::passthrough(&[name]);
    let operands = Attr::array([itself.into()].into_iter().chain(hints(ir, back)).chain([hint]));
    let metadata = metadata(ir, back).with(HINTS, itself.with("operands", operands));
    back.set_attr(ir, llvm::METADATA, metadata);
}

/// Whether the loop already says how it is to be unrolled.
pub(super) fn has_unroll_hint(ir: &Ir, back: Op) -> bool {
    hint_names(ir, back).any(|name| name.starts_with("llvm.loop.unroll."))
        || back.attr(ir, "loop_annotation").is_some()
}

/// Keeps LLVM and `ptxas` from unrolling the loop, unless it asks for that.
pub(super) fn keep_rolled(ir: &mut Ir, back: Op) {
    if !has_unroll_hint(ir, back) {
        add_hint(ir, back, "llvm.loop.unroll.disable");
    }
}

/// Marks a loop as the copy that runs only when a test ahead of it fails.
pub(super) fn mark_fallback(ir: &mut Ir, back: Op) {
    add_hint(ir, back, FALLBACK);
}

fn is_fallback(ir: &Ir, back: Op) -> bool {
    hint_names(ir, back).any(|name| name == FALLBACK)
}

pub(super) fn copy_hints(ir: &mut Ir, from: Op, to: Op) {
    if let Some(hints) = metadata(ir, from).get(HINTS) {
        to.set_attr(ir, llvm::METADATA, metadata(ir, to).with(HINTS, hints));
    }
}

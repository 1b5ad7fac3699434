//! Finds and rewrites checks: conditional branches with one successor that only traps.

use super::conditions::Literal;
use super::hints;
use super::index_builder::IndexBuilder;
use oxide_dialects::llvm;
use oxide_ir::{Block, Cfg, Effects, Ir, Op};
use rustc_hash::FxHashSet;

/// How many ops may lie between a failed check and its trap.
const MAX_OPS_BEFORE_TRAP: usize = 16;
/// The most checks that are compared with each other.
const MAX_CHAIN_LENGTH: usize = 64;

/// A branch that traps unless a condition holds.
#[derive(Clone, Copy)]
pub(crate) struct Check {
    pub branch: Op,
    /// What must hold for the thread to go on.
    pub condition: Literal,
    /// The index of the successor that does not trap.
    pub success: usize,
}

impl Check {
    /// The terminator of `block`, if it is a check.
    pub(crate) fn at_end_of(ir: &Ir, block: Block) -> Option<Self> {
        let branch = block.last(ir).filter(|end| end.is(ir, &llvm::COND_BR))?;
        let success = match [0, 1].map(|side| only_traps(ir, branch.successor(ir, side))) {
            [false, true] => 0,
            [true, false] => 1,
            _ => return None,
        };
        Some(Self { branch, condition: Literal::of_edge(ir, branch, success), success })
    }

    /// Replaces the check with one of all the `conditions`, or with a plain branch if there are none.
    pub(crate) fn replace_condition(self, ir: &mut Ir, conditions: &[Literal]) {
        let mut edges = self.branch.edges(ir);
        edges.swap(0, self.success);
        let mut b = IndexBuilder::before(ir, self.branch);
        let new = match b.conjunction(conditions) {
            Some(condition) => llvm::COND_BR.with_edges(&[condition], &edges),
            None => llvm::BR.with_edges(&[], &edges[..1]),
        };
        let replacement = new.build(&mut b.inner);
        hints::copy_hints(ir, self.branch, replacement);
        self.branch.erase(ir);
    }
}

/// The runs of blocks that each end in a check, in which a trap may move above all the ops between.
pub(crate) fn chains(ir: &Ir, cfg: &Cfg) -> Vec<Vec<Block>> {
    let may_be_skipped = |op: Op| !op.effects(ir).has(Effects::OTHER.and(Effects::CONVERGENT));
    let next = |&block: &Block| {
        let check = Check::at_end_of(ir, block)?;
        let next = check.branch.successor(ir, check.success);
        (next.num_incoming(ir) == 1 && next.ops(ir).all(may_be_skipped)).then_some(next)
    };
    let mut visited = FxHashSet::default();
    let chain_from = |&first: &Block| {
        let blocks = std::iter::successors(Some(first), next).take(MAX_CHAIN_LENGTH);
        let is_new =
            |&block: &Block| Check::at_end_of(ir, block).is_some() && visited.insert(block);
        blocks.take_while(is_new).collect::<Vec<Block>>()
    };
    cfg.blocks().iter().map(chain_from).filter(|chain| !chain.is_empty()).collect()
}

/// Whether `block` leads straight to a trap, with no side effect on the way and no code after it.
pub(crate) fn only_traps(ir: &Ir, block: Block) -> bool {
    let next =
        |op: &Op| if op.is(ir, &llvm::BR) { op.successor(ir, 0).first(ir) } else { op.next(ir) };
    let is_pure = |op: &Op| op.effects(ir).is_removable() || op.is(ir, &llvm::LIFETIME_END);
    let mut path = std::iter::successors(block.first(ir), next).take(MAX_OPS_BEFORE_TRAP);
    let trap = path.find(|op| !is_pure(op)).filter(|op| op.is(ir, &llvm::TRAP));
    trap.and_then(|trap| trap.block(ir)?.last(ir)).is_some_and(|end| end.num_successors(ir) == 0)
}

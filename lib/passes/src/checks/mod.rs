//! The passes that make a kernel's safety checks nearly free, on the `llvm` dialect.
//!
//! A *check* is a conditional branch with one side that only traps. Every pass here keeps three rules:
//! a thread that would have trapped still traps; it does so before the access that the check
//! guards; and a convergent op is never copied or moved under a condition that can differ between
//! the threads of a block.
//!
//! Each pass is the module of its name, and [`support`] has what several of them use.

pub(crate) mod bound_thread_indices;
pub(crate) mod count_loops;
pub(crate) mod fold_selects;
pub(crate) mod join_checks;
pub(crate) mod merge_traps;
pub(crate) mod narrow_integers;
pub(crate) mod prune_checks;
pub(crate) mod remark_costs;
mod support;
pub(crate) mod unroll_loops;
pub(crate) mod version_loops;

use oxide_dialects::llvm;
use oxide_ir::{Attr, Block, Ir, Op, OpDef, Value, Values};
use support::conditions::Literal;
use support::hints;
use support::math::Math;

/// A branch that traps unless a condition holds.
#[derive(Clone, Copy)]
struct Check {
    branch: Op,
    /// What must hold.
    passes: Literal,
    /// The position of the successor that does not trap.
    onward: usize,
}

impl Check {
    /// The check that ends `block`, if one does.
    fn ending(ir: &Ir, block: Block) -> Option<Self> {
        let branch = block.last(ir).filter(|end| end.is(ir, &llvm::COND_BR))?;
        let onward = match [0, 1].map(|side| only_traps(ir, branch.successor(ir, side))) {
            [false, true] => 0,
            [true, false] => 1,
            _ => return None,
        };
        Some(Self { branch, passes: Literal::of_edge(ir, branch, onward), onward })
    }

    /// Makes the branch trap unless `passes` holds, or never if there is nothing left to hold.
    fn require(self, ir: &mut Ir, passes: &[Literal]) {
        let mut edges = self.branch.edges(ir);
        edges.swap(0, self.onward);
        let mut math = Math::before(ir, self.branch);
        let new = match math.all(passes) {
            Some(condition) => llvm::COND_BR.with_edges(&[condition], &edges),
            None => llvm::BR.with_edges(&[], &edges[..1]),
        };
        let replacement = new.build(&mut math.builder);
        hints::copy_hints(ir, self.branch, replacement);
        self.branch.erase(ir);
    }
}

/// Whether the block leads straight to a trap, with nothing on the way that could be observed.
fn only_traps(ir: &Ir, block: Block) -> bool {
    const LONGEST: usize = 16;
    let next =
        |op: &Op| if op.is(ir, &llvm::BR) { op.successor(ir, 0).first(ir) } else { op.next(ir) };
    let is_quiet = |op: &Op| op.effects(ir).is_removable() || op.is(ir, &llvm::LIFETIME_END);
    let mut way = std::iter::successors(block.first(ir), next).take(LONGEST);
    way.find(|op| !is_quiet(op)).is_some_and(|op| op.is(ir, &llvm::TRAP))
}

fn operands_of(ir: &Ir, value: Value, def: &OpDef) -> Option<Values> {
    value.op().filter(|op| op.is(ir, def)).map(|op| op.operands(ir))
}

/// An op's `llvm::NSW` and `llvm::NUW`.
fn overflow_flags(ir: &Ir, op: Op) -> i32 {
    op.attr(ir, "overflowFlags").and_then(Attr::as_i64).unwrap_or(0) as i32
}

fn has_flag(ir: &Ir, op: Op, flag: i32) -> bool {
    overflow_flags(ir, op) & flag != 0
}

/// The module's `llvm.func`s that have bodies.
fn functions(ir: &Ir, module: Op) -> Vec<Op> {
    let is_defined = |op: &Op| op.is(ir, &llvm::FUNC) && op.region(ir, 0).entry(ir).is_some();
    module.children(ir).into_iter().filter(is_defined).collect()
}

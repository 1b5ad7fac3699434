//! Decides which checks of a loop the guard can replace, and builds the guard.

use super::ranges::RangeExpander;
use crate::checks::support::check::Check;
use crate::checks::support::conditions::Literal;
use crate::checks::support::natural_loop::NaturalLoop;
use crate::checks::support::ops::{constant, extension, is_any_of, overflow_flags};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Ir, Op, Type, Value};
use rustc_hash::FxHashSet;

/// How many ops of one 32-bit index the guard tests for wrapping.
const MAX_NO_WRAP_OPS: usize = 8;

/// What the fast copy may leave out or assume, given that `guard` holds.
pub(super) struct Plan {
    pub guard: Value,
    /// The conditions that it need not test.
    pub removed: Vec<Value>,
    /// Whether a check stays on an index that is computed in 64 bits.
    pub keeps_wide_index: bool,
    /// Each check that changes, with the conjuncts that remain.
    checks: Vec<(Check, Vec<Literal>)>,
    /// Ops that do not wrap, each with the flag that says so.
    no_wrap: Vec<(Op, i32)>,
}

impl Plan {
    pub(super) fn new(ranges: &mut RangeExpander, loop_: NaturalLoop, checks: &[Check]) -> Self {
        let mut plan = Self {
            guard: ranges.b.bool(true),
            removed: Vec::new(),
            keeps_wide_index: false,
            checks: Vec::new(),
            no_wrap: Vec::new(),
        };
        let mut visited = FxHashSet::default();
        for &check in checks {
            let Some(block) = check.branch.block(ranges.b.ir()) else { continue };
            let (conjuncts, mut remaining) = (check.condition.conjuncts(ranges.b.ir()), Vec::new());
            for &literal in &conjuncts {
                let always_holds = ranges.always_holds(block, literal);
                if !plan.add_to_guard(ranges, always_holds) {
                    remaining.push(literal);
                    plan.keeps_wide_index |= tests_wide_index(ranges.b.ir(), literal);
                    continue;
                }
                plan.removed.push(literal.value);
                let ops = narrow_index_ops(ranges.b.ir(), loop_, literal);
                for (op, signed) in ops.into_iter().filter(|&(op, _)| visited.insert(op)) {
                    let never_wraps = ranges.never_wraps(op, signed);
                    if plan.add_to_guard(ranges, never_wraps) {
                        plan.no_wrap.push((op, if signed { llvm::NSW } else { llvm::NUW }));
                    }
                }
            }
            if remaining.len() < conjuncts.len() {
                plan.checks.push((check, remaining));
            }
        }
        plan
    }

    /// Turns the original loop into the fast copy.
    pub(super) fn apply(&self, ir: &mut Ir) {
        for (check, remaining) in &self.checks {
            check.replace_condition(ir, remaining);
        }
        for &(op, flag) in &self.no_wrap {
            op.set_attr(ir, "overflowFlags", Attr::i32(overflow_flags(ir, op) | flag));
        }
    }

    /// Returns `false`, and adds nothing, if there is no condition or it is the constant `false`.
    fn add_to_guard(&mut self, ranges: &mut RangeExpander, condition: Option<Value>) -> bool {
        let Some(condition) = condition.filter(|&it| !ranges.b.is_bool(it, false)) else {
            return false;
        };
        self.guard = ranges.b.and(self.guard, condition);
        true
    }
}

/// Whether the index in a check is the result of a binary op on `i64`s.
fn tests_wide_index(ir: &Ir, literal: Literal) -> bool {
    let index = literal.comparison(ir).map(|test| test.lhs).filter(|it| it.ty(ir) == Type::i64());
    index.and_then(Value::op).is_some_and(|op| op.num_operands(ir) == 2)
}

/// The ops in the loop that compute a checked index before it is extended, each with whether it is
/// read as signed. Once LLVM knows that they do not wrap, it can step a pointer instead.
fn narrow_index_ops(ir: &Ir, loop_: NaturalLoop, literal: Literal) -> Vec<(Op, bool)> {
    let Some(extension) = literal.comparison(ir).and_then(|test| extension(ir, test.lhs)) else {
        return Vec::new();
    };
    // In a loop with a signed exit test an addend may be negative, which wraps if read as unsigned.
    let innermost = loop_.info.loop_defining(ir, extension.result(ir, 0));
    let exit = innermost.and_then(|id| NaturalLoop::new(ir, loop_.info, id)?.exit_test(ir));
    let signed = extension.is(ir, &llvm::SEXT) || exit.is_some_and(|exit| exit.signed);
    let (mut found, mut worklist) = (Vec::new(), vec![extension.operand(ir, 0)]);
    let mut counters = FxHashSet::default();
    while let Some(value) = worklist.pop().filter(|_| found.len() < MAX_NO_WRAP_OPS) {
        let may_not_wrap = |&op: &Op| {
            // Adding a negative constant to an unsigned value is meant to wrap.
            is_any_of(ir, op, &[&llvm::ADD, &llvm::MUL, &llvm::SHL])
                && (signed || constant(ir, op.operand(ir, 1)).is_none_or(|n| n >= 0))
        };
        if let Some(op) = value.op().filter(may_not_wrap).filter(|_| loop_.defines(ir, value)) {
            found.push((op, signed));
            worklist.extend(op.operands(ir));
        } else if value.argument_of() == Some(loop_.header) && counters.insert(value) {
            worklist.push(loop_.back_edge.operand_for(ir, value));
        }
    }
    found
}
